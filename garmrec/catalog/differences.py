"""What a change does to a catalog's items and outfits, in sentences."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from garmrec.catalog.prices import Price

_LABELS = ["text", "category", "colour", "shade", "group", "model", "audience", "loose"]
NOTHING = "Nothing changes, so there is nothing to undo."
OUTDATED = "Earlier models still answer, but evaluating needs a new training."


def listing(ids: list[str]) -> str:
    """How many ids there are, and the first of them."""
    first = ", ".join([*ids[:5], "…"] if len(ids) > 5 else ids)
    return f"{len(ids):,} ({first})"


def told(ids_by_change: Mapping[str, Iterable[str]]) -> list[str]:
    """A sentence for each kind of change that has any ids."""
    listed = {words: list(ids) for words, ids in ids_by_change.items()}
    return [f"{words}: {listing(ids)}." for words, ids in listed.items() if ids]


def between(old: pd.DataFrame, new: pd.DataFrame, rows: np.ndarray) -> list[str]:
    """How one table of items differs from another. `rows` has each old item's new row, or -1."""
    gone = old[rows < 0]
    before = old[rows >= 0].reset_index(drop=True)
    after = new.iloc[rows[rows >= 0]].reset_index(drop=True)

    def differ(*columns: str) -> pd.Series:
        one, other = before[list(columns)], after[list(columns)]
        return ((one != other) & (one.notna() | other.notna())).any(axis=1)

    ids, repriced = after["id"], differ("price", "currency")
    prices = zip(ids[repriced], _prices(before[repriced]), _prices(after[repriced]), strict=True)
    return told(
        {
            "New items": new["id"].drop(index=rows[rows >= 0]),
            "Items that go, with their photos": gone["id"][~gone["added"]],
            "Items that were added later and go, with their photos": gone["id"][gone["added"]],
            "Items with other text or labels": ids[differ(*_LABELS)],
            "Items with a new slot": (ids + " to " + after["slot"])[differ("slot")],
            "Items with a new photo": ids[differ("digest")],
            "Prices that change": [f"{item} from {was} to {now}" for item, was, now in prices],
            "Links that change": ids[differ("link") & (after["link"] != "")],
            "Links that go": ids[differ("link") & (after["link"] == "")],
            "Now out of stock": ids[differ("stock") & (after["stock"] == "out")],
            "Now in stock": ids[differ("stock") & (after["stock"] == "in")],
            "Stock that is now unknown": ids[differ("stock") & (after["stock"] == "")],
        }
    )


def _prices(items: pd.DataFrame) -> list[str]:
    return [
        "unknown" if np.isnan(price) else str(Price(price, currency))
        for price, currency in zip(items["price"], items["currency"], strict=True)
    ]
