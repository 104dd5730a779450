"""The Review page: saved cases, in order, to present and to export."""

from functools import partial
from typing import Any

import streamlit as st

from garmrec.query import Query
from garmrec.recommender import opening
from garmrec.report import export, html, replay
from garmrec.ui import deleting, question, views, widgets
from garmrec.ui.place import Place
from garmrec.workspace import cases, catalogs
from garmrec.workspace.cases import Case

_PLACE = Place("review")


def show() -> None:
    everything = cases.listed(skipped=widgets.warn)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Review", anchor=False, width="content")
        listed, run = _toolbar(everything) if everything else ([], "")
        deleting.undo_button(lambda gone: isinstance(gone, Case), _restore)
    if not listed:
        st.info(
            "No case has these tags."
            if everything
            else "No case is saved yet. Find a result worth showing on the Recommend page, and "
            "press Save."
        )
        return
    ids = [case.id for case in listed]
    number = ids.index(_PLACE.value("case", ids))
    case = listed[number]
    if st.session_state.get("presenting"):

        def step(act: views.Act) -> None:
            st.session_state["presenting"] = act["do"] != "leave"
            _PLACE.set("case", ids[int(act.get("to", number)) % len(ids)])

        views.view(
            html.render("presenting", slide=replay.slide(case, run), place=number, total=len(ids)),
            "stage",
            step,
        )
        return
    left, right = st.columns([1, 4], gap="medium")
    with left:
        _case_list(listed, case)
        _edit(case, run)
    with right:
        views.view(replay.slide(case, run), "slide")


def _toolbar(everything: list[Case]) -> tuple[list[Case], str]:
    """Returns the chosen cases, and the run to replay them on, if any."""
    name = _PLACE.select("List", "list", list(dict.fromkeys(c.list_name for c in everything)), 180)
    listed = [case for case in everything if case.list_name == name]
    tags = _PLACE.multiselect(
        "Tags",
        "tags",
        [tag for case in listed for tag in case.tags],
        placeholder="Any tag",
        label_visibility="collapsed",
        width=200,
    )
    listed = [case for case in listed if not tags or set(tags) & set(case.tags)]
    run = _PLACE.select("Replay on", "replay", {"": "As each was saved"} | _runs(listed), 260)
    st.button(
        "Present",
        type="primary",
        icon=":material/play_arrow:",
        disabled=not listed,
        on_click=st.session_state.__setitem__,
        args=("presenting", True),
    )
    if st.button("Export the list", icon=":material/download:", disabled=not listed):
        views.download("review.html", export.page(name, [replay.slide(c, run) for c in listed]))
    return listed, run


def _runs(listed: list[Case]) -> dict[str, str]:
    used = {case.catalog for case in listed}
    manifests = [m for m in catalogs.listed() if m.uid in used]
    return {
        run: f"Replay on {m.name}: {name}"
        for m in manifests
        for run, name in opening.titles(m).items()
    }


def _case_list(listed: list[Case], shown: Case) -> None:
    titles = {case.id: widgets.literal(f"{n}. {case.title}") for n, case in enumerate(listed, 1)}

    def choose(chosen: str) -> None:
        if chosen in titles:  # a click just after a new title still reports the old one
            _PLACE.set("case", chosen)

    bound = widgets.bound("case_box", shown.id, choose)
    st.radio("Cases", **widgets.by_id(titles), label_visibility="collapsed", **bound)


def _edit(case: Case, run: str) -> None:
    """Every control has the case's id in its key, so that a late click cannot reach another."""
    with st.container(horizontal=True):
        for steps, label, icon in ((-1, "Earlier", "arrow_upward"), (1, "Later", "arrow_downward")):
            st.button(
                label,
                icon=f":material/{icon}:",
                key=f"{label}_{case.id}",
                on_click=widgets.guarded(_move),
                args=(case, steps),
            )

    def field(name: str, text: str) -> dict[str, Any]:
        bound = widgets.bound(f"{name}_{case.id}", text, partial(_keep, case, name))
        return bound | {"max_chars": cases.LIMITS.get(name)}

    with widgets.stored_text("case"):
        st.text_input("Title", **field("title", case.title))
        st.text_area("Note", **field("note", case.note))
        st.text_input("Tags, with commas between", **field("tags", ", ".join(case.tags)))
        st.text_input("List", **field("list_name", case.list_name))
    with st.container(horizontal=True):
        if st.button("Export", key=f"export_{case.id}"):
            views.download("case.html", export.page(case.title, [replay.slide(case, run)]))
        if case.query:
            st.button(
                "Open on the board",
                key=f"open_{case.id}",
                on_click=widgets.guarded(_open),
                args=(case, case.query, run),
            )
        deleting.button("case", case.id, partial(cases.delete, case))


def _move(case: Case, steps: int) -> None:
    cases.move(case, steps)
    _PLACE.set("case", case.id)


def _keep(case: Case, name: str, text: str) -> None:
    """Store one field, and leave the others as another tab may have them."""
    kept = cases.edit(case.id, **{name: cases.tags_of(text) if name == "tags" else text})
    if name == "list_name":
        _turn_to(kept)


def _restore(case: Case) -> None:
    _turn_to(cases.save(case))


def _turn_to(case: Case) -> None:
    _PLACE.set("list", case.list_name)
    _PLACE.set("case", case.id)


def _open(case: Case, query: Query, run: str) -> None:
    manifest, chosen = catalogs.by_uid(case.catalog), replay.run_of(case, run)
    if chosen is None:
        widgets.tell("The case's run has been deleted, so this is the run on show.", problem=True)
    question.open_on_board(manifest, chosen, query, beside=case.beside, large=case.large)
