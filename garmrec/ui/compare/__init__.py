"""The Compare page: is one method better than another, where, and on which tops?"""

import streamlit as st

from garmrec.recommender import opening
from garmrec.ui import access, adding_runs, choosers, widgets
from garmrec.ui.compare import pair_views, try_a_fix, vote_panel
from garmrec.ui.compare.pair_views import PLACE, Pair

_VIEWS = {
    "verdict": "Verdict",
    "where": "Where",
    "cases": "Cases",
    "see": "See it",
    "try": "Try a fix",
    "vote": "Blind vote",
}


def show() -> None:
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        manifest = choosers.title("Compare")
    views = _VIEWS if manifest.has_photos else {"verdict": _VIEWS["verdict"]}
    with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
        view = PLACE.switch("View", "view", views)
    titles, (first, second) = opening.titles(manifest), opening.usual_pair(manifest)
    if view == "vote":  # it has its own boxes, which offer the stylists too
        first, second = PLACE.value("first", titles, first), PLACE.value("second", titles, second)
        vote_panel.panel(manifest, first, second)
        return
    with heading:
        first = PLACE.select("This one", "first", titles, 300, default=first)
        if view != "try":
            st.caption("against", width="content")
            second = PLACE.select("The other", "second", titles, 300, default=second)
        if access.is_owner():
            adding_runs.button(manifest)
    with st.container():
        widgets.tell_pending(inline=True)
        if set(PLACE.values("first") + PLACE.values("second")) - set(titles):
            widgets.warn(
                "A run that was chosen here has been deleted. Another stands in its place."
            )
    if view == "try":
        try_a_fix.show(choosers.method(first))
        return
    if first == second:
        st.info("Choose two different methods.")
        return
    methods = choosers.scorer(first), choosers.scorer(second)
    with toolbar:
        pair = Pair(*methods, split=choosers.split(PLACE, *methods))
    if view == "verdict":
        pair_views.verdict(pair, toolbar)
    elif view == "where":
        pair_views.where(pair, toolbar)
    elif view == "cases":
        pair_views.cases_of(pair, toolbar)
    else:
        pair_views.see(pair, toolbar)
