"""Figures with 95% intervals.

Cases that share a top model or a user are not independent. Such a set of cases is a unit, and
intervals are made of units, never of single cases.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from garmrec.arrays import ABSENT

_RESAMPLES = 1000
#: Fewer units than this say little, so they get no interval.
LEAST_UNITS = 10


class Score(NamedTuple):
    """One figure of a report. `low` and `high` are None where there is no interval."""

    method: str
    metric: str
    value: float
    low: float | None
    high: float | None
    cases: int
    #: The id of the item that the figure is about, if it is about one.
    item: str | None = None


class Scores(list[Score]):
    """A report. A notebook shows it as a table."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each score, with its fields as columns."""
        return pd.DataFrame(self, columns=Score._fields).astype({"low": float, "high": float})

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


class Estimate(NamedTuple):
    """A value with its interval, if it has one."""

    value: float
    low: float | None
    high: float | None
    cases: int


class Resampler:
    """The unit of each case. Give `cases` if each value stands for several of them."""

    def __init__(self, units: np.ndarray, *, cases: int | None = None) -> None:
        _, self.units = np.unique(units, return_inverse=True)
        self.cases, self._count = cases or len(units), int(self.units.max()) + 1

    def mean(self, values: np.ndarray) -> Estimate:
        """The mean of values from 0 to 1, with a percentile bootstrap interval."""
        value = float(values.mean())
        # Resamples of all hits, or all misses, do not vary. Such a run of units has these odds.
        surest = 0.025 ** (1 / self._count)
        if value == 1:
            return self._estimate(value, surest, 1.0)
        if value == 0:
            return self._estimate(value, 0.0, 1 - surest)
        sums = _draws(self._count) @ np.bincount(self.units, values).astype(np.float32)
        low, high = np.percentile(sums / self._resample_sizes, [2.5, 97.5]).tolist()
        return self._estimate(value, max(0.0, low), min(1.0, high))

    def difference(self, ours: np.ndarray, theirs: np.ndarray, *, among: int = 1) -> Estimate:
        """The paired difference of two methods on the same cases.

        The interval is Student's, with the variance of a jackknife over the units. Unlike a
        bootstrap, that keeps its coverage when the units are few or differ in size.

        Args:
            ours: Each case's value under one method.
            theirs: The same under the other.
            among: How many differences are looked at together. The interval is widened so that
                all of them hold at once in 95% of samples (Bonferroni).
        """
        gaps = ours.astype(float) - theirs
        value = float(gaps.mean())
        if self._count < LEAST_UNITS:
            return Estimate(value, None, None, self.cases)
        sums, sizes = np.bincount(self.units, gaps), np.bincount(self.units)
        without_each = (sums.sum() - sums) / (sizes.sum() - sizes)
        variance = (self._count - 1) * without_each.var()
        if (gaps == gaps.round()).all():
            # Half a win and half a loss more, so that a few lucky hits do not look certain.
            variance += 1 / len(gaps) ** 2
        margin = float(special.stdtrit(self._count - 1, 1 - 0.025 / among) * np.sqrt(variance))
        return self._estimate(value, max(-1.0, value - margin), min(1.0, value + margin))

    def coverage(self, lists: np.ndarray, items: int) -> Estimate:
        """The share of the catalog in any list. Resamples cover less, so give only the spread."""
        case, rank = np.nonzero(lists != ABSENT)
        shown, item = np.unique(lists[case, rank], return_inverse=True)
        by_unit = sparse.csr_array(
            (np.ones(len(item), np.float32), (item, self.units[case])), (len(shown), self._count)
        )
        covered = (by_unit @ _draws(self._count)[:100].T > 0).sum(0) / items
        value, spread = len(shown) / items, 1.96 * float(covered.std())
        return self._estimate(value, max(0.0, value - spread), min(1.0, value + spread))

    @cached_property
    def _resample_sizes(self) -> np.ndarray:
        return _draws(self._count) @ np.bincount(self.units).astype(np.float32)

    def _estimate(self, value: float, low: float, high: float) -> Estimate:
        if self._count < LEAST_UNITS:
            return Estimate(value, None, None, self.cases)
        return Estimate(value, min(low, value), max(high, value), self.cases)


class Outcomes(NamedTuple):
    """One metric's value for each case. `item` is the id of the item that it is about, if any."""

    values: np.ndarray
    resampler: Resampler
    item: str | None = None

    @property
    def value(self) -> float:
        return float(self.values.mean())


class Figures(dict[str, Outcomes | Estimate]):
    """One method's metrics by name. Most are means over cases, and so can be paired."""

    def scores(self, method: str) -> list[Score]:
        """The report's rows."""
        return [
            Score(method, metric, *own.resampler.mean(own.values), own.item)
            if isinstance(own, Outcomes)
            else Score(method, metric, *own)
            for metric, own in self.items()
        ]

    def less(self, other: Figures) -> list[Score]:
        """For each metric that both have, this method's figure less the other's."""
        return [
            Score("difference", metric, *_difference(ours, other[metric]))
            for metric, ours in self.items()
            if metric in other
        ]


def _difference(ours: Outcomes | Estimate, theirs: Outcomes | Estimate) -> Estimate:
    if isinstance(ours, Outcomes) and isinstance(theirs, Outcomes):
        return ours.resampler.difference(ours.values, theirs.values)
    assert isinstance(ours, Estimate) and isinstance(theirs, Estimate)
    return Estimate(ours.value - theirs.value, None, None, ours.cases)


@lru_cache(8)
def _draws(units: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    draws = np.empty((_RESAMPLES if units < 20_000 else _RESAMPLES // 4, units), np.float32)
    for draw in draws:
        draw[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return draws


#: The metrics that get a verdict. More is better in each.
HEADLINE = (
    "outfit_recall@10",
    "shoes_recall@10",
    "outfit_accuracy@5",
    "recall@10",
    "accuracy@5",
    "pairwise_auc",
    "pairwise_auc_new",
)
#: The method under which a report lists the leads.
LEAD = "lead"


def leads(ours: Figures, baselines: list[Figures]) -> list[Score]:
    """For each headline metric, the paired difference from the baseline that is best in it."""
    best = Figures()
    for metric in HEADLINE:
        if rivals := [own[metric] for own in baselines if metric in own]:
            best[metric] = max(rivals, key=lambda rival: rival.value)
    return [score._replace(method=LEAD) for score in ours.less(best)]
