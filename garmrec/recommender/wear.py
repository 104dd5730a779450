"""Counts of the training outfits. They are all that a baseline may know."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from garmrec.arrays import Vocabulary, gather
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.slots import COMPLETING, Slot


class PairCounts:
    """How often each pair of rows occurs, the commonest first."""

    def __init__(self, pairs: np.ndarray) -> None:
        _, first, counts = np.unique(_keys(*pairs.T), return_index=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        self.pairs, self.counts = pairs[first[order]], counts[order]
        self._keys = Vocabulary(_keys(*self.pairs.T))

    def of(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The count of each given pair; 0 if it never occurs."""
        return gather(self.counts, self._keys.rows(_keys(first, second)))


class Wear:
    """What was worn in some splits of a catalog."""

    def __init__(self, catalog: Catalog, splits: tuple[str, ...]) -> None:
        self.catalog, self.outfits = catalog, records.of_table(catalog.split(*splits))

    @cached_property
    def times(self) -> np.ndarray:
        """By row, with how many tops and users an item was worn."""
        wears = [
            records.distinct(records.having(self.outfits, slot), "top", slot, "user")[slot]
            for slot in COMPLETING
        ]
        return np.bincount(np.concatenate(wears), minlength=len(self.catalog.items))

    @cached_property
    def kind_times(self) -> np.ndarray:
        """By row, how often the items of its slot, category and colour were worn."""
        kinds = [self.catalog.slots, self.catalog.classes["both"]]
        return pd.Series(self.times).groupby(kinds).transform("sum").to_numpy()

    @cached_property
    def bottoms_with_shoes(self) -> PairCounts:
        return PairCounts(records.columns(records.having(self.outfits, "shoes"), "bottom", "shoes"))

    @cached_property
    def users_with_items(self) -> PairCounts:
        owned = records.having(self.outfits, "user")
        wears = [records.columns(records.having(owned, slot), "user", slot) for slot in COMPLETING]
        return PairCounts(np.concatenate(wears))

    def most_worn(self, slot: Slot) -> np.ndarray:
        """All the bottoms or all the shoes, the most worn first."""
        return self._by_wear[slot]

    @cached_property
    def _by_wear(self) -> dict[Slot, np.ndarray]:
        rows = {slot: self.catalog.rows(slot) for slot in COMPLETING}
        return {
            slot: own[np.argsort(-self.times[own], kind="stable")] for slot, own in rows.items()
        }


@lru_cache(2)
def of(catalog: Catalog, splits: tuple[str, ...]) -> Wear:
    """The counts of a catalog, made once."""
    return Wear(catalog, splits)


def _keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first << 32) + second
