"""Correct what a table of products was taken to say: its columns, and its types' slots."""

from dataclasses import replace
from typing import Any

import streamlit as st

from garmrec.catalog.importers.options import Choices, Findings
from garmrec.catalog.importers.products import product_types, roles
from garmrec.ui import widgets

_AS_FOUND = ""
_SLOT_NAMES = {"none": "left out", "photo": "by each photo"}
#: More boxes than this would make the page slow. The largest types come first.
_MOST_TYPES = 200
_BOX = 250


def corrected(
    findings: Findings, choices: Choices, remembered: Choices, *, key: str, expanded: bool
) -> Choices:
    """Show the mapping, and return the choices as the user has them now."""
    with st.expander("Columns and product types", expanded=expanded):
        st.caption("Which column is what. Only the photo is needed.")
        with st.container(horizontal=True):
            columns = _columns(findings, choices, key)
        if findings.types or choices.slots:
            st.caption("Where each product type goes.")
        with st.container(horizontal=True):
            slots = _slots(findings, choices, key)
        site = st.text_input(
            "The shop's address",
            choices.site,
            placeholder=remembered.site or "https://shop.example",
            help="Links to the products are made from it, where the table has none.",
            width=2 * _BOX,
            **kept(key, "site"),
        )
    return replace(choices, columns=columns, slots=slots, site=site.strip())


def kept(key: str, name: str) -> dict[str, Any]:
    """Arguments that make a widget keep its value while another view or page is open."""
    return {"key": f"{key}_{name}", "persist_state": "session"}


def _columns(findings: Findings, choices: Choices, key: str) -> dict[str, str]:
    def with_example(header: str) -> str:
        return f"{header} · {findings.examples.get(header, '')[:40]}" if header else "None"

    columns = dict(choices.columns)
    for role, meaning in roles.MEANINGS.items():
        found = choices.columns.get(role, findings.columns.get(role, ""))
        options = list(dict.fromkeys(["", *findings.examples, found]))
        header = st.selectbox(
            meaning,
            options,
            options.index(found),
            format_func=with_example,
            width=_BOX,
            **kept(key, role),
        )
        if header != found:
            columns[role] = header
    return columns


def _slots(findings: Findings, choices: Choices, key: str) -> dict[str, str]:
    slots = dict(choices.slots)
    largest = sorted(findings.types.items(), key=lambda found: -sum(found[1].values()))
    # A chosen type that the table no longer has is refused, and needs a box to take it back.
    offered = {name: findings.types.get(name, {}) for name in slots} | dict(largest[:_MOST_TYPES])
    for name, counts in sorted(offered.items()):
        went = ", ".join(f"{n:,} {_SLOT_NAMES.get(slot, slot)}" for slot, n in counts.items())
        names = {_AS_FOUND: f"As found: {went or 'no photo'}" if name not in slots else "As found"}
        names |= {choice: _SLOT_NAMES.get(choice, choice) for choice in product_types.CHOICES}
        slots[name] = st.selectbox(
            widgets.literal(name),
            index=list(names).index(slots.get(name, _AS_FOUND)),
            width=_BOX,
            **kept(key, f"type_{name}"),
            **widgets.by_id(names),
        )
    if len(largest) > _MOST_TYPES:
        st.caption(f"These are the {_MOST_TYPES} largest types. `garmrec import --slot` takes any.")
    return {name: slot for name, slot in slots.items() if slot != _AS_FOUND}
