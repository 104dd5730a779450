"""Write a pack."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import pandas as pd

from garmrec.catalog import history, identity, photos
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation import headline
from garmrec.evaluation.sweeps import results
from garmrec.jobs import monitor
from garmrec.jobs.packs import archive, folder_backbones
from garmrec.model import item_index, stored_model
from garmrec.progress import Progress, silent
from garmrec.recommender import predictions, trained
from garmrec.workspace import atomic, cases, flags, formats, runs, votes
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.profiles import Profiles
from garmrec.workspace.runs import Run


@dataclass
class Packed:
    """What went into a pack."""

    file: Path
    #: The catalog's name, and whether the catalog itself is in the pack.
    catalog: str
    has_catalog: bool
    runs: list[str]
    #: How many profiles, cases and flags. A run alone has none.
    documents: dict[str, int] = field(default_factory=dict)
    #: Sentences on what stayed behind.
    notes: list[str] = field(default_factory=list)

    def described(self) -> str:
        """The same in a sentence, without the notes."""
        what = f"the run {self.runs[0]}" if not self.has_catalog else f"the catalog {self.catalog}"
        listed = archive.counted({"runs": len(self.runs), **self.documents})
        if self.has_catalog and listed:
            what += f" with {listed}"
        return f"Packed {what} into {self.file} ({self.file.stat().st_size / 1024**2:,.1f} MB)."


def pack(name: str, out: Path, *, run_id: str | None = None, progress: Progress = silent) -> Packed:
    """Write a catalog with all that belongs to it or, given a run's id, that run alone."""
    catalog = Catalog.open(name)
    manifest = catalog.manifest
    _require_writable(out)
    own = runs.listed(manifest) if run_id is None else [_finished_run(manifest, run_id)]
    finished = [run for run in own if run.state == "done"]
    packed = Packed(out, manifest.name, run_id is None, [run.id for run in finished])
    if unfinished := [run.id for run in own if run.state != "done"]:
        packed.notes.append(f"Runs that are not finished stay here: {', '.join(unfinished)}.")
    shown = run_id or runs.active_id(manifest)
    label = archive.Label(
        name=manifest.name,
        uid=manifest.uid,
        fingerprint=manifest.fingerprint,
        data=identity.data_key(catalog),
        has_catalog=run_id is None,
        on_show=next((run.id for run in finished if run.id == shown and run.answers), ""),
    )
    try:
        with atomic.scratch() as folder:
            if label.has_catalog:
                _add_catalog(catalog, folder / archive.CATALOG)
                _add_documents(manifest, own, folder, packed)
            for run in finished:
                packed.notes += _add_run(run, catalog, folder, progress)
            archive.write(label, folder, out, progress)
    except OSError as error:
        cause = "the disk is full" if error.errno in atomic.DISK_FULL else error.strerror
        raise GarmrecError(f"The pack was not written: {cause or error}.") from error
    return packed


def size(manifest: Manifest, run_id: str | None = None) -> int:
    """Roughly how many bytes a pack would have. Nothing is read."""
    own = [run for run in runs.listed(manifest) if run.state == "done" and run_id in (None, run.id)]
    files = [file for run in own for file in run.folder.glob("*.*")]
    if run_id is None:
        files += map(manifest.path, manifest.file_names)
    return sum(file.stat().st_size for file in files)


def _require_writable(out: Path) -> None:
    """An earlier pack is written over, but a slip of the hand must not cost another file."""
    is_expendable = out.is_file() and (out.stat().st_size == 0 or archive.is_pack(out))
    if out.exists() and not is_expendable:
        raise GarmrecError(f"{str(out)!r} exists, and is not a pack. Give another file's name.")


def _finished_run(manifest: Manifest, run_id: str) -> Run:
    run = runs.get(run_id)
    if run.catalog != manifest.uid:
        raise GarmrecError(f"The run {run_id} does not belong to the catalog {manifest.name!r}.")
    if run.state != "done":
        raise GarmrecError(f"The run {run_id} is {run.state}. Only a finished run can be packed.")
    return run


def _add_catalog(catalog: Catalog, target: Path) -> None:
    """Without its history, and without the photos of removed items, which its files still hold."""
    manifest, items = catalog.manifest, catalog.items
    packs, linked = [manifest.path(name) for name in manifest.packs], manifest.file_names
    target.mkdir()
    if (items["length"] + items["thumbnail_length"]).sum() < history.size_of(packs):
        photos.copy(items, packs, target).to_parquet(
            target / manifest.files["items"], compression="zstd"
        )
        linked = [name for table, name in manifest.files.items() if table != "items"]
    for name in linked:
        atomic.link_or_copy(manifest.path(name), target / name)
    replace(manifest, folder=target, steps=[]).write()


def _add_documents(manifest: Manifest, own: list[Run], pack: Path, packed: Packed) -> None:
    def skipped(error: GarmrecError) -> None:
        packed.notes.append(f"{error} It stays here.")

    documents: dict[str, list] = {
        "profiles": Profiles(manifest.uid).all(skipped=skipped),
        "cases": [case for case in cases.listed(skipped=skipped) if case.catalog == manifest.uid],
        "flags": flags.listed(manifest.uid, skipped=skipped),
    }
    folders = set(filter(folder_backbones.is_folder, map(_backbone, own)))
    for shelf, listed in documents.items():
        packed.documents[shelf] = len(listed)
        for document in listed:
            text = json.dumps(formats.as_json(document))
            for folder in folders:  # a saved chart of backbones names them
                text = text.replace(json.dumps(folder)[1:-1], folder_backbones.in_pack(folder))
            formats.write(pack / shelf / f"{document.id}.json", json.loads(text))
    if votes.ids(manifest.uid):
        packed.notes.append("Votes stay here. To take a result along, save it as a case.")


def _add_run(run: Run, catalog: Catalog, pack: Path, progress: Progress) -> list[str]:
    """Returns sentences on what the run lacks in the pack."""
    notes: list[str] = []
    target = pack / archive.RUNS / run.id
    target.mkdir(parents=True)
    settings, backbone, revision = run.settings, _backbone(run), ""
    if run.sweep:
        table = results.read(run)
        if folder_backbones.is_folder(backbone):
            table["series"] = _without_path(table["series"], backbone)
        table.to_parquet(target / results.FILE, compression="zstd")
    elif run.predictions is not None:
        atomic.link_or_copy(predictions.path(run), target / predictions.path(run).name)
    else:
        revision = _add_model(run, catalog, target, notes, progress)
        _add_curves(run, target)
    if folder_backbones.is_folder(backbone):
        settings = settings | {"backbone": folder_backbones.in_pack(backbone, revision)}
        if run.has_model:
            stored_model.relabel(target, backbone=settings["backbone"])
            if catalog.manifest.has_photos and not folder_backbones.add(backbone, revision, pack):
                notes.append(
                    f"The backbone's folder of the run {run.id} is gone or has changed, so that "
                    "run will not read new photos."
                )
    record = replace(
        run,
        settings=settings,
        device_note="",
        slurm=None,
        pid=None,
        process_birth=None,
    )
    formats.write(target / "run.json", asdict(record))
    return notes


def _add_model(
    run: Run, catalog: Catalog, target: Path, notes: list[str], progress: Progress
) -> str:
    """Add the weights, every item's codes and the board's figures. Returns the backbone's revision.

    With the codes, the other workspace needs neither the backbone nor a look at the photos.
    """
    model, token = stored_model.read(run.folder)
    for name in stored_model.FILES:
        atomic.link_or_copy(run.folder / name, target / name)
    if model.metadata.has_photos:
        try:
            method = trained.of_model(catalog, model, run=run, token=token, progress=progress)
        except GarmrecError as error:
            notes.append(f"The run {run.id} is packed without its items' codes. {error}")
        else:
            method.index.write(target / item_index.SHIPPED)
            formats.write(target / headline.SHIPPED, headline.portable(method))
    return model.metadata.backbone.revision


def _add_curves(run: Run, target: Path) -> None:
    formats.write(target / "curves.json", monitor.curves(run))
    for preview in monitor.previews(run).values():
        (target / "previews").mkdir(exist_ok=True)
        atomic.link_or_copy(preview, target / "previews" / preview.name)


def _backbone(run: Run) -> str:
    return str(run.settings.get("backbone", ""))


def _without_path(series: pd.Series, folder: str) -> pd.Series:
    return series.astype(str).str.replace(folder, folder_backbones.in_pack(folder), regex=False)
