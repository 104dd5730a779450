"""Changes to a stored catalog's items: new ones, corrections, and the slots of unworn ones."""

import secrets
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from garmrec.catalog import builder, identity
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Report
from garmrec.catalog.replacing import listing
from garmrec.errors import GarmrecError
from garmrec.slots import PIECES, SLOTS, Slot
from garmrec.workspace import atomic, catalogs
from garmrec.workspace.catalogs import Manifest

_LABELS = ["text", "category", "colour", "shade", "group", "currency", "link", "stock", "audience"]
_PHOTO = ["digest", "pack", "offset", "length", "thumbnail_length"]


@dataclass(frozen=True)
class Addition:
    """A catalog's items once a source is added, and an account of each of the source's."""

    items: pd.DataFrame
    report: dict[str, Any]


def addition(catalog: Catalog, contents: Contents) -> Addition:
    """Work out what adding would do. A new id is a new item; a known id corrects its item.

    A loose photo has no id but its file's name, so it goes by its content first.
    """
    if not catalog.manifest.has_photos:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has ids only, so photos cannot be added to it."
        )
    if not contents.counts["photos"]:
        raise GarmrecError("The source has ids only, so it has no items to add.")
    report, items = deepcopy(contents.report), catalog.items.copy()
    given = contents.items.assign(pack=len(catalog.manifest.packs), added=True)
    given = _without_known_photos(given, items, report)
    rows = _known_rows(catalog, given)
    # Phones reuse file names, so a new photo under the name of another is another item.
    namesake = (rows >= 0) & given["loose"] & items["loose"].to_numpy()[rows]
    given.loc[namesake, "id"] += "-" + given["digest"][namesake].str[:6]
    given.loc[namesake, "model"] = given["id"]
    rows[namesake] = -1
    changed = _correct(items, rows[rows >= 0], given[rows >= 0], unworn(catalog), report)
    new = given[rows < 0]
    changed["New photos under a known file name, kept as other items"] = list(given["id"][namesake])
    changes = [f"New items: {listing(list(new['id']))}."]
    changes += [f"{words}: {listing(ids)}." for words, ids in changed.items() if ids]
    if contents.lists_outfits:
        report.notes.append("Only items are added. To change the outfits, replace the catalog.")
    items = pd.concat([items, new], ignore_index=True)
    return Addition(items, report.to_json() | {"changes": changes})


def add_items(name: str, contents: Contents) -> Manifest:
    """Add and correct items. The returned manifest reports on this addition."""
    with atomic.lock("catalogs"):
        contents.require_pack()
        catalog = Catalog(catalogs.editable(name))
        added, manifest = addition(catalog, contents), catalog.manifest
        if not added.items.equals(catalog.items):
            if (added.items["pack"] == len(manifest.packs)).any():
                manifest = replace(manifest, packs=[*manifest.packs, contents.pack.name])
            manifest = _commit(contents.folder, catalog, manifest, added.items)
    return replace(manifest, report=added.report)


def unworn(catalog: Catalog) -> np.ndarray:
    """The rows of items that are in no outfit or official question."""
    free = np.ones(len(catalog.items) + 1, bool)  # the last place takes the absent pieces
    for table in (catalog.outfits, catalog.questions):
        for piece in PIECES:
            free[table[piece].to_numpy()] = False
    return np.flatnonzero(free[:-1])


def move_item(name: str, slot: Slot, item_id: str, new_slot: Slot) -> None:
    """Correct a guessed slot."""
    with atomic.scratch() as staging, atomic.lock("catalogs"):
        catalog = Catalog(catalogs.editable(name))
        row = catalog.row(slot, item_id)
        if new_slot == catalog.slot_of(row):
            return
        if row not in unworn(catalog):
            raise GarmrecError(f"{item_id!r} is part of an outfit, so its slot cannot change.")
        if catalog.find(new_slot, item_id) not in (-1, row):
            raise GarmrecError(f"The slot {new_slot} has or had another item {item_id!r}.")
        items = catalog.items.copy()
        items.loc[row, "slot"] = new_slot
        _commit(staging, catalog, catalog.manifest, items)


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
) -> dict[str, list[str]]:
    """Give these rows the given values, and return the ids that changed, by the kind of change.

    An empty cell corrects nothing, and a loose photo brings nothing but itself.
    """
    given, old = given.set_axis(rows), items.loc[rows]
    stated = ~given["loose"]
    new_labels = (given[_LABELS] != "") & (given[_LABELS] != old[_LABELS])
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
    worn_photo = new_photo & ~np.isin(rows, movable)
    changes = {
        "Items with corrected text or labels": relabelled,
        "Items with a new slot": new_slot,
        "Items with a new photo": new_photo & ~worn_photo,
        "Items of outfits with a new photo, so evaluating needs a new training": worn_photo,
    }
    return {words: list(given["id"][which]) for words, which in changes.items()}


def _commit(staging: Path, catalog: Catalog, manifest: Manifest, items: pd.DataFrame) -> Manifest:
    """Store new items for the catalog. Their first rows are those that it has now."""
    rows = np.arange(len(catalog.items))
    name = f"items-{secrets.token_hex(4)}.parquet"
    items.to_parquet(staging / name, compression="zstd")
    manifest = replace(
        manifest,
        files=manifest.files | {"items": name},
        counts=manifest.counts | builder.item_counts(items),
    )
    fingerprint = identity.fingerprint(items, catalog.outfits, catalog.users)
    manifest = replace(manifest, fingerprint=fingerprint)
    return builder.commit(identity.following(catalog, manifest, items, rows), staging)
