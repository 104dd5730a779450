"""What stays the same when a catalog changes: its data's fingerprint, and its items."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from garmrec.arrays import ABSENT, gather
from garmrec.catalog.catalog import Catalog
from garmrec.slots import PIECES, Slot
from garmrec.workspace import formats
from garmrec.workspace.catalogs import Manifest


def fingerprint(items: pd.DataFrame, outfits: pd.DataFrame, users: pd.DataFrame) -> str:
    """A key of who wore which ids and photos in which split, whatever the order of the rows.

    Simulated users follow from the captions, so they do not count.
    """
    item_keys = hash_pandas_object(items[["id", "digest"]], index=False).to_numpy()
    user_ids = users["id"].where(~users["simulated"], "").to_numpy(object)
    worn = pd.DataFrame({piece: gather(item_keys, outfits[piece]) for piece in PIECES})
    worn["user"] = gather(user_ids, outfits["user"], "")
    worn["split"] = outfits["split"].to_numpy(object)
    return formats.digest(int(hash_pandas_object(worn, index=False).sum()))


def successors(old: Catalog, new: pd.DataFrame) -> np.ndarray:
    """For each old item, its row among the new ones, or -1.

    An item goes on under its id in its slot or in an earlier one, or else in any slot if its photo
    is the same too. An id alone says too little, since each slot may number its own items.
    """
    new_keys = _keys(new, "slot", "id")
    rows = new_keys.get_indexer(_keys(old.items, "slot", "id"))
    for was, item_id, _ in old.manifest.moves:
        row = old.find(cast(Slot, was), item_id)
        if row >= 0 and rows[row] < 0 and (was, item_id) in new_keys:
            rows[row] = new_keys.get_loc((was, item_id))
    unclaimed = new.drop(index=rows[rows >= 0])
    unclaimed = unclaimed[unclaimed["digest"] != ""].drop_duplicates(["id", "digest"])
    lost = old.items[rows < 0].drop_duplicates(["id", "digest"])
    found = _keys(unclaimed, "id", "digest").get_indexer(_keys(lost, "id", "digest"))
    rows[lost.index] = gather(unclaimed.index.to_numpy(), found, ABSENT)
    return rows


def following(old: Catalog, new: Manifest, items: pd.DataFrame, rows: np.ndarray) -> Manifest:
    """The new manifest, with what the catalog remembers of its items' slots and of its models.

    `rows` gives each old item's row among the new `items`, or -1.
    """
    fingerprints = new.first_fingerprints | old.manifest.first_fingerprints
    old_fingerprint = fingerprint(old.items, old.outfits, old.users)
    if old_fingerprint != old.fingerprint:
        fingerprints[old_fingerprint] = old.fingerprint
    staying, their_slots = old.items[rows >= 0], items["slot"].to_numpy()[rows[rows >= 0]]
    moved = staying["slot"].to_numpy() != their_slots
    latest = dict(zip(_keys(staying[moved], "slot", "id"), their_slots[moved], strict=True))
    earlier = {(was, item): latest.get((now, item), now) for was, item, now in old.manifest.moves}
    return replace(
        new,
        moves=[[was, item, now] for (was, item), now in (earlier | latest).items() if was != now],
        first_fingerprints=fingerprints,
        fingerprint=fingerprints.get(new.fingerprint, new.fingerprint),
    )


def data_key(catalog: Catalog) -> str:
    """The same for any two imports of the same data, whatever format they are stored in.

    A wardrobe has no outfits to tell it from another, so it goes by its items.
    """
    if len(catalog.outfits):
        return fingerprint(catalog.items, catalog.outfits, catalog.users)
    return formats.digest(sorted(garments(catalog.items)))


def garments(items: pd.DataFrame) -> pd.Index:
    """Each item's id with its photo."""
    return pd.Index(items["id"] + "#" + items["digest"])


def _keys(items: pd.DataFrame, *columns: str) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(items[list(columns)])
