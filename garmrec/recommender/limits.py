"""What narrows an answer: pins, filters, and the rules for stock and audience."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple, cast

import numpy as np

from garmrec.catalog import audiences
from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS, Slot
lazy from garmrec.catalog.catalog import Catalog, Label

Values = str | Sequence[str]
#: For each slot that is narrowed, which of its items, in the order of their ids, are allowed.
Masks = dict[Slot, np.ndarray]


class LabelFilter(NamedTuple):
    """The values of one label that each slot must have, or must not."""

    label: Label
    excludes: bool
    by_slot: dict[Slot, list[str]]

    @property
    def name(self) -> str:
        """What an option or a URL calls it."""
        return f"not_{self.label}" if self.excludes else self.label


@dataclass(frozen=True)
class Limits:
    """By default, outfits hold nothing that is out of stock, and do not mix audiences.

    The garment that a question starts from and the pinned ones are exempt from those two rules.

    Attributes:
        pins: By slot, the id of an item that every outfit must have.
        categories: By slot, the only categories that it may have. Likewise `colours`, `groups`.
        not_categories: By slot, categories that it may not have. Likewise the other two.
        min_prices: By slot, the least that a piece may cost. A piece without a price fails it.
        max_prices: By slot, the most.
        audience: Only pieces that suit `women`, `men` or `kids`, as for a user's own photo.
        out_of_stock: Allow what is out of stock.
        mix_audiences: Allow pieces for different audiences in one outfit.
    """

    pins: dict[Slot, str] = field(default_factory=dict)
    categories: dict[Slot, list[str]] = field(default_factory=dict)
    colours: dict[Slot, list[str]] = field(default_factory=dict)
    groups: dict[Slot, list[str]] = field(default_factory=dict)
    not_categories: dict[Slot, list[str]] = field(default_factory=dict)
    not_colours: dict[Slot, list[str]] = field(default_factory=dict)
    not_groups: dict[Slot, list[str]] = field(default_factory=dict)
    min_prices: dict[Slot, float] = field(default_factory=dict)
    max_prices: dict[Slot, float] = field(default_factory=dict)
    audience: str = ""
    out_of_stock: bool = False
    mix_audiences: bool = False

    @classmethod
    def of(
        cls,
        pin_bottom: str | None = None,
        pin_shoes: str | None = None,
        category: Values = (),
        colour: Values = (),
        *,
        group: Values = (),
        not_category: Values = (),
        not_colour: Values = (),
        not_group: Values = (),
        min_price: float | Values | None = None,
        max_price: float | Values | None = None,
        audience: str | None = None,
        out_of_stock: bool = False,
        mix_audiences: bool = False,
    ) -> Limits:
        """From the options of `garmrec.recommend`, which documents them."""
        pins: dict[Slot, str | None] = {"bottom": pin_bottom, "shoes": pin_shoes}
        return cls(
            pins={slot: str(item) for slot, item in pins.items() if item},
            categories=_by_slot(category, ("bottom",)),
            colours=_by_slot(colour, ("bottom",)),
            groups=_by_slot(group, SLOTS),
            not_categories=_by_slot(not_category, SLOTS),
            not_colours=_by_slot(not_colour, SLOTS),
            not_groups=_by_slot(not_group, SLOTS),
            min_prices={slot: max(own) for slot, own in _amounts(min_price).items()},
            max_prices={slot: min(own) for slot, own in _amounts(max_price).items()},
            audience=(audience or "").strip().casefold(),
            out_of_stock=out_of_stock,
            mix_audiences=mix_audiences,
        )

    @property
    def label_filters(self) -> list[LabelFilter]:
        """All six, whether or not they hold any values."""
        return [
            LabelFilter("category", False, self.categories),
            LabelFilter("category", True, self.not_categories),
            LabelFilter("colour", False, self.colours),
            LabelFilter("colour", True, self.not_colours),
            LabelFilter("group", False, self.groups),
            LabelFilter("group", True, self.not_groups),
        ]

    def masks(self, catalog: Catalog) -> Masks:
        """What the user's filters allow."""
        return _joined(self._filters(catalog))

    def by_rule(self, catalog: Catalog, fixed: Sequence[int]) -> Masks:
        """What stock and audience allow beside these rows: the start and the pinned items."""
        allowed = np.ones(len(catalog.items), bool) if self.out_of_stock else ~catalog.sold_out
        named = catalog.audiences[[row for row in fixed if row >= 0]]
        named = named[named != ANYONE]
        if len(named) and not self.mix_audiences:
            allowed &= audiences.suit(catalog.audiences, named)
        if allowed.all():
            return {}
        return {slot: allowed[catalog.rows(slot)] for slot in SLOTS}

    def allowed(self, catalog: Catalog, fixed: Sequence[int]) -> Masks:
        """What both the filters and the rules allow."""
        return _joined([*self._filters(catalog), *self.by_rule(catalog, fixed).items()])

    def pinned(self, catalog: Catalog, start: Slot) -> dict[Slot, int]:
        """The rows of the pinned items, except in the slot that the question starts from."""
        slots = [slot for slot in SLOTS if slot in self.pins and slot != start]
        rows = {slot: catalog.row(slot, self.pins[slot], follow=False) for slot in slots}
        for slot, allowed in self.masks(catalog).items() if rows else ():
            if slot in rows and rows[slot] not in catalog.rows(slot)[allowed]:
                raise GarmrecError(
                    f"The filter leaves out the pinned {slot} {self.pins[slot]!r}. "
                    "Unpin it, or change the filter."
                )
        return rows

    def why_left_out(self, catalog: Catalog, row: int, fixed: Sequence[int]) -> str:
        """The filter or rule that leaves an item out, as a sentence. Empty if none does."""
        slot = catalog.slot_of(row)

        def fails(masks: Masks) -> bool:
            return slot in masks and row not in catalog.rows(slot)[masks[slot]]

        if fails(self.masks(catalog)):
            return "The filter leaves it out."
        if catalog.sold_out[row] and not self.out_of_stock:
            return "It is out of stock."
        if fails(self.by_rule(catalog, fixed)):
            return f"It is for {catalog.offer(row).audience}, and outfits do not mix audiences."
        return ""

    def _filters(self, catalog: Catalog) -> Iterator[tuple[Slot, np.ndarray]]:
        for label, excludes, by_slot in self.label_filters:
            # These go for every slot unless one is named, so no one slot need have the value.
            in_any_slot = excludes or label == "group"
            for slot, values in by_slot.items():
                if values:
                    having = catalog.having(slot, label, values, in_any_slot=in_any_slot)
                    yield slot, ~having if excludes else having
        for slot in dict.fromkeys([*self.min_prices, *self.max_prices]):
            low, high = self.min_prices.get(slot, 0), self.max_prices.get(slot, inf)
            if not catalog.has_prices:
                raise GarmrecError(f"The catalog {catalog.name!r} has no prices to filter by.")
            if low > high:
                raise GarmrecError(f"The lowest price, {low:g}, is above the highest, {high:g}.")
            prices = catalog.prices[catalog.rows(slot)]
            yield slot, (low <= prices) & (prices <= high)
        if self.audience:
            if self.audience not in AUDIENCES:
                raise GarmrecError(f"An audience is women, men or kids, not {self.audience!r}.")
            suits = audiences.suit(catalog.audiences, np.array([AUDIENCES.index(self.audience)]))
            yield from ((slot, suits[catalog.rows(slot)]) for slot in SLOTS)


#: What a held-out outfit is asked under. It was worn, whatever is in stock today.
ANY_STOCK = Limits(out_of_stock=True)


def amount_of(text: str) -> float:
    """A price that is given as a limit."""
    try:
        amount = float(text)
    except ValueError:
        amount = inf
    if not 0 <= amount < inf:
        raise GarmrecError(f"A limit on the price is a number such as 49.90, not {text!r}.")
    return amount


def _joined(masks: Iterable[tuple[Slot, np.ndarray]]) -> Masks:
    joined: Masks = {}
    for slot, mask in masks:
        joined[slot] = mask & joined.get(slot, True)
    return joined


def _by_slot(values: float | Values, by_default: Sequence[Slot]) -> dict[Slot, list[str]]:
    """A value may name its slot, as in shoes:Boots."""
    found: dict[Slot, list[str]] = {}
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    for value in map(str, [values] if is_one else cast(Sequence, values)):
        first, colon, rest = value.partition(":")
        named = bool(colon) and first in SLOTS
        for slot in [cast(Slot, first)] if named else by_default:
            found.setdefault(slot, []).append(rest if named else value)
    return found


def _amounts(given: float | Values | None) -> dict[Slot, list[float]]:
    by_slot = _by_slot(() if given is None else given, SLOTS)
    return {slot: [amount_of(text) for text in own] for slot, own in by_slot.items()}
