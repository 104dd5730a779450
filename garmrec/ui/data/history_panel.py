"""A catalog's history and the deleted catalogs, and asking before anything is lost for good."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from garmrec.catalog import history
from garmrec.errors import GarmrecError
from garmrec.jobs import undoing
from garmrec.jobs.undoing import Kept
from garmrec.report import html
from garmrec.ui import question, views, widgets
from garmrec.ui.question import Question
from garmrec.workspace import catalogs
from garmrec.workspace.catalogs import Manifest, Step

LOST = "This will be lost for good:"


@dataclass(frozen=True)
class Row:
    """A step or a deleted catalog, as it is listed."""

    kept: Kept
    when: float
    title: str
    lines: list[str]
    size: int
    #: Labels by what they do.
    buttons: dict[str, str] = field(default_factory=dict)
    undone: bool = False


def show(manifest: Manifest) -> None:
    """The latest step comes first."""
    sizes = zip(manifest.steps, history.sizes(manifest), strict=True)
    if steps := [_step_row(manifest, step, size) for step, size in sizes]:
        st.subheader("History", anchor=False)
        _table(steps[::-1], "history")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Free its space", on_click=_ask_to_discard, args=(Kept(manifest),))
            st.caption(f"The last {history.MOST_STEPS} changes are kept.")
    if deleted := [_deleted_row(kept, kept.deleted) for kept in undoing.deleted() if kept.deleted]:
        st.subheader("Deleted catalogs", anchor=False)
        _table(deleted, "deleted")


def bullets(sentences: list[str]) -> str:
    """A list in Markdown."""
    return "\n".join(f"- {widgets.literal(sentence)}" for sentence in sentences)


def ask(label: str, changes: list[str], lost: list[str], do: Callable[[], Any]) -> None:
    """Have `dialog` say what a change does and loses, with a button that makes it."""
    st.session_state["data_dialog"] = (label, changes, lost, do)


def dialog() -> None:
    """Open what `ask` has asked for."""
    if asked := st.session_state.pop("data_dialog", None):
        _confirm(*asked)


@st.dialog("Are you sure?")
def _confirm(label: str, changes: list[str], lost: list[str], do: Callable[[], Any]) -> None:
    if changes:
        st.markdown(bullets(changes))
    if lost:
        st.warning(f"{LOST}\n{bullets(lost)}")
    with st.container(horizontal=True):
        is_agreed, is_refused = st.button(label, type="primary"), st.button("Cancel")
    if is_agreed:
        widgets.guarded(do)()
    if is_agreed or is_refused:
        st.rerun()


def _step_row(manifest: Manifest, step: Step, size: int) -> Row:
    offered = {"undo": manifest.to_undo, "redo": manifest.to_redo}
    buttons = {do: f"{do.title()} the {step.action}" for do, own in offered.items() if own == step}
    title = f"{step.action.title()}, {catalogs.moment(step.when)}"
    return Row(Kept(manifest), step.when, title, step.changes, size, buttons, step.undone)


def _deleted_row(kept: Kept, when: float) -> Row:
    title = f"{kept.manifest.name}, deleted on {catalogs.moment(when)}"
    buttons = {"undo": "Undo the delete", "discard": "Remove for good"}
    return Row(kept, when, title, [catalogs.summary(kept.manifest.counts)], kept.size, buttons)


def _table(rows: list[Row], key: str) -> None:
    def handle(act: views.Act) -> None:
        row = next((row for row in rows if row.when == act["when"]), None)
        if row is None or act["do"] not in row.buttons:
            raise GarmrecError("The catalog has changed meanwhile. Try again.")
        if act["do"] == "discard":
            _ask_to_discard(row.kept)
            return
        made = undoing.undo(row.kept) if act["do"] == "undo" else undoing.redo(row.kept)
        question.ask(Question(made.name))
        widgets.tell(f"The {made.report['action']} of {made.name} is {act['do']}ne.")

    with st.container(width=900):
        views.view(html.render("history", rows=rows), key, handle)


def _ask_to_discard(kept: Kept) -> None:
    ask("Remove for good", [], kept.lost_by_discarding(), lambda: undoing.discard(kept))
