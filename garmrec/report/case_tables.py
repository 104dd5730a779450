"""Held-out cases and memory entries, in pictures."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.mistakes import SHOWN
from garmrec.recommender.recommender import Recommender
from garmrec.report import html, pictures, trace


def cases(catalog: Catalog, tables: dict[str, pd.DataFrame]) -> Markup:
    """The same cases under one run or two. Hits are marked."""
    kinds, first = catalog.classes["both"], next(iter(tables.values()))

    def lists(number: int, truth: int) -> list[dict]:
        return [
            {
                "run": run,
                "stage": table.at[number, "stage"],
                "bottoms": [
                    (
                        pictures.item(catalog, row),
                        "exact"
                        if row == truth
                        else "kind"
                        if kinds[row] == kinds[truth] >= 0
                        else "",
                    )
                    for row in table.loc[number, SHOWN].astype(int)
                    if row >= 0
                ],
            }
            for run, table in tables.items()
        ]

    users = np.append(catalog.users["id"], "")
    shown = [
        {
            "top": pictures.item(catalog, case.top),
            "truth": pictures.item(catalog, case.bottom),
            "user": users[case.user],
            "popularity": case.popularity,
            "lists": lists(case.Index, case.bottom),
        }
        for case in first.itertuples()
    ]
    return html.render("cases", cases=shown)


def readable(catalog: Catalog, table: pd.DataFrame) -> pd.DataFrame:
    """The case table with ids in place of rows, for a CSV file."""
    ids = np.append(catalog.ids, "")
    named = {column: ids[table[column]] for column in ("top", "bottom", *SHOWN)}
    return table.drop(columns=["unit", "user"]).assign(**named)


def entries_matching(recommender: Recommender, words: str) -> np.ndarray:
    """For each memory entry, whether its top or its bottom is found by the words."""
    catalog = recommender.catalog
    tops = recommender.top_rows[recommender.model.memory.outfits[:, 0].numpy()]
    by_top = np.isin(tops, catalog.matching("top", words))
    return by_top | np.isin(recommender.recall.remembered, catalog.matching("bottom", words))


def entries(recommender: Recommender, places: np.ndarray, reads: np.ndarray) -> Markup:
    """Memory entries: the remembered outfit, and how often each is read."""
    shown = [
        {
            "pieces": pictures.items(recommender.catalog, trace.remembered(recommender, entry)),
            "number": entry,
            "reads": reads[entry],
            "strength": int(recommender.model.memory.strength[entry]),
        }
        for entry in places
    ]
    return html.render("entries", entries=shown)
