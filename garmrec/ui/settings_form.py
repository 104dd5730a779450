"""A widget for every setting, made from the settings' own types and bounds."""

from typing import Any, get_args

import streamlit as st

from garmrec import presets, settings

_SECTIONS = {
    "": "General",
    "fhn": "FHN",
    "autoencoder": "Autoencoder",
    "memory": "Memory",
    "mf": "MF",
    "ranking": "Ranking",
}


def changes(preset: str, start: dict[str, Any], key: str) -> dict[str, Any]:
    """Show the preset's settings, with `start` changed already, and return what differs from it."""
    usual, chosen = presets.preset(preset).flat(), {}
    for tab, section in zip(st.tabs(list(_SECTIONS.values())), _SECTIONS, strict=True):
        names = [name for name in usual if name.rpartition(".")[0] == section]
        columns = tab.columns(2)
        for place, name in enumerate(names):
            with columns[place % 2]:
                chosen[name] = _widget(name, start.get(name, usual[name]), f"{key}_{preset}_{name}")
    return {name: value for name, value in chosen.items() if value != usual[name]}


def _widget(name: str, value: Any, key: str) -> Any:
    field = settings.field_of(name)
    look: dict[str, Any] = {
        "label": name.rpartition(".")[2].replace("_", " ").capitalize(),
        "help": field.description,
        "key": key,
    }
    if options := get_args(field.annotation):
        return st.selectbox(options=options, index=options.index(value), **look)
    if field.annotation is bool:
        return st.toggle(value=value, **look)
    if field.annotation is int:
        return st.number_input(value=int(value), step=8 if name == "fhn.bits" else 1, **look)
    return st.number_input(value=float(value), format="%g", step=(abs(value) or 1) / 10, **look)
