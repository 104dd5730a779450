"""The Experiments page: charts of sweeps."""

import shlex
from contextlib import suppress
from functools import partial

import streamlit as st
from markupsafe import Markup

from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import experiments, results
from garmrec.jobs import control, placement, requests
from garmrec.presets import PRESETS
from garmrec.report import experiment_charts, spreadsheet
from garmrec.report.charts import Chart
from garmrec.ui import access, choosers, device_form, run_panel, saving, widgets
from garmrec.ui.place import Place
from garmrec.workspace import runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.report import chart_pictures

_PLACE = Place("experiments")
_ORDER = ("memory", "bits", "ranking", "fhn", "mann", "rivals", "backbones", "likes", "folds")


def show() -> None:
    manifest = choosers.title("Experiments")
    first = _ORDER[0] if manifest.has_photos else "likes"
    titles = {name: experiments.EXPERIMENTS[name].title for name in _ORDER}
    name = next((name for name in _PLACE.values("name") if name in titles), first)
    st.pills(
        "Experiment",
        **widgets.by_id(titles),
        required=True,
        label_visibility="collapsed",
        **widgets.bound("experiment_box", name, partial(_PLACE.set, "name")),
    )
    if manifest.drawn:
        st.caption(
            "These garments are drawn and their users simulated. The charts show how the "
            "models behave, and are no evidence of real quality."
        )
    _experiment(manifest, name)


def _experiment(manifest: Manifest, name: str) -> None:
    experiments.for_catalog(name, manifest)
    current = results.sweeps(manifest, name)
    earlier = [
        run
        for run in runs.listed(manifest)
        if run.sweep == name and not runs.is_current(run, manifest)
    ]
    sweeps = {run.id: run for run in (*current, *earlier)}
    labels = {
        key: f"{key} · {run.preset} · {run.split} split"
        + f" · {run.state}" * (run.state != "done")
        + " · earlier data" * (run in earlier)
        for key, run in sweeps.items()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _PLACE.select("Source run", "source", labels, 400) if sweeps else None
        if access.is_owner():
            with widgets.plainly():  # a mistake in the form hides no chart
                _starter(manifest, name, current)
    if not chosen:
        st.info(
            "This sweep has not been run on this catalog. It is judged on the valid split, "
            "and reuses whatever earlier sweeps have trained."
        )
        return
    run, table = sweeps[chosen], results.read(sweeps[chosen])
    _follow(run.id, len(table)) if run.live else run_panel.status(run)
    if access.is_owner() and run.state != "done":
        label, action = ("Cancel", control.cancel) if run.live else ("Resume", control.resume)
        st.button(f"{label} this sweep", on_click=widgets.guarded(action), args=(run.id,))
    simulated = name == "likes" and not Catalog(manifest).has_real_users
    source = (
        f"Run {run.id} on {manifest.name}, {run.split} split, seeds: {run.seeds}"
        + ", earlier data" * (run in earlier)
        + ", drawn garments" * manifest.drawn
        + ", simulated users" * (simulated or manifest.drawn)
        + f". Incomplete: the sweep is {run.state}" * (run.state != "done")
    )
    if run in earlier:
        st.warning(
            "This sweep was run before the catalog's outfits changed, so its charts are of the "
            "earlier data. Run it again for the present data."
        )
    if len(table) and table["cases"].isna().all():
        st.warning(
            "An earlier garmrec made this sweep. Its figures include held-out outfits that overlap "
            "training. Run it again for figures without them."
        )
    shown = experiment_charts.of(name, table) if len(table) else []
    _grid(shown, 3 if name in ("bits", "ranking", "folds") else 2, name, source)


def _starter(manifest: Manifest, name: str, sweeps: list[runs.Run]) -> None:
    """Start the sweep. The preset on offer is that of the model on show."""
    active = runs.active_id(manifest)
    usual = runs.get(active).preset if active else "default"
    index = list(PRESETS).index(usual) if usual in PRESETS else 0
    preset = st.selectbox("Preset", list(PRESETS), index, width=150)
    device, resources = device_form.choose(in_a_row=True)
    if st.button(
        "Run this sweep",
        type="secondary" if sweeps else "primary",
        icon=":material/play_arrow:",
        disabled=any(run.live for run in sweeps),
    ):
        request = requests.sweep(
            manifest.name, name, preset=preset, device=device, resources=resources
        )
        _PLACE.set("source", control.start(request).id)
        st.rerun()
    place = placement.options(placement.place(device, resources))
    words = ["garmrec", "sweep", manifest.name, name, "--preset", preset, *place]
    st.code(shlex.join(words), language=None, width="content", wrap_lines=True)


def _grid(shown: list[Chart], across: int, key: str, source: str) -> None:
    for start in range(0, len(shown), across):
        for place, column in enumerate(st.columns(across)[: len(shown) - start], start):
            with column:
                _chart(shown[place], f"{key}-{place + 1}", source)


def _chart(chart: Chart, key: str, source: str) -> None:
    """A chart with how to read it, where it comes from, and its numbers."""

    def picture() -> Markup:
        return chart_pictures.markup(chart)

    with st.container(border=True):
        st.subheader(chart.title, anchor=False)
        st.caption(chart.reading)
        st.plotly_chart(chart.figure, key=key, config={"displaylogo": False})
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(widgets.literal(source))
            widgets.csv_button(key, lambda: spreadsheet.csv(chart.table))
            saving.exhibit_button("Save", f"{key}_save", chart.title, picture, source)


@st.fragment(run_every=2)
def _follow(run_id: str, rows: int) -> None:
    with suppress(GarmrecError):  # it may have been cancelled and deleted in another tab
        run = runs.get(run_id)
        run_panel.status(run)
        if run.live and len(results.read(run)) == rows:
            return
    st.rerun()
