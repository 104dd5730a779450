"""What a measure works with, and the rows that it returns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.intervals import Score
from garmrec.methods import trained
from garmrec.models.model import Model
from garmrec.parts import PARTS
from garmrec.recommender.recommender import Recommender
from garmrec.settings import Settings
from garmrec.training import pipeline
from garmrec.training.session import Session

Row = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    """One variant and seed of a sweep."""

    catalog: Catalog
    settings: Settings
    session: Session
    split: str
    x: float

    def changed(self, changes: dict[str, Any]) -> "Bench":
        return replace(self, settings=self.settings.changed(changes))

    def trained(self, parts: Collection[str] = PARTS) -> Recommender:
        return self.serve(pipeline.train(self.catalog, self.settings, self.session, parts=parts))

    def serve(self, model: Model) -> Recommender:
        return cast(Recommender, trained.of_model(self.catalog, model))


def rows(scores: Iterable[Score], **labels: Any) -> list[Row]:
    """Scores as rows. `labels` override the variant's series and x."""
    return [score._asdict() | labels for score in scores]


def fact(metric: str, value: float, cases: int = 1) -> Row:
    """A figure that has no interval."""
    return Score("garmrec", metric, value, None, None, cases)._asdict()
