"""The Errors page: where a method fails on held-out outfits, and what people have flagged."""

from contextlib import suppress
from functools import partial
from typing import cast

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from garmrec.evaluation import case_table, headline, held_out, mistakes
from garmrec.evaluation.case_table import Scoring
from garmrec.evaluation.held_out import Cases
from garmrec.progress import Progress
from garmrec.recommender.method import Method
from garmrec.report import case_tables, honesty, html, spreadsheet
from garmrec.ui import access, choosers, flagging, held_out_views, views, widgets
from garmrec.ui.errors import memory_view
from garmrec.ui.place import Place

_PLACE = Place("errors")
#: A click in a confusion table also filters by the first bottom shown.
_FIRST_SHOWN = ("first category", "first colour")


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        manifest = choosers.title("Errors")
        choosers.run(manifest, width=230)
    method = choosers.method()
    offered = ["Weak spots", "Cases", *(["Flags"] if access.is_owner() else []), "Memory"]
    with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
        view = _PLACE.switch("View", "view", offered)
    if view == "Memory":
        memory_view.show()
    elif view == "Flags":
        flagging.listing(method, _PLACE)
    else:
        _held_out_cases(method, view, toolbar)


def _held_out_cases(method: Method, view: str, toolbar: DeltaGenerator) -> None:
    with toolbar:
        row = cast(case_table.Row, _PLACE.switch("Row", "row", held_out_views.ROWS))
        split = choosers.split(_PLACE, method)
    wanted_scores = Scoring([method], held_out.of(method, split), [row])
    held = held_out_views.cases_so_far(wanted_scores)
    if not wanted_scores.after(held):
        _measure_headline(method, held)
    table = case_table.table(method, held, row)
    with toolbar:
        measure = held_out_views.measure_switch(_PLACE, table)
    wanted = {facet: _PLACE.values(facet) for facet in (*mistakes.FACETS, *_FIRST_SHOWN)}
    chosen = mistakes.select(table, wanted)
    _totals(method, held, row, table, chosen)
    _filters(table, wanted)
    if chosen.empty:
        st.info("No case passes these filters.")
    elif view == "Weak spots":
        _weak_spots(method, chosen, measure)
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            order = _PLACE.select("Order", "order", ["Worst first", "Best first"], 150)
            ordered = mistakes.worst_first(chosen, measure)
            sides = [
                held_out_views.Side(
                    method, "", ordered if order == "Worst first" else ordered[::-1]
                )
            ]
            held_out_views.actions(
                sides, measure, [value for values in wanted.values() for value in values]
            )
        held_out_views.show(_PLACE, row, measure, sides)


def _measure_headline(method: Method, held: Cases) -> None:
    """What the board quotes, which is missing once the catalog has changed."""

    def measure(progress: Progress) -> None:
        with suppress(held_out.NothingHeldOutError):
            headline.measure(method, progress)

    if headline.stored(method):
        return
    if held.is_large:
        is_stored = partial(headline.stored, method)
        held_out_views.in_turns(measure, is_stored, "Measuring the figures under the board.")
    else:
        with widgets.working() as progress:
            measure(progress)


def _totals(
    method: Method, held: Cases, row: case_table.Row, table: pd.DataFrame, chosen: pd.DataFrame
) -> None:
    with st.container(horizontal=True):
        st.metric(
            "Unseen outfits (held-out pairs)",
            f"{len(chosen):,}" + f" of {len(table):,}" * (len(chosen) < len(table)),
        )
        for figure in honesty.beside_best_rule(held, row, chosen):
            st.metric(
                figure.label,
                figure.value,
                figure.beside,
                "off",
                delta_arrow="off",
                help=figure.meaning,
            )
        for stage in case_table.faults(method, row):
            st.metric(stage.capitalize(), f"{(chosen['stage'] == stage).sum():,}")
    whose = "each user's own profile" if held.personal else "no profile"
    said = [f"Scored with {whose}, as by `garmrec evaluate`.", held.described()]
    if case_table.scored(held, row).is_sample:
        said.append(f"The figures are from a random {len(table):,} of the rest.")
    said.append("The counts on the right say what became of the exact bottom.")
    if held.split == "test":
        said.append("Choose settings on the valid split, not here.")
    if method.caveat:
        said.append(method.caveat)
    if method.catalog.manifest.drawn:
        said.append("These garments are drawn: no evidence of real quality.")
    st.caption(" ".join(said))


def _filters(table: pd.DataFrame, wanted: dict[str, list[str]]) -> None:
    def clear() -> None:
        for facet in wanted:
            _PLACE.set(facet, [])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for facet, chosen in wanted.items():
            values = [value for value in table[facet].unique() if value]
            if chosen or (values and facet in mistakes.FACETS):
                _PLACE.multiselect(facet.capitalize(), facet, values, placeholder="Any")
        st.button("Clear", disabled=not any(wanted.values()), on_click=clear)


def _weak_spots(method: Method, table: pd.DataFrame, measure: str) -> None:
    def narrow(act: views.Act) -> None:
        for facet, values in act["wanted"].items():
            _PLACE.set(facet, values)
        _PLACE.set("view", "Cases")

    slices = mistakes.slices(table, measure)
    left, *right = st.columns([5, 3, 4], gap="medium")
    with left:
        st.subheader("Where it is weakest", anchor=False)
        st.caption(
            "For each slice of the cases, the share with a hit among ten and its 95% interval. "
            "Click one for its cases."
        )
        shown = _PLACE.page_of(len(slices), 14)
        views.paged(
            html.render("slices", rows=slices[shown].itertuples()),
            "slices",
            shown,
            len(slices),
            narrow,
            turn=_PLACE.turn,
        )
        widgets.csv_button("slices", lambda: spreadsheet.csv(slices))
    slots = (("bottoms", case_table.SHOWN), ("shoes", case_table.SHOES))
    for column, (name, listed) in zip(right, slots, strict=True):
        if listed[0] in table:
            with column:
                st.subheader(f"Most shown {name}", anchor=False)
                st.caption("The share of the lists that hold each.")
                shares = mistakes.most_shown(table, listed, 4)
                views.view(case_tables.most_shown(method.catalog, shares), f"most_{name}")
    for column, facet in zip(right, ("category", "colour"), strict=True):
        if (table[facet] != "").any():
            with column:
                st.subheader(f"Which {facet} is mistaken for which", anchor=False)
                st.caption("Rows: the true bottom. Columns: the first one shown.")
                counts = mistakes.confusion(table, facet)
                markup = html.render("confusion", counts=counts, facet=facet, other=mistakes.OTHER)
                views.view(markup, f"confusion_{facet}", narrow)
