"""What the memory network holds, and what it uses."""

import numpy as np
import streamlit as st

from garmrec.report import case_tables, charts
from garmrec.ui import choosers, views, widgets


def show() -> None:
    stages = choosers.stages()
    manifest = stages.catalog.manifest
    key = (choosers.method().token, manifest.files)
    if st.session_state.get("reads", (None,))[0] != key:
        with widgets.working() as progress:
            st.session_state["reads"] = (key, *stages.memory_reads(progress))
    _, reads, tops = st.session_state["reads"]
    left, right = st.columns([2, 3], gap="large", vertical_alignment="center")
    with left:
        with st.container(horizontal=True):
            st.metric("Entries", f"{len(reads):,}")
            st.metric("Distinct bottoms", f"{len(stages.model.memory.outfits[:, 1].unique()):,}")
            st.metric("Never read", f"{(reads == 0).sum():,}")
        drawn = " These garments are drawn." * manifest.drawn
        st.caption(
            "The memory network (MANN) keeps outfits to sketch from. An entry is a remembered top "
            "and bottom; ×3 means that three training pairs "
            f"were merged into it. A read is one of {tops:,} catalog tops making a sketch "
            f"from the entry.{drawn}"
        )
    right.plotly_chart(
        charts.histogram(reads.tolist(), ("Reads", "Entries")), config={"displayModeBar": False}
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        order = widgets.switch(
            "Order",
            ["Most read", "Least read", "Never read", "As written"],
            default="Most read",
        )
        words = widgets.search_box(260)
    by_reads = np.argsort(-reads, kind="stable")
    places = {
        "Most read": by_reads,
        "Least read": by_reads[::-1],
        "Never read": np.flatnonzero(reads == 0),
    }.get(order, np.arange(len(reads)))
    if words.strip():
        places = places[case_tables.entries_matching(stages, words)[places]]
    shown = widgets.page_of("entries", len(places), 40, reset_on=(order, words, key))
    views.paged(case_tables.entries(stages, places[shown], reads), "entries", shown, len(places))
