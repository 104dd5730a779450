"""What a measure works with, and the rows that it returns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.intervals import Score
from garmrec.model.model import Model
from garmrec.parts import PARTS
from garmrec.recommender import trained
from garmrec.recommender.trained import Recommender
from garmrec.settings import Settings
from garmrec.training import pipeline
from garmrec.training.session import Session

type Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """One variant and seed of a sweep."""

    catalog: Catalog
    settings: Settings
    session: Session
    split: str
    x: float

    def changed(self, changes: dict[str, Any]) -> Trial:
        """The same trial with these settings changed."""
        return replace(self, settings=self.settings.changed(changes))

    def trained(self, parts: Collection[str] = PARTS) -> Recommender:
        """Train these parts and what they need, or take them from the sweep's cache."""
        return self.serve(pipeline.train(self.catalog, self.settings, self.session, parts=parts))

    def serve(self, model: Model) -> Recommender:
        return cast(Recommender, trained.of_model(self.catalog, model))


def rows(scores: Iterable[Score]) -> list[Row]:
    """Scores as rows. A row that is given a `series` or an `x` overrides its variant's."""
    return [score._asdict() for score in scores]


def exact(metric: str, value: float, cases: int = 1) -> Row:
    """A figure that has no interval."""
    return Score("garmrec", metric, value, None, None, cases)._asdict()
