"""The dialogs that save something for a review: a board, a figure, or several cases at once."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from garmrec.recommender.method import Answer
from garmrec.report import export, replay, snapshots
from garmrec.ui import access, question, views, widgets
from garmrec.workspace import cases, catalogs
from garmrec.workspace.cases import Case


def board_dialog(answers: list[Answer]) -> None:
    """Save the board of the Recommend page."""
    asked, method, start = question.current(), answers[0].method, answers[0].start
    case = Case(
        catalog=method.catalog.manifest.uid,
        run=method.run_id,
        title="An uploaded photo" if start.piece.photo else method.catalog.caption(start.row),
        query=answers[0].query,
        beside=answers[1].query.profile if answers[1:] else None,
        large=asked.large,
        shown=snapshots.take(export.scene(answers, large=asked.large)),
    )
    dialog(case)


def exhibit_button(
    label: str, key: str, title: str, make: Callable[[], Markup], source: str
) -> None:
    """A button that saves a verdict, a chart or a vote's result as a slide.

    Args:
        label: The button's text.
        key: Tells it from the page's other buttons.
        title: The slide's title, which the user can change.
        make: Gives the slide's HTML.
        source: Says where the figures come from.
    """
    if st.button(label, key=key, icon=":material/bookmark:"):
        shown = snapshots.take(export.Scene(Markup(), make(), source), shrink=False)
        catalog = catalogs.manifest(question.current().catalog)
        dialog(Case(catalog.uid, "", title, shown=shown))


@st.dialog("Save for a review")
def dialog(case: Case) -> None:
    """The host can save it, and anyone download it. As it has its id, it cannot be saved twice."""
    most = cases.LIMITS
    case = replace(
        case,
        title=st.text_input("Title", case.title[: most["title"]], most["title"]),
        note=st.text_area("Note", max_chars=most["note"]),
        tags=cases.tags_of(st.text_input("Tags, with commas between", max_chars=200)),
        list_name=_list_box(),
    )
    with st.container(horizontal=True):
        saving = access.is_owner() and st.button("Save", type="primary")
        downloading = st.button("Download as HTML")
    if downloading:
        views.download("outfits.html", export.page(case.title, [replay.slide(case)]))
    if saving:
        with widgets.plainly():
            cases.save(case)
            widgets.tell("Saved. It is on the Review page.")
            st.rerun()


@st.dialog("Save these cases")
def many_dialog(batch: replay.Batch) -> None:
    """Save the first cases of a list, each as a slide."""
    most = min(len(batch.questions), replay.MOST)
    count = st.number_input(f"How many, from the top of the list (up to {most})", 1, most, most)
    tags = st.text_input("Tags, with commas between", ", ".join(batch.tags)[:200], 200)
    list_name = _list_box()
    if st.button("Save", type="primary"):
        with widgets.plainly():
            access.require_owner()
            with widgets.working() as progress:
                batch.save(count, list_name, cases.tags_of(tags), progress)
            widgets.tell(f"Saved {count}. They are on the Review page.")
            st.rerun()


def _list_box() -> str:
    is_owner = access.is_owner()
    names = list(dict.fromkeys(case.list_name for case in cases.listed())) if is_owner else []
    options = names or [cases.DEFAULT_LIST]
    return st.selectbox("List", options, accept_new_options=True, disabled=not is_owner) or ""
