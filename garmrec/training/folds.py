"""Train some parts again without a fifth of the run's own outfits at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from garmrec.catalog import splits
from garmrec.catalog.catalog import Catalog
from garmrec.model.model import Model
from garmrec.parts import PARTS
from garmrec.training import pipeline
from garmrec.training.data import LEAST_OUTFITS, TrainingData
from garmrec.training.session import Callback, Session
from garmrec.workspace import atomic

_FOLDS = 5


class _FoldCallback(Callback):
    """Reports the training of one fold as a share of a stage."""

    def __init__(self, outer: Callback, label: str, fold: int, folds: int) -> None:
        self.outer, self.label, self.fold, self.folds = outer, label, fold, folds

    def progress(self, stage: str, done: float, total: float) -> None:
        self.outer.progress(self.label, self.fold + done / total, self.folds)


def trained(
    data: TrainingData, session: Session, key: str, *, parts: Sequence[str], count: int, label: str
) -> Iterator[tuple[Catalog, Model]]:
    """Up to `count` folds, each a catalog whose valid split its model has not seen.

    A fold is trained when it is asked for. It shares the run's projection, and trains `parts`.
    `label` is the stage that the progress is reported as.
    """
    settings = data.settings.changed({"fit_valid": False})
    for number, fold in enumerate(islice(_usable_folds(data), count)):
        quiet = replace(session, callback=_FoldCallback(session.callback, label, number, count))
        with atomic.scratch() as scratch:
            inner = TrainingData(fold, settings, session.device, scratch, data.reader.backbone)
            inner.model.restore("projection", data.model.stored("projection"))
            for name in parts:
                pipeline.run_stage(PARTS[name], inner, quiet, f"{key}-{number}-{name}")
        yield fold, inner.model


def _usable_folds(data: TrainingData) -> Iterator[Catalog]:
    names = ("train", "valid") if data.settings.fit_valid else ("train",)
    own = Catalog(data.catalog.manifest, outfits=data.catalog.split(*names))
    for number in range(_FOLDS):
        fold = splits.fold(own, number, _FOLDS)
        if len(fold.split("train")) >= LEAST_OUTFITS and len(fold.split("valid")):
            yield fold
