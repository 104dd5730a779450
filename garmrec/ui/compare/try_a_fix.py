"""Try other ranking weights on a trained model, and keep the result as a run."""

from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from garmrec.arrays import ABSENT
from garmrec.evaluation import comparison, held_out
from garmrec.evaluation.case_table import Scoring
from garmrec.jobs import reranked_runs
from garmrec.recommender.method import Method
from garmrec.report import board, verdicts
from garmrec.settings import RankingSettings, field_of
from garmrec.ui import access, address, held_out_views, views, widgets
from garmrec.ui.compare import pair_views
from garmrec.ui.compare.pair_views import PLACE
from garmrec.workspace import runs


class _Slider(NamedTuple):
    label: str
    least: float = 0.0
    most: float = 2.0
    step: float = 0.01


#: By the name of its ranking setting.
_SLIDERS = {
    "match": _Slider("Going together"),
    "pair": _Slider("Shoes with the bottom"),
    "popularity": _Slider("Being often worn"),
    "group": _Slider("Same group"),
    "cloth": _Slider("Same cloth"),
    "taste": _Slider("The user's taste"),
    "kind_repeats": _Slider("Most of one kind", 1, 10, 1),
}


def show(method: Method) -> None:
    if method.stages is None:
        st.info("Only a trained run has weights. Choose one in the first box.")
        return
    _panel(method, method.stages.ranking)


@st.fragment
def _panel(unchanged: Method, ranking: RankingSettings) -> None:
    """A slider redraws no more than this. The board comes first, and the figures follow it."""
    with widgets.plainly():
        changes = _sliders(unchanged, ranking)
        tried = unchanged.ranked_by(changes)
        names = verdicts.Names("Your try", board.short_names([unchanged])[0])
        with st.container(horizontal=True, vertical_alignment="center"):
            line = pair_views.stepped(_tops(unchanged), "tried")
            st.button("Reset", disabled=not changes, on_click=_reset, args=(unchanged,))
            if access.is_owner() and st.button(
                "Keep as a run", type="primary", disabled=not changes
            ):
                _keep(tried, changes)
        views.view(
            pair_views.two_boards([tried, unchanged], line, names, compact=True), "tried_board"
        )
        address.publish()
        figures = st.empty()
        if refusal := unchanged.why_not_scored("valid"):
            figures.info(f"There are no figures for a try. {refusal.partition('. ')[0]}.")
        elif changes:
            with figures.container():
                _figures(tried, unchanged, names)
        else:
            with figures.container():
                st.info("Move a slider to see what it does on the valid split.")
                _get_ready(unchanged)


def _sliders(unchanged: Method, ranking: RankingSettings) -> dict[str, float]:
    """Returns the settings that differ from the run's."""
    changes = {}
    with st.container(horizontal=True, gap="medium"):
        for name, slider in _SLIDERS.items():
            if name == "taste" and not unchanged.catalog.has_real_users:
                continue  # its tops are asked about with no profile
            number = type(slider.step)
            setting, usual = f"ranking.{name}", number(getattr(ranking, name))
            most = number(max(slider.most, usual))
            value = max(
                slider.least, number(PLACE.decimal(_key(unchanged, name), default=usual, most=most))
            )
            st.slider(
                slider.label,
                slider.least,
                most,
                step=slider.step,
                help=f"{field_of(setting).description} ({setting}). The run has {usual:g}.",
                **widgets.bound(f"weight_{name}", value, partial(_move, _key(unchanged, name))),
            )
            if value != usual:
                changes[setting] = value
    return changes


def _key(method: Method, name: str) -> str:
    """Where a slider's value is kept: apart from other runs', and from the slices of that name."""
    return f"{method.run_id}.{name}"


def _move(key: str, value: float) -> None:
    PLACE.set(key, f"{value:g}")


def _reset(method: Method) -> None:
    for name in _SLIDERS:
        PLACE.set(_key(method, name), "")


def _tops(method: Method) -> pd.DataFrame:
    """The valid split's tops, so that looking is no tuning on test; or else any tops."""
    catalog = method.catalog
    outfits = catalog.split("valid")
    if outfits.empty:
        return pd.DataFrame({"top": catalog.rows("top"), "user": ABSENT})
    asked = outfits if catalog.has_real_users else outfits.assign(user=ABSENT)
    return asked[["top", "user"]].drop_duplicates()


def _get_ready(unchanged: Method) -> None:
    """Score the run as it stands, so that the first try need not wait for that."""
    held = held_out.of(unchanged, "valid")
    if held.is_large:
        held_out_views.sample_in_turns(Scoring([unchanged], held))
    else:
        with st.spinner("Scoring the run as it stands"):
            comparison.unchanged_tables(unchanged)


def _figures(tried: Method, unchanged: Method, names: verdicts.Names) -> None:
    held = held_out.of(unchanged, "valid")
    if not held.is_large:
        with st.spinner("Scoring the valid split"):
            compared = comparison.of_a_try(tried, unchanged)
    elif held_out_views.sample_in_turns(Scoring([unchanged, tried], held)):
        compared = comparison.of(tried, unchanged, held.searched)
    else:
        return
    foot = (
        f"{verdicts.basis(compared.held, unchanged)} After many tries, the best "
        "one looks better here than it is. Keep it as a run, and read its verdict on test once."
    )
    markup = verdicts.verdict(compared.figures(), names, foot=foot)
    views.view(markup, "tried_verdict")


@st.dialog("Keep as a run")
def _keep(tried: Method, changes: dict[str, float]) -> None:
    changed = ", ".join(f"{name.partition('.')[2]} {value:g}" for name, value in changes.items())
    with st.form("keep", border=False), widgets.plainly():
        usual = f"{board.short_names([tried])[0]}, {changed}"[: runs.MAX_NAME]
        name = st.text_input("Name", usual, runs.MAX_NAME)
        st.caption("Nothing is trained, and the run on show stays as it is.")
        if st.form_submit_button("Keep", type="primary"):
            access.require_owner()
            with st.spinner("Storing the run"):
                run = reranked_runs.keep(tried, name)
            _reset(tried)
            for choice, value in (("first", run.id), ("second", tried.run_id), ("view", "verdict")):
                PLACE.set(choice, value)
            PLACE.set("split", "valid")
            widgets.tell(f"Kept as the run “{run.name}”.")
            st.rerun()
