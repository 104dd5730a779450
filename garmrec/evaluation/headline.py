"""The few held-out figures that the board quotes, beside the best trivial method for each."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.evaluation import case_table, held_out
from garmrec.evaluation.intervals import Outcomes
from garmrec.progress import Progress, silent
from garmrec.query import FHN_ALONE
from garmrec.recommender.method import Method, Scorer
from garmrec.workspace import formats, runs

#: The file that holds them in the folder of a run that ships with the sample, or was unpacked.
SHIPPED = "headline.json"
#: For each metric: `value`, `cases`, and `trivial`, the best value of any baseline.
Headline = dict[str, dict[str, Any]]
_METRICS = ("outfit_recall@10", "shoes_recall@10", "recall@10")


def stored(method: Method) -> Headline | None:
    """The figures of this method and catalog, if they have been measured."""
    with suppress(OSError, GarmrecError):
        return formats.read(_path(method))
    with suppress(OSError, GarmrecError):
        brought = formats.read(runs.get(method.run_id).folder / SHIPPED)
        return brought.get(method.token) or brought.get(_portable_key(method))
    return None


def measure(method: Scorer, progress: Progress = silent) -> dict[str, Headline]:
    """By token, the test figures of a method, and of a model's FHN alone. They are kept."""
    return {own.token: stored(own) or _measured(own, progress) for own in _variants(method)}


def portable(method: Scorer) -> dict[str, Headline]:
    """What has been measured, as the file `SHIPPED` of a run that moves to another workspace."""
    return {_portable_key(own): found for own in _variants(method) if (found := stored(own))}


def _variants(scorer: Scorer) -> list[Method]:
    method = scorer.as_method()
    return [method, method.ranked_by(FHN_ALONE)] if method.stages else [method]


def _portable_key(method: Method) -> str:
    """The figures hold until the catalog gains or loses items or outfits."""
    return formats.digest(method.token, method.catalog.manifest.counts)


def _measured(method: Method, progress: Progress) -> Headline:
    """The tables of cases stay stored, so the Errors and Compare pages open with them."""
    held = held_out.of(method, "test").searched
    ours = case_table.figures(held, case_table.tables(method, held, progress))
    rules = case_table.baseline_figures(held).values()
    headline: Headline = {
        metric: {
            "value": own.value,
            "cases": own.resampler.cases,
            "trivial": max((rule[metric].value for rule in rules if metric in rule), default=0.0),
        }
        for metric in _METRICS
        if isinstance(own := ours.get(metric), Outcomes)
    }
    with suppress(OSError):  # a cache that cannot be written stops nothing
        formats.write(_path(method), headline)
    return headline


def _path(method: Method) -> Path:
    return case_table.cache_path(method, "headline").with_suffix(".json")
