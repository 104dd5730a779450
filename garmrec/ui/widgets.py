"""Small pieces that several pages use."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from garmrec.errors import GarmrecError, NoPhotosError, NotTrainedError
from garmrec.progress import UNKNOWN, Progress, megabytes


def literal(text: object) -> str:
    """Text that Markdown shows as it is, with no link, picture, emoji or formula made of it."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    return re.sub(r"(\\[:@]|www)", "\\1\u2060", escaped)  # Streamlit finds those after unescaping


@contextmanager
def plainly() -> Iterator[None]:
    """Show a mistake, or why there is nothing to show, as one message."""
    try:
        yield
    except (NoPhotosError, NotTrainedError) as state:
        st.info(literal(state))
    except GarmrecError as error:
        st.error(literal(error))


def warn(problem: object) -> None:
    st.warning(literal(problem))


def tell(message: str, *, problem: bool = False) -> None:
    """Say something once the page is drawn, as a callback or a closing dialog must."""
    st.session_state.setdefault("pending", []).append((message, problem))


def tell_pending(*, inline: bool = False) -> None:
    """Say it in a toast. With `inline`, a problem stays on the page until the next click."""
    for message, problem in st.session_state.pop("pending", []):
        if problem and inline:
            warn(message)
        elif problem:
            st.toast(literal(message), duration="long", icon="⚠️")
        else:
            st.toast(literal(message))


def guarded(action: Callable[..., Any]) -> Callable[..., None]:
    """A callback whose mistakes are told, not thrown."""

    def call(*arguments: Any) -> None:
        try:
            action(*arguments)
        except GarmrecError as error:
            tell(str(error), problem=True)

    return call


def go_to(page: str) -> None:
    """Open another page on the next run."""
    st.session_state["go_to"] = page


def bound(name: str, value: Any, change: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments that make a widget show a value kept elsewhere, and report changes to it.

    When something else has changed the value, the widget gets a new key. Otherwise a click that
    was already on its way would bring the old value along, and pass for the user's choice.
    """
    shown = st.session_state.setdefault(f"{name}_shown", {"version": 0, "value": value})
    if shown["value"] != value:
        shown.update(version=shown["version"] + 1, value=value)
    version = shown["version"]
    key = f"{name}_{version}"
    st.session_state[key] = value

    def changed() -> None:
        # Streamlit also calls this for a widget that has gone, if such a click still names it.
        if shown["version"] == version and st.session_state[key] != shown["value"]:
            shown["value"] = st.session_state[key]
            change(shown["value"])

    return {"key": key, "on_change": guarded(changed)}


def stored_text(name: str, **layout: Any) -> DeltaGenerator:
    """A container for fields that are stored when they are left. page.js lets none be lost."""
    return st.container(key=f"stored_{name}", **layout)


def file_taker(name: str, take: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments that make an uploader hand over each file once, and then start empty.

    The key changes with each file, so a menu that takes its key from this one closes.
    """
    taken = st.session_state.setdefault(f"{name}_taken", 0)
    key = f"{name}_{taken}"

    def changed() -> None:
        if st.session_state[f"{name}_taken"] == taken and (file := st.session_state[key]):
            st.session_state[f"{name}_taken"] = taken + 1
            take(file)

    return {"key": key, "on_change": guarded(changed)}


def by_id(names: Mapping[str, str]) -> dict[str, Any]:
    """Arguments that make a widget choose among these ids, showing their names.

    Streamlit finds a choice by its label, so a name that is taken gets a number.
    """
    ids: dict[str, str] = {}
    for key, name in names.items():
        label, number = name, 1
        while label in ids:
            number += 1
            label = f"{name} ({number})"
        ids[label] = key
    labels = {key: label for label, key in ids.items()}
    return {"options": list(labels), "format_func": labels.__getitem__}


def switch(label: str, options: Sequence[Any], **look: Any) -> Any:
    """A row of choices of which one is always on. The label is for screen readers."""
    return st.segmented_control(label, options, required=True, label_visibility="collapsed", **look)


def csv_button(name: str, make: Callable[[], bytes]) -> None:
    """A quiet button that downloads a table."""
    st.download_button(
        "CSV",
        make,
        f"{name}.csv",
        "text/csv",
        key=f"{name}_csv",
        type="tertiary",
        icon=":material/download:",
        on_click="ignore",
    )


def search_box(width: Any = "stretch") -> str:
    """Words to find items by, reported as they are typed."""
    return st.text_input(
        "Search",
        placeholder="Search by colour, name or id",
        icon=":material/search:",
        label_visibility="collapsed",
        width=width,
        live=True,
    )


@contextmanager
def working() -> Iterator[Progress]:
    """A progress bar that appears only if the work lasts."""
    place, told = st.empty(), time.monotonic() + 0.3

    def report(label: str, done: float, total: float) -> None:
        nonlocal told
        if time.monotonic() > told:
            told = time.monotonic() + 0.2
            if total == UNKNOWN:
                place.caption(literal(f"{label}: {megabytes(done)} so far"))
            else:
                place.progress(min(1.0, done / total), literal(label))

    try:
        yield report
    finally:
        place.empty()


def page_of(key: str, total: int, size: int, *, reset_on: Sequence[Any] = ()) -> slice:
    """The part of a long list that is on show. It starts over when what is listed changes."""
    state = st.session_state.setdefault(f"{key}_page", {"page": 0, "listed": None})
    if state["listed"] != list(reset_on):
        state.update(page=0, listed=list(reset_on))
    state["page"] = max(0, min(state["page"], (total - 1) // size))
    return slice(state["page"] * size, (state["page"] + 1) * size)


def turn(key: str, page: int) -> None:
    """Show another page of the list that `page_of` knows by this key."""
    st.session_state[f"{key}_page"]["page"] = page


def duration(seconds: float) -> str:
    """A time as people say it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
