"""An open catalog."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
import pandas as pd

from garmrec.catalog import photos
from garmrec.errors import GarmrecError
from garmrec.slots import PIECES, SLOTS, Slot
from garmrec.store import catalogs, formats
from garmrec.store.catalogs import Manifest

SPLITS = ("train", "valid", "test")


class Catalog:
    """Items, outfits and users. Items are addressed by their row, which never changes.

    Tables (docs/storage.md has every column):
    - `items`: slot, id, text, category, colour, group, model, and where the photo lies.
    - `outfits`: user (a row of `users`, or -1), the four pieces, split.
    - `sources`: a row of `outfits`, and the id of a source outfit that it came from.
    - `questions`: a source's fixed negatives and fill-in-the-blank questions.
    - `users`: id, name, simulated.
    """

    def __init__(self, manifest: Manifest, *, outfits: pd.DataFrame | None = None) -> None:
        self.manifest = manifest
        self.name = manifest.name
        self.items = self._table("items")
        self.users = self._table("users")
        self.outfits = self._table("outfits") if outfits is None else outfits
        self.fingerprint = manifest.fingerprint if outfits is None else fingerprint(outfits)
        self.ids: np.ndarray = self.items["id"].to_numpy(object)
        self.slots: np.ndarray = pd.Index(SLOTS).get_indexer(self.items["slot"])
        self._texts = self.items["text"].array
        self._places = self.items[["pack", "offset", "length", "thumbnail_length"]].to_numpy()

    @classmethod
    def open(cls, name: str) -> "Catalog":
        """The workspace's catalog of that name."""
        return cls(catalogs.manifest(name))

    @cached_property
    def questions(self) -> pd.DataFrame:
        return self._table("questions")

    @cached_property
    def sources(self) -> pd.DataFrame | None:
        """None for a catalog that was imported before these were kept."""
        return self._table("sources") if "sources" in self.manifest.files else None

    @cached_property
    def text_vectors(self) -> np.ndarray | None:
        """Vectors that the source supplied for the first rows of `items`."""
        name = self.manifest.files.get("text_vectors")
        return np.load(self.manifest.folder / name, mmap_mode="r") if name else None

    @cached_property
    def classes(self) -> dict[str, np.ndarray]:
        """Each item's category, colour, both and group as a number; -1 where it is not given."""
        category, colour = self.items["category"], self.items["colour"]
        both = (category + "\n" + colour).where((category != "") & (colour != ""), "")
        named = {"category": category, "colour": colour, "both": both, "group": self.items["group"]}
        return {k: pd.factorize(v.where(v != ""), sort=True)[0] for k, v in named.items()}

    @cached_property
    def user_names(self) -> dict[str, str]:
        """What to call each user, by id. A simulated one always says so."""
        return {
            user: f"Simulated: {name}" if simulated else f"User {name}"
            for user, name, simulated in self.users[["id", "name", "simulated"]].to_numpy(object)
        }

    @property
    def has_real_users(self) -> bool:
        return bool((~self.users["simulated"]).any())

    def rows(self, slot: Slot) -> np.ndarray:
        """The rows of one slot's items, in the order of their ids."""
        return self._by_slot[slot][1]

    def find(self, slot: Slot, item_id: str) -> int:
        """The row of one item; -1 if the slot does not have it."""
        ids, rows = self._by_slot[slot]
        place = bisect_left(ids, wanted := str(item_id))
        return int(rows[place]) if place < len(ids) and ids[place] == wanted else -1

    def row(self, slot: Slot, item_id: str) -> int:
        """The row of one item."""
        row = self.find(slot, item_id)
        if row < 0:
            raise GarmrecError(f"The catalog {self.name!r} has no {slot} with the id {item_id!r}.")
        return row

    def split(self, *names: str) -> pd.DataFrame:
        """The outfits of these splits."""
        return self.outfits[self.outfits["split"].isin(names)]

    def caption(self, row: int) -> str:
        """What to call an item."""
        return self._texts[row] or f"{SLOTS[self.slots[row]].title()} {self.ids[row]}"

    def matching(self, slot: Slot, words: str) -> np.ndarray:
        """The slot's rows whose id, text or category holds each of the words."""
        rows = self.rows(slot)
        for word in words.casefold().split():
            rows = rows[self._haystack.iloc[rows].str.contains(word, regex=False).to_numpy()]
        return rows

    def photo(self, row: int) -> bytes:
        """An item's photo file."""
        pack, offset, length, _ = self._places[row]
        return photos.read(self.manifest.folder / self.manifest.packs[pack], offset, length)

    def thumbnail(self, row: int) -> bytes:
        """An item's picture for show."""
        pack, offset, length, small = self._places[row]
        if not small:
            return self.photo(row)
        return photos.read(self.manifest.folder / self.manifest.packs[pack], offset + length, small)

    @cached_property
    def _haystack(self) -> pd.Series:
        items = self.items
        return (items["id"] + " " + items["text"] + " " + items["category"]).str.casefold()

    @cached_property
    def _by_slot(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        by_id = self.items["id"].argsort().to_numpy()
        ordered = {slot: by_id[self.slots[by_id] == i] for i, slot in enumerate(SLOTS)}
        return {slot: (self.ids[rows], rows) for slot, rows in ordered.items()}

    def _table(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.manifest.folder / self.manifest.files[name])


def as_array(outfits: pd.DataFrame) -> np.ndarray:
    """Top, top2, bottom, shoes and user of each row."""
    return outfits[[*PIECES, "user"]].to_numpy(np.int64)


def fingerprint(*tables: pd.DataFrame) -> str:
    """A key that changes with any value of the tables."""
    return formats.digest(*(int(pd.util.hash_pandas_object(table).sum()) for table in tables))
