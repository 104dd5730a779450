"""The command line's verbs, in Python. Heavy libraries load only when a verb needs them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.store import catalogs, runs
from garmrec.store.profiles import Profiles
from garmrec.store.workspace import SAMPLE

if TYPE_CHECKING:
    from garmrec.evaluation.intervals import Score
    from garmrec.recommender.answer import Answer
    from garmrec.recommender.recommender import Recommender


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
    max_gb: float = 50,
    dry_run: bool = False,
    progress: Progress = silent,
) -> catalogs.Manifest:
    """Import a folder, archive or URL. The options are those of `garmrec import`.

    The result's `counts` say what was kept, and its `report` what was skipped or changed.
    """
    from garmrec.jobs import catalogs as importing

    target = importing.Target(name, replace, add, borrow)
    target.check()
    if not max_gb > 0:
        raise GarmrecError("The size limit (--max-gb) must be above 0.")
    with importing.staged(
        source,
        format=format,
        encoding=encoding,
        variant=variant,
        max_gigabytes=max_gb,
        progress=progress,
    ) as contents:
        return importing.foresee(contents, target) if dry_run else importing.store(contents, target)


def delete_catalog(name: str) -> None:
    """Remove a catalog with its runs and profiles. `undo` brings the last one back."""
    from garmrec.jobs import undoing

    undoing.delete_catalog(name)


def undo(catalog: str | None = None) -> catalogs.Manifest:
    """Take back the last replace or delete of a catalog, or of any. Returns it as it is now."""
    from garmrec.jobs import undoing

    return undoing.undo(undoing.latest(catalog))


def train(
    catalog: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    models: Sequence[str] | None = None,
    device: str = "auto",
    name: str | None = None,
    activate: bool = False,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Train in a process of its own and, unless detached, wait for it."""
    from garmrec.jobs import control, requests

    request = requests.training(
        catalog,
        preset=preset,
        changes=_changes(epochs, settings),
        models=models,
        device=device,
        name=name,
        activate=activate,
    )
    return _followed(control.start(request), detach, progress)


def sweep(
    catalog: str,
    name: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    device: str = "auto",
    split: str = "valid",
    seeds: int | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Run an experiment in a process of its own and, unless detached, wait for it."""
    from garmrec.jobs import control, requests

    request = requests.sweep(
        catalog,
        name,
        preset=preset,
        changes=_changes(epochs, settings),
        device=device,
        split=split,
        seeds=seeds,
    )
    return _followed(control.start(request), detach, progress)


def resume(run: str, *, detach: bool = False, progress: Progress = silent) -> runs.Run:
    """Go on with a failed or cancelled run."""
    from garmrec.jobs import control

    return _followed(control.resume(run), detach, progress)


def cancel(run: str) -> runs.Run:
    """End a queued or running run."""
    from garmrec.jobs import control

    return control.cancel(run)


def activate(run: str) -> None:
    """Show the run's catalog with its model."""
    runs.activate(run)


def load(catalog: str = SAMPLE, *, run: str | None = None) -> Recommender:
    """A catalog's recommender. It is loaded once, and again when the catalog or its run changes."""
    runs.with_model(catalogs.manifest(catalog), run)  # a mistake is told before torch loads
    from garmrec.recommender import shared

    return shared.recommender(catalog, run)


def recommend(
    *,
    top: str | None = None,
    image: bytes | str | Path | None = None,
    catalog: str = SAMPLE,
    user: str | None = None,
    k: int = 10,
    settings: dict[str, Any] | None = None,
) -> Answer:
    """Every stage's result for a catalog's top, or for a photo of one.

    `settings` changes the ranking for this answer, as in `{"ranking.outfits": "fhn"}`.
    """
    if (top is None) == (image is None):
        raise GarmrecError("Give either a top's id or an image.")
    recommender = load(catalog).ranked_by(settings or {})
    return recommender.recommend(str(top) if image is None else recommender.photo(image), user, k=k)


def evaluate(
    catalog: str,
    *,
    run: str | None = None,
    split: str = "test",
    against: str | None = None,
    photos: bool = False,
    settings: dict[str, Any] | None = None,
    progress: Progress = silent,
) -> list[Score]:
    """Score a run on held-out outfits, beside the baselines. `settings` change its ranking."""
    recommender = load(catalog, run=run).ranked_by(settings or {})
    from garmrec.evaluation import protocol

    other = load(catalog, run=against) if against else None
    scores = protocol.evaluate(recommender, split=split, against=other, progress=progress)
    return scores + (
        protocol.as_photos(recommender, split=split, progress=progress) if photos else []
    )


def serve(
    *,
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    address: str | None = None,
) -> None:
    """Run the app until it is stopped."""
    from garmrec.ui import server

    server.serve(port=port, browser=browser, share=share, address=address)


def list_catalogs() -> list[dict[str, Any]]:
    """Each catalog with its counts and its active run."""
    return [
        {
            "id": m.name,
            "layout": m.layout,
            "drawn": m.drawn,
            **m.counts,
            "active_run": runs.active_id(m),
        }
        for m in catalogs.listed()
    ]


def list_tops(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """Each top with its text and labels."""
    return _rows(catalog, "items", ["id", "text", "category", "colour"], slot="top")


def list_users(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """The catalog's users, and the profiles that were built from likes."""
    built = Profiles(catalogs.manifest(catalog).uid).all()
    users = _rows(catalog, "users", ["id", "name", "simulated"])
    return users + [{"id": p.id, "name": p.name, "simulated": False} for p in built]


def list_runs(catalog: str | None = None) -> list[dict[str, Any]]:
    """The runs of one catalog or of all, newest first. A `current` one is of its present data."""
    manifests = [catalogs.manifest(catalog)] if catalog else catalogs.listed()
    return [
        {
            "id": run.id,
            "catalog": manifest.name,
            "name": run.name,
            "kind": "sweep" if run.sweep else "training",
            "state": run.state,
            "active": run.id == runs.active_id(manifest),
            "current": runs.is_current(run, manifest),
            "device": run.device,
            "progress": round(run.progress, 3),
            "seconds": round(run.seconds),
            **(
                {"pid": run.pid, "stage": run.stage, "seconds_left": run.seconds_left}
                if run.live
                else {}
            ),
            **({"error": run.error} if run.error else {}),
        }
        for manifest in manifests
        for run in runs.listed(manifest)
    ]


def _changes(epochs: int | None, settings: dict[str, Any] | None) -> dict[str, Any]:
    return ({} if epochs is None else {"epochs": epochs}) | (settings or {})


def _rows(catalog: str, table: str, columns: list[str], slot: str = "") -> list[dict[str, Any]]:
    from pyarrow.parquet import ParquetFile

    with catalogs.manifest(catalog).table(table) as path:
        file = ParquetFile(path)
        rows = file.read(columns)
        if slot:
            from pyarrow.compute import equal

            rows = rows.filter(equal(file.read(["slot"])["slot"], slot))
    return rows.to_pylist()


def _followed(run: runs.Run, detach: bool, progress: Progress) -> runs.Run:
    from garmrec.jobs import control

    try:
        return run if detach else control.wait(run.id, progress)
    except KeyboardInterrupt:
        control.cancel(run.id)
        raise
