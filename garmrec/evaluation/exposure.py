"""Which items the lists show most. A list that several cases share counts once."""

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Figures, Outcomes, Resampler


def distinct_lists(tops: np.ndarray, users: np.ndarray) -> np.ndarray:
    """The first case of each top and profile."""
    return np.unique(np.c_[tops, users], axis=0, return_index=True)[1]


def shares(lists: np.ndarray) -> pd.Series:
    """By row, the share of the lists that hold an item, the most shown first."""
    case, rank = np.nonzero(lists != ABSENT)
    once_a_list = np.unique(np.c_[case, lists[case, rank]], axis=0)[:, 1]
    rows, counts = np.unique(once_a_list, return_counts=True)
    return pd.Series(counts / len(lists), rows).sort_values(ascending=False, kind="stable")


def figures(held: HeldOut, metric: str, lists: np.ndarray) -> Figures:
    """Which of the lists hold the most shown item, if they show any."""
    asked = held.asked(held.pairs)
    first = distinct_lists(asked["top"], asked["user"])
    shown = shares(lists[first])
    if shown.empty:
        return Figures()
    holds = (lists[first] == shown.index[0]).any(1)
    by_list = Resampler(held.units(held.pairs[first]))
    return Figures({metric: Outcomes(holds, by_list, held.catalog.ids[shown.index[0]])})
