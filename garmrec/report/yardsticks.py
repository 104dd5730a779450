"""The headline figures of some held-out cases, each beside the best baseline on the same cases."""

from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from garmrec.evaluation import case_table, mistakes
from garmrec.evaluation.held_out import Cases
from garmrec.recommender.baselines import BASELINES

#: By measure, a label and what it means.
_MEASURES = {
    "exact": ("Exact bottom found (Recall@10)", "How often the ten hold the exact bottom."),
    "shoes": ("Exact shoes found", "How often the ten outfits hold the exact shoes."),
    "hit in five": (
        "Right kind in five (Accuracy@5)",
        "How often the first five hold a bottom of its category and colour.",
    ),
    "hit": (
        "Right kind in ten (Accuracy@10)",
        "How often the ten hold a bottom of its category and colour.",
    ),
}


class Figure(NamedTuple):
    """A rate and its best baseline's, as text."""

    label: str
    value: str
    beside: str | None
    meaning: str


def figures(held: Cases, row: case_table.Row, table: pd.DataFrame) -> list[Figure]:
    """`table` holds some lines of the table of cases of `held` for this row of the board."""
    found = []
    for measure, (label, meaning) in _MEASURES.items():
        if measure == "shoes" and "shoes hits" not in table:
            continue
        counts = mistakes.counted(table, measure)
        if not (total := counts["cases"].sum()):
            found.append(Figure(label, "–", None, meaning))
            continue
        rates = {
            name: mistakes.counted(own.loc[table.index], measure)["hits"].sum() / total
            for name, own in _baseline_hits(held, row).items()
        }
        best = max(rates, key=rates.__getitem__)
        meaning += (
            f" Of {total:,} cases. The best simple rule on them is {BASELINES[best].description}."
        )
        value = f"{counts['hits'].sum() / total:.1%}"
        found.append(Figure(label, value, f"Simple rule {rates[best]:.1%}", meaning))
    return found


@lru_cache(4)
def _baseline_hits(held: Cases, row: case_table.Row) -> dict[str, pd.DataFrame]:
    """Of each baseline's table, the columns that count hits."""
    counting = [*(_MEASURES.keys() - {"shoes"}), "shoes cases", "shoes hits"]
    return {own.name: case_table.table(own, held, row).filter(counting) for own in held.baselines}
