"""Put the report's HTML and charts on a page."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
from markupsafe import Markup

from garmrec.report import html
from garmrec.ui import widgets

if TYPE_CHECKING:
    from garmrec.report.charts import Chart

Act = dict[str, Any]


def view(markup: Markup, key: str, handle: Callable[[Act], Any] | None = None) -> bool:
    """Show HTML. `handle` gets a pressed button's request; the run after that returns True."""

    def pressed() -> None:
        act = st.session_state[key].get("act")
        if isinstance(act, dict) and act.get("do") == "page":
            st.session_state[f"{key}_page"]["page"] = int(act["to"])
        elif isinstance(act, dict) and handle:
            widgets.guarded(handle)(act)

    component = _component(id(st.runtime.get_instance()))
    return bool(
        component(data=markup.encode(errors="replace"), key=key, on_act_change=pressed).get("act")
    )


def paged(
    markup: Markup, key: str, shown: slice, total: int, handle: Callable[[Act], Any] | None = None
) -> None:
    """A view of `widgets.page_of` a long list, with buttons for the other pages."""
    size = shown.stop - shown.start
    if total > size:
        markup += html.render("pager", page=shown.start // size, size=size, total=total)
    view(markup, key, handle)


def chart(shown: "Chart", key: str, source: str) -> None:
    """A chart with how to read it, where it comes from, and its numbers."""
    from garmrec.report import export

    with st.container(border=True):
        st.subheader(shown.title, anchor=False)
        st.caption(shown.reading)
        st.plotly_chart(shown.figure, key=key, config={"displaylogo": False})
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(widgets.literal(source))
            st.download_button(
                "CSV",
                lambda: export.csv(shown.table),
                f"{key}.csv",
                "text/csv",
                key=f"{key}_csv",
                type="tertiary",
                icon=":material/download:",
                on_click="ignore",
            )


@cache
def _component(runtime: int) -> Any:
    """Registered once with each Streamlit runtime."""
    script = html.static("board.js") + Path(__file__).with_name("view.js").read_text(
        encoding="utf-8"
    )
    return st.components.v2.component(
        "garmrec_view", js=script, css=html.static("board.css") + html.static("app.css")
    )
