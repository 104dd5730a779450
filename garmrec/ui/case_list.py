"""Held-out cases as a list of rows, under one method or two."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd
import streamlit as st

from garmrec.evaluation import case_table
from garmrec.recommender.method import Method
from garmrec.report import case_tables, held_out_slides, spreadsheet
from garmrec.ui import access, question, saving, views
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


def measure_switch(place: Place, table: pd.DataFrame) -> str:
    """Choose what counts as a hit."""
    usable = {
        key: name for key, name in MEASURES.items() if key != "shoes" or "shoes hits" in table
    }
    return place.switch("A hit is", "measure", usable)


def actions(sides: list[Side], tags: list[str]) -> None:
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
        saving.many_dialog(held_out_slides.Batch(methods, sides[0].table, tags))
    st.caption(_LEGEND)


def show(place: Place, row: case_table.Row, sides: list[Side]) -> None:
    """One page of the cases. A click opens one on the board, under the method of its row."""

    def open_case(act: views.Act) -> None:
        method, query = (
            sides[int(act["side"])].method,
            held_out_slides.question(act["top"], act["user"]),
        )
        query = replace(query, out_of_stock=bool(method.catalog.sold_out.any()))
        question.open_on_board(method.catalog.manifest, method.run_id, query)
        asked_about = {"outfit_first": True} if row == "outfits" else {}
        st.session_state["dialog"] = {"do": "bottom", "id": str(act["bottom"]), **asked_about}

    total = len(sides[0].table)
    shown = place.page_of(total, 10 // len(sides))
    tables = [(side.name, side.table.iloc[shown]) for side in sides]
    markup = case_tables.cases(sides[0].method.catalog, tables)
    views.paged(markup, "cases", shown, total, open_case, turn=place.turn)
