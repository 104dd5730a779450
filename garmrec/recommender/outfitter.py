"""The FHN stage: score outfits, and find the best ones of the whole catalog."""

from functools import cache

import numpy as np

from garmrec.progress import Progress, silent
from garmrec.recommender.item_index import ItemIndex
from garmrec.search import products
from garmrec.search.outfits import OutfitSearch, Side
from garmrec.slots import SLOTS, Slot


class Outfitter:
    """Completes an outfit from whichever of its pieces are fixed."""

    def __init__(self, index: ItemIndex) -> None:
        self.index, self.catalog = index, index.catalog
        self.weights = index.model.fhn.rounded()
        self._search, self._codes = cache(self._new_search), cache(self._new_codes)

    def best(
        self, fixed: dict[Slot, np.ndarray], user: np.ndarray, k: int, masks: dict[Slot, np.ndarray]
    ) -> list[dict[Slot, int]]:
        """The free slots' rows for each of the k best outfits. `fixed` holds codes."""
        free = [slot for slot in SLOTS if slot not in fixed and len(self.catalog.rows(slot))]
        if not free:
            return [{}]
        # A lone pair has one match term and two taste terms, so its match counts twice.
        emphasis = 2 if len(fixed) + len(free) == 2 else 1
        query = (
            emphasis * self.weights.match * np.sum(list(fixed.values()), 0)
            + self.weights.taste * user
        )
        if len(free) == 2:
            first, second = free
            found = self._search(first, second).best(
                query, k, rows=masks.get(first), columns=masks.get(second)
            )
            rows, columns = self.catalog.rows(first), self.catalog.rows(second)
            return [{first: int(rows[r]), second: int(columns[c])} for r, c, _ in found]
        (slot,) = free
        scores = products.linear(self._codes(slot), query)
        places = np.flatnonzero(masks.get(slot, np.ones(len(scores), bool)))
        best = places[np.argsort(-scores[places], kind="stable")[:k]]
        return [{slot: int(row)} for row in self.catalog.rows(slot)[best]]

    def prepare(self, start: Slot, progress: Progress = silent) -> None:
        """Build what a search from that slot needs, which the first search would do silently."""
        first, second = (slot for slot in SLOTS if slot != start)
        if len(self.catalog.rows(first)) and len(self.catalog.rows(second)):
            self.index.bounds(first, second, progress)
            self._search(first, second)

    def _new_codes(self, slot: Slot) -> products.Tensor:
        return products.operand(self.index.hashes(self.catalog.rows(slot)))

    def _new_search(self, first: Slot, second: Slot) -> OutfitSearch:
        best = self.index.bounds(first, second)
        rows, columns = (
            Side(self.index.hashes(own), best[own], self.index.model.fhn.shared_bits)
            for own in map(self.catalog.rows, (first, second))
        )
        return OutfitSearch(rows, columns, self.weights.match)
