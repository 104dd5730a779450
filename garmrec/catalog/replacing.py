"""Put new data in a catalog's place, and take that back. Items keep their identity throughout."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import builder, identity
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.slots import PIECES
from garmrec.workspace import atomic, catalogs, formats
from garmrec.workspace.catalogs import Manifest


def consequences(contents: Contents, name: str) -> list[str]:
    """What replacing the catalog takes away or changes, in sentences. Refuses what cannot work."""
    manifest, old = _stored(catalogs.free_folder(name, replace=True))
    if manifest:
        _check(contents, manifest)
    if old is None:
        return ["The data that is replaced is damaged, so it cannot be compared with the new."]
    rows = identity.successors(old, contents.items)
    gone, staying = old.items[rows < 0], old.items[rows >= 0]
    moved = staying["slot"].to_numpy() != contents.items["slot"].to_numpy()[rows[rows >= 0]]
    real_users = old.users["id"][~old.users["simulated"]]
    listed = {
        "Items that go, with their photos": gone["id"][~gone["added"]],
        "Items that were added later and go, with their photos": gone["id"][gone["added"]],
        "Items that change their slot": staying["id"][moved],
        "Users who go": real_users[~real_users.isin(contents.users["id"])],
    }
    said = [f"{words}: {listing(ids.tolist())}." for words, ids in listed.items() if len(ids)]
    if _fingerprint(contents) != _fingerprint(old):
        said.append(
            f"The outfits change: {len(contents.outfits):,} take the place of "
            f"{len(old.outfits):,}. Earlier models still answer, but cannot be evaluated on them."
        )
    return said or ["No item goes and the outfits are the same, so its runs stay valid."]


def listing(ids: list[str]) -> str:
    """How many ids there are, and the first of them."""
    first = ", ".join([*ids[:5], "…"] if len(ids) > 5 else ids)
    return f"{len(ids):,} ({first})" if ids else "none"


def replace_data(contents: Contents, name: str, *, active_run: str | None) -> Manifest:
    """Give the catalog these contents, whole or not at all, and keep what it had for `undo`."""
    with atomic.lock("catalogs"):
        folder = catalogs.free_folder(name, replace=True)
        manifest, old = _stored(folder)
        contents = _in_order_of(old, contents) if old else contents
        new = replace(
            contents.write(), folder=folder, uid=catalogs.uid_in(folder) or contents.token
        )
        if manifest:
            _check(contents, manifest)
            new = _succeeding(manifest, old, new, contents.items, active_run)
        return builder.commit(new, contents.folder)


def undo(name: str, *, active_run: str | None) -> Manifest:
    """Swap the catalog's data with what the last replace put aside. Doing it again redoes."""
    with atomic.lock("catalogs"):
        manifest, present = _stored(catalogs.editable(name).folder)
        previous = manifest.previous if manifest else None
        if manifest is None or previous is None:
            raise GarmrecError(f"The catalog {name!r} has no earlier data to bring back.")
        items = Catalog(previous).items
        return builder.commit(_succeeding(manifest, present, previous, items, active_run))


def discard_previous(name: str) -> None:
    """Free the space of what the last replace put aside."""
    with atomic.lock("catalogs"):
        builder.commit(replace(catalogs.editable(name), replaced=None))


def _stored(folder: Path) -> tuple[Manifest | None, Catalog | None]:
    """As much as can be read of a catalog: replacing is also how a damaged one is repaired."""
    manifest = None
    try:
        manifest = Manifest.read(folder)
        return manifest, Catalog(manifest)
    except formats.DamagedError:
        return manifest, None


def _check(contents: Contents, old: Manifest) -> None:
    needed = {"photos": "photos", "top": "tops", "bottom": "bottoms"}
    if contents.lists_outfits:
        needed["outfits"] = "outfits"
    lacking = [
        words for key, words in needed.items() if old.counts[key] and not contents.counts[key]
    ]
    if lacking:
        raise GarmrecError(
            f"The catalog {old.name!r} cannot be replaced, because the source has no usable "
            f"{' or '.join(lacking)}. {contents.report.main_causes()}".strip()
        )


def _fingerprint(data: Contents | Catalog) -> str:
    return identity.fingerprint(data.items, data.outfits, data.users)


def _in_order_of(old: Catalog, contents: Contents) -> Contents:
    """Known items keep their order, so that sorting a table changes no figure and no model."""
    rows = identity.successors(old, contents.items)
    known = rows[rows >= 0]
    order = np.concatenate([known, np.setdiff1d(np.arange(len(contents.items)), known)])
    new_rows = np.argsort(order).astype(np.int32)

    def renumbered(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{piece: gather(new_rows, table[piece], ABSENT) for piece in PIECES})

    return replace(
        contents,
        items=contents.items.iloc[order].reset_index(drop=True),
        outfits=renumbered(contents.outfits),
        questions=renumbered(contents.questions),
    )


def _succeeding(
    manifest: Manifest, old: Catalog | None, new: Manifest, items: pd.DataFrame, run: str | None
) -> Manifest:
    """The new manifest as the heir of the present one, which it holds for an undo."""
    aside = {
        "manifest": replace(manifest, replaced=None).to_json(),
        "run": run,
        "when": time.time(),
    }
    new = replace(new, replaced=aside, moves=manifest.moves)
    if old is None:
        return new
    return identity.following(old, new, items, identity.successors(old, items))
