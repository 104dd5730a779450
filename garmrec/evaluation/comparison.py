"""Two methods on the same held-out cases: which is better, where, and on which tops."""

from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT
from garmrec.evaluation import case_table, held_out, intervals, mistakes, protocol
from garmrec.evaluation.case_table import Tables
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import HEADLINE, LEAD, LEAST_UNITS, Figures, Resampler, Score
from garmrec.progress import Progress, silent
from garmrec.recommender.method import Method, Scorer

#: The metrics that say how the lists spread over the catalog. They get no verdict.
SPREAD = ("exposure@10", "shoes_exposure@10", "outfit_coverage@10", "outfit_variety@10")
Finding = Literal["better", "worse", "too close"]


class Paired(NamedTuple):
    """One metric of both methods, and the first's less the second's."""

    ours: Score
    theirs: Score
    difference: Score
    #: The first's less that of the best simple rule, for a metric that gets a verdict.
    lead: Score | None = None


def finding(low: float | None, high: float | None) -> Finding:
    """What the interval of a difference allows one to say."""
    if low is not None and low > 0:
        return "better"
    return "worse" if high is not None and high < 0 else "too close"


def paired(scores: list[Score], other: str, metrics: tuple[str, ...] = HEADLINE) -> list[Paired]:
    """Those of the metrics that a report has differences for. `other` names the second method."""
    by_name = {(score.method, score.metric): score for score in scores}
    return [
        Paired(
            by_name["garmrec", metric],
            by_name[other, metric],
            by_name["difference", metric],
            by_name.get((LEAD, metric)),
        )
        for metric in metrics
        if ("difference", metric) in by_name
    ]


class Comparison:
    """The lists of two methods for the same cases. Its figures are those of `evaluate`."""

    def __init__(self, held: Cases, ours: Tables, theirs: Tables) -> None:
        self.held, self.ours, self.theirs = held, ours, theirs

    def figures(self, metrics: tuple[str, ...] = HEADLINE) -> list[Paired]:
        ours, theirs = (
            Figures({metric: own[metric] for metric in metrics if metric in own})
            for own in self._figures
        )
        scores = ours.scores("garmrec") + theirs.scores("other") + ours.less(theirs)
        scores += intervals.leads(ours, list(case_table.baseline_figures(self.held).values()))
        return paired(scores, "other", metrics)

    def slices(self, row: case_table.Row, measure: str) -> pd.DataFrame:
        """The difference in each slice, the surest first.

        Among many slices some differ by chance. So each interval is widened until all of them
        hold at once in 95% of samples. A finding is a slice whose interval leaves out zero.
        """
        table, ours, theirs = self._single_cases(row, measure)
        members = {
            (facet, value): places
            for facet in mistakes.SLICES
            for value, places in table.groupby(facet).indices.items()
            if value != "" and table["unit"].iloc[places].nunique() >= LEAST_UNITS
        }
        lines = []
        for (facet, value), places in members.items():
            resampler = Resampler(table["unit"].to_numpy()[places])
            gap = resampler.difference(ours[places], theirs[places], among=len(members))
            lines.append((facet, value, gap.cases, gap.value, gap.low, gap.high))
        found = pd.DataFrame(
            lines, columns=["facet", "value", "cases", "difference", "low", "high"]
        )
        found["finding"] = list(map(finding, found["low"], found["high"], strict=True))
        size = found["difference"].abs()
        margin = (found["difference"] - found["low"]).where(
            found["difference"] > 0, found["high"] - found["difference"]
        )
        return found.iloc[np.argsort(-(size / margin).to_numpy(float), kind="stable")]

    def won_and_lost(self, row: case_table.Row, measure: str) -> tuple[pd.Index, pd.Index]:
        """The cases where only the first method has a hit, and those where only the second has."""
        ours, theirs = (mistakes.counted(t[row], measure)["hits"] for t in (self.ours, self.theirs))
        return ours.index[ours > theirs], ours.index[ours < theirs]

    @cached_property
    def most_different(self) -> pd.DataFrame:
        """A case for each top and user. First come those where the outfits' hits differ most, and
        among equals those whose lists share the fewest bottoms.
        """
        ours, theirs = self.ours["outfits"], self.theirs["outfits"]
        weights = {"exact": 4, "shoes hits": 2, "hit in five": 1}
        gap = sum(
            weight * (ours[column].astype(int) - theirs[column].astype(int))
            for column, weight in weights.items()
            if column in ours
        )
        first, second = (table[case_table.SHOWN].to_numpy() for table in (ours, theirs))
        shared = ((first[:, :, None] == second[:, None]).any(2) & (first != ABSENT)).sum(1)
        order = np.lexsort((shared, -np.abs(gap)))
        return ours.iloc[order].drop_duplicates(["top", "user"])

    @cached_property
    def _figures(self) -> list[Figures]:
        return [case_table.figures(self.held, tables) for tables in (self.ours, self.theirs)]

    def _single_cases(
        self, row: case_table.Row, measure: str
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """A line for each case, as a pair may stand for several shoes, and each method's hits."""
        ours, theirs = (mistakes.counted(t[row], measure) for t in (self.ours, self.theirs))
        lines = ours.index.repeat(ours["cases"])
        turn = pd.Series(lines).groupby(lines).cumcount().to_numpy()
        hits = (turn < table["hits"].loc[lines].to_numpy() for table in (ours, theirs))
        return (ours.loc[lines], *hits)


def of(first: Method, second: Method, held: Cases, progress: Progress = silent) -> Comparison:
    """Compare two methods. Each one's lists are computed once, and stored."""
    return Comparison(
        held, *(case_table.tables(method, held, progress) for method in (first, second))
    )


def headline(
    first: Scorer, second: Scorer, held: Cases, progress: Progress = silent
) -> list[Paired]:
    """The figures that get a verdict, also for a model that scores pairs and lists nothing."""
    if first.lists_outfits and second.lists_outfits:
        return of(first.as_method(), second.as_method(), held, progress).figures()
    scores = protocol.evaluate(first, split=held.split, against=second, progress=progress)
    return paired(scores, protocol.name_of_other(second))


def of_a_try(tried: Method, unchanged: Method) -> Comparison:
    """A model under other ranking settings against itself, on the valid split. It is not stored."""
    held = held_out.of(unchanged, "valid")
    ours = {row: case_table.computed(tried, held, row) for row in case_table.ROWS}
    return Comparison(held, ours, unchanged_tables(unchanged))


@lru_cache(2)
def unchanged_tables(method: Method) -> Tables:
    """The tables that tries are compared with. Making them leaves the pools that a try reorders."""
    held = held_out.of(method, "valid")
    return {row: case_table.computed(method, held, row) for row in case_table.ROWS}
