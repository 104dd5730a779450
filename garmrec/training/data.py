"""The outfits that a model may learn from, and their items as tensors."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import ABSENT, Vocabulary, chunks, few
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.model.item_reader import ItemReader, View, group_labels, item_keys
from garmrec.model.model import Model
from garmrec.model.network import Items, Metadata
from garmrec.settings import Settings
from garmrec.slots import SLOTS
from garmrec.training.session import Session
from garmrec.vision import backbones, cleaning, features

#: On a CPU, a table larger than this is streamed from the disk.
RESIDENT_BYTES = 512 * 1024**2
LEAST_OUTFITS = 4
_MOST_GROUPS = 32


class TrainingData:
    """What every part's `fit` is given. Test outfits never enter.

    Attributes:
        train, valid: Outfits as records. A piece is a catalog row, and a user is a place in
            `metadata.users`.
        used: The outfits that may be learned from: `train`, and with `fit_valid` also `valid`.
        worn: For each slot, the sorted rows of the items in `used`.
        known: Gives a bottom's place among the worn ones, and `known_tops` a top's.
        model: The model, with the parts that have been trained so far.
    """

    def __init__(
        self,
        catalog: Catalog,
        settings: Settings,
        device: torch.device,
        scratch: Path,
        backbone: backbones.Backbone | None = None,
    ) -> None:
        """`scratch` takes the tables that do not fit in memory.

        `backbone` keeps to a revision that is pinned already. By default the settings name it.
        """
        self.catalog, self.settings, self.device, self._scratch = catalog, settings, device, scratch
        users = self._read_outfits()
        self.worn = {slot: _present(self.used[slot]) for slot in SLOTS}
        self.known, self.known_tops = Vocabulary(self.worn["bottom"]), Vocabulary(self.worn["top"])
        has_photos = catalog.manifest.has_photos
        backbone = backbone or backbones.named(settings.backbone if has_photos else "none")
        self.reader = ItemReader(catalog, backbone, mirror=settings.mirror, device=device)
        reads_text = has_photos and settings.fhn.modality != "image"
        self.metadata = Metadata(
            fingerprint=catalog.fingerprint,
            preprocessing=cleaning.VERSION,
            has_photos=has_photos,
            backbone=backbone.identity,
            text_width=self.reader.text_width if reads_text else 0,
            users=catalog.users["id"].iloc[users].tolist(),
            tops=item_keys(catalog, self.worn["top"]),
            bottoms=item_keys(catalog, self.worn["bottom"]),
            shoes=item_keys(catalog, self.worn["shoes"]),
            groups=self._common_groups(),
        )
        #: Each item's place in `metadata.groups`, or `ABSENT`.
        self.group_labels = group_labels(catalog, self.metadata.groups)
        self.model = Model(settings, self.metadata)
        self.model.worn += self._times_worn("bottom")
        self.model.worn_shoes += self._times_worn("shoes")
        # The tables hold these rows. That of features then holds the untidy views too.
        self._rows = _present(records.pieces(np.concatenate([self.train, self.valid])))
        self._untidy = self.worn["top"] if settings.untidy_views else self._rows[:0]
        self._places, self._untidy_places = Vocabulary(self._rows), Vocabulary(self._untidy)

    def views(self) -> dict[View, np.ndarray]:
        """The rows that need features of each view. A catalog of ids has none."""
        if not self.metadata.has_photos:
            return {}
        return self.reader.views(np.arange(len(self.catalog.items))) | {"untidy": self._untidy}

    def items(
        self,
        rows: np.ndarray,
        *,
        text: bool = False,
        pictures: bool = False,
        untidy: np.ndarray | None = None,
    ) -> Items:
        """Items of the train and valid outfits, on the device.

        Args:
            rows: Catalog rows of one slot.
            text: Whether to give their text vectors too.
            pictures: Whether to give their cut-outs too.
            untidy: Which of them to show as if photographed on a busy backdrop. Only training tops
                have such a view.
        """
        places = views = self._places.rows(rows)
        if (places == ABSENT).any():
            raise ValueError("only the items of train and valid outfits can be trained on")
        if untidy is not None:
            other = self._untidy_places.rows(rows)
            views = np.where(untidy & (other != ABSENT), len(self._rows) + other, places)
        return Items(
            self._take(self._features, views).float(),
            self._take(self._text, places) if text else None,
            features.as_tensor(self._cutouts(rows, places)) if pictures else None,
        )

    def warm(self, *, text: bool = False, pictures: bool = False) -> bool:
        """Load what batches will need. Returns whether any of it streams from the disk."""
        tables: list[Tensor | np.ndarray | None] = [self._features]
        if text:
            tables.append(self._text)
        if pictures:
            tables.append(self._pictures)
        return not all(isinstance(table, Tensor) for table in tables)

    def tensor(self, array: np.ndarray) -> Tensor:
        """An array on the device, by way of pinned memory."""
        # A copy, because torch refuses the strides of a column of records.
        tensor = torch.from_numpy(np.array(array, order="C"))
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def _read_outfits(self) -> np.ndarray:
        """Set `train`, `valid` and `used`, and return the catalog rows of the model's users."""
        self.train = records.of_table(self.catalog.split("train"))
        self.valid = records.of_table(self.catalog.split("valid"))
        if len(self.train) < LEAST_OUTFITS:
            raise GarmrecError(
                f"The catalog {self.catalog.name!r} has {len(self.train)} training outfits, and "
                f"needs at least {LEAST_OUTFITS}. A wardrobe without outfits can borrow a model "
                "instead."
            )
        learned = [self.train, self.valid] if self.settings.fit_valid else [self.train]
        self.used = np.concatenate(learned)
        users = _present(self.used["user"])
        places = Vocabulary(users)
        for outfits in (self.train, self.valid, self.used):
            outfits["user"] = places.rows(outfits["user"])
        return users

    def _common_groups(self) -> list[str]:
        groups = self.catalog.items["group"].iloc[self.worn["top"]]
        sizes = groups.value_counts().drop("", errors="ignore")
        return sorted(sizes.index[:_MOST_GROUPS]) if len(sizes) > 1 else []

    def _times_worn(self, piece: str) -> Tensor:
        """For each worn item of a slot, in the order of rows, how many tops and users wore it."""
        wears = records.distinct(records.having(self.used, piece), "top", piece, "user")
        _, times = np.unique(wears[piece], return_counts=True)
        return torch.from_numpy(times).int()

    @cached_property
    def _features(self) -> Tensor | np.ndarray:
        rows, projection = np.r_[self._rows, self._untidy], self.model.projection

        def projected(places: np.ndarray) -> np.ndarray:
            values = np.zeros((len(places), projection.width), np.float16)
            slots, is_untidy = self.catalog.slots[rows[places]], places >= len(self._rows)
            for number, slot in enumerate(SLOTS):
                for untidy in (False, True):
                    own = (slots == number) & (is_untidy == untidy)
                    if own.any():
                        raw = self.reader.features(rows[places[own]], untidy=untidy)
                        values[own] = projection(slot, self.tensor(raw)).cpu().numpy()
            return values

        return self._table("features", (len(rows), projection.width), projected)

    @cached_property
    def _text(self) -> Tensor | np.ndarray:
        shape = (len(self._rows), self.metadata.text_width)
        return self._table("text", shape, lambda places: self.reader.text(self._rows[places]))

    @cached_property
    def _pictures(self) -> Tensor | None:
        shape = (len(self._rows), cleaning.SIDE, cleaning.SIDE, 4)
        if not self._fits(int(np.prod(shape))):
            return None
        table = torch.empty(shape, dtype=torch.uint8, device=self.device)
        for block, rows in zip(table.split(256), chunks(self._rows, 256), strict=True):
            block.copy_(self.tensor(self.reader.cutouts(rows)))
        return table

    def _cutouts(self, rows: np.ndarray, places: np.ndarray) -> Tensor:
        held = self._pictures
        return self.tensor(self.reader.cutouts(rows)) if held is None else self._take(held, places)

    def _table(
        self, name: str, shape: tuple[int, int], fill: Callable[[np.ndarray], np.ndarray]
    ) -> Tensor | np.ndarray:
        """A float16 table on the device if it fits there, and otherwise on the disk."""
        fits = self._fits(2 * shape[0] * shape[1])
        table = (
            np.empty(shape, np.float16)
            if fits
            else np.memmap(self._scratch / name, np.float16, "w+", shape=shape)
        )
        for places in chunks(np.arange(shape[0]), 4096):
            table[places] = fill(places)
        return torch.from_numpy(table).to(self.device) if fits else table

    def _fits(self, size: int) -> bool:
        if self.device.type == "cuda":
            return size < torch.cuda.mem_get_info(self.device)[0] / 4
        return size < RESIDENT_BYTES

    def _take(self, table: Tensor | np.ndarray, places: np.ndarray) -> Tensor:
        if isinstance(table, Tensor):
            return table.index_select(0, self.tensor(places))
        return self.tensor(table[places])


def fit_projection(data: TrainingData, session: Session, key: str) -> None:
    """The first part to be fitted, since `TrainingData.items` gives projected features."""
    part, pieces = data.model.projection.cpu(), records.pieces(data.train)
    for slot in SLOTS:
        rows = np.intersect1d(data.catalog.rows(slot), pieces)
        if not len(rows):  # such as shoes that no outfit has
            rows = data.catalog.rows(slot)
        if len(rows):
            part.fit(slot, torch.from_numpy(data.reader.features(few(rows, 6000))))


def _present(rows: np.ndarray) -> np.ndarray:
    """The distinct rows, sorted."""
    return np.setdiff1d(rows, [ABSENT])
