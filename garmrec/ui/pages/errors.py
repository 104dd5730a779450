"""The Errors page: where the model fails on held-out outfits."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, cast

import pandas as pd
import streamlit as st

from garmrec.evaluation import cases, headline, held_out, mistakes
from garmrec.evaluation.held_out import HeldOut
from garmrec.methods import opening
from garmrec.recommender.method import Method
from garmrec.report import case_tables, html, spreadsheet, yardsticks
from garmrec.store import runs
from garmrec.ui import choosers, question, views, widgets
from garmrec.ui.place import Place
from garmrec.ui.question import Question

_PLACE = Place("errors")
_ROWS = {"outfits": "Best outfits", "bottoms": "Bottoms, reordered"}
_MEASURES = {"exact": "The exact bottom", "hit": "Same category and colour", "shoes": "The shoes"}
#: A click in a confusion table also filters by the first bottom shown.
_FIRST_SHOWN = ("first category", "first colour")
_LEGEND = (
    "Each row: the top, what it was really worn with, then the ten recommended. A solid frame is "
    "that very piece, a dashed one its category and colour. Click a row to open it on the board."
)


class _Scored(NamedTuple):
    """Which row of the board is looked at, on which cases."""

    held: HeldOut
    row: cases.Row

    def table(self, method: Method) -> pd.DataFrame:
        with widgets.working() as progress:
            held = _held_out(method, self.held.split)
            return cases.table(method, held, self.row, progress)


def show() -> None:
    with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
        manifest = choosers.title("Errors")
        choosers.run(manifest, width=230)
    method = choosers.method()
    method.catalog.require_photos()
    with toolbar:
        row = cast(cases.Row, _PLACE.switch("Row", "row", _ROWS))
        splits = ["test"] if method.why_not_scored("valid") else ["test", "valid"]
        split = _PLACE.switch("Split", "split", {name: name.title() for name in splits})
    scored = _Scored(_held_out(method, split), row)
    table = scored.table(method)
    if not headline.stored(method):  # what the board quotes, for a catalog that has changed
        with widgets.working() as progress, suppress(held_out.NothingHeldOutError):
            headline.measure(method, progress)
    with toolbar:
        measures = {
            m: name for m, name in _MEASURES.items() if m != "shoes" or "shoes hits" in table
        }
        measure = _PLACE.switch("A hit is", "measure", measures)
    wanted = {facet: _PLACE.values(facet) for facet in (*mistakes.FACETS, *_FIRST_SHOWN)}
    chosen = mistakes.select(table, wanted)
    _totals(method, scored, table, chosen)
    _filters(table, wanted)
    tab = _PLACE.switch("View", "view", ["Weak spots", "Cases", "Two runs"])
    if chosen.empty:
        st.info("No case passes these filters.")
    elif tab == "Weak spots":
        _weak_spots(method, chosen, measure)
    elif tab == "Cases":
        with st.container(horizontal=True, vertical_alignment="center"):
            order = _PLACE.select("Order", "order", ["Worst first", "Best first"], 150)
            st.download_button(
                "CSV",
                lambda: spreadsheet.csv(case_tables.readable(method.catalog, chosen)),
                "cases.csv",
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
            )
            st.caption(_LEGEND)
        ordered = mistakes.worst_first(chosen)[:: 1 if order == "Worst first" else -1]
        _list(method, scored, {"": (method.run_id, ordered)})
    else:
        _compare(method, scored, chosen, measure)


@lru_cache(4)
def _held_out(method: Method, split: str) -> HeldOut:
    return HeldOut(method, split)


def _totals(method: Method, scored: _Scored, table: pd.DataFrame, chosen: pd.DataFrame) -> None:
    held = cases.scored(*scored)
    with st.container(horizontal=True):
        st.metric(
            "Held-out pairs",
            f"{len(chosen):,}" + f" of {len(table):,}" * (len(chosen) < len(table)),
        )
        for figure in yardsticks.figures(held, chosen):
            st.metric(
                figure.label,
                figure.value,
                figure.beside,
                "off",
                delta_arrow="off",
                help=figure.meaning,
            )
        for stage in cases.faults(method, scored.row):
            st.metric(stage.capitalize(), f"{(chosen['stage'] == stage).sum():,}")
    whose = "each user's own profile" if held.personal else "no profile"
    said = [f"Scored with {whose}, as by `garmrec evaluate`.", scored.held.described()]
    if held is not scored.held:
        said.append(f"Outfits are searched for a random {len(held.pairs):,} of the rest.")
    said.append("The counts on the right say what became of the exact bottom.")
    if held.split == "test":
        said.append("Choose settings on the valid split, not here.")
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
        st.subheader("Weakest slices", anchor=False)
        st.caption("The share with a hit among ten, and its 95% interval. Click one for its cases.")
        shown = _PLACE.page_of(len(slices), 14)
        views.paged(
            html.render("slices", rows=slices[shown].itertuples()),
            "slices",
            shown,
            len(slices),
            narrow,
            turn=_PLACE.turn,
        )
        st.download_button(
            "CSV",
            lambda: spreadsheet.csv(slices),
            "slices.csv",
            "text/csv",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    slots = (("bottoms", cases.SHOWN), ("shoes", cases.SHOES))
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
                st.subheader(f"{facet.title()} confusion", anchor=False)
                st.caption("Rows: the true bottom. Columns: the first one shown.")
                counts = mistakes.confusion(table, facet)
                markup = html.render("confusion", counts=counts, facet=facet, other=mistakes.OTHER)
                views.view(markup, f"confusion_{facet}", narrow)


def _compare(method: Method, scored: _Scored, chosen: pd.DataFrame, measure: str) -> None:
    others = opening.titles(method.catalog.manifest)
    others.pop(method.run_id, None)
    if not others:
        st.info(
            "This catalog has one model. Train another to see the cases that it fixes and breaks."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        run = _PLACE.select("Compare with", "other", others, 260)
        after = scored.table(choosers.method(run)).loc[chosen.index]
        changed = dict(
            zip(("fixes", "breaks"), mistakes.changed(chosen, after, measure), strict=True)
        )
        sides = {side: f"It {side} {len(own):,}" for side, own in changed.items()}
        listed = changed[_PLACE.switch("Cases", "side", sides)]
        st.caption(_LEGEND)
    _list(
        method,
        scored,
        {
            "This run": (method.run_id, chosen.loc[listed]),
            "The other": (run, after.loc[listed]),
        },
    )


def _list(method: Method, scored: _Scored, rows: dict[str, tuple[str, pd.DataFrame]]) -> None:
    """Each case has these rows. A row has a name, the run that it opens under, and its table."""

    def open_case(act: views.Act) -> None:
        run, _ = rows[act["row"]]
        chosen = "" if run == runs.active_id(catalog.manifest) else run
        question.ask(Question(catalog.name, item=act["top"], profile=act["user"], run=chosen))
        asked_about = {"outfit_first": True} if scored.row == "outfits" else {}
        st.session_state["dialog"] = {"do": "bottom", "id": str(act["bottom"]), **asked_about}
        widgets.go_to("recommend")

    catalog = method.catalog
    tables = {name: table for name, (_, table) in rows.items()}
    total = len(next(iter(tables.values())))
    shown = _PLACE.page_of(total, 10 // len(tables))
    markup = case_tables.cases(catalog, {name: t.iloc[shown] for name, t in tables.items()})
    views.paged(markup, "cases", shown, total, open_case, turn=_PLACE.turn)
