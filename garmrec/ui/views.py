"""Put the report's HTML and charts on a page."""

import json
import secrets
import threading
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from garmrec.report import html
from garmrec.ui import widgets

Act = dict[str, Any]
#: Each click runs on a thread of its own, and two quick likes must not pass each other.
_queue_lock = threading.Lock()
_REMEMBERED_ACTS = 200


def view(
    markup: Markup, key: str, handle: Callable[[Act], Any] | None = None, *, dialog: bool = False
) -> bool:
    """Show HTML. `handle` gets a pressed button's request; the run after that returns True.

    Say if it is in a `dialog`, where Tab would not find its way into a shadow root.
    """
    # The browser sends a like or a crop again and again until it hears that it was handled.
    handled = st.session_state.setdefault(f"{key}_handled", deque([""], _REMEMBERED_ACTS))

    def pressed() -> None:
        message = st.session_state[key].get("act")
        if not (handle and isinstance(message, dict)):
            return
        if "act" in message:
            widgets.guarded(handle)(message["act"])
        for act in message.get("queue", ()):
            with _queue_lock:
                if act["id"] not in handled:
                    widgets.guarded(handle)(act)
                    handled.append(act["id"])

    component = _view_component(id(st.runtime.get_instance()), isolated=not dialog)
    header = json.dumps({"key": key, "handled": handled[-1]})
    data = f"{header}\n{markup}".encode(errors="replace")
    return bool(component(data=data, key=key, on_act_change=pressed).get("act"))


def paged(
    markup: Markup,
    key: str,
    shown: slice,
    total: int,
    handle: Callable[[Act], Any] | None = None,
    *,
    turn: Callable[[int], None] | None = None,
    dialog: bool = False,
) -> None:
    """A view of part of a long list, with buttons for the other pages.

    `shown` comes from `widgets.page_of` with the same key, unless `turn` keeps the page elsewhere.
    """
    turn_to = turn or partial(widgets.turn, key)

    def turn_or_handle(act: Act) -> None:
        if act["do"] == "page":
            turn_to(int(act["to"]))
        elif handle:
            handle(act)

    size = shown.stop - shown.start
    if total > size:
        markup += html.render("pager", page=shown.start // size, size=size, total=total)
    view(markup, key, turn_or_handle, dialog=dialog)


def download(name: str, text: str) -> None:
    """Have the browser save a file now.

    A download button makes its file from the run before the click, and so misses what was typed
    last. After a plain button, this does not.
    """
    key = f"download_{Path(name).stem}"
    with st.container(key=f"unseen_{key}"):
        view(html.render("download", name=name, text=text, press=secrets.token_hex(4)), key)


def page_script() -> None:
    """Set up what page.js does for the whole page."""
    _page_component(id(st.runtime.get_instance()))(key="page_script")


@cache
def _view_component(runtime: int, *, isolated: bool) -> Any:
    """Registered once with each Streamlit runtime."""
    return st.components.v2.component(
        "garmrec_view" if isolated else "garmrec_dialog_view",
        js=html.static("board.js") + _script("crop.js") + _script("view.js"),
        css=html.board_style() + html.static("app.css"),
        isolate_styles=isolated,
    )


@cache
def _page_component(runtime: int) -> Any:
    return st.components.v2.component("garmrec_page", js=_script("page.js"))


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
