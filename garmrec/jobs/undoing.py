"""Undo, redo and discard a catalog's changes, of which the last may be its deletion.

A deleted catalog's folder waits in `deleted/`, with its history. Its runs, profiles and votes stay
where they are, and nothing lists them, until it is removed for good.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from garmrec import workspace
from garmrec.catalog import history
from garmrec.errors import GarmrecError
from garmrec.jobs import control
from garmrec.workspace import atomic, cases, catalogs, flags, runs, votes
from garmrec.workspace.catalogs import MANIFEST, Manifest
from garmrec.workspace.profiles import Profiles

MOST_DELETED = 3


class Kept(NamedTuple):
    """A catalog as it was when it was looked at. Nothing is done to one that has changed since."""

    manifest: Manifest
    #: When it was deleted, if it was.
    deleted: float | None = None

    @property
    def size(self) -> int:
        """The bytes that discarding would free."""
        if not self.deleted:
            return sum(history.sizes(self.manifest))
        folders = [self.manifest.folder, *(run.folder for run in runs.listed(self.manifest))]
        return history.size_of(file for folder in folders for file in folder.glob("*.*"))

    def lost_by_discarding(self) -> list[str]:
        if not self.deleted:
            return history.lost_by_discarding(self.manifest)
        manifest, uid = self.manifest, self.manifest.uid
        counts = {
            "runs": len(runs.listed(manifest)),
            "profiles": len(Profiles(uid).all()),
            "flags": len(flags.listed(uid)),
            "votes": len(votes.ids(uid)),
        }
        own = ", ".join(f"{what} ({number})" for what, number in counts.items() if number)
        using = sum(case.catalog == uid for case in cases.listed())
        return [
            f"The catalog {manifest.name!r}, deleted on {catalogs.moment(self.deleted)}, can no "
            f"longer be brought back. It has {catalogs.summary(manifest.counts)}"
            + f" With it go its {own}." * bool(own)
            + f" Saved cases ({using}) keep their notes, but cannot be replayed." * bool(using)
        ]


def deleted() -> list[Kept]:
    """The deleted catalogs that can be brought back, the latest first."""
    found = []
    for folder in _deleted_folders():
        with suppress(GarmrecError, FileNotFoundError):
            found.append(Kept(Manifest.read(folder), int(folder.parent.name) / 1e9))
    return found


def latest(name: str | None = None, *, to_undo: bool = False) -> Kept:
    """Of the catalogs of that name, or of all, the one whose change or deletion was the last.

    Changes that are undone count too, unless it is wanted `to_undo`.
    """
    times = [(kept.deleted, kept) for kept in deleted() if kept.deleted]
    for manifest in catalogs.listed():
        steps = [step for step in manifest.steps if not (to_undo and step.undone)]
        times += [(step.when, Kept(manifest)) for step in steps]
    if named := [(when, kept) for when, kept in times if name in (None, kept.manifest.name)]:
        return max(named, key=lambda found: found[0])[1]
    of = "" if name is None else f" of a catalog named {name!r}"
    raise GarmrecError(f"There is no change{of} to {'undo' if to_undo else 'discard'}.")


def lost_by_a_delete() -> list[str]:
    """The earliest deleted catalog, if as many are kept as can be."""
    dropped = _deleted_folders()[MOST_DELETED - 1 :]
    readable = {kept.manifest.folder: kept for kept in deleted()}
    return [
        readable[folder].lost_by_discarding()[0]
        if folder in readable
        else f"The deleted catalog {folder.name!r}, which cannot be read, goes with its runs."
        for folder in dropped
    ]


def delete_catalog(name: str, agreed: Sequence[str] = ()) -> None:
    """Put a catalog aside with its runs, profiles and votes. Saved cases keep their notes."""
    with atomic.lock("records"), atomic.lock("catalogs"):
        manifest = catalogs.editable(name)
        if any(run.live for run in runs.listed(manifest)):
            raise GarmrecError(f"A run on {name!r} is still going. Cancel it first.")
        history.require_agreed(lost_by_a_delete(), agreed)
        dropped = _deleted_folders()[MOST_DELETED - 1 :]
        bin_ = workspace.folder("deleted", str(time.time_ns()))
        atomic.move(manifest.folder, bin_ / manifest.name)
        for folder in dropped:
            _remove_for_good(folder)


def undo(kept: Kept) -> Manifest:
    """Bring back a deleted catalog, or take back another's last change, and report on that."""
    with _unchanged(kept):
        if kept.deleted:
            name = _free_name(kept.manifest.name)
            catalogs.move_in(kept.manifest.folder, name)
            shutil.rmtree(kept.manifest.folder.parent, ignore_errors=True)
            return catalogs.manifest(name).reporting(action="delete")
        return _cross(kept.manifest, kept.manifest.to_undo, "undo")


def redo(kept: Kept) -> Manifest:
    """Make the change again that was undone last, and report on that."""
    with _unchanged(kept):
        return _cross(kept.manifest, kept.manifest.to_redo, "redo")


def discard(kept: Kept) -> Manifest:
    """Give up a catalog's history, or all of a deleted one. This needs no room on the disk."""
    with _unchanged(kept):
        if not kept.deleted:
            return history.discard(kept.manifest)
        _remove_for_good(kept.manifest.folder)
        return kept.manifest


def _cross(manifest: Manifest, step: catalogs.Step | None, verb: str) -> Manifest:
    if step is None:
        raise GarmrecError(f"The catalog {manifest.name!r} has no change to {verb}.")
    return history.cross(manifest, step).reporting(action=step.action, changes=step.changes)


@contextmanager
def _unchanged(kept: Kept) -> Iterator[None]:
    with atomic.lock("records"), atomic.lock("catalogs"), atomic.room("changed"):
        kept.manifest.require_unchanged()
        yield


def _deleted_folders() -> list[Path]:
    found = (workspace.home() / "deleted").glob(f"*/*/{MANIFEST}")
    return sorted((path.parent for path in found), reverse=True)


def _free_name(name: str) -> str:
    """The name or, if a newer catalog has taken it, the name with a number."""
    taken = {other.casefold() for other in catalogs.names()}
    numbered = (f"{name[:55]} {number}" for number in count(2))
    return next(one for one in chain([name], numbered) if one.casefold() not in taken)


def _remove_for_good(folder: Path) -> None:
    if uid := catalogs.uid_in(folder):
        for run in runs.listed():
            if run.catalog == uid:
                control.delete(run.id)
        shutil.rmtree(workspace.home() / "cache" / "sweeps" / uid, ignore_errors=True)
        votes.delete_all(uid)
        profiles = Profiles(uid)
        for profile in profiles.all():
            profiles.delete(profile.id)
        for flag in flags.listed(uid):
            flags.delete(flag)
    atomic.remove_folder(folder.parent)
