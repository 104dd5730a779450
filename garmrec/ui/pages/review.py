"""The Review page: saved cases, in order, to present and to export."""

from dataclasses import replace

import streamlit as st

from garmrec.report import export, html, replay
from garmrec.store import cases, catalogs, runs
from garmrec.store.cases import Case
from garmrec.store.profiles import Profiles
from garmrec.ui import choosers, question, views, widgets
from garmrec.ui.question import Question, Upload


def show() -> None:
    everything = cases.listed()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Review", anchor=False, width="content")
        if everything:
            name = st.selectbox(
                "List",
                list(dict.fromkeys(c.list_name for c in everything)),
                label_visibility="collapsed",
                width=180,
            )
            listed = [case for case in everything if case.list_name == name]
            tags = st.multiselect(
                "Tags",
                sorted({t for c in listed for t in c.tags}),
                placeholder="Any tag",
                label_visibility="collapsed",
                width=200,
            )
            listed = [case for case in listed if not tags or set(tags) & set(case.tags)]
            names = {"": "Each case's own run"} | _runs(listed)
            run = st.selectbox(
                "Replay on",
                list(names),
                format_func=names.__getitem__,
                label_visibility="collapsed",
                width=260,
            )
            st.button(
                "Present",
                type="primary",
                icon=":material/play_arrow:",
                on_click=st.session_state.__setitem__,
                args=("presenting", True),
            )
            st.download_button(
                "Export the list",
                lambda: export.page(name, [replay.slide(c, run) for c in listed]),
                "review.html",
                "text/html",
                icon=":material/download:",
                on_click="ignore",
            )
    if not everything:
        st.info(
            "No case is saved yet. Find a result worth showing on the Recommend page, and "
            "press Save."
        )
        return
    ids = [case.id for case in listed]
    place = ids.index(st.session_state["case"]) if st.session_state.get("case") in ids else 0
    case = listed[place]
    if st.session_state.get("presenting"):

        def step(act: views.Act) -> None:
            st.session_state["presenting"] = act["do"] != "leave"
            st.session_state["case"] = ids[int(act.get("to", place)) % len(ids)]

        views.view(
            html.render("presenting", slide=replay.slide(case, run), place=place, total=len(ids)),
            "stage",
            step,
        )
        return
    left, right = st.columns([1, 4], gap="medium")
    with left:
        titles = {c.id: widgets.literal(f"{n}. {c.title}") for n, c in enumerate(listed, 1)}
        st.radio(
            "Cases",
            ids,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            **widgets.bound(
                "case_box", case.id, lambda key: st.session_state.__setitem__("case", key)
            ),
        )
        st.session_state["case"] = case.id
        _edit(case, run)
    with right:
        views.view(replay.slide(case, run), "slide")


def _runs(listed: list[Case]) -> dict[str, str]:
    used = {case.catalog for case in listed}
    manifests = [m for m in map(catalogs.manifest, catalogs.names()) if m.uid in used]
    return {
        run: f"{m.name}: {name}" for m in manifests for run, name in choosers.model_names(m).items()
    }


def _edit(case: Case, run: str) -> None:
    with st.container(horizontal=True):
        for steps, label, icon in ((-1, "Earlier", "arrow_upward"), (1, "Later", "arrow_downward")):
            st.button(label, icon=f":material/{icon}:", on_click=cases.move, args=(case, steps))
    with st.form(f"edit_{case.id}", border=False):
        title = st.text_input("Title", case.title, max_chars=120)
        note = st.text_area("Note", case.note, max_chars=5000)
        tags = st.text_input("Tags, with commas between", ", ".join(case.tags))
        list_name = st.text_input("List", case.list_name, max_chars=60)
        if st.form_submit_button("Keep the changes"):
            cases.save(
                replace(
                    case,
                    title=title,
                    note=note,
                    list_name=list_name,
                    tags=cases.tags_of(tags),
                )
            )
            st.rerun()
    with st.container(horizontal=True):
        st.button("Open on the board", on_click=widgets.guarded(_open), args=(case, run))
        st.download_button(
            "Export",
            lambda: export.page(case.title, [replay.slide(case, run)]),
            "case.html",
            "text/html",
            on_click="ignore",
        )
        with st.popover("Delete"):
            st.button(
                "Delete this case and its note", type="primary", on_click=cases.delete, args=(case,)
            )


def _open(case: Case, run: str) -> None:
    profile = case.profile
    if case.built_profile and not Profiles(case.catalog).find(profile):
        profile = (
            Profiles(case.catalog)
            .create(case.built_profile["name"], case.built_profile["opinions"])
            .id
        )
        cases.save(replace(case, profile=profile))
    upload = Upload(case.photo_bytes, case.crop, case.clean, accepted=True) if case.photo else None
    name = catalogs.name_of(case.catalog)
    chosen = replay.run_of(case, run)
    chosen = "" if chosen == runs.active_id(catalogs.manifest(name)) else chosen or ""
    question.ask(Question(name, case.slot, case.item, upload, profile, run=chosen, **case.limits))
    widgets.go_to("recommend")
