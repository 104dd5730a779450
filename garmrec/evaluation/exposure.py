"""Which items the lists show most. A list that several cases share counts once."""

import numpy as np
import pandas as pd

from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Resampler, Score


def distinct_lists(tops: np.ndarray, users: np.ndarray) -> np.ndarray:
    """The first case of each top and profile."""
    return np.unique(np.c_[tops, users], axis=0, return_index=True)[1]


def shares(lists: np.ndarray) -> pd.Series:
    """By row, the share of the lists that hold an item, the most shown first."""
    case, rank = np.nonzero(lists >= 0)
    once_a_list = np.unique(np.c_[case, lists[case, rank]], axis=0)[:, 1]
    rows, counts = np.unique(once_a_list, return_counts=True)
    return pd.Series(counts / len(lists), rows).sort_values(ascending=False, kind="stable")


def measure(held: HeldOut, method: str, metric: str, lists: np.ndarray) -> list[Score]:
    """The share of the lists that hold the most shown item, if they show any."""
    first = distinct_lists(held.pairs[:, 0], held.users(held.pairs))
    scores = []
    for row in shares(lists[first]).index[:1]:
        holds = (lists[first] == row).any(1)
        score = Resampler(held.units(held.pairs[first])).mean(method, metric, holds)
        scores.append(score._replace(item=held.catalog.ids[row]))
    return scores
