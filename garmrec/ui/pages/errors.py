"""The Errors page: where the model fails on held-out outfits."""

from functools import partial

import pandas as pd
import streamlit as st

from garmrec.evaluation import mistakes
from garmrec.recommender import explain
from garmrec.recommender.recommender import Recommender
from garmrec.report import case_tables, export, html
from garmrec.ui import choosers, question, views, widgets
from garmrec.ui.question import Question

_MEASURES = {"hit": "Same category and colour", "exact": "The exact bottom"}
_LEGEND = (
    "Each row: the top, the bottom really worn, then the ten recommended. A solid frame is that "
    "very bottom, a dashed one its category and colour. Click a row to open it on the board."
)


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        manifest = choosers.title("Errors")
        choosers.run(manifest, label_visibility="collapsed", width=260)
        measure = widgets.switch(
            "A hit is",
            list(_MEASURES),
            default="hit",
            format_func=_MEASURES.__getitem__,
        )
    recommender = choosers.recommender()
    recommender.require_photos()
    table = _cases(recommender)
    wanted = st.session_state.setdefault(f"wanted_{manifest.uid}", {})
    chosen = mistakes.select(table, wanted)
    _totals(recommender, table, chosen)
    _filters(table, wanted)
    names = ["Weak spots", "Cases", "Two runs"]
    tab = widgets.switch(
        "View",
        names,
        **widgets.bound(
            "errors_tab_box",
            st.session_state.get("errors_tab", names[0]),
            partial(st.session_state.__setitem__, "errors_tab"),
        ),
    )
    if chosen.empty:
        st.info("No case passes these filters.")
    elif tab == "Weak spots":
        _weak_spots(chosen, measure, wanted)
    elif tab == "Cases":
        with st.container(horizontal=True, vertical_alignment="center"):
            order = st.selectbox(
                "Order", ["Worst first", "Best first"], label_visibility="collapsed", width=150
            )
            st.download_button(
                "CSV",
                lambda: export.csv(case_tables.readable(recommender.catalog, chosen)),
                "cases.csv",
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
            )
            st.caption(_LEGEND)
        _list(
            recommender,
            {"": mistakes.worst_first(chosen)[:: 1 if order == "Worst first" else -1]},
            (order, str(wanted)),
        )
    else:
        _compare(recommender, chosen, measure, wanted)


def _cases(recommender: Recommender) -> pd.DataFrame:
    with widgets.working() as progress:
        return mistakes.cases(recommender, progress)


def _totals(recommender: Recommender, table: pd.DataFrame, chosen: pd.DataFrame) -> None:
    with st.container(horizontal=True):
        st.metric(
            "Held-out pairs",
            f"{len(chosen):,}" + f" of {len(table):,}" * (len(chosen) < len(table)),
        )
        for label, column in (
            ("Accuracy@5", "hit in five"),
            ("Accuracy@10", "hit"),
            ("Recall@10", "exact"),
        ):
            st.metric(label, f"{chosen[column].mean():.1%}" if len(chosen) else "–")
        for stage in explain.FAULTS:
            st.metric(stage.capitalize(), f"{(chosen['stage'] == stage).sum():,}")
    whose = "each user's own profile" if recommender.catalog.has_real_users else "no profile"
    drawn = (
        " These garments are drawn: no evidence of real quality."
        * recommender.catalog.manifest.drawn
    )
    st.caption(
        f"The test split with {whose}, as `garmrec evaluate` scores it. The last four count "
        "the stage that lost the exact bottom. Choose settings on the valid split, not "
        f"here.{drawn}"
    )


def _filters(table: pd.DataFrame, wanted: dict[str, list[str]]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for facet in [
            *mistakes.FACETS,
            *(name for name in wanted if name.startswith("first") and wanted[name]),
        ]:
            values = sorted({*table[facet].unique(), *wanted.get(facet, [])} - {""})
            if values:
                bound = widgets.bound(
                    f"facet_{facet}", wanted.get(facet, []), partial(wanted.__setitem__, facet)
                )
                st.multiselect(facet.capitalize(), values, placeholder="Any", **bound)
        st.button("Clear", disabled=not any(wanted.values()), on_click=wanted.clear)


def _weak_spots(table: pd.DataFrame, measure: str, wanted: dict[str, list[str]]) -> None:
    def narrow(act: views.Act) -> None:
        wanted.update({name: values for name, values in act["wanted"].items() if name in table})
        st.session_state["errors_tab"] = "Cases"

    slices = mistakes.slices(table, measure)
    left, *right = st.columns([5, 3, 4], gap="medium")
    with left:
        st.subheader("Weakest slices", anchor=False)
        st.caption("The share with a hit among ten, and its 95% interval. Click one for its cases.")
        shown = widgets.page_of("slices", len(slices), 14, reset_on=(measure, str(wanted)))
        views.paged(
            html.render("slices", rows=slices[shown].itertuples()),
            "slices",
            shown,
            len(slices),
            narrow,
        )
        st.download_button(
            "CSV",
            lambda: export.csv(slices),
            "slices.csv",
            "text/csv",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
        )
    for column, facet in zip(right, ("category", "colour"), strict=True):
        if (table[facet] != "").any():
            with column:
                st.subheader(f"{facet.title()} confusion", anchor=False)
                st.caption("Rows: the true bottom. Columns: the first one shown.")
                views.view(
                    html.render("confusion", counts=mistakes.confusion(table, facet), facet=facet),
                    f"confusion_{facet}",
                    narrow,
                )


def _compare(
    recommender: Recommender, chosen: pd.DataFrame, measure: str, wanted: dict[str, list[str]]
) -> None:
    names = choosers.model_names(recommender.catalog.manifest)
    others = [run for run in names if run != recommender.run_id]
    if not others:
        st.info(
            "This catalog has one model. Train another to see the cases that it fixes and breaks."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        run = st.selectbox(
            "Compare with",
            others,
            format_func=names.__getitem__,
            label_visibility="collapsed",
            width=260,
        )
        after = _cases(choosers.recommender(run)).loc[chosen.index]
        changed = dict(
            zip(("fixes", "breaks"), mistakes.changed(chosen, after, measure), strict=True)
        )
        side = widgets.switch(
            "Cases",
            list(changed),
            default="fixes",
            format_func=lambda s: f"It {s} {len(changed[s]):,}",
        )
        st.caption(_LEGEND)
    _list(
        recommender,
        {"This run": chosen.loc[changed[side]], "The other": after.loc[changed[side]]},
        (run, side, str(wanted)),
    )


def _list(recommender: Recommender, tables: dict[str, pd.DataFrame], listed: tuple) -> None:
    def open_case(act: views.Act) -> None:
        asked = question.current()
        question.ask(
            Question(asked.catalog, item=str(act["top"]), profile=str(act["user"]), run=asked.run)
        )
        st.session_state["dialog"] = {"do": "bottom", "id": str(act["bottom"])}
        widgets.go_to("recommend")

    total = len(next(iter(tables.values())))
    shown = widgets.page_of("cases", total, 10 // len(tables), reset_on=listed)
    markup = case_tables.cases(
        recommender.catalog, {name: table.iloc[shown] for name, table in tables.items()}
    )
    views.paged(markup, "cases", shown, total, open_case)
