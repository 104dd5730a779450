"""The Recommend page's menu of filters."""

from functools import lru_cache, partial
from typing import Any

import streamlit as st

from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.catalog.catalog import Catalog
from garmrec.query import LABEL_FILTERS, PRICE_FILTERS, Label
from garmrec.recommender.limits import currencies_of
from garmrec.slots import SLOTS, Slot
from garmrec.ui import widgets
from garmrec.ui.question import Question

_BOX = 220


def menu(catalog: Catalog, asked: Question) -> None:
    """It offers what the catalog can be filtered by, and whatever the question has set."""
    count = len(asked.query.filters) + bool(asked.query.audience) + bool(asked.query.currency)
    # A menu that reports its opening would be another one under each label, and so would close.
    with st.popover(
        f"Filter ({count})" if count else "Filter", icon=":material/filter_list:", key="filter_menu"
    ):
        offered = [_rules(catalog, asked)]
        for slot in (slot for slot in SLOTS if slot != asked.query.start.slot):
            offered += [_prices(catalog, asked, slot), _labels(catalog, asked, slot)]
        if not any(offered):
            st.caption("This catalog's items have no categories, colours or prices.")


def _rules(catalog: Catalog, asked: Question) -> bool:
    def bound(name: str) -> dict[str, Any]:
        return widgets.bound(
            name, getattr(asked.query, name), lambda new: asked.change(**{name: new})
        )

    has_audiences = bool((catalog.audiences != ANYONE).any() or asked.query.audience)
    has_sold_out = bool(catalog.sold_out.any())
    if has_audiences:
        names = {"": "Whoever the starting piece is for"} | {one: one.title() for one in AUDIENCES}
        st.selectbox("For", **widgets.by_id(names), width=2 * _BOX + 16, **bound("audience"))
        st.toggle("Mix audiences in an outfit", **bound("mix_audiences"))
    if has_sold_out:
        st.toggle("Include what is out of stock", **bound("out_of_stock"))
    if has_currencies := _needs_currency(catalog, asked) or bool(asked.query.currency):
        offered = filter(None, [*currencies_of(catalog), asked.query.currency])
        names = {"": "Any. Choose one to limit prices"} | {one: one for one in offered}
        choice = widgets.bound("currency", asked.query.currency, partial(_choose_currency, asked))
        st.selectbox("Currency", **widgets.by_id(names), width=2 * _BOX + 16, **choice)
    return has_audiences or has_sold_out or has_currencies


def _needs_currency(catalog: Catalog, asked: Question) -> bool:
    return len(currencies_of(catalog)) > 1 and not asked.query.currency


def _choose_currency(asked: Question, currency: str) -> None:
    """A limit in one currency means nothing in another."""
    unpriced = tuple(one for one in asked.query.filters if one.name not in PRICE_FILTERS)
    asked.change(currency=currency, filters=unpriced)


def _prices(catalog: Catalog, asked: Question, slot: Slot) -> bool:
    ends = {"min_price": "from", "max_price": "up to"}
    chosen = {name: next(iter(asked.query.values(slot, name)), None) for name in ends}
    is_set = any(price is not None for price in chosen.values())
    is_comparable = catalog.has_prices and not _needs_currency(catalog, asked)
    if not (is_set or (is_comparable and len(catalog.rows(slot)))):
        return False

    def limit(name: str, price: float | None) -> None:
        _filter(asked, slot, name, [] if price is None else [price])

    with st.container(horizontal=True):
        for name, words in ends.items():
            st.number_input(
                f"{slot.title()}: price {words}",
                min_value=0.0,
                value=None,
                step=5.0,
                placeholder="Any",
                width=_BOX,
                **widgets.bound(f"{slot}_{name}", chosen[name], partial(limit, name)),
            )
    return True


def _labels(catalog: Catalog, asked: Question, slot: Slot) -> bool:
    """A row for each label: the values to allow, and those to leave out."""
    rows: dict[Label, Any] = {}
    for name, (label, excludes) in LABEL_FILTERS.items():
        chosen = asked.query.values(slot, name)
        if values := sorted({*_values(catalog, slot, label), *chosen}):
            if label not in rows:
                rows[label] = st.container(horizontal=True)
            rows[label].multiselect(
                f"{slot.title()}: {label}{' to leave out' if excludes else ''}",
                values,
                placeholder="None" if excludes else "Any",
                width=_BOX,
                **widgets.bound(f"{slot}_{name}", chosen, partial(_filter, asked, slot, name)),
            )
    return bool(rows)


def _filter(asked: Question, slot: Slot, name: str, values: list[Any]) -> None:
    asked.query = asked.query.filtered(slot, name, values)


@lru_cache(18)
def _values(catalog: Catalog, slot: Slot, label: Label) -> list[str]:
    return catalog.choices(slot, label)
