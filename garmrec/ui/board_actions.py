"""What the board's buttons do, and the dialogs that they open."""

import base64
from dataclasses import asdict

import streamlit as st

from garmrec.recommender.answer import Answer
from garmrec.recommender.recommender import Recommender
from garmrec.report import export, trace
from garmrec.slots import SLOTS
from garmrec.store import cases, catalogs
from garmrec.store.profiles import Profile
from garmrec.ui import access, gallery, question, views, widgets


def handle(act: views.Act) -> None:
    """Change the question, or ask for a dialog."""
    asked = question.current()
    if act["do"] == "pick" and act["slot"] in SLOTS:
        asked.start_from(act["slot"], str(act["id"]))
    elif act["do"] == "pin":
        asked.pins |= {
            s: str(act["pins"][s]) for s in SLOTS if s in act["pins"] and s != asked.slot
        }
    elif act["do"] == "rate":
        rate(act)
    else:
        st.session_state["dialog"] = act


def rate(act: views.Act) -> None:
    """Record a like in the chosen profile. The first like starts a profile."""
    asked = question.current()
    profiles = access.profiles(catalogs.manifest(asked.catalog).uid)
    if profiles.find(asked.profile) is None:
        taken = {profile.name for profile in profiles.all()}
        name = next(
            n
            for i in range(1, len(taken) + 2)
            if (n := f"My taste {i}".removesuffix(" 1")) not in taken
        )
        asked.profile = profiles.create(name).id
        widgets.tell(f"Started the profile “{name}”.")
    pieces: dict[str, str] = {
        slot: str(act["pieces"][slot]) for slot in SLOTS if slot in act["pieces"]
    }
    profiles.rate(asked.profile, pieces, None if act["liked"] is None else bool(act["liked"]))


def open_dialog(recommender: Recommender, answer: Answer, profile: str | Profile | None) -> None:
    """Show the dialog that was asked for, if any."""
    act = st.session_state.pop("dialog", {"do": ""})
    if act["do"] == "save":
        _save(recommender, answer, profile)
    elif act["do"] == "why_not":
        _why_not(recommender, answer)
    elif act["do"] == "bottom":
        _explain(trace.trace(recommender, answer, bottom_id=act["id"]))
    elif act["do"] == "outfit" and 0 < act["rank"] <= len(answer.outfits):
        outfit = answer.outfits[act["rank"] - 1]
        _explain(trace.trace(recommender, answer, bottom_id=outfit.ids["bottom"], outfit=outfit))
    elif act["do"] == "swap" and act["slot"] != answer.start.slot:
        rows = recommender.pinned(answer.start, act["ids"])
        (outfit,) = recommender.complete(answer.start, answer.taste, rows, 1, {})
        _explain(trace.swaps(recommender, answer, outfit, act["slot"]))


@st.dialog("Why this?", width="medium", position="right")
def _explain(markup: views.Markup) -> None:
    if views.view(markup, "trace", handle):
        st.rerun()


@st.dialog("Why not that?", width="medium", position="right")
def _why_not(recommender: Recommender, answer: Answer) -> None:
    words = widgets.search_box()
    gallery.show(
        recommender.catalog,
        "bottom",
        words,
        "why_not",
        lambda act: handle(act | {"do": "bottom"}),
        size=30,
        tile=100,
    )
    if "dialog" in st.session_state:
        st.rerun()


@st.dialog("Save this case")
def _save(recommender: Recommender, answer: Answer, profile: str | Profile | None) -> None:
    asked, upload = question.current(), question.current().upload
    title = st.text_input(
        "Title",
        "An uploaded photo" if upload else recommender.catalog.caption(answer.start.row)[:120],
        max_chars=120,
    )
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
        st.download_button(
            "Download as HTML",
            lambda: export.page(
                title,
                [export.slide(recommender, answer, profile, title=title, note=note, tags=tags)],
            ),
            "outfits.html",
            "text/html",
            on_click="ignore",
        )
    if saving:
        with widgets.plainly():
            cases.save(
                cases.Case(
                    catalog=recommender.catalog.manifest.uid,
                    run=recommender.run_id,
                    title=title,
                    slot=asked.slot,
                    item="" if upload else answer.start.name,
                    photo=base64.b64encode(upload.photo).decode() if upload else "",
                    crop=upload.crop if upload else None,
                    clean=upload.clean if upload else True,
                    profile=asked.profile,
                    built_profile={"name": profile.name, "opinions": profile.opinions}
                    if isinstance(profile, Profile)
                    else None,
                    limits=asdict(answer.limits),
                    note=note,
                    tags=tags,
                    list_name=list_name or "",
                )
            )
            widgets.tell("Saved. It is on the Review page.")
            st.rerun()
