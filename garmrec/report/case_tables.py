"""Held-out cases and memory entries, in pictures."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from garmrec.arrays import ABSENT, gather
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import mistakes
from garmrec.evaluation.case_table import SHOES, SHOWN
from garmrec.recommender.stages import Stages
from garmrec.report import html, pictures


def cases(catalog: Catalog, tables: list[tuple[str, pd.DataFrame]], measure: str) -> Markup:
    """The same cases under one named method or two. Hits are marked."""
    kinds, first = catalog.classes["both"], tables[0][1]

    def mark(row: int, truth: int) -> str:
        return "exact" if row == truth else "kind" if kinds[row] == kinds[truth] >= 0 else ""

    def marked(case: pd.Series, columns: list[str], truth: int) -> list[tuple[pictures.Shown, str]]:
        rows = case.reindex(columns).dropna().astype(int)
        return [(pictures.item(catalog, row), mark(row, truth)) for row in rows if row >= 0]

    def lists(number: int) -> list[dict]:
        own = [(name, table.loc[number]) for name, table in tables]
        return [
            {
                "run": run,
                "stage": mistakes.sought(case, measure)[2],
                "bottoms": marked(case, SHOWN, case["bottom"]),
                "shoes": marked(case, SHOES, case["true shoes"]),
            }
            for run, case in own
        ]

    users = catalog.users["id"].to_numpy(object)
    shown = [
        {
            "top": pictures.item(catalog, case["top"]),
            "sought": pictures.item(catalog, mistakes.sought(case, measure)[1]),
            "truth": pictures.item(catalog, case["bottom"]),
            "shoes": pictures.items(catalog, [case["true shoes"]] if SHOES[0] in case else []),
            "user": "" if case["user"] == ABSENT else users[case["user"]],
            "popularity": "" if measure == "shoes" else case["popularity"],
            "lists": lists(number),
        }
        for number, case in first.iterrows()
    ]
    return html.render("cases", cases=shown)


def most_shown(catalog: Catalog, shares: pd.Series) -> Markup:
    """Items by row, each with the share of the lists that hold it."""
    shown = zip(pictures.items(catalog, shares.index.tolist()), shares, strict=True)
    return html.render("most_shown", items=list(shown))


def readable(catalog: Catalog, table: pd.DataFrame) -> pd.DataFrame:
    """The case table with ids in place of rows, for a CSV file."""
    rows = table.columns.intersection(["top", "bottom", "true shoes", *SHOWN, *SHOES])
    named = {column: gather(catalog.ids, table[column], "") for column in rows}
    return table.drop(columns=["unit", "user"]).assign(**named)


def entries_matching(stages: Stages, words: str) -> np.ndarray:
    """For each memory entry, whether its top or its bottom is found by the words."""
    catalog = stages.catalog
    tops = stages.top_rows[stages.model.memory.outfits[:, 0].numpy()]
    by_top = np.isin(tops, catalog.matching("top", words))
    return by_top | np.isin(stages.recall.remembered, catalog.matching("bottom", words))


def entries(stages: Stages, places: np.ndarray, reads: np.ndarray) -> Markup:
    """Memory entries: the remembered outfit, and how often each is read."""
    shown = [
        {
            "pieces": pictures.items(stages.catalog, stages.remembered(entry)),
            "number": entry,
            "reads": reads[entry],
            "strength": int(stages.model.memory.strength[entry]),
        }
        for entry in places
    ]
    return html.render("entries", entries=shown)
