"""The slices of a table of held-out cases where the model is weakest."""

import numpy as np
import pandas as pd

from garmrec.evaluation import list_figures
from garmrec.slots import Slot

#: The columns that cases can be sliced by, and with `stage` filtered by.
SLICES = ("category", "colour", "shoes", "top category", "group", "profile", "popularity")
FACETS = (*SLICES, "stage")
_SMALLEST_SLICE = 10
#: A confusion table has at most this many classes each way; the rarer ones are summed.
_MOST_CLASSES = 16
OTHER = "(others)"


def counted(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Each line's `cases` and `hits` by a measure: a true-or-false column, or `shoes`."""
    if measure == "shoes":
        counts = table.assign(cases=table["shoes cases"], hits=table["shoes hits"])
        return counts[counts["cases"] > 0]
    return table.assign(cases=1, hits=table[measure].astype(int))


def select(table: pd.DataFrame, wanted: dict[str, list[str]]) -> pd.DataFrame:
    """The cases that have one of the wanted values in each filtered column."""
    keep = np.ones(len(table), bool)
    for column, values in wanted.items():
        if values:
            keep &= table[column].isin(values).to_numpy()
    return table[keep]


def worst_first(table: pd.DataFrame, measure: str = "exact") -> pd.DataFrame:
    """The cases of a measure, with its misses first, and those that miss most before the others.

    Among equals, those whose bottom is most worn come first.
    """
    cases = counted(table, measure)
    cases = cases.assign(rate=cases["hits"] / cases["cases"], unworn=-cases["worn"])
    order = ["rate", "exact", "hit", "category hit", "colour hit", "unworn"]
    return table.loc[cases.sort_values(order, kind="stable").index]


def sought(case: pd.Series, measure: str) -> tuple[Slot, int, str]:
    """The slot and the row of the piece that a case looks for, and what became of it."""
    if measure != "shoes":
        return "bottom", case["bottom"], case["stage"]
    is_shown = case["shoes hits"] == case["shoes cases"]
    return "shoes", case["true shoes"], "shoes shown" if is_shown else "shoes not shown"


def slices(table: pd.DataFrame, measure: str = "hit") -> pd.DataFrame:
    """The hit rate of each facet's values, the most surely weak first.

    Wilson intervals, with each top model or user counted as one independent case.
    """
    table = counted(table, measure)
    parts = [
        table.groupby(facet, observed=True)
        .agg(cases=("cases", "sum"), hits=("hits", "sum"), units=("unit", "nunique"))
        .reset_index(names="value")
        .assign(facet=facet)
        for facet in SLICES
    ]
    found = pd.concat(parts, ignore_index=True)
    found = found[(found["cases"] >= min(_SMALLEST_SLICE, len(table))) & (found["value"] != "")]
    found = found.assign(rate=found["hits"] / found["cases"])
    n, rate, z = found["units"], found["rate"], 1.96
    centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
    spread = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    found = found.assign(low=centre - spread, high=centre + spread).sort_values(
        "high", kind="stable"
    )
    return found[["facet", "value", "cases", "rate", "low", "high"]].reset_index(drop=True)


def confusion(table: pd.DataFrame, facet: str) -> pd.DataFrame:
    """Cases by the true bottom's category or colour, and that of the first recommendation."""
    truth, first = table[facet], table[f"first {facet}"]
    classes = list(dict.fromkeys([*truth.value_counts().index, *first.value_counts().index]))
    if len(classes) > _MOST_CLASSES:
        classes = [*classes[: _MOST_CLASSES - 1], OTHER]
    truth, first = (own.where(own.isin(classes), OTHER) for own in (truth, first))
    counts = pd.crosstab(truth, first)
    return counts.reindex(
        index=[name for name in classes if name in counts.index], columns=classes, fill_value=0
    )


def most_shown(table: pd.DataFrame, columns: list[str], count: int) -> pd.Series:
    """By row, the share of the table's distinct lists that hold each of the most shown items."""
    first = list_figures.distinct_lists(table["top"].to_numpy(), table["user"].to_numpy())
    return list_figures.exposure(table[columns].to_numpy()[first]).head(count)
