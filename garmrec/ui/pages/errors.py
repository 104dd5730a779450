"""The Errors page: where the model fails on held-out outfits."""

import pandas as pd
import streamlit as st

from garmrec.evaluation import mistakes
from garmrec.recommender import explain
from garmrec.recommender.recommender import Recommender
from garmrec.report import case_tables, export, html
from garmrec.store import runs
from garmrec.ui import choosers, question, views, widgets
from garmrec.ui.place import Place
from garmrec.ui.question import Question

_PLACE = Place("errors")
_MEASURES = {"hit": "Same category and colour", "exact": "The exact bottom"}
#: A click in a confusion table also filters by the first bottom shown.
_FIRST_SHOWN = ("first category", "first colour")
_LEGEND = (
    "Each row: the top, the bottom really worn, then the ten recommended. A solid frame is that "
    "very bottom, a dashed one its category and colour. Click a row to open it on the board."
)


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        manifest = choosers.title("Errors")
        choosers.run(manifest, label_visibility="collapsed", width=260)
        measure = _PLACE.switch("A hit is", "measure", _MEASURES)
    recommender = choosers.recommender()
    recommender.require_photos()
    table = _cases(recommender)
    wanted = {facet: _PLACE.values(facet) for facet in (*mistakes.FACETS, *_FIRST_SHOWN)}
    chosen = mistakes.select(table, wanted)
    _totals(recommender, table, chosen)
    _filters(table, wanted)
    tab = _PLACE.switch("View", "view", ["Weak spots", "Cases", "Two runs"])
    if chosen.empty:
        st.info("No case passes these filters.")
    elif tab == "Weak spots":
        _weak_spots(chosen, measure)
    elif tab == "Cases":
        with st.container(horizontal=True, vertical_alignment="center"):
            order = _PLACE.select("Order", "order", ["Worst first", "Best first"], 150)
            st.download_button(
                "CSV",
                lambda: export.csv(case_tables.readable(recommender.catalog, chosen)),
                "cases.csv",
                "text/csv",
                icon=":material/download:",
                on_click="ignore",
            )
            st.caption(_LEGEND)
        ordered = mistakes.worst_first(chosen)[:: 1 if order == "Worst first" else -1]
        _list(recommender, {"": (recommender.run_id, ordered)})
    else:
        _compare(recommender, chosen, measure)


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
    def clear() -> None:
        for facet in wanted:
            _PLACE.set(facet, [])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        for facet, chosen in wanted.items():
            values = [value for value in table[facet].unique() if value]
            if chosen or (values and facet in mistakes.FACETS):
                _PLACE.multiselect(facet.capitalize(), facet, values, placeholder="Any")
        st.button("Clear", disabled=not any(wanted.values()), on_click=clear)


def _weak_spots(table: pd.DataFrame, measure: str) -> None:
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


def _compare(recommender: Recommender, chosen: pd.DataFrame, measure: str) -> None:
    others = choosers.model_names(recommender.catalog.manifest)
    others.pop(recommender.run_id, None)
    if not others:
        st.info(
            "This catalog has one model. Train another to see the cases that it fixes and breaks."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        run = _PLACE.select("Compare with", "other", others, 260)
        after = _cases(choosers.recommender(run)).loc[chosen.index]
        changed = dict(
            zip(("fixes", "breaks"), mistakes.changed(chosen, after, measure), strict=True)
        )
        sides = {side: f"It {side} {len(cases):,}" for side, cases in changed.items()}
        listed = changed[_PLACE.switch("Cases", "side", sides)]
        st.caption(_LEGEND)
    _list(
        recommender,
        {
            "This run": (recommender.run_id, chosen.loc[listed]),
            "The other": (run, after.loc[listed]),
        },
    )


def _list(recommender: Recommender, rows: dict[str, tuple[str, pd.DataFrame]]) -> None:
    """Each case has these rows. A row has a name, the run that it opens under, and its table."""

    def open_case(act: views.Act) -> None:
        run, _ = rows[act["row"]]
        chosen = "" if run == runs.active_id(catalog.manifest) else run
        question.ask(Question(catalog.name, item=act["top"], profile=act["user"], run=chosen))
        st.session_state["dialog"] = {"do": "bottom", "id": str(act["bottom"])}
        widgets.go_to("recommend")

    catalog = recommender.catalog
    tables = {name: table for name, (_, table) in rows.items()}
    total = len(next(iter(tables.values())))
    shown = _PLACE.page_of(total, 10 // len(tables))
    markup = case_tables.cases(catalog, {name: t.iloc[shown] for name, t in tables.items()})
    views.paged(markup, "cases", shown, total, open_case, turn=_PLACE.turn)
