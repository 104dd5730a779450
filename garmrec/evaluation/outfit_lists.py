"""How good the ten outfits are that `recommend` returns: the first row of the board."""

from typing import NamedTuple

import numpy as np

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import records
from garmrec.evaluation import bottoms, exposure, metrics
from garmrec.evaluation.held_out import HeldOut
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


def listed(method: Method, cases: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """A method's outfits for the top and user of each case."""
    asked = Questions.of(cases)
    lists = method.best_outfits(asked.tops, HELD_OUT, users=asked.users, progress=progress)
    return lists.outfits[asked.places]


def figures(held: HeldOut, lists: np.ndarray) -> Figures:
    """Every metric of these (pairs, K) outfits."""
    by_pair, shown = held.resampler, lists["bottom"]
    hits = metrics.hit(shown == held.pairs["bottom"][:, None], K)
    found = Figures({"outfit_recall@10": Outcomes(hits, by_pair)})
    found |= bottoms.of_unworn(held, "outfit_recall_unworn@10", hits)
    if bottoms.has_labels(held, "both"):
        relevant = bottoms.relevance(held, shown, "both")
        found["outfit_accuracy@5"] = Outcomes(metrics.hit(relevant, 5), by_pair)
        found["outfit_variety@10"] = Outcomes(_distinct_kinds(held, shown) / K, by_pair)
    if len(held.shod.shoes) and (lists["shoes"] != ABSENT).any():
        by_shod_pair = Resampler(held.units(held.pairs)[held.shod.pairs])
        found["shoes_recall@10"] = Outcomes(shoe_hits(held, lists["shoes"]), by_shod_pair)
        found |= exposure.figures(held, "shoes_exposure@10", lists["shoes"])
    found |= exposure.figures(held, "exposure@10", shown)
    found["outfit_coverage@10"] = by_pair.coverage(shown, len(held.catalog.rows("bottom")))
    return found


def shoe_hits(held: HeldOut, shoes: np.ndarray) -> np.ndarray:
    """For each of `held.shod`, whether its pair's list holds its shoes."""
    return (shoes[held.shod.pairs] == held.shod.shoes[:, None]).any(1)


def shared(held: HeldOut, lists: np.ndarray, ranked: np.ndarray) -> Outcomes:
    """The share of the outfits' bottoms that the second row's ten hold too."""
    shown = lists["bottom"]
    in_both = (shown[:, :, None] == ranked[:, None, :K]).any(2) & (shown != ABSENT)
    return Outcomes(in_both.mean(1), held.resampler)


def _distinct_kinds(held: HeldOut, shown: np.ndarray) -> np.ndarray:
    """For each list, how many combinations of category and colour its bottoms have."""
    kinds = np.sort(gather(held.catalog.classes["both"], shown, ABSENT), axis=1)
    return np.count_nonzero(np.diff(kinds, axis=1, prepend=ABSENT), axis=1)
