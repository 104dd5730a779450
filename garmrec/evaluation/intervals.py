"""Means with 95% intervals, from resampling whole top models or users."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

_RESAMPLES = 1000
#: Resampling fewer top models or users than this says little, so they get no interval.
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


class Resampler:
    """Cases that share a unit are not independent, so units are drawn, not cases.

    `cases` is for values that each stand for several cases, as a user's mean does.
    """

    def __init__(self, units: np.ndarray, *, cases: int | None = None) -> None:
        _, self.units = np.unique(units, return_inverse=True)
        self.cases, self._count = cases or len(units), int(self.units.max()) + 1
        self._draws = _draws(self._count)
        self._sizes = self._draws @ np.bincount(self.units).astype(np.float32)

    def mean(self, method: str, metric: str, values: np.ndarray) -> Score:
        """Of values from 0 to 1."""
        value = float(values.mean())
        low, high = self._interval(values)
        # Resamples of all hits, or all misses, do not vary. Such a run of units has these odds.
        surest = 0.025 ** (1 / self._count)
        low, high = (
            (surest, 1.0) if value == 1 else (0.0, 1 - surest) if value == 0 else (low, high)
        )
        return self._score(method, metric, value, max(0.0, low), min(1.0, high))

    def difference(self, method: str, metric: str, ours: np.ndarray, theirs: np.ndarray) -> Score:
        """The paired difference of two methods on the same cases."""
        gaps = ours.astype(float) - theirs
        return self._score(method, metric, float(gaps.mean()), *self._interval(gaps))

    def coverage(self, method: str, metric: str, lists: np.ndarray, items: int) -> Score:
        """The share of the catalog in any list. Resamples cover less, so give only the spread."""
        case, rank = np.nonzero(lists >= 0)
        shown, item = np.unique(lists[case, rank], return_inverse=True)
        by_unit = sparse.csr_array(
            (np.ones(len(item), np.float32), (item, self.units[case])), (len(shown), self._count)
        )
        covered = (by_unit @ self._draws[:100].T > 0).sum(0) / items
        value, spread = len(shown) / items, 1.96 * float(covered.std())
        return self._score(
            method, metric, value, max(0.0, value - spread), min(1.0, value + spread)
        )

    def _interval(self, values: np.ndarray) -> tuple[float, float]:
        means = self._draws @ np.bincount(self.units, values).astype(np.float32) / self._sizes
        low, high = np.percentile(means, [2.5, 97.5]).tolist()
        return low, high

    def _score(self, method: str, metric: str, value: float, low: float, high: float) -> Score:
        if self._count < LEAST_UNITS:
            return Score(method, metric, value, None, None, self.cases)
        return Score(method, metric, value, min(low, value), max(high, value), self.cases)


@lru_cache(8)
def _draws(units: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    draws = np.empty((_RESAMPLES if units < 20_000 else _RESAMPLES // 4, units), np.float32)
    for draw in draws:
        draw[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return draws
