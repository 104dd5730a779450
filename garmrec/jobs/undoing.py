"""Delete a catalog, and take back the last delete or a catalog's last replace.

A deleted catalog's folder waits in `deleted/`. Its runs, profiles and votes stay where they are,
and nothing lists them, until the next delete removes them all for good.
"""

import shutil
import time
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Literal, NamedTuple

from garmrec import workspace
from garmrec.catalog import replacing
from garmrec.errors import GarmrecError
from garmrec.jobs import control
from garmrec.workspace import atomic, catalogs, flags, runs, votes
from garmrec.workspace.catalogs import MANIFEST, Manifest
from garmrec.workspace.profiles import Profiles


class Undoable(NamedTuple):
    """A replace or a delete whose data is still kept."""

    action: Literal["replace", "delete"]
    name: str
    when: float
    #: The catalog as an undo would bring it back.
    kept: Manifest


def delete_catalog(name: str) -> None:
    """Remove a catalog with its runs, profiles and votes. Saved cases keep their notes."""
    with atomic.lock("records"), atomic.lock("catalogs"):
        manifest = catalogs.editable(name)
        if any(run.live for run in runs.listed(manifest)):
            raise GarmrecError(f"A run on {name!r} is still going. Cancel it first.")
        for folder in _deleted():
            _remove_for_good(folder)
        bin_ = workspace.folder("deleted", str(time.time_ns()))
        atomic.move(manifest.folder, bin_ / manifest.name)


def undoable() -> list[Undoable]:
    """What can be undone, the latest first."""
    found = [
        Undoable("replace", manifest.name, manifest.replaced["when"], previous)
        for manifest in catalogs.listed()
        if manifest.replaced and (previous := manifest.previous)
    ]
    for folder in _deleted():
        with suppress(GarmrecError):
            when = int(folder.parent.name) / 1e9
            found.append(Undoable("delete", folder.name, when, Manifest.read(folder)))
    return sorted(found, key=lambda one: one.when, reverse=True)


def latest(name: str | None = None) -> Undoable:
    """The last replace or delete of that catalog, or of any."""
    for one in undoable():
        if name in (None, one.name):
            return one
    of = "" if name is None else f" of a catalog named {name!r}"
    raise GarmrecError(f"There is no replace or delete{of} to undo.")


def undo(one: Undoable) -> Manifest:
    """Bring the catalog back as it was, with the model that it was shown with."""
    with atomic.lock("records"), atomic.lock("catalogs"):
        _require_kept(one)
        if one.action == "delete":
            name = _free_name(one.name)
            catalogs.move_in(one.kept.folder, name)
            shutil.rmtree(one.kept.folder.parent, ignore_errors=True)
            return catalogs.manifest(name)
        present = catalogs.manifest(one.name)
        restored = replacing.undo(one.name, active_run=runs.active_id(present))
        if present.replaced and present.replaced["run"]:
            with suppress(GarmrecError):  # that run may have been deleted since
                runs.activate(present.replaced["run"])
        return restored


def discard(one: Undoable) -> None:
    """Give up the undo, and free its disk space."""
    with atomic.lock("records"), atomic.lock("catalogs"):
        _require_kept(one)
        if one.action == "delete":
            _remove_for_good(one.kept.folder)
        else:
            replacing.discard_previous(one.name)


def _require_kept(one: Undoable) -> None:
    """A second click, or a tab that is out of date, must not act on something else."""
    if one not in undoable():
        raise GarmrecError(f"That {one.action} of {one.name!r} can no longer be undone.")


def _deleted() -> list[Path]:
    return [path.parent for path in (workspace.home() / "deleted").glob(f"*/*/{MANIFEST}")]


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
