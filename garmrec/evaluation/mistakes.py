"""A table of every held-out case, and the slices of it where the model is weakest."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.evaluation import bottoms, cache, lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.progress import Progress, silent
from garmrec.recommender import explain
from garmrec.recommender.recommender import Recommender
from garmrec.store import formats

K = 10
#: The columns that cases can be filtered and sliced by.
FACETS = ("category", "colour", "top category", "profile", "popularity", "stage")
SHOWN = [f"shown{rank}" for rank in range(K)]
_SMALLEST_SLICE = 10
#: Lists by their first case. Any click stops a page, which then goes on from here.
_unfinished: dict[Path, dict[int, tuple[np.ndarray, np.ndarray]]] = {}


def cases(recommender: Recommender, progress: Progress = silent) -> pd.DataFrame:
    """A row per test pair, with the lists that `garmrec evaluate` scores. Computed once."""
    return cache.kept(
        recommender, "cases", lambda: _compute(recommender, HeldOut(recommender), progress)
    )


def stored_rates(recommender: Recommender) -> dict[str, float] | None:
    """How many cases there are and the shares `exact` and `hit`, if they have been computed."""
    with suppress(FileNotFoundError):
        return formats.read(_rates_path(recommender))
    return None


def select(table: pd.DataFrame, wanted: dict[str, list[str]]) -> pd.DataFrame:
    """The cases that have one of the wanted values in each filtered column."""
    keep = np.ones(len(table), bool)
    for column, values in wanted.items():
        if values:
            keep &= table[column].isin(values).to_numpy()
    return table[keep]


def worst_first(table: pd.DataFrame) -> pd.DataFrame:
    """Those that miss most come first; among equals, those whose bottom is most worn."""
    misses = ["exact", "hit", "category hit", "colour hit", "worn"]
    return table.sort_values(misses, ascending=[True, True, True, True, False], kind="stable")


def slices(table: pd.DataFrame, measure: str = "hit") -> pd.DataFrame:
    """The hit rate of each facet's values, the most surely weak first.

    Wilson intervals, with each top model or user counted as one independent case.
    """
    parts = [
        table.groupby(facet, observed=True)
        .agg(cases=(measure, "size"), rate=(measure, "mean"), units=("unit", "nunique"))
        .reset_index(names="value")
        .assign(facet=facet)
        for facet in FACETS[:-1]
    ]
    found = pd.concat(parts, ignore_index=True)
    found = found[(found["cases"] >= min(_SMALLEST_SLICE, len(table))) & (found["value"] != "")]
    n, rate, z = found["units"], found["rate"], 1.96
    centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
    spread = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    found = found.assign(low=centre - spread, high=centre + spread).sort_values(
        "high", kind="stable"
    )
    return found[["facet", "value", "cases", "rate", "low", "high"]].reset_index(drop=True)


def confusion(table: pd.DataFrame, facet: str) -> pd.DataFrame:
    """Cases by the true bottom's category or colour, and that of the first recommendation."""
    common = table[facet].value_counts().index[:16]
    counts = table.groupby([facet, f"first {facet}"], observed=True).size().unstack(fill_value=0)
    return counts.reindex(index=common, columns=common, fill_value=0)


def changed(before: pd.DataFrame, after: pd.DataFrame, measure: str) -> tuple[pd.Index, pd.Index]:
    """The cases that the second run fixed, and those that it broke."""
    was, now = before[measure], after[measure]
    return before.index[~was & now], before.index[was & ~now]


def _rates_path(recommender: Recommender) -> Path:
    return cache.path(recommender, "cases").with_suffix(".json")


def _compute(recommender: Recommender, held: HeldOut, progress: Progress) -> pd.DataFrame:
    catalog, pairs, size = held.catalog, held.pairs, recommender.model.settings.ranking.pool
    done = _unfinished.setdefault(_rates_path(recommender), {})
    for start in range(0, len(pairs), lists.CHUNK):
        if start not in done:
            own = pairs[start : start + lists.CHUNK]
            (queries,) = lists.recalled(recommender, own[:, 0])
            whole = lists.ranked(recommender, queries, held.users(own), size)
            done[start] = (
                np.pad(whole[:, :K], ((0, 0), (0, max(0, K - size))), constant_values=-1),
                explain.faults(recommender, queries.pool.entries, whole, own[:, 2], K),
            )
        progress("Recommending for held-out tops", min(start + lists.CHUNK, len(pairs)), len(pairs))
    shown, stages = map(np.concatenate, zip(*(done[s] for s in sorted(done)), strict=True))
    _unfinished.pop(_rates_path(recommender), None)
    tops, truth, worn = pairs[:, 0], pairs[:, 2], held.worn[pairs[:, 2]]
    category, colour = (catalog.items[name].to_numpy(object) for name in ("category", "colour"))
    names = np.append(list(catalog.user_names.values()), "")
    hits = bottoms.relevance(held, shown, "both")
    table = pd.DataFrame(
        {
            "top": tops,
            "bottom": truth,
            "user": held.users(pairs),
            "unit": held.units(pairs),
            "worn": worn,
            "category": category[truth],
            "colour": colour[truth],
            "top category": category[tops],
            "profile": names[pairs[:, 4]],
            "popularity": np.select(
                [worn == 0, worn < 3, worn < 10],
                ["unseen", "worn 1-2 times", "worn 3-9 times"],
                "worn 10+ times",
            ),
            "stage": stages,
            "first category": category[shown[:, 0]],
            "first colour": colour[shown[:, 0]],
            "exact": (shown == truth[:, None]).any(1),
            "hit": hits.any(1),
            "hit in five": hits[:, :5].any(1),
            "category hit": bottoms.relevance(held, shown, "category").any(1),
            "colour hit": bottoms.relevance(held, shown, "colour").any(1),
        }
    )
    table[SHOWN] = shown
    formats.write(_rates_path(recommender), {"cases": len(table), **table[["exact", "hit"]].mean()})
    return table
