"""Add another recommender's predictions from a table. The server runs nobody's code."""

from pathlib import PureWindowsPath
from typing import Any

import streamlit as st

from garmrec.jobs import outside_runs
from garmrec.ui import access, widgets
from garmrec.ui.place import Place
from garmrec.workspace import atomic
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.runs import Run


def button(manifest: Manifest) -> None:
    """A menu that takes a file, and makes its run the first of the Compare page."""

    def add(upload: Any) -> None:
        access.require_owner()
        name = PureWindowsPath(upload.name)  # its folders are dropped, with either kind of slash
        with atomic.scratch() as folder:
            file = folder / f"{name.stem[:60]}{name.suffix}"
            file.write_bytes(upload.getvalue())
            run = outside_runs.add(manifest.name, file)
        Place("compare").set("first", run.id)
        report = run.predictions or {}
        is_whole = not (report["skipped"] or report["missing_tops"])
        widgets.tell(" ".join(outside_runs.described(run)), problem=not is_whole)

    taker = widgets.file_taker("predictions", add)
    with st.popover("Add predictions", icon=":material/upload:", key=f"menu_{taker['key']}"):
        st.caption(
            "Another recommender's lists, as a table with the columns top, rank and bottom, and "
            "optionally shoes, score and user."
        )
        types = ["csv", "tsv", "txt", "xlsx", "parquet"]
        st.file_uploader("A table of predictions", types, label_visibility="collapsed", **taker)


def summary(run: Run) -> None:
    """What was kept of a run's predictions, and what was left out."""
    for line in outside_runs.described(run):
        st.caption(widgets.literal(line))
