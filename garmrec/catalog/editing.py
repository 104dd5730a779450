"""Edits of a stored catalog's items: adding and correcting, moving to another slot, removing."""

import secrets
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import builder, differences, history, identity
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.differences import NOTHING, OUTDATED
from garmrec.catalog.draft import Report
from garmrec.errors import GarmrecError
from garmrec.slots import PIECES, SLOTS, Slot
from garmrec.workspace import atomic, catalogs
from garmrec.workspace.catalogs import Action, Manifest

_TEXTS = ["text", "category", "colour", "shade", "group", "currency", "link", "stock", "audience"]
_PHOTO = ["digest", "pack", "offset", "length", "thumbnail_length"]


@dataclass(frozen=True)
class Edit:
    """A change to a catalog that has been worked out, and can be looked at or committed."""

    action: Action
    catalog: Catalog
    items: pd.DataFrame
    #: Each of the catalog's items' row among these, or -1.
    rows: np.ndarray
    #: What it changes beyond what the items show, in sentences.
    remarks: list[str] = field(default_factory=list)
    #: The other tables that change, by name.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    #: For an add: what was read, and an account of each of its items.
    contents: Contents | None = None
    report: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def changes(self) -> list[str]:
        """In sentences. Empty if it changes nothing."""
        said = differences.between(self.catalog.items, self.items, self.rows)
        return said + self.remarks if said else []

    @cached_property
    def lost(self) -> list[str]:
        return history.lost_by_a_change(self.catalog.manifest, self.items) if self.changes else []

    def foreseen(self) -> Manifest:
        """The catalog's manifest with the counts and the report that a commit gives."""
        counts = builder.counted(self.items, self._outfits, self.catalog.users)
        return replace(self.catalog.manifest, counts=counts).reporting(
            self.report, action=self.action, changes=self.changes or [NOTHING], lost=self.lost
        )

    def commit(self, agreed: Sequence[str] = ()) -> Manifest:
        """Make the change, whole or not at all. The returned manifest reports on it."""
        present, foreseen = self.catalog.manifest, self.foreseen()
        with atomic.room("changed"), atomic.scratch() as scratch, atomic.lock("catalogs"):
            present.require_unchanged()
            history.require_agreed(self.lost, agreed)
            staging = self.contents.folder if self.contents else scratch
            new = replace(present, counts=foreseen.counts, remembered=self._remembered)
            if self.changes:
                new = self._write(new, staging)
                new = identity.following(self.catalog, new, self.items, self.rows)
                new = history.with_step(present, new, self.action, self.changes)
            return replace(catalogs.commit(new, staging), report=foreseen.report)

    @property
    def _outfits(self) -> pd.DataFrame:
        return self.tables.get("outfits", self.catalog.outfits)

    @property
    def _remembered(self) -> dict[str, Any]:
        """A table of corrections has headers of its own, which must not displace the export's."""
        present = self.catalog.manifest
        given = dict(self.contents.choices) if self.contents else {}
        if "columns" in given:
            given["columns"] = given["columns"] | present.remembered.get("columns", {})
        return catalogs.remembering(present, given)

    def _write(self, manifest: Manifest, staging: Path) -> Manifest:
        token, files = secrets.token_hex(6), dict(manifest.files)
        packs = [*manifest.packs, *([self.contents.pack.name] if self.contents else [])]
        used, numbers = np.unique(self.items["pack"], return_inverse=True)
        for name, table in (self.tables | {"items": self.items.assign(pack=numbers)}).items():
            files[name] = f"{name}-{token}.parquet"
            table.to_parquet(staging / files[name], compression="zstd")
        if (self.rows == ABSENT).any() and (vectors := self.catalog.text_vectors) is not None:
            files["text_vectors"] = f"text-{token}.npy"
            np.save(staging / files["text_vectors"], vectors[self.rows[: len(vectors)] != ABSENT])
        return replace(
            manifest,
            files=files,
            packs=[pack for number, pack in enumerate(packs) if number in used],
            fingerprint=identity.fingerprint(self.items, self._outfits, self.catalog.users),
        )


def addition(catalog: Catalog, contents: Contents) -> Edit:
    """A new id is a new item, and a known id corrects its item.

    A loose photo has no id but its file's name, so it goes by its content first.
    """
    if not catalog.manifest.has_photos:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has ids only, so photos cannot be added to it."
        )
    if not contents.counts["photos"]:
        raise GarmrecError("The source has ids only, so it has no items to add.")
    contents.require_pack()
    report, items = deepcopy(contents.report), catalog.items.copy()
    given = contents.items.assign(pack=len(catalog.manifest.packs), added=True)
    given = _without_known_photos(given, items, report)
    rows = _known_rows(catalog, given)
    # Phones reuse file names, so a new photo under the name of another is another item.
    namesake = (rows >= 0) & given["loose"] & items["loose"].to_numpy()[rows]
    given.loc[namesake, "id"] += "-" + given["digest"][namesake].str[:6]
    given.loc[namesake, "model"] = given["id"]
    rows[namesake] = -1
    movable = unworn(catalog)
    _correct(items, rows[rows >= 0], given[rows >= 0], movable, report)
    worn = (items["digest"] != catalog.items["digest"]).drop(index=movable)
    remarks = differences.told(
        {"New photos under a known file name, kept as other items": given["id"][namesake]}
    )
    remarks += [f"Items of outfits get a new photo. {OUTDATED}"] * bool(worn.any())
    if contents.lists_outfits:
        report.notes.append("Only items are added. To change the outfits, replace the catalog.")
    grown = pd.concat([items, given[rows < 0]], ignore_index=True)
    staying = np.arange(len(items))
    return Edit("add", catalog, grown, staying, remarks, {}, contents, report.to_json())


def removal(catalog: Catalog, names: Sequence[str]) -> Edit:
    """As in an import, an outfit goes with its top or its bottom, and outlasts any other piece."""
    stays = np.ones(len(catalog.items), bool)
    stays[[catalog.named(name) for name in names]] = False
    for slot in ("top", "bottom"):
        if len(own := catalog.rows(slot)) and not stays[own].any():
            raise GarmrecError(f"That would leave the catalog {catalog.name!r} without {slot}s.")
    if not stays.any():
        raise GarmrecError(f"That would leave the catalog {catalog.name!r} empty.")
    rows = np.where(stays, np.cumsum(stays) - 1, ABSENT).astype(np.int32)
    outfits, lacking = _renumbered(catalog.outfits, rows)
    whole = ((outfits["top"] != ABSENT) & (outfits["bottom"] != ABSENT)).to_numpy()
    questions, broken = _renumbered(catalog.questions, rows)
    # A question's candidates compete, so it goes as a whole.
    question_keys = [questions[key] for key in ("kind", "split", "number")]
    broken = broken.groupby(question_keys).transform("any").astype(bool)
    tables = {"outfits": outfits[whole], "questions": questions[~broken]}
    if (sources := catalog.sources) is not None:
        sources = sources[whole[sources["outfit"]]]
        places = (np.cumsum(whole) - 1).astype(np.int32)
        tables["sources"] = sources.assign(outfit=places[sources["outfit"]])
    counts = {
        "Outfits that go": (~whole).sum(),
        "Outfits that lose a piece": (lacking & whole).sum(),
        "Rows of official test cases that go": broken.sum(),
    }
    remarks = [f"{words}: {count:,}." for words, count in counts.items() if count]
    remarks += [OUTDATED] * bool(lacking.any())
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    items = catalog.items[stays].reset_index(drop=True)
    return Edit("remove", catalog, items, rows, remarks, tables)


def move(catalog: Catalog, slot: Slot, item_id: str, new_slot: Slot) -> Edit:
    """Correct a guessed slot."""
    row, items = catalog.row(slot, item_id), catalog.items.copy()
    if new_slot != catalog.slot_of(row) and row not in unworn(catalog):
        raise GarmrecError(f"{item_id!r} is part of an outfit, so its slot cannot change.")
    if catalog.find(new_slot, item_id) not in (ABSENT, row):
        raise GarmrecError(f"The slot {new_slot} has or had another item {item_id!r}.")
    items.loc[row, "slot"] = new_slot
    return Edit("move", catalog, items, np.arange(len(items)))


def move_item(name: str, slot: Slot, item_id: str, new_slot: Slot) -> None:
    """Commit a `move` in the catalog of that name."""
    move(Catalog(catalogs.editable(name)), slot, item_id, new_slot).commit()


def unworn(catalog: Catalog) -> np.ndarray:
    """The rows of items that are in no outfit or official question."""
    free = np.ones(len(catalog.items) + 1, bool)  # the last place takes the absent pieces
    for table in (catalog.outfits, catalog.questions):
        for piece in PIECES:
            free[table[piece].to_numpy()] = False
    return np.flatnonzero(free[:-1])


def _renumbered(table: pd.DataFrame, rows: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
    """Outfits with their pieces' new rows, and which of them have lost a piece."""
    new = table.assign(**{piece: gather(rows, table[piece], ABSENT) for piece in PIECES})
    return new, ((new[PIECES] == ABSENT) & (table[PIECES] != ABSENT)).any(axis=1)


def _without_known_photos(given: pd.DataFrame, items: pd.DataFrame, report: Report) -> pd.DataFrame:
    held = given["loose"] & given["digest"].isin(items["digest"])
    for item_id in given["id"][held]:
        report.skip("photos that the catalog has already", item_id)
    return given[~held].reset_index(drop=True)


def _known_rows(catalog: Catalog, given: pd.DataFrame) -> np.ndarray:
    """The catalog's row for each given item, or -1 for a new one."""
    rows = np.full(len(given), -1)
    successors = identity.successors(catalog, given)
    rows[successors[successors >= 0]] = np.flatnonzero(successors >= 0)
    claimed = {-1, *rows}
    # A loose photo's slot is a guess, so its name alone says which item it shows.
    for place in np.flatnonzero((rows < 0) & given["loose"]):
        found = (catalog.find(slot, given["id"][place]) for slot in SLOTS)
        rows[place] = next((row for row in found if row not in claimed), -1)
        claimed.add(rows[place])
    return rows


def _correct(
    items: pd.DataFrame, rows: np.ndarray, given: pd.DataFrame, movable: np.ndarray, report: Report
) -> None:
    """Give these rows the given values, and report those that take none.

    An empty cell corrects nothing, and a loose photo brings nothing but itself.
    """
    given, old = given.set_axis(rows), items.loc[rows]
    stated = ~given["loose"]
    new_labels = (given[_TEXTS] != "") & (given[_TEXTS] != old[_TEXTS])
    new_labels["model"] = (given["model"] != given["id"]) & (given["model"] != old["model"])
    new_labels["price"] = given["price"].notna() & (given["price"] != old["price"])
    new_labels.loc[~stated] = False
    for column, differs in new_labels.items():
        items.loc[rows[differs], column] = given[column][differs]
    new_photo = given["digest"] != old["digest"]
    items.loc[rows[new_photo], _PHOTO] = given.loc[new_photo, _PHOTO]
    other_slot = stated & (given["slot"] != old["slot"])
    new_slot = other_slot & np.isin(rows, movable)
    items.loc[rows[new_slot], "slot"] = given["slot"][new_slot]
    items.loc[rows[stated], "loose"] = False
    relabelled = new_labels.any(axis=1)
    for item_id in given["id"][other_slot & ~new_slot]:
        report.skip("new slots for items that are part of an outfit", item_id)
    for item_id in given["id"][~(relabelled | new_photo | other_slot)]:
        report.skip("items that the catalog has already", item_id)
