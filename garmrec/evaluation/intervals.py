"""Means with 95% intervals, from resampling whole top models or users."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

_RESAMPLES = 1000


class Score(NamedTuple):
    """One figure of a report."""

    method: str
    metric: str
    value: float
    low: float
    high: float


class Resampler:
    """Cases that share a unit are not independent, so units are drawn, not cases."""

    def __init__(self, units: np.ndarray) -> None:
        _, self.units = np.unique(units, return_inverse=True)
        self._draws = _draws(int(self.units.max()) + 1)
        self._sizes = self._draws @ np.bincount(self.units).astype(np.float32)

    def mean(self, method: str, metric: str, values: np.ndarray) -> Score:
        means = self._draws @ np.bincount(self.units, values).astype(np.float32) / self._sizes
        value = float(values.mean())
        low, high = np.percentile(means, [2.5, 97.5]).clip(0, 1).tolist()
        return Score(method, metric, value, min(low, value), max(high, value))

    def coverage(self, method: str, metric: str, lists: np.ndarray, items: int) -> Score:
        """The share of the catalog in any list. Resamples cover less, so give only the spread."""
        case, rank = np.nonzero(lists >= 0)
        _, item = np.unique(lists[case, rank], return_inverse=True)
        shown = sparse.csr_array(
            (np.ones(len(item), np.float32), (item, self.units[case])),
            (item.max() + 1, self._draws.shape[1]),
        )
        covered = (shown @ self._draws[:100].T > 0).sum(0) / items
        value, spread = shown.shape[0] / items, 1.96 * float(covered.std())
        return Score(
            method, metric, float(value), max(0.0, value - spread), min(1.0, value + spread)
        )


@lru_cache(4)
def _draws(units: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    draws = np.empty((_RESAMPLES if units < 20_000 else _RESAMPLES // 4, units), np.float32)
    for draw in draws:
        draw[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return draws
