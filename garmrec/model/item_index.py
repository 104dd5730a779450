"""Every item's codes under one model. A cache that grows with the catalog."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import save_file
from safetensors.torch import load_file

from garmrec import workspace
from garmrec.arrays import ABSENT, Vocabulary, chunks, gather
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.fhn import products
from garmrec.model.encoded import Encoded, as_items, encode
from garmrec.model.item_reader import ItemReader, group_labels, rows_of
from garmrec.model.model import Model
from garmrec.progress import Progress, as_step, silent
from garmrec.slots import SLOTS, Slot
from garmrec.workspace import atomic

#: The index in the folder of a run that ships with the sample, or was unpacked.
SHIPPED = "index.safetensors"
#: Raise this when the arrays change their meaning. An index of another version is built anew.
_VERSION = 2
_FLOOR = -(2**30)
#: For each two slots that a search can have to fill, the array of every item's best pair term.
_BOUNDS: dict[tuple[Slot, Slot], str] = {
    ("bottom", "shoes"): "best",
    ("top", "shoes"): "best of top and shoes",
    ("bottom", "top"): "best of top and bottom",
}
#: The arrays that no part has encoded.
_BOOKKEEPING = ("identity", *_BOUNDS.values())


class ItemIndex:
    """Arrays with a row per catalog item. Hash codes are held as bits."""

    def __init__(self, catalog: Catalog, model: Model) -> None:
        self.catalog, self.model = catalog, model
        self.arrays: dict[str, np.ndarray] = {"identity": np.zeros(0, np.uint64)}
        every_row = np.arange(len(catalog.items))
        #: The catalog rows of the model's worn bottoms.
        self.bottom_rows = rows_of(catalog, "bottom", model.metadata.bottoms)
        #: Each row's place among those, if it has one.
        self.known = Vocabulary(self.bottom_rows).rows(every_row)
        shoes = Vocabulary(rows_of(catalog, "shoes", model.metadata.shoes))
        #: How often each row was worn in training.
        self.worn = gather(model.worn.cpu().long().numpy(), self.known)
        self.worn += gather(model.worn_shoes.cpu().long().numpy(), shoes.rows(every_row))

    def load(self, run_folder: Path, token: str, progress: Progress = silent) -> None:
        """Start from the stored index, if there is one, and store what had to be added."""
        for place in (_cached(run_folder, token), run_folder / SHIPPED):
            if stored := _read(place):
                self.arrays = stored
                break
        if self.update(progress):
            self.keep_for(run_folder, token)

    def keep_for(self, run_folder: Path, token: str) -> None:
        """Cache it for a run with these weights. A full or read-only disk stops nothing."""
        with suppress(OSError, SafetensorError):
            self.write(_cached(run_folder, token))

    def write(self, path: Path) -> None:
        with atomic.replacing(path) as draft:
            save_file(self.arrays | {"version": np.array([_VERSION])}, draft)

    def update(self, progress: Progress = silent) -> bool:
        """Encode the items that are new or changed. Returns whether the arrays have changed."""
        columns = self.catalog.items[["slot", "id", "digest", "text", "group"]]
        identity = pd.util.hash_pandas_object(columns, index=False, categorize=False).to_numpy()
        lacks_bounds = "fhn" in self.model and not self.arrays.keys() >= set(_BOUNDS.values())
        if np.array_equal(identity, self.arrays["identity"]) and not lacks_bounds:
            return False
        # An item keeps its codes in whichever row it now is, as in another import of the same data.
        stored_rows = Vocabulary(self.arrays["identity"].view(np.int64)).rows(
            identity.view(np.int64)
        )
        stale = np.flatnonzero(stored_rows == ABSENT)
        self.arrays = {name: gather(array, stored_rows) for name, array in self.arrays.items()}
        self._encode(stale, progress)
        for number, slots in enumerate(_BOUNDS if "fhn" in self.model else ()):
            self._raise_bounds(slots, stale, as_step(progress, number, len(_BOUNDS)))
        self.arrays["identity"] = identity
        return True

    def bounds(self, first: Slot, second: Slot) -> np.ndarray:
        """Each item's best pair term with the other slot."""
        return self.arrays[_BOUNDS[first, second]]

    def hashes(self, rows: np.ndarray) -> np.ndarray:
        """±1 codes; zeros for an absent row, and for the pair bits that a top does not have."""
        fhn = self.model.fhn
        shared = fhn.shared_bits
        codes = np.unpackbits(self.arrays["bits"][rows], axis=-1, count=shared + fhn.pair_bits)
        signs = codes.view(np.int8) * np.int8(2) - np.int8(1)
        signs[self.catalog.slots[rows] == SLOTS.index("top"), shared:] = 0
        signs[rows == ABSENT] = 0
        return signs

    def part(self, name: str, rows: np.ndarray) -> np.ndarray:
        """One field of `Encoded` for these rows; no columns if the model lacks it."""
        if name == "hashes":
            return self.hashes(rows)
        if name not in self.arrays:
            return np.zeros((*rows.shape, 0), np.int8)
        return gather(self.arrays[name], rows)

    def encoded(self, rows: np.ndarray) -> Encoded:
        """All that the model's parts make of these rows."""
        stored = [name for name in list(self.arrays) if name not in _BOOKKEEPING]
        names = ["hashes" if name == "bits" else name for name in stored]
        return Encoded(len(rows), {name: self.part(name, rows) for name in names})

    def encode(
        self, rows: np.ndarray, progress: Progress = silent
    ) -> Iterator[tuple[np.ndarray, Encoded]]:
        """Batches of these rows, each of one slot, with what the model makes of them."""
        if not len(rows):
            return
        model, done = self.model, 0
        reader = ItemReader.of(self.catalog, model)
        if model.metadata.text_width not in (0, reader.text_width):
            raise GarmrecError("The catalog has text vectors of another width than this model.")
        reader.prepare(rows, progress)
        labels = group_labels(self.catalog, model.metadata.groups)
        size = 128 if model.reads_pictures else 4096
        for number, slot in enumerate(SLOTS):
            for batch in chunks(rows[self.catalog.slots[rows] == number], size):
                text = reader.text(batch) if model.metadata.text_width else None
                cutouts = reader.cutouts(batch) if model.reads_pictures else None
                items = as_items(model, slot, reader.features(batch), text, cutouts)
                yield batch, encode(model, slot, items, self.known[batch], labels[batch])
                progress("Encoding items", done := done + len(batch), len(rows))

    def _encode(self, stale: np.ndarray, progress: Progress) -> None:
        for rows, encoded in self.encode(stale, progress):
            parts = dict(encoded.arrays)
            if "hashes" in parts:
                parts["bits"] = np.packbits(parts.pop("hashes") > 0, axis=1)
            for name, values in parts.items():
                if values.size:
                    shape = (len(self.catalog.items), *values.shape[1:])
                    self.arrays.setdefault(name, np.zeros(shape, values.dtype))[rows] = values

    def _raise_bounds(
        self, slots: tuple[Slot, Slot], stale: np.ndarray, progress: Progress
    ) -> None:
        """Only new items are compared. A maximum left by a removed item is still an upper bound."""
        best = self.arrays.get(_BOUNDS[slots])
        if best is None:
            stale = np.arange(len(self.catalog.items))
            best = np.empty(len(stale), np.int32)
        best[stale] = _FLOOR
        weights = self.model.fhn.rounded().match.astype(np.int8)
        first, second = map(self.catalog.rows, slots)
        new = np.isin(first, stale)
        for rows, columns in ((first[new], second), (first[~new], np.intersect1d(second, stale))):
            if len(rows) and len(columns):
                codes = self.hashes(rows) * weights, self.hashes(columns)
                found = products.maxima(*codes, self.model.worn.device, progress)
                for places, values in zip((rows, columns), found, strict=True):
                    best[places] = np.maximum(best[places], values)
        self.arrays[_BOUNDS[slots]] = best


def _cached(run_folder: Path, token: str) -> Path:
    return workspace.home() / "cache" / "index" / f"{run_folder.name}-{token}"


def _read(path: Path) -> dict[str, np.ndarray] | None:
    """A stored index, unless it is missing, damaged or of another version."""
    try:
        # torch's loader maps the file, so only what is used is read.
        arrays = {name: array.numpy() for name, array in load_file(path).items()}
    except OSError, SafetensorError:
        return None
    if atomic.OPEN_FILES_BLOCK:
        arrays = {name: array.copy() for name, array in arrays.items()}
    return arrays if arrays.pop("version", [0])[0] == _VERSION else None
