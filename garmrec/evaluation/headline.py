"""The few held-out figures that the board quotes, beside the best trivial method for each."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.evaluation import bottoms, cache, outfit_lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender
from garmrec.settings import FHN_ALONE
from garmrec.store import formats, runs

#: The file that holds them in the folder of a run that ships with the sample.
SHIPPED = "headline.json"
#: For each metric: `value`, `cases`, and `trivial`, the best value of any baseline.
Figures = dict[str, dict[str, Any]]
_METRICS = ("outfit_recall@10", "shoes_recall@10", "recall@10")


def stored(recommender: Recommender) -> Figures | None:
    """The figures of this model, ranking and catalog, if they have been measured."""
    with suppress(OSError, GarmrecError):
        return formats.read(_path(recommender))
    with suppress(OSError, GarmrecError):
        return formats.read(runs.get(recommender.run_id).folder / SHIPPED).get(recommender.token)
    return None


def measure(recommender: Recommender, progress: Progress = silent) -> dict[str, Figures]:
    """By token, the test figures as the run ranks and by the FHN alone. They are kept."""
    return {
        ranked.token: stored(ranked) or _measured(ranked, progress)
        for ranked in (recommender, recommender.ranked_by(FHN_ALONE))
    }


def _measured(recommender: Recommender, progress: Progress) -> Figures:
    held = HeldOut(recommender).sample
    listed = outfit_lists.method_lists(recommender, held, stages=False, progress=progress)
    scores = [
        score for name, own in listed.items() for score in outfit_lists.measure(held, name, own)
    ]
    scores += bottoms.evaluate(recommender, held, stages=False, progress=progress)
    figures: Figures = {
        own.metric: {
            "value": own.value,
            "cases": own.cases,
            "trivial": max(s.value for s in scores if s.metric == own.metric and s is not own),
        }
        for own in scores
        if own.method == "garmrec" and own.metric in _METRICS
    }
    with suppress(OSError):  # a cache that cannot be written stops nothing
        formats.write(_path(recommender), figures)
    return figures


def _path(recommender: Recommender) -> Path:
    return cache.path(recommender, "headline").with_suffix(".json")
