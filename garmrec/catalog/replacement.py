"""New data in a catalog's place. Items keep their identity throughout."""

import filecmp
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import differences, history, identity, photos
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.slots import PIECES
from garmrec.workspace import catalogs, formats
from garmrec.workspace.catalogs import Manifest

_DAMAGED = "The data that is replaced is damaged, so it cannot be compared with the new."
_UNREADABLE = "The catalog's record is damaged, so its present data and its history cannot be kept."


class Replacement:
    """What replacing a catalog would do. Making it refuses what cannot work.

    Replacing is also how a damaged catalog is repaired, so it goes by as much as can be read.
    """

    def __init__(self, contents: Contents, folder: Path) -> None:
        self._folder, self._contents = folder, contents
        self._present: Manifest | None = None
        self._old: Catalog | None = None
        with suppress(formats.DamagedError):
            self._present = Manifest.read(folder)
            _check(contents, self._present)
            self._old = Catalog(self._present)
        self.changes, self.lost = [_DAMAGED], []
        if self._old:
            self._contents = _in_order_of(self._old, contents)
            self.changes = _changes(self._old, self._contents)
        if self._present is None:
            self.lost = [_UNREADABLE]
        elif self.changes != [differences.NOTHING]:
            self.lost = history.lost_by_a_change(self._present, contents.items)

    def commit(self, agreed: Sequence[str], show: str | None) -> Manifest:
        """Do it, whole or not at all. The caller has held the lock on catalogs all along."""
        history.require_agreed(self.lost, agreed)
        contents, present, old = self._contents, self._present, self._old
        remembered = catalogs.remembering(present, contents.choices)
        if present and self.changes == [differences.NOTHING]:
            return catalogs.commit(replace(present, remembered=remembered), show=show)
        uid = catalogs.uid_in(self._folder) or contents.token
        new = replace(contents.write(), folder=self._folder, uid=uid, remembered=remembered)
        if present:
            new = replace(
                new, moves=present.moves, packs=_same_pack(present, contents) or new.packs
            )
            if old:
                rows = identity.successors(old, contents.items)
                new = identity.following(old, new, contents.items, rows)
            new = history.with_step(present, new, "replace", self.changes)
        return catalogs.commit(new, contents.folder, show=show)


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


def _changes(old: Catalog, new: Contents) -> list[str]:
    said = differences.between(old.items, new.items, identity.successors(old, new.items))
    real_users = old.users["id"][~old.users["simulated"]]
    said += differences.told({"Users who go": real_users[~real_users.isin(new.users["id"])]})
    if _fingerprint(new) != _fingerprint(old):
        counts = f"{len(new.outfits):,} take the place of {len(old.outfits):,}"
        return [*said, f"The outfits change: {counts}. {differences.OUTDATED}"]
    if said or not _stores_the_same(old, new):
        return [*said, "The outfits are the same, so its runs stay valid."]
    return [differences.NOTHING]


def _fingerprint(data: Contents | Catalog) -> str:
    return identity.fingerprint(data.items, data.outfits, data.users)


def _stores_the_same(old: Catalog, new: Contents) -> bool:
    """For the same items in the same order: whether all else is the same too, and undamaged."""
    try:
        return (
            old.users.equals(new.users)
            and _unordered(old.outfits, old.sources) == _unordered(new.outfits, new.sources)
            and old.questions.equals(new.questions)
            and _has_the_vectors(old, new)
            and _has_the_photos(old, new)
        )
    except formats.DamagedError:
        return False


def _unordered(outfits: pd.DataFrame, sources: pd.DataFrame | None) -> int | None:
    """A key of the outfits with their sources, whatever the order of the rows."""
    if sources is None:
        return None
    joined = outfits.join(sources.set_index("outfit")["source"])
    return int(pd.util.hash_pandas_object(joined, index=False).sum())


def _has_the_vectors(old: Catalog, new: Contents) -> bool:
    if old.text_vectors is None:
        return not new.text_vectors
    keys = zip(new.items["slot"], new.items["id"], strict=True)
    return len(old.text_vectors) == len(new.items) and all(
        np.array_equal(stored, np.asarray(new.text_vectors.get(key, 0 * stored), stored.dtype))
        for stored, key in zip(old.text_vectors, keys, strict=True)
    )


def _has_the_photos(old: Catalog, new: Contents) -> bool:
    if not new.counts["photos"]:
        return True
    places = new.items[["offset", "length", "thumbnail_length"]].to_numpy()
    return all(
        old.photo(row) == photos.read(new.pack, *place[:2])
        and old.thumbnail(row) == photos.thumbnail(new.pack, *place)
        for row, place in enumerate(places)
    )


def _same_pack(present: Manifest, contents: Contents) -> list[str]:
    """An export with new prices has the old photos, which the history need not hold twice."""
    with suppress(FileNotFoundError):
        for pack in present.packs:
            if filecmp.cmp(present.folder / pack, contents.pack, shallow=False):
                return [pack]
    return []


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
