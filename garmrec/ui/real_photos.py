"""The offer of real photos, and the job that gets them."""

import streamlit as st

from garmrec.jobs import getting
from garmrec.jobs.getting import MANGO, Job
from garmrec.progress import UNKNOWN, megabytes
from garmrec.ui import access, question, widgets
from garmrec.ui.question import Question
from garmrec.workspace import SAMPLE, catalogs


def offer() -> None:
    """Show the host the offer while the app holds only the drawn sample, and then the job."""
    if not access.is_owner():
        return
    job, names = getting.status(MANGO.name), catalogs.names()
    stopped = job is not None and job.state in ("failed", "cancelled")
    if job and job.live:
        _follow()
    elif job and stopped and (names == [SAMPLE] or job.catalog in names):
        _offer_resuming(job)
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
    getting.start(getting.request(MANGO.name, source=source))


@st.fragment(run_every=1)
def _follow() -> None:
    job = getting.status(MANGO.name)
    if job is None or not job.live:
        if job and job.state == "done":
            question.ask(Question(job.catalog))
            widgets.go_to("recommend")
            widgets.tell("Mango's photos are ready.")
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        step = f"Getting Mango's photos. {job.step}"
        if job.total == UNKNOWN:
            st.caption(widgets.literal(f"{step}: {megabytes(job.done)} so far"), width=520)
        else:
            share = min(1.0, job.done / job.total)
            st.progress(share, widgets.literal(f"{step}: {share:.0%}"), width=520)
        st.button("Cancel", key="cancel_getting", on_click=_cancel)


def _cancel() -> None:
    job = getting.status(MANGO.name)
    if access.is_owner() and job and job.live:  # a second click finds it cancelled
        widgets.guarded(getting.cancel)(MANGO.name)


def _offer_resuming(job: Job) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"Getting Mango's photos {'failed. ' + job.error if job.error else 'was cancelled.'}"
        st.caption(widgets.literal(said), width=640 if job.error else "content")
        st.button("Resume", key="resume_getting", on_click=widgets.guarded(_start))
        if job.catalog not in catalogs.names() and st.button("Use another copy"):
            _ask()
