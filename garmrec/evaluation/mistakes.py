"""A table of every held-out case, and the slices of it where the model is weakest."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.evaluation import bottoms, lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.progress import Progress, silent
from garmrec.recommender import explain
from garmrec.recommender.recommender import Recommender
from garmrec.store import atomic, formats, workspace

K = 10
#: The columns that cases can be filtered and sliced by.
FACETS = ("category", "colour", "top category", "profile", "popularity", "stage")
SHOWN = [f"shown{rank}" for rank in range(K)]
_SMALLEST_SLICE = 10


def cases(recommender: Recommender, progress: Progress = silent) -> pd.DataFrame:
    """A row per test pair, with the lists that `garmrec evaluate` scores. Computed once."""
    path = _path(recommender)
    with suppress(OSError, ValueError):
        return pd.read_parquet(path)
    table = _compute(recommender, HeldOut(recommender), progress)
    with atomic.replacing(path) as draft:
        table.to_parquet(draft)
    formats.write(
        path.with_suffix(".json"), {"cases": len(table), **table[["exact", "hit"]].mean()}
    )
    return table


def stored_rates(recommender: Recommender) -> dict[str, float] | None:
    """How many cases there are and the shares `exact` and `hit`, if they have been computed."""
    with suppress(FileNotFoundError):
        return formats.read(_path(recommender).with_suffix(".json"))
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


def _path(recommender: Recommender) -> Path:
    key = formats.digest(recommender.token, recommender.catalog.manifest.files)
    return workspace.home() / "cache" / "cases" / f"{recommender.run_id}-{key}.parquet"


def _compute(recommender: Recommender, held: HeldOut, progress: Progress) -> pd.DataFrame:
    catalog, pairs, size = held.catalog, held.pairs, recommender.model.settings.ranking.pool
    shown, stages = np.full((len(pairs), K), -1), np.empty(len(pairs), object)
    for queries in lists.recalled(recommender, pairs[:, 0], progress):
        own = pairs[queries.at]
        whole = lists.ranked(recommender, queries, held.users(own), size)
        shown[queries.at, : min(K, size)] = whole[:, :K]
        stages[queries.at] = explain.faults(recommender, queries.pool.entries, whole, own[:, 2], K)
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
    return table
