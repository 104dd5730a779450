"""The dialogs that save something for a review: a board, a figure, or several cases at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st
from markupsafe import Markup

from garmrec.recommender.method import Answer
from garmrec.report import export, replay, snapshots
from garmrec.ui import access, question, views, widgets
from garmrec.workspace import cases, catalogs, formats
from garmrec.workspace.cases import Case

_MOST_TAG_LETTERS = 200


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


class _Draft:
    """A dialog's fields. What is typed is there again if the dialog is closed without saving."""

    def __init__(self, subject: object) -> None:
        self._name = formats.digest(subject, st.session_state.setdefault("drafts_saved", 0))

    def field(self, name: str, text: str = "") -> dict[str, Any]:
        """Arguments for a field that starts with this text."""
        most = cases.LIMITS.get(name, _MOST_TAG_LETTERS)
        st.session_state.setdefault(self._key(name), text[:most])
        return {"key": self._key(name), "max_chars": most, "persist_state": "session"}

    def list_name(self) -> str:
        """A list's name is typed or, where there are several, picked."""
        if not access.is_owner():
            return cases.DEFAULT_LIST
        names = list(dict.fromkeys(case.list_name for case in cases.listed()))
        typed = st.text_input("List", **self.field("list_name", [*names, cases.DEFAULT_LIST][0]))
        if names[1:]:
            with st.container(horizontal=True, gap="xsmall"):
                for name in names:
                    st.button(
                        widgets.literal(name),
                        key=f"list_{name}",
                        type="tertiary",
                        icon=":material/list:",
                        on_click=st.session_state.__setitem__,
                        args=(self._key("list_name"), name),
                    )
        return typed or ""

    def finish(self, message: str) -> None:
        """Close the dialog. The next one starts afresh."""
        st.session_state["drafts_saved"] += 1
        widgets.tell(message)
        st.rerun()

    def _key(self, name: str) -> str:
        return f"draft_{self._name}_{name}"


def dialog(case: Case) -> None:
    """The host can save it, and anyone download it. As it has its id, it cannot be saved twice."""
    _one_case(case, _Draft(case.title))


def many_dialog(batch: replay.Batch) -> None:
    """Save the first cases of a list, each as a slide."""
    _many_cases(batch, _Draft(batch.tags))


@st.dialog("Save for a review")
def _one_case(case: Case, draft: _Draft) -> None:
    with widgets.stored_text("draft"):
        case = replace(
            case,
            title=st.text_input("Title", **draft.field("title", case.title)),
            note=st.text_area("Note", **draft.field("note")),
            tags=cases.tags_of(st.text_input("Tags, with commas between", **draft.field("tags"))),
            list_name=draft.list_name(),
        )
    with st.container(horizontal=True):
        saving = access.is_owner() and st.button("Save", type="primary")
        downloading = st.button("Download as HTML")
    if downloading:
        views.download("outfits.html", export.page(case.title, [replay.slide(case)]))
    if saving:
        with widgets.plainly():
            cases.save(case)
            draft.finish("Saved. It is on the Review page.")


@st.dialog("Save these cases")
def _many_cases(batch: replay.Batch, draft: _Draft) -> None:
    most = min(len(batch.questions), replay.MOST)
    count = st.number_input(f"How many, from the top of the list (up to {most})", 1, most, most)
    with widgets.stored_text("draft"):
        usual_tags = ", ".join(batch.tags)
        tags = st.text_input("Tags, with commas between", **draft.field("tags", usual_tags))
        list_name = draft.list_name()
    if st.button("Save", type="primary"):
        with widgets.plainly():
            access.require_owner()
            with widgets.working() as progress:
                batch.save(count, list_name, cases.tags_of(tags), progress)
            draft.finish(f"Saved {count}. They are on the Review page.")
