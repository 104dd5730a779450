"""What a run does once it has its device."""

from contextlib import suppress

from garmrec import parts
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.evaluation import headline
from garmrec.evaluation.held_out import NothingHeldOutError
from garmrec.jobs import distributed, snapshots
from garmrec.jobs.monitor import Monitor
from garmrec.jobs.requests import OTHER_DATA
from garmrec.methods import trained
from garmrec.models.model import Model
from garmrec.progress import Progress
from garmrec.recommender import stored_model
from garmrec.settings import Settings
from garmrec.store import runs
from garmrec.store.runs import Run
from garmrec.training import pipeline
from garmrec.training.session import Callback, Session


def carry_out(run: Run, echo: Progress) -> float:
    """Train and store a model, or run a sweep. Returns the seconds that the run has taken."""
    monitor = Monitor(run, echo)
    if run.sweep:
        from garmrec.experiments import runner

        runner.sweep(run, _catalog(run), distributed.device(run.device), monitor)
    else:
        catalog, model = train(run, monitor)
        token = stored_model.write(model, run.folder)
        method = trained.of_model(catalog, model, run=run, token=token, progress=monitor.progress)
        with suppress(NothingHeldOutError, NoPhotosError):
            headline.measure(method, monitor.progress)
    return monitor.seconds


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


def _catalog(run: Run) -> Catalog:
    return Catalog(snapshots.of(run))
