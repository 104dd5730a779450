"""A catalog's items as models need them: features, cut-outs and text vectors, through the cache."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from PIL import Image

from garmrec.arrays import chunks
from garmrec.catalog.catalog import Catalog
from garmrec.devices import CPU
from garmrec.progress import Progress, silent
from garmrec.vision import cleaning, clutter, decode, text
from garmrec.vision.cache import FeatureCache
from garmrec.vision.features import Backbone, Seen, see


class ItemReader:
    """With `untidy`, an item is seen as if photographed on a busy backdrop and cleaned again."""

    def __init__(self, catalog: Catalog, backbone: Backbone, device: torch.device = CPU) -> None:
        self.catalog, self.backbone, self.device = catalog, backbone, device

    @cached_property
    def cache(self) -> FeatureCache:
        return FeatureCache(self.backbone)

    def missing(self, rows: np.ndarray, *, untidy: bool = False) -> np.ndarray:
        """The rows whose features have yet to be computed."""
        return rows[self.cache.missing(self._keys(rows, untidy))]

    def prepare(
        self, rows: np.ndarray, *, untidy: bool = False, progress: Progress = silent
    ) -> None:
        """Compute what the cache lacks."""
        rows = self.missing(rows, untidy=untidy)
        for done, (batch, seen) in enumerate(self._seen(rows, untidy)):
            self.cache.put(self._keys(batch, untidy), seen)
            progress("Looking at photos", min(len(rows), (done + 1) * self._chunk), len(rows))

    def features(self, rows: np.ndarray, *, untidy: bool = False) -> np.ndarray:
        return self.cache.features(self._keys(rows, untidy))

    def cutouts(self, rows: np.ndarray, side: int = cleaning.SIDE) -> np.ndarray:
        masks = self.cache.masks(self._keys(rows, False))
        photos = (decode.decode(self.catalog.photo(row)) for row in rows)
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

    def _seen(self, rows: np.ndarray, untidy: bool) -> Iterator[tuple[np.ndarray, list[Seen]]]:
        # Small batches on one thread each keep every core busy, in cleaning and network alike.
        def work(batch: np.ndarray) -> list[Seen]:
            photos = (
                self._untidy(batch)
                if untidy
                else [decode.decode(self.catalog.photo(r)) for r in batch]
            )
            return see(photos, self.backbone, self.device)

        threads, size = torch.get_num_threads(), 8 if self.device.type == "cpu" else 32
        workers = threads if self.device.type == "cpu" else min(12, os.cpu_count() or 1)
        try:
            with ThreadPoolExecutor(
                workers, initializer=torch.set_num_threads, initargs=(1,)
            ) as pool:
                for chunk in chunks(rows, self._chunk):
                    yield (
                        chunk,
                        [seen for batch in pool.map(work, chunks(chunk, size)) for seen in batch],
                    )
        finally:
            torch.set_num_threads(threads)

    def _untidy(self, rows: np.ndarray) -> list[Image.Image]:
        photos = []
        for key, cutout in zip(self._keys(rows, False), self.cutouts(rows), strict=True):
            rng = np.random.default_rng(int(key, 16))
            photo, _ = clutter.paste(cutout, clutter.busy_backdrop(rng, 280, 240), rng)
            photos.append(Image.fromarray(photo))
        return photos

    def _keys(self, rows: np.ndarray, untidy: bool) -> list[str]:
        digests = self.catalog.items["digest"].iloc[rows]
        return list(digests + "/untidy" if untidy else digests)


def item_keys(catalog: Catalog, rows: np.ndarray) -> list[str]:
    """How a model names items: by id and photo, since another catalog may use the same id."""
    items = catalog.items.iloc[rows]
    return (items["id"] + "#" + items["digest"].str[:6]).tolist()


def rows_of(catalog: Catalog, slot: int, keys: list[str]) -> np.ndarray:
    """Where a model's items are in a catalog; -1 for those that it does not have."""
    rows = np.flatnonzero(catalog.slots == slot)
    return np.append(rows, -1)[pd.Index(item_keys(catalog, rows)).get_indexer(keys)]
