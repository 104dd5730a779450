"""What a question allows of a catalog: pins, filters, and the rules for stock and audience."""

from collections.abc import Iterable, Iterator
from math import inf

import numpy as np

from garmrec.catalog import audiences
from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.query import LABEL_FILTERS, Query
from garmrec.slots import SLOTS, Slot

#: For each slot that is narrowed, which of its items, in the order of their ids, are allowed.
Masks = dict[Slot, np.ndarray]


class Limits:
    """By default, outfits hold nothing that is out of stock, and do not mix audiences.

    A filter or a pin that the catalog cannot meet is refused here.

    Attributes:
        filtered: What the question's filters allow.
        pins: The rows of the pinned items.
    """

    def __init__(self, catalog: Catalog, query: Query) -> None:
        self.catalog, self.query = catalog, query
        self.pins = {
            slot: catalog.row(slot, item, follow=False) for slot, item in query.pins.items()
        }
        self.filtered = _joined(self._filters())
        for slot, row in self.pins.items():
            if self._fails(self.filtered, row):
                raise GarmrecError(
                    f"The filter leaves out the pinned {slot} {query.pins[slot]!r}. "
                    "Unpin it, or change the filter."
                )

    def by_rule(self, given: Iterable[int]) -> Masks:
        """What stock and audience allow beside these rows."""
        catalog = self.catalog
        allowed = (
            np.ones(len(catalog.items), bool) if self.query.out_of_stock else ~catalog.sold_out
        )
        named = catalog.audiences[[row for row in given if row >= 0]]
        named = named[named != ANYONE]
        if len(named) and not self.query.mix_audiences:
            allowed &= audiences.suit(catalog.audiences, named)
        if allowed.all():
            return {}
        return {slot: allowed[catalog.rows(slot)] for slot in SLOTS}

    def allowed(self, given: Iterable[int]) -> Masks:
        """What both the filters and the rules allow beside these rows."""
        return _joined([*self.filtered.items(), *self.by_rule(given).items()])

    def why_left_out(self, row: int, given: Iterable[int]) -> str:
        """The filter or rule that leaves an item out, as a sentence. Empty if none does."""
        if self._fails(self.filtered, row):
            return "The filter leaves it out."
        if self.catalog.sold_out[row] and not self.query.out_of_stock:
            return "It is out of stock."
        if self._fails(self.by_rule(given), row):
            return (
                f"It is for {self.catalog.offer(row).audience}, and outfits do not mix audiences."
            )
        return ""

    def _fails(self, masks: Masks, row: int) -> bool:
        slot = self.catalog.slot_of(row)
        return slot in masks and row not in self.catalog.rows(slot)[masks[slot]]

    def _filters(self) -> Iterator[tuple[Slot, np.ndarray]]:
        catalog, audience = self.catalog, self.query.audience
        if audience and audience not in AUDIENCES:
            raise GarmrecError(f"An audience is women, men or kids, not {audience!r}.")
        for slot in SLOTS:
            yield from ((slot, mask) for mask in (*self._labels(slot), *self._prices(slot)))
            if audience:
                whom = np.array([AUDIENCES.index(audience)])
                yield slot, audiences.suit(catalog.audiences[catalog.rows(slot)], whom)

    def _labels(self, slot: Slot) -> Iterator[np.ndarray]:
        for name, (label, excludes) in LABEL_FILTERS.items():
            if values := self.query.values(slot, name):
                # These go for every slot unless one is named, so no one slot need have the value.
                in_any_slot = excludes or label == "group"
                having = self.catalog.having(slot, label, values, in_any_slot=in_any_slot)
                yield ~having if excludes else having

    def _prices(self, slot: Slot) -> Iterator[np.ndarray]:
        lows, highs = self.query.values(slot, "min_price"), self.query.values(slot, "max_price")
        if not lows and not highs:
            return
        low, high = max(lows, default=0), min(highs, default=inf)
        if not self.catalog.has_prices:
            raise GarmrecError(f"The catalog {self.catalog.name!r} has no prices to filter by.")
        if low > high:
            raise GarmrecError(f"The lowest price, {low:g}, is above the highest, {high:g}.")
        prices = self.catalog.prices[self.catalog.rows(slot)]
        yield (low <= prices) & (prices <= high)


def _joined(masks: Iterable[tuple[Slot, np.ndarray]]) -> Masks:
    joined: Masks = {}
    for slot, mask in masks:
        joined[slot] = mask & joined.get(slot, True)
    return joined
