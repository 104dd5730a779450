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


def import_catalog(source: str | Path, name: str, **options: Any) -> catalogs.Manifest:
    """Import a folder, archive or URL. The options are those of `garmrec import`."""
    from garmrec.jobs.catalogs import import_catalog

    return import_catalog(source, name, **options)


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

    changes = ({} if epochs is None else {"epochs": epochs}) | (settings or {})
    request = requests.training(
        catalog,
        preset=preset,
        changes=changes,
        models=models,
        device=device,
        name=name,
        activate=activate,
    )
    return _followed(control.start(request), detach, progress)


def sweep(
    catalog: str, name: str, *, detach: bool = False, progress: Progress = silent, **options: Any
) -> runs.Run:
    """Run an experiment. The options are preset, changes, device, split and seeds."""
    from garmrec.jobs import control, requests

    return _followed(control.start(requests.sweep(catalog, name, **options)), detach, progress)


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
) -> Answer:
    """Every stage's result for a catalog's top, or for a photo of one."""
    if (top is None) == (image is None):
        raise GarmrecError("Give either a top's id or an image.")
    recommender = load(catalog)
    return recommender.recommend(str(top) if image is None else recommender.photo(image), user, k=k)


def evaluate(
    catalog: str,
    *,
    run: str | None = None,
    split: str = "test",
    against: str | None = None,
    photos: bool = False,
    progress: Progress = silent,
) -> list[Score]:
    """Score a run on held-out outfits, beside the baselines."""
    recommender = load(catalog, run=run)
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
        for m in map(catalogs.manifest, catalogs.names())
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
    """The runs of one catalog or of all, newest first."""
    manifests = [catalogs.manifest(name) for name in ([catalog] if catalog else catalogs.names())]
    return [
        {
            "id": run.id,
            "catalog": manifest.name,
            "name": run.name,
            "kind": "sweep" if run.sweep else "training",
            "state": run.state,
            "active": run.id == runs.active_id(manifest),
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


def _rows(catalog: str, table: str, columns: list[str], slot: str = "") -> list[dict[str, Any]]:
    from pyarrow.parquet import ParquetFile

    manifest = catalogs.manifest(catalog)
    file = ParquetFile(manifest.folder / manifest.files[table])
    rows = file.read(columns)
    if slot:
        from pyarrow.compute import equal

        slots = file.read(["slot"])["slot"]
        rows = rows.filter(equal(slots, slot))
    return rows.to_pylist()


def _followed(run: runs.Run, detach: bool, progress: Progress) -> runs.Run:
    from garmrec.jobs import control

    try:
        return run if detach else control.wait(run.id, progress)
    except KeyboardInterrupt:
        control.cancel(run.id)
        raise
