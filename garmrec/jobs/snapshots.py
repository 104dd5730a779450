"""A run's own view of its catalog, which no later change to the catalog reaches.

A catalog's files never change, so hard links in the run's folder hold them at no cost in space.
"""

from dataclasses import replace

from garmrec.store import atomic, catalogs
from garmrec.store.catalogs import MANIFEST, Manifest
from garmrec.store.runs import Run
from garmrec.store.workspace import SAMPLE

FOLDER = "data"


def take(run: Run) -> Manifest:
    """Hold the catalog's present data for the run, unless the run holds some already."""
    with atomic.lock("catalogs"):
        present = catalogs.by_uid(run.catalog)
        if present.uid == SAMPLE:
            return present
        if held := _held(run):
            return held
        snapshot = replace(present, folder=run.folder / FOLDER / present.name, replaced=None)
        snapshot.folder.mkdir(parents=True, exist_ok=True)
        for name in present.file_names:
            (snapshot.folder / name).unlink(missing_ok=True)  # left by a start that was killed
            atomic.link_or_copy(present.path(name), snapshot.folder / name)
        snapshot.write()
        return snapshot


def of(run: Run) -> Manifest:
    """The data that the run started with."""
    return _held(run) or catalogs.by_uid(run.catalog)


def _held(run: Run) -> Manifest | None:
    found = next((run.folder / FOLDER).glob(f"*/{MANIFEST}"), None)
    return Manifest.read(found.parent) if found else None
