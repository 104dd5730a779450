"""Correct what a table of products was taken to say: its columns, and its types' slots."""

from dataclasses import replace

import streamlit as st

from garmrec.catalog.importers.options import Choices, Findings
from garmrec.catalog.importers.products import product_types, roles
from garmrec.ui import widgets

_AS_FOUND = ""
_SLOT_NAMES = {"none": "left out", "photo": "by each photo"}
#: More boxes than this would make the page slow. The largest types come first.
_MOST_TYPES = 200
_BOX = 250


def corrected(findings: Findings, choices: Choices, *, key: str, expanded: bool) -> Choices:
    """Show the mapping, and return the choices as the user has them now."""
    with st.expander("Columns and product types", expanded=expanded):
        st.caption("Which column is what. Only the photo is needed.")
        with st.container(horizontal=True):
            columns = _columns(findings, choices, key)
        if findings.types:
            st.caption("Where each product type goes.")
        with st.container(horizontal=True):
            slots = _slots(findings, choices, key)
        site = st.text_input(
            "The shop's address",
            choices.site,
            placeholder="https://shop.example",
            help="Links to the products are made from it, where the table has none.",
            key=f"{key}_site",
            width=2 * _BOX,
        )
    if any(columns.get(role) != choices.columns.get(role) for role in ("category", "slot")):
        slots = {}  # another column has other types
    return replace(choices, columns=columns, slots=slots, site=site.strip())


def _columns(findings: Findings, choices: Choices, key: str) -> dict[str, str]:
    def with_example(header: str) -> str:
        return f"{header} · {findings.examples.get(header, '')[:40]}" if header else "None"

    columns = dict(choices.columns)
    for role, meaning in roles.MEANINGS.items():
        found = findings.columns.get(role, "")
        options = list(dict.fromkeys(["", *findings.examples, found]))
        header = st.selectbox(
            meaning,
            options,
            options.index(found),
            format_func=with_example,
            key=f"{key}_{role}",
            width=_BOX,
        )
        if header != found:
            columns[role] = header
    return columns


def _slots(findings: Findings, choices: Choices, key: str) -> dict[str, str]:
    slots = dict(choices.slots)
    largest = sorted(findings.types.items(), key=lambda found: -sum(found[1].values()))
    for name, counts in sorted(largest[:_MOST_TYPES]):
        went = ", ".join(f"{n:,} {_SLOT_NAMES.get(slot, slot)}" for slot, n in counts.items())
        names = {_AS_FOUND: f"As found: {went or 'no photo'}" if name not in slots else "As found"}
        names |= {choice: _SLOT_NAMES.get(choice, choice) for choice in product_types.CHOICES}
        slots[name] = st.selectbox(
            widgets.literal(name),
            index=list(names).index(slots.get(name, _AS_FOUND)),
            key=f"{key}_type_{name}",
            width=_BOX,
            **widgets.by_id(names),
        )
    if len(largest) > _MOST_TYPES:
        st.caption(f"These are the {_MOST_TYPES} largest types. `garmrec import --slot` takes any.")
    return {name: slot for name, slot in slots.items() if slot != _AS_FOUND}
