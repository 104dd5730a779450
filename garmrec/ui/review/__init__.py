"""The Review page: saved cases, in order, to present and to export."""

from functools import partial

import streamlit as st

from garmrec.query import Query
from garmrec.recommender import opening
from garmrec.report import export, html, replay
from garmrec.ui import deleting, question, views, widgets
from garmrec.ui.place import Place
from garmrec.workspace import cases, catalogs, formats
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
        titles = {c.id: widgets.literal(f"{n}. {c.title}") for n, c in enumerate(listed, 1)}
        st.radio(
            "Cases",
            **widgets.by_id(titles),
            label_visibility="collapsed",
            **widgets.bound("case_box", case.id, partial(_PLACE.set, "case")),
        )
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
    st.download_button(
        "Export the list",
        lambda: export.page(name, [replay.slide(c, run) for c in listed]),
        "review.html",
        "text/html",
        icon=":material/download:",
        disabled=not listed,
        on_click="ignore",
    )
    return listed, run


def _runs(listed: list[Case]) -> dict[str, str]:
    used = {case.catalog for case in listed}
    manifests = [m for m in catalogs.listed() if m.uid in used]
    return {
        run: f"Replay on {m.name}: {name}"
        for m in manifests
        for run, name in opening.titles(m).items()
    }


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
    with st.form(f"edit_{case.id}", border=False):
        st.text_input("Title", case.title, max_chars=120, key=_key(case, "title"))
        st.text_area("Note", case.note, max_chars=5000, key=_key(case, "note"))
        st.text_input("Tags, with commas between", ", ".join(case.tags), key=_key(case, "tags"))
        st.text_input("List", case.list_name, max_chars=60, key=_key(case, "list_name"))
        keep = partial(widgets.guarded(_keep), case)
        with st.container(horizontal=True):
            st.form_submit_button("Keep the changes", on_click=keep)
            exporting = st.form_submit_button("Export", on_click=keep)
    if exporting:
        views.download("case.html", export.page(case.title, [replay.slide(case, run)]))
    with st.container(horizontal=True):
        if case.query:
            st.button(
                "Open on the board",
                key=f"open_{case.id}",
                on_click=widgets.guarded(_open),
                args=(case, case.query, run),
            )
        deleting.button("case", case.id, partial(cases.delete, case))


def _key(case: Case, name: str) -> str:
    """A field's box starts over when what is stored in the field changes."""
    return f"{name}_{case.id}_{formats.digest(getattr(case, name))}"


def _move(case: Case, steps: int) -> None:
    cases.move(case, steps)
    _PLACE.set("case", case.id)


def _keep(case: Case) -> None:
    """Store the fields that were edited here, and leave the others as another tab may have them."""
    typed = {name: st.session_state[_key(case, name)] for name in ("title", "note", "list_name")}
    typed["tags"] = cases.tags_of(st.session_state[_key(case, "tags")])
    cases.edit(case.id, **{name: v for name, v in typed.items() if v != getattr(case, name)})


def _restore(case: Case) -> None:
    cases.save(case)
    _PLACE.set("list", case.list_name)
    _PLACE.set("case", case.id)


def _open(case: Case, query: Query, run: str) -> None:
    manifest, chosen = catalogs.by_uid(case.catalog), replay.run_of(case, run)
    if chosen is None:
        widgets.tell("The case's run has been deleted, so this is the run on show.", problem=True)
    question.open_on_board(manifest, chosen, query, beside=case.beside, large=case.large)
