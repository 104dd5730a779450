"""The URL follows the question, and the question follows the URL after a reload or Back."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from garmrec.ui import question
from garmrec.ui.place import Place
from garmrec.ui.question import Question, Url


def follow(page: str) -> None:
    """Begin a run of this page."""
    st.session_state["page"] = page
    if "question" not in st.session_state:
        question.ask(Question.from_url(_url()))
    elif _went_back():
        named = Question.from_url(_url())
        Place(page).clear()
        question.ask(named)


def publish() -> None:
    """Write the question, and the place on this page, into the URL."""
    page = st.session_state["page"]
    url = question.current().to_url(page)
    # The URL that opened the tab stays until something changes. To spell it out would add a step
    # to the history, because page.js has not loaded yet.
    opening = st.session_state.setdefault("opening", (page, url))
    if "published" not in st.session_state and opening == (page, url):
        return
    if url != _url() or url != st.session_state.get("published"):
        st.query_params.from_dict(url)
    st.session_state["published"] = url


def _went_back() -> bool:
    """Whether Back or Forward caused this run.

    A changed URL is only a fallback: a quick second click also arrives with the URL of before.
    """
    changed = bool(_url()) and _url() != st.session_state.get("published", _url())
    return bool(getattr(get_script_run_ctx(), "is_history_navigation", changed))


def _url() -> Url:
    return {name: st.query_params.get_all(name) for name in st.query_params}
