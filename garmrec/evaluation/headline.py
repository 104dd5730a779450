"""The few held-out figures that the board quotes, beside the best trivial method for each."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.evaluation import bottoms, cache, outfit_lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Figures, Score
from garmrec.progress import Progress, silent
from garmrec.recommender.method import Method
from garmrec.recommender.recommender import Recommender
from garmrec.settings import FHN_ALONE
from garmrec.store import formats, runs

#: The file that holds them in the folder of a run that ships with the sample.
SHIPPED = "headline.json"
#: For each metric: `value`, `cases`, and `trivial`, the best value of any baseline.
Headline = dict[str, dict[str, Any]]
_METRICS = ("outfit_recall@10", "shoes_recall@10", "recall@10")


def stored(method: Method) -> Headline | None:
    """The figures of this method and catalog, if they have been measured."""
    with suppress(OSError, GarmrecError):
        return formats.read(_path(method))
    with suppress(OSError, GarmrecError):
        return formats.read(runs.get(method.run_id).folder / SHIPPED).get(method.token)
    return None


def measure(method: Method, progress: Progress = silent) -> dict[str, Headline]:
    """By token, the test figures of a method, and of a model's FHN alone. They are kept."""
    variants = (
        [method, method.ranked_by(FHN_ALONE)] if isinstance(method, Recommender) else [method]
    )
    return {own.token: stored(own) or _measured(own, progress) for own in variants}


def _measured(method: Method, progress: Progress) -> Headline:
    held = HeldOut(method).sample

    def rates(own: Method) -> dict[str, Score]:
        figures = outfit_lists.figures(
            held, outfit_lists.listed(own, held.asked(held.pairs), progress)
        )
        figures |= bottoms.figures(held, bottoms.listed(own, held, progress))
        wanted = Figures({metric: figures[metric] for metric in _METRICS if metric in figures})
        return {score.metric: score for score in wanted.scores("")}

    trivial = [rates(baseline) for baseline in held.baselines]
    headline: Headline = {
        metric: {
            "value": own.value,
            "cases": own.cases,
            "trivial": max(baseline[metric].value for baseline in trivial),
        }
        for metric, own in rates(method).items()
    }
    with suppress(OSError):  # a cache that cannot be written stops nothing
        formats.write(_path(method), headline)
    return headline


def _path(method: Method) -> Path:
    return cache.path(method, "headline").with_suffix(".json")
