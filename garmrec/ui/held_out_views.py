"""What Errors and Compare share: the list of held-out cases, and scoring while a page is open."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import pandas as pd
import streamlit as st

from garmrec.evaluation import case_table
from garmrec.evaluation.case_table import Scoring
from garmrec.evaluation.held_out import Cases
from garmrec.progress import Progress
from garmrec.recommender.method import Method
from garmrec.report import case_tables, replay, spreadsheet
from garmrec.ui import access, question, saving, views, widgets
from garmrec.ui.place import Place

ROWS = {"outfits": "Best outfits", "bottoms": "Best bottoms"}
MEASURES = {"exact": "The exact bottom", "hit": "Same category and colour", "shoes": "The shoes"}
_LEGEND = (
    "Each row: the top, what it was really worn with, then the ten recommended. A solid frame is "
    "that very piece, a dashed one its category and colour. Click a row to open it on the board."
)


class Side(NamedTuple):
    """A method, what to call it beside another, and its lines of the table of cases."""

    method: Method
    name: str
    table: pd.DataFrame


def measure_switch(place: Place, *tables: pd.DataFrame) -> str:
    """Choose what counts as a hit. Shoes count only where each method lists some."""
    has_shoes = all("shoes hits" in table for table in tables)
    usable = {key: name for key, name in MEASURES.items() if key != "shoes" or has_shoes}
    return place.switch("A hit is", "measure", usable)


def actions(sides: list[Side], measure: str, tags: list[str]) -> None:
    """Buttons to download the cases and to save them for a review, and how to read the list."""
    catalog = sides[0].method.catalog

    def as_csv() -> bytes:
        tables = [case_tables.readable(catalog, side.table) for side in sides]
        if len(sides) > 1:
            tables = [t.assign(method=side.name) for t, side in zip(tables, sides, strict=True)]
        return spreadsheet.csv(pd.concat(tables))

    st.download_button(
        "CSV", as_csv, "cases.csv", "text/csv", icon=":material/download:", on_click="ignore"
    )
    if access.is_owner() and st.button(
        "Save these", icon=":material/bookmarks:", disabled=sides[0].table.empty
    ):
        methods = [side.method for side in sides]
        saving.many_dialog(replay.Batch(methods, [side.table for side in sides], measure, tags))
    st.caption(_LEGEND)


def show(place: Place, row: case_table.Row, measure: str, sides: list[Side]) -> None:
    """One page of the cases. A click opens one on the board, under the method of its row."""

    def open_case(act: views.Act) -> None:
        method, query = (
            sides[int(act["side"])].method,
            replay.held_out_query(act["top"], act["user"]),
        )
        query = replace(query, out_of_stock=bool(method.catalog.sold_out.any()))
        question.open_on_board(method.catalog.manifest, method.run_id, query)
        asked_about = {"outfit_first": True} if row == "outfits" else {}
        st.session_state["dialog"] = {
            "do": "item",
            "slot": act["slot"],
            "id": str(act["id"]),
            **asked_about,
        }

    total = len(sides[0].table)
    shown = place.page_of(total, 10 // len(sides))
    tables = [(side.name, side.table.iloc[shown]) for side in sides]
    markup = case_tables.cases(sides[0].method.catalog, tables, measure)
    views.paged(markup, "cases", shown, total, open_case, turn=place.turn)


#: The work is done in turns of this many seconds, so that a dialog's buttons get theirs too.
_TURN = 1.0


class _TurnOverError(Exception):
    """Stops work that can be resumed."""


def cases_so_far(scoring: Scoring) -> Cases:
    """The cases that the page can show. If more are to come, it says so above the figures."""
    held, notice = scoring.so_far(), st.container()
    if not scoring.is_stored(held):
        with widgets.working() as progress:
            scoring.score(held, progress)
    if larger := scoring.after(held):
        whole = held.whole
        coming = f"Figures of {len(larger.pairs):,}"
        if not larger.is_sample and "outfits" in scoring.rows:
            coming = "For the bottoms, figures of all"
        with notice:
            in_turns(
                partial(scoring.score, larger),
                partial(scoring.is_stored, larger),
                f"These figures are from a random {len(held.pairs):,} of the {len(whole.pairs):,} "
                f"pairs. {coming} will take their place while this page stays open.",
            )
    return held


def sample_in_turns(scoring: Scoring) -> bool:
    """Whether the split's sample has been scored. If not, that goes on under a bar."""
    sample = scoring.whole.searched
    if scoring.is_stored(sample):
        return True
    notice = f"Scoring a random {len(sample.pairs):,} pairs of the {sample.split} split."
    in_turns(partial(scoring.score, sample), partial(scoring.is_stored, sample), notice)
    return False


def in_turns(
    work: Callable[[Progress], object], is_stored: Callable[[], object], notice: str
) -> None:
    """Do resumable work under a bar once the page is drawn. When it is stored, draw it again."""
    state: Literal["drawing", "working", "not stored"] = "drawing"
    share = 0.0

    @st.fragment(run_every=_TURN)
    def turn() -> None:
        nonlocal state
        if state == "not stored":
            st.caption("The workspace cannot be written, so no more is scored.")
            return
        bar, end = st.progress(share, notice), time.monotonic() + _TURN

        def report(label: str, done: float, total: float) -> None:
            nonlocal share
            share = done / total
            bar.progress(share, notice)
            if time.monotonic() > end:
                raise _TurnOverError

        if state == "drawing":
            state = "working"
            return
        with suppress(_TurnOverError):
            work(report)
            if is_stored():
                st.rerun()
            state = "not stored"

    turn()
