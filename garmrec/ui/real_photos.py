"""The offer of real photos, and the run that gets them."""

from contextlib import suppress

import streamlit as st

from garmrec.errors import GarmrecError
from garmrec.jobs import control, data_sets, requests
from garmrec.jobs.data_sets import MANGO
from garmrec.progress import UNKNOWN, megabytes
from garmrec.ui import access, question, widgets
from garmrec.ui.question import Question
from garmrec.workspace import SAMPLE, catalogs, runs


def offer() -> None:
    """Show the host the offer while the app holds only the drawn sample, and then the run."""
    if not access.is_owner():
        return
    run, names = data_sets.unfinished(MANGO.name), catalogs.names()
    if run and run.live:
        _follow(run.id)
    elif run and (run.catalog or names == [SAMPLE]):
        _offer_resuming(run)
    elif names == [SAMPLE] and st.button("Get real photos", icon=":material/download:", width=250):
        _ask()


@st.dialog("Get real photos from Mango")
def _ask() -> None:
    st.write(widgets.literal(MANGO.about))
    st.write("You can use the app meanwhile, and cancel and resume at any point.")
    with st.form("get_source", border=False), widgets.plainly():
        source = st.text_input("From", MANGO.url, help="Or the path of a copy of the archive.")
        if st.form_submit_button("Download and train", type="primary"):
            _start(source.strip().strip('"'))
            st.rerun()


def _start(source: str | None = None) -> None:
    access.require_owner()
    control.get(requests.get(MANGO.name, source=source))


@st.fragment(run_every=1)
def _follow(run_id: str) -> None:
    with suppress(GarmrecError):  # it may have been cancelled and replaced in another tab
        run = runs.get(run_id)
        if run.live:
            _progress(run)
            return
        if run.state == "done":
            question.ask(Question(data_sets.catalog_name(run)))
            widgets.go_to("recommend")
            widgets.tell("Mango's photos are ready.")
    st.rerun()


def _progress(run: runs.Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        step = f"Getting Mango's photos. {run.activity}"
        if run.total == UNKNOWN:
            st.caption(widgets.literal(f"{step}: {megabytes(run.progress)} so far"), width=520)
        else:
            share = min(1.0, max(0.0, run.progress))
            st.progress(share, widgets.literal(f"{step}: {share:.0%}"), width=520)
        st.button("Cancel", key="cancel_getting", on_click=widgets.guarded(_cancel), args=(run.id,))


def _cancel(run_id: str) -> None:
    if access.is_owner() and runs.get(run_id).live:  # a second click finds it cancelled
        control.cancel(run_id)


def _offer_resuming(run: runs.Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"Getting Mango's photos {'failed. ' + run.error if run.error else 'was cancelled.'}"
        st.caption(widgets.literal(said), width=640 if run.error else "content")
        st.button("Resume", key="resume_getting", on_click=widgets.guarded(_start))
        if not run.catalog and st.button("Use another copy"):
            _ask()
