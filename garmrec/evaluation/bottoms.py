"""How good a list of bottoms is: the second row of the board."""

import numpy as np

from garmrec.arrays import gather
from garmrec.evaluation import metrics
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Figures, Outcomes, Resampler
from garmrec.progress import Progress, silent
from garmrec.recommender.method import Method

KS = (5, 10, 20, 30, 40, 50, 60)
#: The three meanings of relevant, and what each adds to a metric's name.
MEANINGS = {"both": "", "category": "_category", "colour": "_colour"}
_NO_LABEL = -1


def listed(method: Method, held: HeldOut, progress: Progress = silent) -> np.ndarray:
    """A method's bottoms for each held-out pair."""
    asked = held.asked(held.pairs)
    return method.best_bottoms(asked["top"], asked["user"], k=KS[-1], progress=progress)


def figures(held: HeldOut, rows: np.ndarray) -> Figures:
    """Every metric of these lists. A meaning that the catalog has no labels for is left out."""
    by_pair, truth, found = held.resampler, held.pairs["bottom"], Figures()
    for meaning, suffix in MEANINGS.items():
        if has_labels(held, meaning):
            relevant = relevance(held, rows, meaning)
            for name, metric in (("accuracy", metrics.hit), ("map", metrics.average_precision)):
                for k in KS:
                    found[f"{name}{suffix}@{k}"] = Outcomes(metric(relevant, k), by_pair)
    is_truth = rows == truth[:, None]
    for k in KS:
        found[f"recall@{k}"] = Outcomes(metrics.hit(is_truth, k), by_pair)
    found |= of_unworn(held, "recall_unworn@10", metrics.hit(is_truth, 10))
    found["coverage@10"] = by_pair.coverage(rows[:, :10], len(held.catalog.rows("bottom")))
    return found


def of_unworn(held: HeldOut, metric: str, hits: np.ndarray) -> Figures:
    """The hits of the pairs whose bottom training never saw worn, if there are any."""
    unworn = held.wear.times[held.pairs["bottom"]] == 0
    if not unworn.any():
        return Figures()
    return Figures({metric: Outcomes(hits[unworn], Resampler(held.units(held.pairs[unworn])))})


def has_labels(held: HeldOut, meaning: str) -> bool:
    """Whether any true bottom has a class of that meaning."""
    return bool((held.catalog.classes[meaning][held.pairs["bottom"]] != _NO_LABEL).any())


def relevance(held: HeldOut, rows: np.ndarray, meaning: str) -> np.ndarray:
    """Which listed bottoms share the true one's class. One without a label matches itself only."""
    truth, classes = held.pairs["bottom"][:, None], held.catalog.classes[meaning]
    same_class = gather(classes, rows, _NO_LABEL) == classes[truth]
    return (rows == truth) | (same_class & (classes[truth] != _NO_LABEL))
