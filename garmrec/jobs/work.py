"""What a run does once it has its device."""

from contextlib import suppress

from garmrec import parts
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.evaluation import headline
from garmrec.evaluation.held_out import NothingHeldOutError
from garmrec.evaluation.sweeps import steps
from garmrec.jobs import distributed, snapshots
from garmrec.jobs.monitor import Monitor, SharedMonitor
from garmrec.jobs.requests import OTHER_DATA
from garmrec.model import stored_model
from garmrec.model.model import Model
from garmrec.progress import Progress, silent
from garmrec.recommender import trained
from garmrec.settings import Settings
from garmrec.training import pipeline
from garmrec.training.session import Callback, Session
from garmrec.workspace import runs
from garmrec.workspace.runs import Run
lazy from garmrec.evaluation.sweeps import runner


def carry_out(run: Run, echo: Progress = silent) -> None:
    """Train and store a model, or run a whole sweep."""
    monitor = Monitor(run, echo)
    if run.sweep:
        _sweep(run, steps.of(run), monitor)
    else:
        catalog, model = train(run, monitor)
        token = stored_model.write(model, run.folder)
        method = trained.of_model(catalog, model, run=run, token=token, progress=monitor.progress)
        with suppress(NothingHeldOutError, NoPhotosError):
            headline.measure(method, monitor.progress)
    runs.update(run.id, seconds=monitor.seconds)


def sweep_beside_others(run: Run, numbers: list[int]) -> None:
    """Do these steps of a sweep, while other processes do the rest."""
    every = steps.of(run)
    _sweep(run, [every[number] for number in numbers], SharedMonitor(run, len(every)))


def train(run: Run, callback: Callback) -> tuple[Catalog, Model]:
    """This process's share of a training."""
    catalog, given, wanted = _catalog(run), None, list(parts.PARTS)
    if run.base:
        given, _ = stored_model.read(runs.get(run.base).folder)
        wanted = parts.of_models(run.models)
        if given.metadata.fingerprint != catalog.fingerprint:
            raise GarmrecError(OTHER_DATA)
    session = Session(
        distributed.device(run.device),
        run.folder / "stages",
        callback,
        rank=distributed.rank(),
        world=distributed.world(),
    )
    return catalog, pipeline.train(
        catalog, Settings.stored(run.settings), session, parts=wanted, given=given
    )


def _sweep(run: Run, own: list[steps.Step], monitor: Monitor) -> None:
    runner.sweep(run, own, _catalog(run), distributed.device(run.device), monitor)


def _catalog(run: Run) -> Catalog:
    return Catalog(snapshots.of(run))
