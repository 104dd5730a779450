"""The dialog that saves the board as a case."""

import base64
from dataclasses import asdict
from typing import Any

import streamlit as st

from garmrec.recommender.answer import Answer
from garmrec.report import export, snapshots
from garmrec.store import cases
from garmrec.store.profiles import Profile
from garmrec.ui import access, question, views, widgets


@st.dialog("Save this case")
def dialog(answers: list[Answer], case_id: str) -> None:
    """The host can save it, and anyone download it. With its id given, it cannot be saved twice."""
    asked, method, start = question.current(), answers[0].method, answers[0].start
    caption = "An uploaded photo" if asked.upload else method.catalog.caption(start.row)
    title = st.text_input("Title", caption[:120], max_chars=120)
    note = st.text_area("Note", max_chars=5000)
    tags = cases.tags_of(st.text_input("Tags, with commas between", max_chars=200))
    lists = (
        list(dict.fromkeys(case.list_name for case in cases.listed())) if access.is_owner() else []
    )
    list_name = st.selectbox(
        "List",
        lists or [cases.DEFAULT_LIST],
        accept_new_options=True,
        disabled=not access.is_owner(),
    )
    with st.container(horizontal=True):
        saving = access.is_owner() and st.button("Save", type="primary")
        downloading = st.button("Download as HTML")
    if downloading:
        shown = export.scene(answers)
        slide = export.framed(shown, title=title, note=note, tags=tags)
        views.download("outfits.html", export.page(title, [slide]))
    if saving:
        with widgets.plainly():
            case = cases.Case(
                id=case_id,
                catalog=method.catalog.manifest.uid,
                run=method.run_id,
                title=title,
                note=note,
                tags=tags,
                list_name=list_name or "",
                **_question(asked, [answer.profile for answer in answers]),
                limits=asdict(answers[0].limits),
                shown=snapshots.take(export.scene(answers)),
            )
            cases.save(case)
            widgets.tell("Saved. It is on the Review page.")
            st.rerun()


def _question(asked: question.Question, profiles: list[str | Profile | None]) -> dict[str, Any]:
    """The fields from which a case can be asked again."""
    copies = [
        {"name": profile.name, "opinions": profile.opinions}
        if isinstance(profile, Profile)
        else None
        for profile in profiles
    ]
    fields: dict[str, Any] = {
        "slot": asked.slot,
        "item": asked.item,
        "profile": asked.profile,
        "built_profile": copies[0],
        "fhn_alone": asked.fhn_alone,
    }
    if asked.beside is not None:
        fields |= {"beside": asked.beside, "built_beside": copies[1]}
    if (upload := asked.upload) and upload.photo:
        photo = base64.b64encode(upload.photo).decode()
        fields |= {"photo": photo, "crop": upload.crop, "clean": upload.clean}
    return fields
