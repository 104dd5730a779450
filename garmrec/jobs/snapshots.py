"""A run's own view of its catalog, which no later change to the catalog reaches.

A catalog's files never change, so hard links in the run's folder hold them at no cost in space.
"""

import shutil
from dataclasses import replace

from garmrec import workspace
from garmrec.workspace import SAMPLE, atomic, catalogs
from garmrec.workspace.catalogs import MANIFEST, Manifest
from garmrec.workspace.runs import Run

FOLDER = "data"


def take(run: Run) -> Manifest:
    """Hold the catalog's present data for the run, unless the run holds some already.

    The caller holds the lock on records until it has stored the run's.
    """
    with atomic.lock("catalogs"):
        present = catalogs.by_uid(run.catalog)
        if present.uid == SAMPLE:
            return present
        if held := _held(run):
            return held
        _release_abandoned()
        snapshot = replace(present, folder=run.folder / FOLDER / present.name, steps=[])
        snapshot.folder.mkdir(parents=True, exist_ok=True)
        for name in present.file_names:
            (snapshot.folder / name).unlink(missing_ok=True)  # left by a start that was killed
            atomic.link_or_copy(present.path(name), snapshot.folder / name)
        snapshot.write()
        return snapshot


def of(run: Run) -> Manifest:
    """The data that the run started with."""
    return _held(run) or catalogs.by_uid(run.catalog)


def _release_abandoned() -> None:
    """A start that was killed before it wrote its record must not hold old photos for ever."""
    for folder in (workspace.home() / "runs").glob(f"*/{FOLDER}"):
        if not (folder.parent / "run.json").exists():
            shutil.rmtree(folder, ignore_errors=True)


def _held(run: Run) -> Manifest | None:
    found = next((run.folder / FOLDER).glob(f"*/{MANIFEST}"), None)
    return Manifest.read(found.parent) if found else None
