"""What a question allows of a catalog: pins, filters, and the rules for stock and audience."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from math import inf

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.catalog import audiences
from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.query import LABEL_FILTERS, Profile, Query
from garmrec.slots import SLOTS, Slot

#: For each slot that is narrowed, which of its items, in the order of their ids, are allowed.
Masks = dict[Slot, np.ndarray]


class Limits:
    """By default, outfits hold nothing that is out of stock, and do not mix audiences.

    They never hold what the profile has rejected.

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

    def by_rule(self, given: Sequence[int]) -> Masks:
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

    def rejected(self, given: Sequence[int]) -> list[dict[Slot, int]]:
        """Each garment or outfit that the profile has rejected, less those of these rows in it.

        One that is given whole is shown all the same.
        """
        rests = (
            {slot: row for slot, row in own.items() if row not in given} for own in self._rejections
        )
        return list(filter(None, rests))

    def allowed(self, given: Sequence[int]) -> Masks:
        """What the filters, the rules and the rejections allow beside these rows."""
        unwanted = [
            (slot, self.catalog.rows(slot) != row)
            for rest in self.rejected(given)
            for slot, row in rest.items()
            if len(rest) == 1
        ]
        return _joined([*self.filtered.items(), *self.by_rule(given).items(), *unwanted])

    def alike(self, tops: np.ndarray) -> Iterator[np.ndarray]:
        """The places of these rows, in groups that are allowed the same."""
        is_named = np.isin(tops, [own["top"] for own in self._rejections if "top" in own])
        yield from np.flatnonzero(is_named)[:, None]
        for places in audiences.alike(self.catalog.audiences, tops):
            if len(others := places[~is_named[places]]):
                yield others

    def why_left_out(self, row: int, given: Sequence[int]) -> str:
        """What leaves an item out, as a sentence. Empty if nothing does."""
        if self._fails(self.filtered, row):
            return "The filter leaves it out."
        if self.catalog.sold_out[row] and not self.query.out_of_stock:
            return "It is out of stock."
        if self._fails(self.by_rule(given), row):
            return (
                f"It is for {self.catalog.offer(row).audience}, and outfits do not mix audiences."
            )
        if {self.catalog.slot_of(row): row} in self.rejected(given):
            return "The profile has rejected it, alone or with these pieces."
        return ""

    @cached_property
    def _rejections(self) -> list[dict[Slot, int]]:
        profile, found = self.query.profile, []
        opinions = profile.opinions if isinstance(profile, Profile) else []
        for pieces in (opinion["pieces"] for opinion in opinions if not opinion["liked"]):
            rows = [self.catalog.find(slot, item) for slot, item in pieces.items()]
            if ABSENT not in rows:
                found.append({self.catalog.slot_of(row): row for row in rows})
        return found

    def _fails(self, masks: Masks, row: int) -> bool:
        slot = self.catalog.slot_of(row)
        return slot in masks and row not in self.catalog.rows(slot)[masks[slot]]

    def _filters(self) -> Iterator[tuple[Slot, np.ndarray]]:
        catalog, audience = self.catalog, self.query.audience
        if audience and audience not in AUDIENCES:
            raise GarmrecError(f"An audience is women, men or kids, not {audience!r}.")
        for slot in SLOTS:
            yield from (
                (slot, mask)
                for mask in (*self._labels(slot), *self._prices(slot), *self._currency(slot))
            )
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

    def _currency(self, slot: Slot) -> Iterator[np.ndarray]:
        if not (wanted := self.query.currency.casefold()):
            return
        known = currencies_of(self.catalog)
        spellings = [name for name in known if name.casefold() == wanted]
        if not spellings:
            raise GarmrecError(
                f"The catalog {self.catalog.name!r} has no prices in {self.query.currency!r}. "
                f"It has: {', '.join(known) or 'no currency'}."
            )
        if len(known) > 1:
            currencies = self.catalog.items["currency"].iloc[self.catalog.rows(slot)]
            yield currencies.isin(spellings).to_numpy()

    def _prices(self, slot: Slot) -> Iterator[np.ndarray]:
        lows, highs = self.query.values(slot, "min_price"), self.query.values(slot, "max_price")
        if not lows and not highs:
            return
        low, high = max(lows, default=0), min(highs, default=inf)
        if not self.catalog.has_prices:
            raise GarmrecError(f"The catalog {self.catalog.name!r} has no prices to filter by.")
        if low > high:
            raise GarmrecError(f"The lowest price, {low:g}, is above the highest, {high:g}.")
        if len(currencies := currencies_of(self.catalog)) > 1 and not self.query.currency:
            raise GarmrecError(
                f"The catalog's prices are in {' and '.join(currencies)}, which cannot be "
                "compared. Choose the currency that the limit is in."
            )
        prices = self.catalog.prices[self.catalog.rows(slot)]
        yield (low <= prices) & (prices <= high)


@lru_cache(4)
def currencies_of(catalog: Catalog) -> list[str]:
    """Those that the catalog's prices name."""
    return sorted(set(catalog.items["currency"][~np.isnan(catalog.prices)].unique()) - {""})


def _joined(masks: Iterable[tuple[Slot, np.ndarray]]) -> Masks:
    joined: Masks = {}
    for slot, mask in masks:
        joined[slot] = mask & joined.get(slot, True)
    return joined
