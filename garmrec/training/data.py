"""The outfits that a model may learn from, and their items as tensors."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from garmrec.catalog.catalog import Catalog, as_array
from garmrec.encoding.item_reader import ItemReader, group_labels, item_keys
from garmrec.errors import GarmrecError
from garmrec.models.inputs import Items
from garmrec.models.model import Facts, Model
from garmrec.settings import Settings
from garmrec.vision import backbones, cleaning, features

#: Columns of an outfit array.
TOP, TOP2, BOTTOM, SHOES, USER = range(5)
#: On a CPU, a table larger than this is streamed from the disk.
RESIDENT_BYTES = 512 * 1024**2
LEAST_OUTFITS = 4
_MOST_GROUPS = 32


class TrainingData:
    """Outfits are arrays of catalog rows and a place in `facts.users`. Test outfits never enter."""

    def __init__(
        self,
        catalog: Catalog,
        settings: Settings,
        device: torch.device,
        scratch: Path,
        backbone: backbones.Backbone | None = None,
    ) -> None:
        self.catalog, self.settings, self.device, self._scratch = catalog, settings, device, scratch
        train, valid = (as_array(catalog.split(name)) for name in ("train", "valid"))
        if len(train) < LEAST_OUTFITS:
            raise GarmrecError(
                f"The catalog {catalog.name!r} has {len(train)} training outfits, and needs at "
                f"least {LEAST_OUTFITS}. A wardrobe without outfits can borrow a model instead."
            )
        used = np.concatenate([train, valid]) if settings.fit_valid else train
        users = np.setdiff1d(used[:, USER], [-1])
        places = np.full(len(catalog.users) + 1, -1)
        places[users] = np.arange(len(users))
        self.train, self.valid, self.used = (
            np.c_[outfits[:, :USER], places[outfits[:, USER]]] for outfits in (train, valid, used)
        )
        self.tops, self.bottoms = np.unique(used[:, TOP]), np.unique(used[:, BOTTOM])
        self.shoes = np.setdiff1d(used[:, SHOES], [-1])
        self.known = np.full(len(catalog.items), -1)
        self.known[self.bottoms] = np.arange(len(self.bottoms))
        self.rows = np.setdiff1d(np.concatenate([train, valid])[:, :USER], [-1])
        backbone = backbone or backbones.named(
            settings.backbone if catalog.manifest.has_photos else "none"
        )
        self.reader = ItemReader(catalog, backbone, mirror=settings.mirror, device=device)
        has_photos, reads_text = catalog.manifest.has_photos, settings.fhn.modality != "image"
        self.untidy = self.tops if settings.untidy_views and has_photos else self.tops[:0]
        self.facts = Facts(
            fingerprint=catalog.fingerprint,
            preprocessing=cleaning.VERSION,
            has_photos=has_photos,
            backbone=backbone.identity,
            text_width=self.reader.text_width if reads_text and has_photos else 0,
            users=catalog.users["id"].iloc[users].tolist(),
            tops=item_keys(catalog, self.tops),
            bottoms=item_keys(catalog, self.bottoms),
            shoes=item_keys(catalog, self.shoes),
            groups=self._common_groups(),
        )
        #: Each item's place in `facts.groups`, or -1.
        self.group_labels = group_labels(catalog, self.facts.groups)
        self.model = Model(settings, self.facts)
        self.model.worn += self._times_worn(BOTTOM)
        self.model.worn_shoes += self._times_worn(SHOES)

    def items(
        self,
        rows: np.ndarray,
        *,
        text: bool = False,
        pictures: bool = False,
        untidy: np.ndarray | None = None,
    ) -> Items:
        """Items on the device. `untidy` says which to show as photographed on a busy backdrop."""
        places = np.searchsorted(self.rows, rows)
        views = places
        if untidy is not None and len(self.untidy):
            other = np.searchsorted(self.untidy, rows).clip(max=len(self.untidy) - 1)
            views = np.where(untidy & (self.untidy[other] == rows), len(self.rows) + other, places)
        return Items(
            self._take(self._features, views).float(),
            self._take(self._text, places) if text else None,
            features.as_tensor(self._cutouts(rows, places)) if pictures else None,
        )

    def warm(self, *, text: bool = False, pictures: bool = False) -> bool:
        """Load what batches will need. Returns whether any of it streams from the disk."""
        tables = [
            self._features,
            *([self._text] if text else []),
            *([self._pictures] if pictures else []),
        ]
        return not all(isinstance(table, Tensor) for table in tables)

    def tensor(self, array: np.ndarray) -> Tensor:
        """An array on the device, by way of pinned memory."""
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def _common_groups(self) -> list[str]:
        sizes = self.catalog.items["group"].iloc[self.tops].value_counts().drop("", errors="ignore")
        return sorted(sizes.index[:_MOST_GROUPS]) if len(sizes) > 1 else []

    def _times_worn(self, piece: int) -> Tensor:
        """For each worn item of a slot, in the order of rows, how many tops and users wore it."""
        worn = np.unique(self.used[:, [TOP, piece, USER]], axis=0)[:, 1]
        return torch.from_numpy(np.unique(worn[worn >= 0], return_counts=True)[1]).int()

    @cached_property
    def _features(self) -> Tensor | np.ndarray:
        rows, projection = np.r_[self.rows, self.untidy], self.model.projection

        def projected(places: np.ndarray) -> np.ndarray:
            values = np.zeros((len(places), projection.width), np.float16)
            for slot, untidy in ((0, False), (1, False), (2, False), (0, True)):
                own = (self.catalog.slots[rows[places]] == slot) & (
                    (places >= len(self.rows)) == untidy
                )
                if own.any():
                    raw = self.tensor(self.reader.features(rows[places[own]], untidy=untidy))
                    values[own] = projection(slot, raw).cpu().numpy()
            return values

        return self._table("features", (len(rows), projection.width), projected)

    @cached_property
    def _text(self) -> Tensor | np.ndarray:
        shape = (len(self.rows), self.facts.text_width)
        return self._table("text", shape, lambda places: self.reader.text(self.rows[places]))

    @cached_property
    def _pictures(self) -> Tensor | None:
        if not self._fits(len(self.rows) * cleaning.SIDE**2 * 4):
            return None
        table = torch.empty(
            len(self.rows), cleaning.SIDE, cleaning.SIDE, 4, dtype=torch.uint8, device=self.device
        )
        for start in range(0, len(self.rows), 256):
            table[start : start + 256] = self.tensor(
                self.reader.cutouts(self.rows[start : start + 256])
            )
        return table

    def _cutouts(self, rows: np.ndarray, places: np.ndarray) -> Tensor:
        held = self._pictures
        return self.tensor(self.reader.cutouts(rows)) if held is None else self._take(held, places)

    def _table(
        self, name: str, shape: tuple[int, int], fill: Callable[[np.ndarray], np.ndarray]
    ) -> Tensor | np.ndarray:
        fits = self._fits(2 * shape[0] * shape[1])
        table = (
            np.empty(shape, np.float16)
            if fits
            else np.memmap(self._scratch / name, np.float16, "w+", shape=shape)
        )
        for start in range(0, shape[0], 4096):
            table[start : start + 4096] = fill(np.arange(start, min(shape[0], start + 4096)))
        return torch.from_numpy(table).to(self.device) if fits else table

    def _fits(self, size: int) -> bool:
        if self.device.type == "cuda":
            return size < torch.cuda.mem_get_info(self.device)[0] / 4
        return size < RESIDENT_BYTES

    def _take(self, table: Tensor | np.ndarray, places: np.ndarray) -> Tensor:
        if isinstance(table, Tensor):
            return table.index_select(0, self.tensor(places))
        return self.tensor(table[places])
