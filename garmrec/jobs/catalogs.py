"""Work on whole catalogs that involves their runs: importing, borrowing a model, deleting."""

import shutil
import time
from dataclasses import replace
from pathlib import Path

from garmrec.catalog import builder, editing, importers, sources
from garmrec.catalog.draft import Draft
from garmrec.catalog.importers.options import Options
from garmrec.errors import GarmrecError
from garmrec.jobs import control
from garmrec.progress import Progress, silent
from garmrec.slots import SLOTS, Slot
from garmrec.store import atomic, catalogs, runs, workspace
from garmrec.store.catalogs import Manifest
from garmrec.store.profiles import Profiles


def import_catalog(
    source: str | Path,
    name: str,
    *,
    format: str | None = None,
    replace: bool = False,
    add: bool = False,
    borrow: str | None = None,
    encoding: str | None = None,
    variant: str | None = None,
    max_gigabytes: float = sources.MAX_GIGABYTES,
    progress: Progress = silent,
) -> Manifest:
    """Make a catalog of a folder, an archive or a URL or, with `add`, add its photos to one."""
    check_target(name, replace=replace, add=add, borrow=borrow)
    with sources.opened(source, max_gigabytes=max_gigabytes, progress=progress) as folder:
        layout, draft = read(
            folder, format=format, encoding=encoding, variant=variant, progress=progress
        )
        return store(
            draft, layout, name, replace=replace, add=add, borrow=borrow, progress=progress
        )


def check_target(name: str, *, replace: bool, add: bool, borrow: str | None) -> None:
    """Refuse at once what would be refused after the reading."""
    if add and (replace or borrow):
        raise GarmrecError("Adding to a catalog goes with neither replacing nor borrowing.")
    catalogs.editable(name) if add else catalogs.free_folder(name, replace=replace)
    if borrow:
        _lent(borrow)


def read(
    folder: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    variant: str | None = None,
    progress: Progress = silent,
) -> tuple[str, Draft]:
    """A source's layout and content. Nothing is stored."""
    return importers.read(folder, Options(encoding, variant, progress, _guess_slot), format)


def store(
    draft: Draft,
    layout: str,
    name: str,
    *,
    replace: bool = False,
    add: bool = False,
    borrow: str | None = None,
    progress: Progress = silent,
) -> Manifest:
    """Store what was read. A new wardrobe without outfits borrows the sample's model by default."""
    if add:
        if draft.outfits:
            draft.report.notes.append("Only items are added. To change outfits, import anew.")
        return editing.add_items(name, draft, progress)
    manifest = builder.store(draft, name, layout=layout, replace=replace, progress=progress)
    if borrow or (not manifest.counts["outfits"] and runs.active_id(manifest) is None):
        borrow_model(manifest.name, borrow or workspace.SAMPLE)
    return manifest


def borrow_model(name: str, lender: str) -> runs.Run:
    """Show a catalog with a copy of another's active model."""
    manifest, lent = catalogs.editable(name), _lent(lender)
    label = f"Borrowed from {lender}" + " (learned from drawings)" * catalogs.manifest(lender).drawn
    copy = replace(
        lent, id=workspace.new_id(), name=label, catalog=manifest.uid, base="", created=time.time()
    )
    copy.folder.mkdir(parents=True)
    for file in ("model.json", "weights.safetensors"):
        shutil.copyfile(lent.folder / file, copy.folder / file)
        atomic.flush(copy.folder / file)
    runs.activate(runs.save(copy).id)
    return copy


def delete_catalog(name: str) -> None:
    """Remove a catalog with its runs and profiles. Saved cases keep their notes."""
    manifest = catalogs.editable(name)
    own = runs.listed(manifest)
    if any(run.live for run in own):
        raise GarmrecError(f"A run on {name!r} is still going. Cancel it first.")
    with atomic.lock("catalogs"):
        atomic.remove_folder(manifest.folder)
    for run in own:
        control.delete(run.id)
    shutil.rmtree(workspace.home() / "cache" / "sweeps" / manifest.uid, ignore_errors=True)
    profiles = Profiles(manifest.uid)
    for profile in profiles.all():
        profiles.delete(profile.id)


def _lent(lender: str) -> runs.Run:
    manifest = catalogs.manifest(lender)
    if not manifest.has_photos:
        raise GarmrecError(
            f"The catalog {lender!r} has no photos, so its model cannot be borrowed."
        )
    return runs.with_model(manifest)


def _guess_slot(data: bytes) -> Slot | None:
    from garmrec.vision import decode, looks

    slot = looks.slot_of(decode.decode(data))
    return None if slot is None else SLOTS[slot]
