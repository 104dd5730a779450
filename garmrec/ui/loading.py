"""Something to look at while the libraries behind a page load."""

import importlib
import sys
from types import ModuleType

import streamlit as st

from garmrec.report import html
from garmrec.ui import views, warm_up, widgets


def page(name: str) -> ModuleType:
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
