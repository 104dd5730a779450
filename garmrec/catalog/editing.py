"""Changes to a stored catalog: new items, and the slots of items that nobody has worn."""

import secrets
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.catalog import builder
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Draft
from garmrec.catalog.packing import pack_items
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.slots import PIECES, Slot
from garmrec.store import atomic, catalogs
from garmrec.store.catalogs import Manifest


def add_items(name: str, draft: Draft, progress: Progress = silent) -> Manifest:
    """Append the draft's items. The returned manifest reports on this addition."""
    if not catalogs.editable(name).has_photos:
        raise GarmrecError(f"The catalog {name!r} has ids only, so photos cannot be added to it.")
    with atomic.scratch() as staging:
        pack = staging / f"photos-{secrets.token_hex(4)}.bin"
        new = pack_items(draft, pack, progress)
        with atomic.lock("catalogs"):
            catalog = Catalog(catalogs.editable(name))
            held = new["digest"].isin(catalog.items["digest"])
            for item_id in new["id"][held]:
                draft.report.skip("photos that the catalog has already", item_id)
            new = new[~held].assign(pack=len(catalog.manifest.packs))
            # Phones reuse file names, so a new photo under a known name is another item.
            taken = new["id"].isin(catalog.items["id"])
            new["id"] = new["model"] = new["id"].where(
                ~taken, new["id"] + "-" + new["digest"].str[:6]
            )
            draft.report.notes.append(f"Added {len(new)} items.")
            manifest = catalog.manifest
            if len(new):
                items = pd.concat([catalog.items, new], ignore_index=True)
                manifest = _commit(
                    staging, replace(manifest, packs=[*manifest.packs, pack.name]), items
                )
    return replace(manifest, report=draft.report.to_json())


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
        if row not in unworn(catalog):
            raise GarmrecError(f"{item_id!r} is part of an outfit, so its slot cannot change.")
        if new_slot != slot and catalog.find(new_slot, item_id) >= 0:
            raise GarmrecError(f"The slot {new_slot} has an item {item_id!r} already.")
        catalog.items.loc[row, "slot"] = new_slot
        _commit(staging, catalog.manifest, catalog.items)


def _commit(staging: Path, manifest: Manifest, items: pd.DataFrame) -> Manifest:
    name = f"items-{secrets.token_hex(4)}.parquet"
    items.to_parquet(staging / name, compression="zstd")
    counts = manifest.counts | builder.item_counts(items)
    return builder.commit(
        staging, replace(manifest, files=manifest.files | {"items": name}, counts=counts)
    )
