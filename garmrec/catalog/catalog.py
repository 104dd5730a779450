"""An open catalog."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, Vocabulary, gather
from garmrec.catalog import photos
from garmrec.catalog.audiences import AUDIENCES
from garmrec.catalog.draft import Offer
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.query import Label
from garmrec.slots import SLOTS, Slot
from garmrec.workspace import atomic, catalogs, formats, migrations
from garmrec.workspace.catalogs import Manifest

SPLITS = ("train", "valid", "test")
_SHOWN: dict[Label, str] = {"category": "category", "colour": "shade", "group": "group"}


class Catalog:
    """Items, outfits and users. Items are addressed by their row, and stored by slot and id.

    Tables (docs/storage.md has every column):
    - `items`: slot, id, text, category, colour, shade, group, model, and where the photo lies.
      `shade` is the colour that is shown, and `colour` the coarser one that metrics go by.
      Price, currency, link, stock and audience are a shop's `Offer`.
    - `outfits`: user (a row of `users`, or -1), the four pieces, split.
    - `sources`: a row of `outfits`, and the id of a source outfit that it came from.
    - `questions`: a source's fixed negatives and fill-in-the-blank questions.
    - `users`: id, name, simulated.
    """

    def __init__(self, manifest: Manifest, *, outfits: pd.DataFrame | None = None) -> None:
        self.manifest = manifest
        self.name = manifest.name
        self.items = migrations.items(self._table("items"), manifest.layout)
        self.users = self._table("users")
        self.outfits = self._table("outfits") if outfits is None else outfits
        self.fingerprint = manifest.fingerprint if outfits is None else fingerprint(outfits)
        self.ids: np.ndarray = self.items["id"].to_numpy(object)
        self.slots: np.ndarray = pd.Index(SLOTS).get_indexer(self.items["slot"])
        self._texts = self.items["text"].array
        self._places = self.items[["pack", "offset", "length", "thumbnail_length"]].to_numpy()

    @classmethod
    def open(cls, name: str) -> Catalog:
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
        if name is None:
            return None
        path = self.manifest.path(name)
        try:
            return np.load(path, mmap_mode=None if atomic.OPEN_FILES_BLOCK else "r")
        except (ValueError, EOFError) as error:
            raise formats.DamagedError(path, catalogs.REMEDY) from error

    @cached_property
    def classes(self) -> dict[str, np.ndarray]:
        """Each item's category, colour, both and group as a number; -1 where it is not given."""
        category, colour = self.items["category"], self.items["colour"]
        both = (category + "\n" + colour).where((category != "") & (colour != ""), "")
        named = {"category": category, "colour": colour, "both": both, "group": self.items["group"]}
        return {k: pd.factorize(v.where(v != ""), sort=True)[0] for k, v in named.items()}

    @cached_property
    def prices(self) -> np.ndarray:
        """Each item's price, or NaN."""
        return self.items["price"].to_numpy(float)

    @cached_property
    def has_prices(self) -> bool:
        return not np.isnan(self.prices).all()

    @cached_property
    def sold_out(self) -> np.ndarray:
        """Which items are known to be out of stock."""
        return (self.items["stock"] == "out").to_numpy()

    @cached_property
    def audiences(self) -> np.ndarray:
        """Each item's audience, as `catalog.audiences` numbers them."""
        return pd.Index(AUDIENCES).get_indexer(self.items["audience"])

    @cached_property
    def user_names(self) -> dict[str, str]:
        """What to call each user, by id. A simulated one always says so."""
        return {
            user: f"Simulated: {name}" if simulated else f"User {name}"
            for user, name, simulated in self.users[["id", "name", "simulated"]].to_numpy(object)
        }

    @cached_property
    def user_ids(self) -> Vocabulary:
        return Vocabulary(self.users["id"])

    @property
    def has_real_users(self) -> bool:
        return bool((~self.users["simulated"]).any())

    def rows(self, slot: Slot) -> np.ndarray:
        """The rows of one slot's items, in the order of their ids."""
        return self._by_slot[slot][1]

    def find(self, slot: Slot, item_id: str, *, follow: bool = True) -> int:
        """The row of the item that is or was in this slot with this id; -1 if there is none.

        An item is followed to its present slot, `slots[row]`, unless `follow` is off.
        """
        ids, rows = self._by_slot[slot]
        place = bisect_left(ids, wanted := str(item_id))
        if place < len(ids) and ids[place] == wanted:
            return int(rows[place])
        if follow and (slot, wanted) in self._moves:
            return self.find(self._moves[slot, wanted], wanted, follow=False)
        return ABSENT

    def row(self, slot: Slot, item_id: str, *, follow: bool = True) -> int:
        """As `find`, but an item that is not there is refused."""
        row = self.find(slot, item_id, follow=follow)
        if row < 0:
            raise GarmrecError(f"The catalog {self.name!r} has no {slot} with the id {item_id!r}.")
        return row

    def named(self, name: str) -> int:
        """The row of the item that a user calls `ID` or `SLOT:ID`. An ambiguous id is refused."""
        prefix, _, rest = name.partition(":")
        if prefix in SLOTS and (row := self.find(prefix, rest, follow=False)) != ABSENT:
            return row
        rows = [row for slot in SLOTS if (row := self.find(slot, name, follow=False)) != ABSENT]
        if not rows:
            raise GarmrecError(f"The catalog {self.name!r} has no item with the id {name!r}.")
        if len(rows) > 1:
            either = " or ".join(f"{self.slot_of(row)}:{name}" for row in rows)
            raise GarmrecError(f"Several items have the id {name!r}. Say which: {either}.")
        return rows[0]

    def item_rows(self, slot: Slot, ids: Iterable[str]) -> np.ndarray:
        """The rows of many ids of one slot; `ABSENT` for an id that the slot does not have."""
        own_ids, rows = self._by_slot[slot]
        return gather(rows, Vocabulary(own_ids).rows(ids), ABSENT)

    def require_photos(self) -> None:
        """Refuse to show a catalog that has no pictures, or nothing to recommend."""
        if not self.manifest.has_photos:
            raise NoPhotosError(self.name)
        if not len(self.rows("bottom")):
            raise GarmrecError(f"The catalog {self.name!r} has no bottoms to recommend.")

    def slot_of(self, row: int) -> Slot:
        """An item's present slot."""
        return SLOTS[self.slots[row]]

    def choices(self, slot: Slot, label: Label) -> list[str]:
        """The values of a label among a slot's items, each once whatever its case."""
        spellings: dict[str, str] = {}
        for value in self._labels(slot, label).unique():
            spellings.setdefault(value.casefold(), value)
        return [spellings[folded] for folded in sorted(spellings) if folded]

    def having(
        self, slot: Slot, label: Label, values: Iterable[str], *, in_any_slot: bool = False
    ) -> np.ndarray:
        """Which of `rows(slot)` have one of these values of a label, in any case.

        A value is refused unless the slot has it or, with `in_any_slot`, the catalog does.
        """
        slots, wanted = SLOTS if in_any_slot else (slot,), set()
        choices = list(dict.fromkeys(c for one in slots for c in self.choices(one, label)))
        known = {choice.casefold() for choice in choices}
        for value in values:
            folded = value.strip().casefold()
            if folded not in known:
                what = "item" if in_any_slot else slot
                raise GarmrecError(
                    f"The catalog {self.name!r} has no {what} of the {label} {value!r}. "
                    + (f"There are: {', '.join(choices)}." if choices else "It names none.")
                )
            wanted.add(folded)
        labels = self._labels(slot, label)
        spellings = [value for value in labels.unique() if value.casefold() in wanted]
        return labels.isin(spellings).to_numpy()

    def split(self, *names: str) -> pd.DataFrame:
        """The outfits of these splits."""
        return self.outfits[self.outfits["split"].isin(names)]

    def caption(self, row: int) -> str:
        """What to call an item."""
        return self._texts[row] or f"{self.slot_of(row).title()} {self.ids[row]}"

    def offer(self, row: int) -> Offer:
        """How an item is sold."""
        price, *others = (column[row] for column in self._offers)
        return Offer(None if np.isnan(price) else float(price), *others)

    def matching(self, slot: Slot, words: str) -> np.ndarray:
        """The slot's rows whose id, text, category or shown colour holds each of the words."""
        rows = self.rows(slot)
        for word in words.casefold().split():
            rows = rows[self._haystack.iloc[rows].str.contains(word, regex=False).to_numpy()]
        return rows

    def photo(self, row: int) -> bytes:
        """An item's photo file."""
        pack, offset, length, _ = self._places[row]
        return photos.read(self.manifest.path(self.manifest.packs[pack]), offset, length)

    def thumbnail(self, row: int) -> bytes:
        """An item's picture for show."""
        pack, *place = self._places[row]
        return photos.thumbnail(self.manifest.path(self.manifest.packs[pack]), *place)

    @cached_property
    def _offers(self) -> list[pd.api.extensions.ExtensionArray]:
        return [self.items[name].array for name in Offer._fields]

    @cached_property
    def _haystack(self) -> pd.Series:
        others = self.items[["text", "category", "shade"]]
        return self.items["id"].str.cat(others, sep=" ").str.casefold()

    @cached_property
    def _moves(self) -> dict[tuple[str, str], Slot]:
        return {(was, item): cast(Slot, now) for was, item, now in self.manifest.moves}

    @cached_property
    def _by_slot(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        by_id = self.items["id"].argsort().to_numpy()
        ordered = {slot: by_id[self.slots[by_id] == i] for i, slot in enumerate(SLOTS)}
        return {slot: (self.ids[rows], rows) for slot, rows in ordered.items()}

    def _labels(self, slot: Slot, label: Label) -> pd.Series:
        return self.items[_SHOWN[label]].iloc[self.rows(slot)]

    def _table(self, name: str) -> pd.DataFrame:
        with self.manifest.table(name) as path:
            return pd.read_parquet(path)


def fingerprint(*tables: pd.DataFrame) -> str:
    """A key that changes with any value of the tables."""
    return formats.digest(*(int(pd.util.hash_pandas_object(table).sum()) for table in tables))
