"""The Recommend page's menu of filters."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.catalog.catalog import Catalog, Label
from garmrec.slots import SLOTS, Slot
from garmrec.ui import widgets
from garmrec.ui.question import Question

_BOX = 220


def menu(catalog: Catalog, asked: Question) -> None:
    """It offers what the catalog can be filtered by, and whatever the question has set."""
    limits = asked.limits
    count = sum(len(own) for one in limits.label_filters for own in one.by_slot.values())
    count += len(limits.min_prices) + len(limits.max_prices) + bool(limits.audience)
    # A menu that reports its opening would be another one under each label, and so would close.
    with st.popover(
        f"Filter ({count})" if count else "Filter", icon=":material/filter_list:", key="filter_menu"
    ):
        offered = [_rules(catalog, asked)]
        for slot in SLOTS:
            offered += [_prices(catalog, asked, slot), _labels(catalog, asked, slot)]
        if not any(offered):
            st.caption("This catalog's items have no categories, colours or prices.")


def _rules(catalog: Catalog, asked: Question) -> bool:
    limits = asked.limits

    def bound(name: str) -> dict[str, Any]:
        def change(value: str | bool) -> None:
            changes: dict[str, Any] = {name: value}
            asked.limits = replace(asked.limits, **changes)

        return widgets.bound(name, getattr(limits, name), change)

    has_audiences = bool((catalog.audiences != ANYONE).any() or limits.audience)
    has_sold_out = bool(catalog.sold_out.any())
    if has_audiences:
        names = {"": "Whoever the starting piece is for"} | {one: one.title() for one in AUDIENCES}
        st.selectbox("For", **widgets.by_id(names), width=2 * _BOX + 16, **bound("audience"))
        st.toggle("Mix audiences in an outfit", **bound("mix_audiences"))
    if has_sold_out:
        st.toggle("Include what is out of stock", **bound("out_of_stock"))
    return has_audiences or has_sold_out


def _prices(catalog: Catalog, asked: Question, slot: Slot) -> bool:
    ends = {"from": asked.limits.min_prices, "up to": asked.limits.max_prices}
    is_free = slot != asked.slot and len(catalog.rows(slot))
    if not ((catalog.has_prices and is_free) or any(slot in own for own in ends.values())):
        return False
    with st.container(horizontal=True):
        for words, by_slot in ends.items():
            st.number_input(
                f"{slot.title()}: price {words}",
                min_value=0.0,
                value=None,
                step=5.0,
                placeholder="Any",
                width=_BOX,
                **widgets.bound(f"{slot}_{words}", by_slot.get(slot), partial(_set, by_slot, slot)),
            )
    return True


def _labels(catalog: Catalog, asked: Question, slot: Slot) -> bool:
    """A row for each label: the values to allow, and those to leave out."""
    rows: dict[Label, Any] = {}
    for one in asked.limits.label_filters:
        chosen = one.by_slot.get(slot, [])
        values = sorted({*_values(catalog, slot, one.label), *chosen})
        if values and (slot != asked.slot or chosen):
            if one.label not in rows:
                rows[one.label] = st.container(horizontal=True)
            rows[one.label].multiselect(
                f"{slot.title()}: {one.label}{' to leave out' if one.excludes else ''}",
                values,
                placeholder="None" if one.excludes else "Any",
                width=_BOX,
                **widgets.bound(f"{slot}_{one.name}", chosen, partial(_set, one.by_slot, slot)),
            )
    return bool(rows)


def _set(by_slot: dict[Slot, Any], slot: Slot, value: Any) -> None:
    if value is None or value == []:
        by_slot.pop(slot, None)
    else:
        by_slot[slot] = value


@lru_cache(18)
def _values(catalog: Catalog, slot: Slot, label: Label) -> list[str]:
    return catalog.choices(slot, label)
