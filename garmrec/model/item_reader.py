"""A catalog's items as models need them: features, cut-outs and text vectors, through the cache."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from PIL import Image

from garmrec.arrays import ABSENT, Vocabulary, chunks, gather
from garmrec.catalog.catalog import Catalog
from garmrec.devices import CPU, takes_threads
from garmrec.model.model import Model
from garmrec.progress import Progress, silent
from garmrec.slots import SLOTS, Slot
from garmrec.vision import cleaning, clutter, decode, features, text
from garmrec.vision.backbones import Backbone
from garmrec.vision.cache import FeatureCache
from garmrec.vision.features import PhotoFeatures

#: An item as it is, in a mirror, or as if photographed on a busy backdrop and cleaned again.
type View = Literal["plain", "mirrored", "untidy"]
LABELS: dict[View, str] = {
    "plain": "Looking at photos",
    "mirrored": "Looking at the tops in a mirror",
    "untidy": "Looking at untidy copies of the tops",
}
#: Only a plain view's mask is ever read.
_NO_MASK = np.zeros((1, 1), np.uint8)


class ItemReader:
    """Items as one backbone sees them. With `mirror`, a top is averaged with its mirror image."""

    def __init__(
        self,
        catalog: Catalog,
        backbone: Backbone,
        *,
        mirror: bool = False,
        device: torch.device = CPU,
    ) -> None:
        self.catalog, self.backbone, self.device = catalog, backbone, device
        self._mirror = mirror

    @classmethod
    def of(cls, catalog: Catalog, model: Model) -> ItemReader:
        """The reader that a trained model needs, on the model's device."""
        return cls(catalog, model.backbone, mirror=model.settings.mirror, device=model.worn.device)

    @cached_property
    def cache(self) -> FeatureCache:
        return FeatureCache(self.backbone)

    def views(self, rows: np.ndarray) -> dict[View, np.ndarray]:
        """The views that make up these items' features, and the rows that need each."""
        return {"plain": rows, "mirrored": rows[self._is_mirrored(rows)]}

    def missing(self, rows: np.ndarray, view: View = "plain") -> np.ndarray:
        """The rows whose features have yet to be computed."""
        return rows[self.cache.missing(self._keys(rows, view))]

    def prepare(self, rows: np.ndarray, progress: Progress = silent) -> None:
        """Compute all that `features` needs and the cache lacks."""
        for view, own in self.views(rows).items():
            self.prepare_view(own, view, progress)

    def prepare_view(self, rows: np.ndarray, view: View, progress: Progress = silent) -> None:
        rows = self.missing(rows, view)
        for done, (batch, found) in enumerate(self._seen(rows, view)):
            self.cache.put(self._keys(batch, view), found)
            progress(LABELS[view], min(len(rows), (done + 1) * self._chunk), len(rows))

    def features(self, rows: np.ndarray, *, untidy: bool = False) -> np.ndarray:
        found = self.cache.features(self._keys(rows, "untidy" if untidy else "plain"))
        both = self._is_mirrored(rows)
        if both.any() and not untidy:
            mirrored = self.cache.features(self._keys(rows[both], "mirrored"))
            found[both] = features.mean_of_views(found[both], mirrored)
        return found

    def cutouts(self, rows: np.ndarray, side: int = cleaning.SIDE) -> np.ndarray:
        masks = self.cache.masks(self._keys(rows, "plain"))
        photos = self._photos(rows)
        return np.stack([cleaning.cut_out(p, m, side) for p, m in zip(photos, masks, strict=True)])

    def text(self, rows: np.ndarray) -> np.ndarray:
        """The source's own vectors if it has any (zeros for later items), or else the encoder's."""
        supplied = self.catalog.text_vectors
        if supplied is None:
            return text.embed(self.catalog.items["text"].iloc[rows].tolist(), self.device)
        return supplied[rows.clip(max=len(supplied) - 1)] * (rows < len(supplied))[:, None]

    @property
    def text_width(self) -> int:
        supplied = self.catalog.text_vectors
        return text.WIDTH if supplied is None else supplied.shape[1]

    @property
    def _chunk(self) -> int:
        return 128 if self.device.type == "cpu" else 1024

    def _is_mirrored(self, rows: np.ndarray) -> np.ndarray:
        return (self.catalog.slots[rows] == SLOTS.index("top")) & self._mirror

    def _seen(
        self, rows: np.ndarray, view: View
    ) -> Iterator[tuple[np.ndarray, list[PhotoFeatures]]]:
        # Small batches on one thread each keep every core busy, in cleaning and network alike.
        def work(batch: np.ndarray) -> list[PhotoFeatures]:
            if view == "mirrored":
                cutouts = features.mirrored(self.cutouts(batch))
                described = features.describe(cutouts, self.backbone, self.device)
                return [PhotoFeatures(_NO_MASK, vector) for vector in described]
            photos = self._untidy(batch) if view == "untidy" else self._photos(batch)
            slots = [self.catalog.slot_of(row) for row in batch]
            return features.see(photos, slots, self.backbone, self.device)

        threads, size = torch.get_num_threads(), 8 if self.device.type == "cpu" else 32
        workers = threads if self.device.type == "cpu" else min(12, os.process_cpu_count() or 1)
        try:
            with ThreadPoolExecutor(
                workers, initializer=torch.set_num_threads, initargs=(1,)
            ) as pool:
                each = pool.map if takes_threads(self.device) else map
                for chunk in chunks(rows, self._chunk):
                    batches = each(work, chunks(chunk, size))
                    yield chunk, [found for batch in batches for found in batch]
        finally:
            torch.set_num_threads(threads)

    def _photos(self, rows: np.ndarray) -> list[Image.Image]:
        return [decode.decode(self.catalog.photo(row)) for row in rows]

    def _untidy(self, rows: np.ndarray) -> list[Image.Image]:
        photos, digests = [], self.catalog.items["digest"].iloc[rows]
        for digest, cutout in zip(digests, self.cutouts(rows), strict=True):
            rng = np.random.default_rng(int(digest, 16))
            photo, _ = clutter.paste(cutout, clutter.busy_backdrop(rng, 280, 240), rng)
            photos.append(Image.fromarray(photo))
        return photos

    def _keys(self, rows: np.ndarray, view: View) -> list[str]:
        """One photo can show a top and a bottom, so the slot is part of the key."""
        digests, slots = self.catalog.items["digest"].iloc[rows], self.catalog.slots[rows]
        return [f"{digest}/{slot}/{view}" for digest, slot in zip(digests, slots, strict=True)]


def item_keys(catalog: Catalog, rows: np.ndarray) -> list[str]:
    """How a model names items: by id and photo, since another catalog may use the same id."""
    items = catalog.items.iloc[rows]
    return (items["id"] + "#" + items["digest"].str[:6]).tolist()


def group_labels(catalog: Catalog, groups: list[str]) -> np.ndarray:
    """Each item's place among a model's groups; `ABSENT` if it has no group, or another."""
    return Vocabulary(groups).rows(catalog.items["group"])


def rows_of(catalog: Catalog, slot: Slot, keys: list[str]) -> np.ndarray:
    """Where a model's items are in a catalog; `ABSENT` for those that it does not have."""
    rows = catalog.rows(slot)
    return gather(rows, Vocabulary(item_keys(catalog, rows)).rows(keys), ABSENT)
