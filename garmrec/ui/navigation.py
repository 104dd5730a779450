"""The pages, and who gets which."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType

import streamlit as st

from garmrec.report import html
from garmrec.ui import access, views, warm_up, widgets

_PAGES = ("recommend", "profiles", "review", "errors", "memory", "experiments", "train", "data")
_OWNERS = ("review", "train", "data")
_STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.9rem 1.6rem 0.6rem; max-width: 1700px}
[data-testid=stVerticalBlock] {gap: 0.55rem}
[data-testid=stElementContainer][data-stale=true] {opacity: 1 !important}
</style>"""


def main() -> None:
    """One run of the app. A guest's server-side page list has no owner pages to run."""
    st.set_page_config(page_title="garmrec", page_icon="👚", layout="wide")
    st.html(_STYLE)
    pages = {
        name: st.Page(_runner(name), title=name.title(), url_path=name, default=name == _PAGES[0])
        for name in _PAGES
        if name not in _OWNERS or access.is_owner()
    }
    current = st.navigation(list(pages.values()), position="top")
    if (wanted := st.session_state.pop("go_to", None)) in pages and pages[wanted] is not current:
        st.switch_page(pages[wanted])
    current.run()


def _runner(name: str) -> Callable[[], None]:
    def run() -> None:
        with widgets.plainly():
            if name in _OWNERS:
                access.require_owner()
            widgets.tell_pending()
            _loaded(name).show()

    return run


def _loaded(name: str) -> ModuleType:
    """A page's module, with something to look at while the libraries behind it load."""
    module = f"garmrec.ui.pages.{name}"
    if module in sys.modules and not warm_up.is_going():
        return importlib.import_module(module)
    place = st.empty()
    with place.container():
        if name == _PAGES[0]:
            _outline()
        with st.spinner("Loading"):
            warm_up.wait()
            found = importlib.import_module(module)
    place.empty()
    return found


def _outline() -> None:
    """The first page's kinds of control. The browser fetches their scripts meanwhile."""
    with st.container(horizontal=True):
        st.selectbox("Catalog", [], disabled=True, label_visibility="collapsed", width=170)
        st.text_input("Search", disabled=True, label_visibility="collapsed", width=230)
        widgets.switch("Start from", ["Tops", "Bottoms", "Shoes"], disabled=True, key="outline")
        st.button("Save", disabled=True, key="outline_save")
    views.view(html.render("outline"), "outline_board")
