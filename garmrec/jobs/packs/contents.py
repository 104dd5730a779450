"""What an opened pack holds, read and checked before the workspace is touched."""

import re
from dataclasses import dataclass
from pathlib import Path

from garmrec import workspace
from garmrec.catalog import identity
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.sweeps import results
from garmrec.jobs.packs import archive
from garmrec.jobs.packs.archive import BadPackError, Label
from garmrec.model import stored_model
from garmrec.query import Profile
from garmrec.recommender import baselines, predictions
from garmrec.settings import Settings
from garmrec.workspace import formats
from garmrec.workspace.cases import Case
from garmrec.workspace.catalogs import MANIFEST, Manifest
from garmrec.workspace.flags import Flag
from garmrec.workspace.runs import Run

#: What reading a file raises when its fields or columns are not the ones that it should have.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class Contents:
    """A pack's records, with the ids that they had where it was made."""

    label: Label
    folder: Path
    catalog: Catalog | None
    runs: list[Run]
    profiles: list[Profile]
    cases: list[Case]
    flags: list[Flag]

    def folder_of(self, run: Run) -> Path:
        return self.folder / archive.RUNS / run.id


def read(label: Label, folder: Path) -> Contents:
    """Refuse a pack that has anything which the pages could not open."""

    def records(kind: type, shelf: str) -> list:
        return [archive.record(kind, path) for path in sorted(folder.glob(f"{shelf}/*.json"))]

    contents = Contents(
        label,
        folder,
        _catalog(label, folder / archive.CATALOG) if label.has_catalog else None,
        [_run(own) for own in sorted(folder.glob(f"{archive.RUNS}/*"))],
        records(Profile, "profiles"),
        records(Case, "cases"),
        records(Flag, "flags"),
    )
    if not label.has_catalog and len(contents.runs) != 1:
        raise BadPackError("it holds neither a catalog nor one run")
    ids = [record.id for own in (contents.profiles, contents.cases) for record in own]
    if not (all(map(workspace.is_name, ids)) and re.fullmatch(r"\w{1,40}", label.uid, re.ASCII)):
        raise BadPackError("one of its ids is not valid")
    pictures = [picture for flag in contents.flags for picture in flag.uploads.values()]
    if not all(picture.startswith("data:image/") for picture in pictures):
        raise BadPackError("a flag's picture is not valid")
    return contents


def _catalog(label: Label, folder: Path) -> Catalog:
    manifest = archive.record(Manifest, folder / MANIFEST, folder=folder, steps=[])
    if {MANIFEST, *manifest.file_names} != {path.name for path in folder.iterdir()}:
        raise BadPackError("its catalog does not have the files that it names")
    try:
        catalog = Catalog(manifest)
        _ = catalog.questions, catalog.sources, catalog.text_vectors, manifest.counts["photos"]
        is_as_labelled = identity.data_key(catalog) == label.data
    except (formats.DamagedError, *_MALFORMED) as error:
        raise BadPackError("its catalog cannot be read") from error
    if not is_as_labelled:
        raise BadPackError("its catalog is not the one that it was made from")
    return catalog


def _run(folder: Path) -> Run:
    run = archive.record(Run, folder / "run.json")
    is_valid_id = workspace.is_name(run.id) and run.id not in baselines.BASELINES
    if run.id != folder.name or not is_valid_id or run.state != "done":
        raise BadPackError(f"{folder.name!r} is not a finished run")
    try:
        if run.predictions is None:
            Settings.stored(run.settings)
        if run.has_model:
            stored_model.read(folder)
    except _MALFORMED as error:
        raise BadPackError(f"the run {run.id} cannot be read") from error
    table = results.FILE if run.sweep else predictions.path(run).name
    if not run.has_model and not (folder / table).exists():
        raise BadPackError(f"the run {run.id} lacks its table")
    return run
