"""The pages, who gets which, and what is shown while one loads."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType

import streamlit as st

from garmrec.report import html
from garmrec.ui import access, address, views, warm_up, widgets

#: Each page, and the line that says what it is for.
_PAGES = {
    "recommend": "garmrec suggests what to wear with a top, and shows how it got there. Pick a "
    "top, or give it a photo of one.",
    "profiles": "Teach garmrec someone's taste by liking and rejecting a few garments.",
    "review": "Put the results that you have saved in order, present them, or export them.",
    "errors": "See how often, and where, the suggestions miss what people really wore.",
    "compare": "Find out whether one model is better than another, or than a simple rule.",
    "experiments": "See what each design choice does to the quality of the suggestions.",
    "train": "Let a model learn from a catalog's outfits, and choose the one that is on show.",
    "data": "Bring in your own garments and outfits, and look after your catalogs.",
}
_OWNERS = ("review", "train", "data")
_STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.55rem 1.6rem 0.6rem; max-width: 1700px}
[data-testid=stVerticalBlock] {gap: 0.55rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1 !important}
[data-testid=stMetricValue] {font-size: 1.7rem}
[data-testid=stLayoutWrapper]:has(> [class*=st-key-unseen]) {display: none}
@media (max-width: 640px) {[data-testid=stMainBlockContainer] {padding-inline: 0.8rem}}
</style>"""


def main() -> None:
    """One run of the app. A guest's server-side page list has no owner pages to run."""
    st.set_page_config(page_title="garmrec", page_icon="👚", layout="wide")
    st.html(_STYLE)
    with st.container(key="unseen_page"):
        _page_script()
    pages = {
        name: st.Page(_runner(name), title=name.title(), url_path=name, default=name == "recommend")
        for name in _PAGES
        if name not in _OWNERS or access.is_owner()
    }
    current = st.navigation(list(pages.values()), position="top")
    if (wanted := st.session_state.pop("go_to", None)) in pages and pages[wanted] is not current:
        st.switch_page(pages[wanted])
    current.run()


@st.fragment(run_every="1d")
def _page_script() -> None:
    """A page with a timer runs again when it reconnects.

    Without that run, a restarted server knows no callback for the first click, and drops it.
    """
    views.page_script()


def _runner(name: str) -> Callable[[], None]:
    def run() -> None:
        address.follow(name)
        st.caption(_PAGES[name])
        with widgets.plainly():
            if name in _OWNERS:
                access.require_owner()
            _page_module(name).show()
        address.publish()
        widgets.tell_pending()  # last, because a page that starts over takes its toasts back

    return run


def _page_module(name: str) -> ModuleType:
    """A page's module. Only the first page waits for the model, which can take long."""
    module = f"garmrec.ui.{name}"
    warming = name == "recommend" and warm_up.is_going()
    place = st.empty()  # on every run, or what follows would move up and be built anew
    if warming or module not in sys.modules:
        with place.container():
            if warming:
                _outline()
            with st.spinner("Loading"):
                warm_up.wait(model=warming)
                importlib.import_module(module)
        place.empty()
    return importlib.import_module(module)


def _outline() -> None:
    """The first page's kinds of control, so that the browser fetches their scripts meanwhile."""
    quiet: dict = {"disabled": True, "label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox("Loading", ["Loading"], width=170, **quiet)
        st.text_input("Loading", width=230, **quiet)
        widgets.switch("Loading", ["Tops", "Bottoms", "Shoes"], disabled=True)
        st.button("One moment", disabled=True, type="tertiary")
    views.view(html.render("outline"), "outline")
