"""A run as it goes, and the list of runs. Both refresh themselves and nothing else."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from garmrec.jobs import control, monitor
from garmrec.report import charts, html, pictures
from garmrec.ui import access, adding_runs, pack_forms, views, widgets
from garmrec.ui.place import Place
from garmrec.workspace import cases, catalogs, runs
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.slurm_jobs import SlurmJob

_DIALOGS = ("rename", "pack", "delete")


@st.fragment(run_every=1.5)
def live(manifest: Manifest, repeat: Callable[[runs.Run], None]) -> None:
    """The watched run, by default the newest that is not a finished sweep, above the list."""
    with widgets.plainly():
        widgets.tell_pending()
        listed = [run for run in runs.listed(manifest) if not (run.shipped and run.sweep)]
        if not listed:
            st.info(
                "No run yet. A catalog's first model goes on show by itself; later ones "
                "wait until you put them on show."
            )
            return
        chosen = [run for run in listed if run.id == st.session_state.get("watched")]
        watched = (chosen or [run for run in listed if run.live or not run.sweep] or listed)[0]
        _watch(watched, manifest)
        st.subheader("Runs", anchor=False)
        shown = widgets.page_of("runs", len(listed), 10)
        markup = html.render(
            "runs",
            runs=listed[shown],
            watched=watched.id,
            active=runs.active_id(manifest),
            of_other_data={run.id for run in listed[shown] if not runs.is_current(run, manifest)},
            duration=widgets.duration,
        )
        views.paged(markup, "runs", shown, len(listed), partial(_handle, repeat))
    if st.session_state.pop("whole_page", False):
        st.rerun()


def status(run: runs.Run) -> None:
    """Where a run stands."""
    if run.state == "running":
        left = (
            ""
            if run.seconds_left is None
            else f" · about {widgets.duration(run.seconds_left)} left"
        )
        st.progress(
            min(1.0, max(0.0, run.progress)),
            widgets.literal(f"{run.stage} · {run.progress:.0%}{left}"),
        )
    elif run.state == "queued":
        st.progress(0.0, widgets.literal(run.activity))
    elif run.state == "cancelled":
        partly = " Its charts show only the variants that had finished." * bool(run.sweep)
        st.warning(f"This run was cancelled at {run.progress:.0%}.{partly}")
    elif run.state == "failed":
        st.error(widgets.literal(run.error if access.is_owner() else "This run failed."))
    if run.slurm and run.state != "done" and access.is_owner():
        _job_notes(run, run.slurm)


def dialogs() -> None:
    """Open the dialog that the list asked for, if any."""
    act = st.session_state.pop("run_dialog", None)
    if act:
        {"rename": _rename, "pack": _pack, "delete": _delete}[act["do"]](runs.get(act["run"]))


def _job_notes(run: runs.Run, job: SlurmJob) -> None:
    st.caption(widgets.literal(job.summary))
    if job.problem:
        widgets.warn(f"This is the last state that the run reported. {job.problem}")
    if run.live and run.sweep and run.error:
        widgets.warn(f"One variant has failed, and the others go on. {run.error}")


def _watch(run: runs.Run, manifest: Manifest) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(widgets.literal(run.name), anchor=False, width="content")
        st.caption(
            f"{run.state} · {run.where or run.type} · {widgets.duration(run.seconds)}"
            + " · drawn garments, simulated users" * manifest.drawn
        )
        if (
            run.answers
            and run.id == runs.active_id(manifest)
            and manifest.has_photos
            and st.button("See recommendations", type="primary")
        ):
            widgets.go_to("recommend")
            st.rerun()
        if run.sweep and st.button("See its charts", type="primary"):
            Place("experiments").set("name", run.sweep)
            Place("experiments").set("source", run.id)
            widgets.go_to("experiments")
            st.rerun()
    if run.device_note:
        st.caption(widgets.literal(run.device_note))
    status(run)
    if run.predictions is not None:
        adding_runs.summary(run)
        return
    figures = charts.training(monitor.curves(run))
    for start in range(0, len(figures), 4):
        for column, (title, figure) in zip(st.columns(4), figures[start : start + 4], strict=False):
            column.caption(title)
            column.plotly_chart(figure, key=f"curve_{title}", config={"displayModeBar": False})
    if figures and run.settings["fit_valid"]:
        st.caption("The valid curves end where the valid split joins the training.")
    if strips := list(monitor.previews(run).items()):
        chosen = dict([*strips[1:][:: max(1, len(strips) // 3)], strips[-1], strips[0]])
        labelled = [
            (f"Epoch {epoch}" if epoch else "Real", pictures.uri(path.read_bytes()))
            for epoch, path in chosen.items()
        ]
        views.view(html.render("previews", strips=labelled), "previews")
    with st.expander("Log"):
        st.code(monitor.log(run) or "Nothing yet.", language=None, height=200)


def _handle(repeat: Callable[[runs.Run], None], act: views.Act) -> None:
    access.require_owner()
    run = runs.get(str(act["run"]))
    direct = {"activate": runs.activate, "cancel": control.cancel, "resume": control.resume}
    st.session_state["watched"] = run.id
    if act["do"] in direct:
        direct[act["do"]](run.id)
    elif act["do"] == "repeat":
        repeat(run)
    elif act["do"] in _DIALOGS:
        st.session_state["run_dialog"] = act
    st.session_state["whole_page"] = act["do"] in ("repeat", *_DIALOGS)


@st.dialog("Rename the run")
def _rename(run: runs.Run) -> None:
    with st.form("rename", border=False), widgets.plainly():
        name = st.text_input("Name", run.name, max_chars=runs.MAX_NAME)
        if st.form_submit_button("Rename", type="primary"):
            control.rename(run.id, name)
            st.rerun()


@st.dialog("Pack the run")
def _pack(run: runs.Run) -> None:
    with widgets.plainly():
        pack_forms.download(catalogs.by_uid(run.catalog), run.id)
    st.caption("To pack the whole catalog, or to unpack, see Move on the Data page.")


@st.dialog("Delete the run?")
def _delete(run: runs.Run) -> None:
    st.write(widgets.literal(f"“{run.name}” and its results will be gone for good."))
    if run.id == runs.active_id(catalogs.manifest(catalogs.name_of(run.catalog))):
        st.warning(
            "This model is on show. Without it the catalog has none until you train "
            "another, or put one on show."
        )
    if using := cases.using(run.id):
        titles = ", ".join(case.title for case in using[:5])
        st.warning(
            widgets.literal(
                f"Saved cases use it ({len(using)}): {titles}. They keep their notes and "
                "what they showed. On the board they will open under the model on show."
            )
        )
    if st.button("Delete", type="primary"):
        with widgets.plainly():
            control.delete(run.id)
            st.rerun()
