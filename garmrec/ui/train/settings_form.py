"""A widget for every setting, made from the settings' own types and bounds."""

from dataclasses import dataclass, field
from typing import Any, get_args

import streamlit as st

from garmrec import parts, presets, settings, workspace
from garmrec.errors import GarmrecError
from garmrec.vision import backbones

_ANOTHER = "Another…"


@dataclass
class Form:
    """What has been chosen. It outlasts another preset, and a visit to another page."""

    preset: str = "default"
    changes: dict[str, Any] = field(default_factory=dict)
    models: list[str] = field(default_factory=lambda: list(parts.models()))
    opens_settings: bool = False
    #: Gives a new form widgets of its own.
    id: str = field(default_factory=workspace.new_id)


def backbone(preset: str, start: dict[str, Any], key: str) -> dict[str, Any]:
    """Show the choice of a backbone, and return it as a change if it is not the preset's."""
    usual = presets.preset(preset).backbone
    first = start.get("backbone", usual)
    offered, key = backbones.offered(), f"{key}_{preset}_backbone"
    options = [*offered, _ANOTHER]
    name = st.selectbox(
        "Backbone",
        options,
        options.index(first if first in offered else _ANOTHER),
        help="The frozen network that looks at the photos. `none` uses colour and outline alone.",
        key=key,
    )
    if name == _ANOTHER:  # a box that takes new options drops them on Tab
        name = st.text_input(
            "The backbone's name or folder",
            "" if first in offered else first,
            help="Any timm model, or a Hugging Face vision or CLIP-style model.",
            key=f"{key}_name",
        ).strip()
        if not name:
            raise GarmrecError("Give the backbone's name or folder.")
    return {} if name == usual else {"backbone": name}


def changes(preset: str, start: dict[str, Any], key: str) -> dict[str, Any]:
    """Show the preset's other settings, with `start` changed already, and return what differs."""
    usual, chosen = presets.preset(preset).flat(), {}
    del usual["backbone"]
    titles = {name: part.title for name, part in parts.PARTS.items() if part.settings}
    titles = {"": "General"} | titles | {"ranking": "Ranking"}
    for tab, section in zip(st.tabs(list(titles.values())), titles, strict=True):
        names = [name for name in usual if name.rpartition(".")[0] == section]
        columns = tab.columns(2)
        for place, name in enumerate(names):
            with columns[place % 2]:
                value = start.get(name, usual[name])
                chosen[name] = _widget(name, value, usual[name], f"{key}_{preset}_{name}")
    return {name: value for name, value in chosen.items() if value != usual[name]}


def _widget(name: str, value: Any, usual: Any, key: str) -> Any:
    info = settings.field_of(name)
    label, about = name.rpartition(".")[2].replace("_", " ").capitalize(), info.description
    if options := get_args(info.annotation):
        return st.selectbox(label, options, options.index(value), help=about, key=key)
    if info.annotation is bool:
        return st.toggle(label, value, help=about, key=key)
    if info.annotation is str:
        return st.text_input(label, value, help=about, key=key)
    if info.annotation is int:
        step = max((getattr(rule, "multiple_of", 1) for rule in info.metadata), default=1)
        return st.number_input(label, value=int(value), step=step, help=about, key=key)
    tenth = (abs(usual) or 1) / 10
    return st.number_input(label, value=float(value), format="%g", step=tenth, help=about, key=key)
