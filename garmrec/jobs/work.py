"""What a run does once it has its device."""

import numpy as np
import torch

from garmrec import devices
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.jobs import distributed, snapshots
from garmrec.jobs.monitor import Monitor
from garmrec.jobs.requests import MODELS, OTHER_DATA
from garmrec.models.model import Model
from garmrec.progress import Progress
from garmrec.recommender import stored_model
from garmrec.recommender.item_index import ItemIndex
from garmrec.recommender.item_reader import rows_of
from garmrec.settings import Settings
from garmrec.store import runs
from garmrec.store.runs import Run
from garmrec.training import pipeline
from garmrec.training.session import Session, Watcher


def carry_out(run: Run, echo: Progress) -> float:
    """Train and store a model, or run a sweep. Returns the seconds that the run has taken."""
    monitor = Monitor(run, echo)
    if run.sweep:
        from garmrec.experiments import runner

        runner.sweep(run, _catalog(run), torch.device(devices.resolve(run.device)), monitor)
    else:
        catalog, model = train(run, monitor)
        token = stored_model.write(model, run.folder)
        if model.facts.has_photos:
            ItemIndex(catalog, model).load(run.folder, token, monitor.progress)
    return monitor.seconds


def train(run: Run, watcher: Watcher) -> tuple[Catalog, Model]:
    """This process's share of a training."""
    catalog, given, parts = _catalog(run), None, pipeline.PARTS
    if run.base:
        given, _ = stored_model.read(runs.get(run.base).folder)
        parts = tuple(part for model in run.models for part in MODELS[model])
        if not _fits(given, catalog):
            raise GarmrecError(OTHER_DATA)
    session = Session(
        distributed.device(run.device),
        run.folder / "stages",
        watcher,
        rank=distributed.rank(),
        world=distributed.world(),
    )
    return catalog, pipeline.train(
        catalog, Settings(**run.settings), session, parts=parts, given=given
    )


def _fits(given: Model, catalog: Catalog) -> bool:
    """Whether a new model would list the same users and items in the same order as `given`."""
    facts = given.facts
    rows = (rows_of(catalog, 0, facts.tops), rows_of(catalog, 1, facts.bottoms))
    in_order = all((np.diff(slot_rows, prepend=-1) > 0).all() for slot_rows in rows)
    same_users = set(facts.users) <= set(catalog.user_names)
    return facts.fingerprint == catalog.fingerprint and in_order and same_users


def _catalog(run: Run) -> Catalog:
    return Catalog(snapshots.of(run))
