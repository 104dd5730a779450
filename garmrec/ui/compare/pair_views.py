"""The views of the Compare page that show two methods on held-out cases."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import pandas as pd
import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from garmrec.evaluation import case_table, comparison, held_out, mistakes
from garmrec.evaluation.case_table import Scoring
from garmrec.evaluation.comparison import Comparison
from garmrec.evaluation.held_out import Cases
from garmrec.recommender.method import Method, Scorer
from garmrec.report import board, export, html, replay, spreadsheet, verdicts
from garmrec.report import flags as shown_flags
from garmrec.ui import access, held_out_views, live_board, saving, views, widgets
from garmrec.ui.held_out_views import Side
from garmrec.ui.place import Place
from garmrec.workspace import flags

PLACE = Place("compare")


class Pair(NamedTuple):
    """The two methods, and the split that they are compared on."""

    first: Scorer
    second: Scorer
    split: str

    @property
    def names(self) -> verdicts.Names:
        return verdicts.Names(*board.short_names([self.first, self.second]))

    @property
    def methods(self) -> tuple[Method, Method]:
        return self.first.as_method(), self.second.as_method()

    @property
    def lists_outfits(self) -> bool:
        return self.first.lists_outfits and self.second.lists_outfits

    def cases_so_far(self) -> Cases:
        held = held_out.of(self.first, self.split)
        return (
            held_out_views.cases_so_far(Scoring(self.methods, held)) if self.lists_outfits else held
        )

    def compared(self) -> Comparison:
        return comparison.of(*self.methods, self.cases_so_far())


def verdict(pair: Pair, toolbar: DeltaGenerator) -> None:
    held = pair.cases_so_far()
    with widgets.working() as progress:
        figures = comparison.headline(pair.first, pair.second, held, progress)
    if not figures:
        st.info("These two have no measure in common: only one of them lists outfits.")
        return
    catalog, methods = pair.first.catalog, [pair.first, pair.second]
    foot = f"{verdicts.basis(held, *methods)} {verdicts.differing_settings(*methods)}"
    remark, flagged = "", flags.listed(catalog.manifest.uid) if access.is_owner() else []
    if flagged and pair.lists_outfits:
        remark = shown_flags.still_shown(flagged, dict(zip(pair.names, pair.methods, strict=True)))
    warning = verdicts.missing_lists(held, pair.names, methods)
    markup = verdicts.verdict(figures, pair.names, foot=foot, warning=warning, remark=remark)
    views.view(markup, "verdict")
    with toolbar:
        title = f"Is “{pair.names.first}” better than “{pair.names.second}”?"
        source = f"{export.source(methods)}, {pair.split} split"
        saving.exhibit_button("Save", "save_verdict", title, lambda: markup, source)


def where(pair: Pair, toolbar: DeltaGenerator) -> None:
    def narrow(act: views.Act) -> None:
        _clear_slice()
        for facet, values in act["wanted"].items():
            PLACE.set(facet, values)
        PLACE.set("side", "")
        PLACE.set("view", "cases")

    compared = pair.compared()
    with toolbar:
        row, measure = _row_and_measure(compared)
    found = compared.slices(row, measure)
    left, right = st.columns([3, 2], gap="large")
    with left:
        st.subheader("The difference by slice", anchor=False)
        ahead = f"Points by which “{pair.names.first}” is ahead, the surest first."
        st.caption(
            widgets.literal(f"{ahead} {verdicts.slices_summary(found)} Click one for its cases.")
        )
        shown = PLACE.page_of(len(found), 16)
        markup = verdicts.slices(found, shown)
        views.paged(markup, "differences", shown, len(found), narrow, turn=PLACE.turn)
        widgets.csv_button("differences", lambda: spreadsheet.csv(found))
    with right:
        st.subheader("Exposure and variety", anchor=False)
        views.view(verdicts.spread(pair.first.catalog, compared, pair.names), "spread")
        st.caption(verdicts.basis(compared.held, pair.first, pair.second))


def cases_of(pair: Pair, toolbar: DeltaGenerator) -> None:
    compared, names = pair.compared(), pair.names
    with toolbar:
        row, measure = _row_and_measure(compared)
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = mistakes.counted(_in_slice(compared.ours[row]), measure).index
        won, lost = (own.intersection(chosen) for own in compared.won_and_lost(row, measure))
        differing = won.append(lost)
        groups = {
            "all": (f"All {len(chosen):,}", differing.append(chosen.difference(differing))),
            "won": (f"Only the first finds it: {len(won):,}", won),
            "lost": (f"Only the other does: {len(lost):,}", lost),
        }
        side = PLACE.switch("Cases", "side", {key: label for key, (label, _) in groups.items()})
        lines = groups[side][1]
        sides = [
            Side(pair.methods[0], names.first, compared.ours[row].loc[lines]),
            Side(pair.methods[1], names.second, compared.theirs[row].loc[lines]),
        ]
        held_out_views.actions(
            sides, measure, [value for facet in mistakes.SLICES for value in PLACE.values(facet)]
        )
    held_out_views.show(PLACE, row, measure, sides)


def see(pair: Pair, toolbar: DeltaGenerator) -> None:
    compared, methods = pair.compared(), pair.methods
    with toolbar:
        lines = _in_slice(compared.most_different)
    if lines.empty:
        st.info("No top is in this slice.")
        return
    line = stepped(lines, "top", ", from where they differ most")
    with toolbar:
        if st.button("Save", icon=":material/bookmark:"):
            saving.dialog(replay.case_of(replay.case_answers(methods, line)))
    views.view(two_boards(methods, line, pair.names), "two_methods")


def stepped(lines: pd.DataFrame, key: str, order: str = "") -> pd.Series:
    """Buttons that step through cases, and the case that they are at."""
    number = PLACE.number(key, len(lines))
    markup = html.render("stepper", place=number, total=len(lines), order=order)
    views.view(markup, f"{key}_stepper", lambda act: PLACE.set(key, str(int(act["to"]))))
    return lines.iloc[number]


def two_boards(
    methods: Sequence[Method], line: pd.Series, names: verdicts.Names, *, compact: bool = False
) -> Markup:
    """Both methods' outfits for one case, one above the other."""

    def draw() -> Markup:
        answers = replay.case_answers(methods, line)
        card, both = board.start_card(answers[0]), board.two_methods(answers, list(names))
        return html.render("beside_start", card=card, board=both, compact=compact)

    return live_board.on_its_thread(draw)


def _row_and_measure(compared: Comparison) -> tuple[case_table.Row, str]:
    row = cast(case_table.Row, PLACE.switch("Row", "row", held_out_views.ROWS))
    return row, held_out_views.measure_switch(PLACE, compared.ours[row], compared.theirs[row])


def _in_slice(table: pd.DataFrame) -> pd.DataFrame:
    """The lines of the chosen slice, if there is one, with a button to let go of it."""
    wanted = {facet: values for facet in mistakes.SLICES if (values := PLACE.values(facet))}
    if wanted:
        label = ", ".join(f"{facet}: {' or '.join(values)}" for facet, values in wanted.items())
        st.button(
            widgets.literal(label), icon=":material/close:", type="primary", on_click=_clear_slice
        )
    return mistakes.select(table, wanted)


def _clear_slice() -> None:
    for name in (*mistakes.SLICES, "top"):
        PLACE.set(name, [])
