"""How good the lists are: the ten outfits, the second row of bottoms, and what they show most."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import records
from garmrec.evaluation import metrics
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Figures, Outcomes, Resampler
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT
from garmrec.recommender.method import Method

K = HELD_OUT.k


class Questions(NamedTuple):
    """Distinct tops with the users that they are asked for, and each case's place among them."""

    tops: np.ndarray
    users: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, cases: np.ndarray) -> Questions:
        asked, places = np.unique(
            records.columns(cases, "top", "user"), axis=0, return_inverse=True
        )
        tops, users = asked.T
        return cls(tops, users, places)


def outfits_listed(method: Method, cases: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """A method's outfits for the top and user of each case."""
    asked = Questions.of(cases)
    lists = method.best_outfits(asked.tops, HELD_OUT, users=asked.users, progress=progress)
    return lists.outfits[asked.places]


def of_outfits(held: Cases, lists: np.ndarray) -> Figures:
    """Every metric of these (pairs, K) outfits."""
    by_pair, shown = held.resampler, lists["bottom"]
    hits = metrics.hit(shown == held.pairs["bottom"][:, None], K)
    found = Figures({"outfit_recall@10": Outcomes(hits, by_pair)})
    found |= of_unworn(held, "outfit_recall_unworn@10", hits)
    if has_labels(held, "both"):
        relevant = relevance(held, shown, "both")
        found["outfit_accuracy@5"] = Outcomes(metrics.hit(relevant, 5), by_pair)
        found["outfit_variety@10"] = Outcomes(_distinct_kinds(held, shown) / K, by_pair)
    if len(held.with_shoes.shoes) and (lists["shoes"] != ABSENT).any():
        by_shoes = Resampler(held.units(held.pairs)[held.with_shoes.pairs])
        found["shoes_recall@10"] = Outcomes(shoe_hits(held, lists["shoes"]), by_shoes)
        found |= most_shown_item(held, "shoes_exposure@10", lists["shoes"])
    found |= most_shown_item(held, "exposure@10", shown)
    found["outfit_coverage@10"] = by_pair.coverage(shown, len(held.catalog.rows("bottom")))
    return found


def shoe_hits(held: Cases, shoes: np.ndarray) -> np.ndarray:
    """For each of `held.with_shoes`, whether its pair's list holds its shoes."""
    return (shoes[held.with_shoes.pairs] == held.with_shoes.shoes[:, None]).any(1)


def shared(held: Cases, lists: np.ndarray, ranked: np.ndarray) -> Outcomes:
    """The share of the outfits' bottoms that the second row's ten hold too."""
    shown = lists["bottom"]
    in_both = (shown[:, :, None] == ranked[:, None, :K]).any(2) & (shown != ABSENT)
    return Outcomes(in_both.mean(1), held.resampler)


def _distinct_kinds(held: Cases, shown: np.ndarray) -> np.ndarray:
    """For each list, how many combinations of category and colour its bottoms have."""
    kinds = np.sort(gather(held.catalog.classes["both"], shown, ABSENT), axis=1)
    return np.count_nonzero(np.diff(kinds, axis=1, prepend=ABSENT), axis=1)


KS = (5, 10, 20, 30, 40, 50, 60)
#: The three meanings of relevant, and what each adds to a metric's name.
MEANINGS = {"both": "", "category": "_category", "colour": "_colour"}
_NO_LABEL = -1


def bottoms_listed(method: Method, held: Cases, progress: Progress = silent) -> np.ndarray:
    """A method's bottoms for each held-out pair."""
    asked = held.asked(held.pairs)
    return method.best_bottoms(asked["top"], asked["user"], k=KS[-1], progress=progress)


def of_bottoms(held: Cases, rows: np.ndarray) -> Figures:
    """Every metric of these lists. A meaning that the catalog has no labels for is left out.

    So is a cutoff that the lists are too short for, where mAP would reward them for ending early.
    Hits among the first `K` stay, as those are all that the board shows.
    """
    by_pair, truth, found = held.resampler, held.pairs["bottom"], Figures()
    length = np.flatnonzero((rows != ABSENT).any(0)).max(initial=-1) + 1
    reached = [k for k in KS if min(k, len(held.catalog.rows("bottom"))) <= length]
    shown = [k for k in KS if k <= K or k in reached]
    for meaning, suffix in MEANINGS.items():
        if has_labels(held, meaning):
            relevant = relevance(held, rows, meaning)
            for k in shown:
                found[f"accuracy{suffix}@{k}"] = Outcomes(metrics.hit(relevant, k), by_pair)
            for k in reached:
                found[f"map{suffix}@{k}"] = Outcomes(
                    metrics.average_precision(relevant, k), by_pair
                )
    is_truth = rows == truth[:, None]
    for k in shown:
        found[f"recall@{k}"] = Outcomes(metrics.hit(is_truth, k), by_pair)
    found |= of_unworn(held, "recall_unworn@10", metrics.hit(is_truth, 10))
    found["coverage@10"] = by_pair.coverage(rows[:, :10], len(held.catalog.rows("bottom")))
    return found


def of_unworn(held: Cases, metric: str, hits: np.ndarray) -> Figures:
    """The hits of the pairs whose bottom training never saw worn, if there are any."""
    unworn = held.wear.times[held.pairs["bottom"]] == 0
    if not unworn.any():
        return Figures()
    return Figures({metric: Outcomes(hits[unworn], Resampler(held.units(held.pairs[unworn])))})


def has_labels(held: Cases, meaning: str) -> bool:
    """Whether any true bottom has a class of that meaning."""
    return bool((held.catalog.classes[meaning][held.pairs["bottom"]] != _NO_LABEL).any())


def relevance(held: Cases, rows: np.ndarray, meaning: str) -> np.ndarray:
    """Which listed bottoms share the true one's class. One without a label matches itself only."""
    truth, classes = held.pairs["bottom"][:, None], held.catalog.classes[meaning]
    same_class = gather(classes, rows, _NO_LABEL) == classes[truth]
    return (rows == truth) | (same_class & (classes[truth] != _NO_LABEL))


def distinct_lists(tops: np.ndarray, users: np.ndarray) -> np.ndarray:
    """The first case of each top and profile."""
    return np.unique(np.c_[tops, users], axis=0, return_index=True)[1]


def exposure(lists: np.ndarray) -> pd.Series:
    """By row, the share of the lists that hold an item, the most shown first."""
    case, rank = np.nonzero(lists != ABSENT)
    once_a_list = np.unique(np.c_[case, lists[case, rank]], axis=0)[:, 1]
    rows, counts = np.unique(once_a_list, return_counts=True)
    return pd.Series(counts / len(lists), rows).sort_values(ascending=False, kind="stable")


def most_shown_item(held: Cases, metric: str, lists: np.ndarray) -> Figures:
    """Which of the lists hold the most shown item, if they show any."""
    asked = held.asked(held.pairs)
    first = distinct_lists(asked["top"], asked["user"])
    shown = exposure(lists[first])
    if shown.empty:
        return Figures()
    holds = (lists[first] == shown.index[0]).any(1)
    by_list = Resampler(held.units(held.pairs[first]))
    return Figures({metric: Outcomes(holds, by_list, held.catalog.ids[shown.index[0]])})
