"""The Experiments page: charts of sweeps, and runs side by side."""

import shlex

import pandas as pd
import streamlit as st

from garmrec.catalog.catalog import Catalog
from garmrec.experiments import definitions, results
from garmrec.jobs import control, monitor, requests
from garmrec.report import experiment_charts
from garmrec.report.charts import Chart
from garmrec.settings import Settings
from garmrec.store import runs
from garmrec.store.catalogs import Manifest
from garmrec.ui import access, choosers, run_panel, views, widgets

_ORDER = ("memory", "bits", "ranking", "fhn", "mann", "rivals", "likes", "folds")
_SIDE_BY_SIDE = "Runs side by side"


def show() -> None:
    manifest = choosers.title("Experiments")
    titles = {name: definitions.EXPERIMENTS[name].title for name in _ORDER} | {"": _SIDE_BY_SIDE}
    first = _ORDER[0] if manifest.has_photos else "likes"
    name = st.pills(
        "Experiment",
        list(titles),
        default=st.session_state.get("experiment", first),
        required=True,
        format_func=titles.__getitem__,
        label_visibility="collapsed",
    )
    if manifest.drawn:
        st.caption(
            "These garments are drawn and their users simulated. The charts show how the "
            "models behave, and are no evidence of real quality."
        )
    _experiment(manifest, name) if name else _side_by_side(manifest)


def _experiment(manifest: Manifest, name: str) -> None:
    definitions.for_catalog(name, manifest)
    sweeps = {run.id: run for run in results.sweeps(manifest, name)}
    labels = {key: f"{key} · {run.split} split" for key, run in sweeps.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = None
        if sweeps:
            chosen = st.selectbox(
                "Source run",
                list(sweeps),
                format_func=labels.__getitem__,
                label_visibility="collapsed",
                width=280,
            )
        if access.is_owner():
            if st.button(
                "Run this sweep",
                type="secondary" if sweeps else "primary",
                icon=":material/play_arrow:",
                disabled=any(r.live for r in sweeps.values()),
            ):
                control.start(requests.sweep(manifest.name, name))
                st.rerun()
            st.code(
                f"garmrec sweep {shlex.quote(manifest.name)} {name}", language=None, width="content"
            )
    if not chosen:
        st.info(
            "This sweep has not been run on this catalog. It is judged on the valid split, "
            "and reuses whatever earlier sweeps have trained."
        )
        return
    run, table = sweeps[chosen], results.read(sweeps[chosen])
    _follow(run.id, len(table)) if run.live else run_panel.status(run)
    simulated = name == "likes" and not Catalog(manifest).has_real_users
    source = (
        f"Run {run.id} on {manifest.name}, {run.split} split, seeds: {run.seeds}"
        + ", simulated users" * (simulated or manifest.drawn)
    )
    shown = experiment_charts.of(name, table) if len(table) else []
    _grid(shown, 3 if name in ("bits", "ranking", "folds") else 2, name, source)


def _grid(shown: list[Chart], across: int, key: str, source: str) -> None:
    for start in range(0, len(shown), across):
        for place, column in enumerate(st.columns(across)[: len(shown) - start], start):
            with column:
                views.chart(shown[place], f"{key}-{place + 1}", source)


@st.fragment(run_every=2)
def _follow(run_id: str, rows: int) -> None:
    run = runs.get(run_id)
    run_panel.status(run)
    if not run.live or len(results.read(run)) != rows:
        st.rerun()


def _side_by_side(manifest: Manifest) -> None:
    names = choosers.model_names(manifest)
    chosen = st.multiselect(
        "Runs", list(names), list(names)[:2], format_func=names.__getitem__, max_selections=6
    )
    if not chosen:
        st.info("Choose finished runs of this catalog.")
        return
    settings = pd.DataFrame(
        {names[run]: Settings(**runs.get(run).settings).flat() for run in chosen}
    ).astype(str)
    differing = settings[settings.nunique(axis=1) > 1]
    st.subheader("Settings that differ", anchor=False)
    st.dataframe(differing) if len(differing) else st.caption("None.")
    scores = pd.concat([_scores(run).assign(method=names[run]) for run in chosen])
    curves = pd.DataFrame(
        [
            {"run": names[r], "part": part, **p}
            for r in chosen
            for part, points in monitor.curves(runs.get(r)).items()
            for p in points
        ]
    )
    _grid(experiment_charts.of_runs(scores, curves), 2, "runs", "Runs " + ", ".join(chosen))


def _scores(run: str) -> pd.DataFrame:
    from garmrec.evaluation import protocol

    recommender = choosers.recommender(run)
    with st.spinner("Scoring the run"), widgets.working() as progress:
        return protocol.own_scores(recommender, progress)
