"""The board in the app: drawing it, what its buttons do, and the dialogs that they open."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st
from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.query import Profile, Query
from garmrec.recommender.answer import Outfit
from garmrec.recommender.method import Answer, Method
from garmrec.report import board, flags, trace
from garmrec.slots import SLOTS, Slot
from garmrec.ui import access, flagging, gallery, question, saving, views, widgets
from garmrec.workspace import catalogs


def handle(act: views.Act) -> None:
    """Change the question, or ask for a dialog."""
    asked = question.current()
    if act["do"] == "pick" and act["slot"] in SLOTS:
        asked.start_from(act["slot"], str(act["id"]))
    elif act["do"] == "pin":
        asked.pin({slot: str(act["pins"][slot]) for slot in SLOTS if slot in act["pins"]})
    elif act["do"] == "rate":
        rate(act)
    else:
        st.session_state["dialog"] = act


def rate(act: views.Act) -> None:
    """Record a like in the chosen profile. The first like starts a profile."""
    asked = question.current()
    profiles = access.profiles(catalogs.manifest(asked.catalog).uid)
    if profiles.find(asked.query.profile_id) is None:
        taken = {profile.name for profile in profiles.all()}
        name = next(
            n
            for i in range(1, len(taken) + 2)
            if (n := f"My taste {i}".removesuffix(" 1")) not in taken
        )
        asked.choose_profile(profiles.create(name).id)
        widgets.tell(f"Started the profile “{name}”.")
    pieces: dict[str, str] = {
        slot: str(act["pieces"][slot]) for slot in SLOTS if slot in act["pieces"]
    }
    profiles.rate(
        asked.query.profile_id, pieces, None if act["liked"] is None else bool(act["liked"])
    )


def open_dialog(answers: list[Answer]) -> None:
    """Show the dialog that was asked for, if any. All but Save are about the first answer."""
    act, answer = st.session_state.pop("dialog", {"do": ""}), answers[0]
    why = partial(trace.trace, answer, can_flag=access.is_owner())
    if act["do"] == "save":
        saving.board_dialog(answers)
    elif act["do"] == "flag":
        flagging.dialog(answer, _outfit(answer, act["ids"]))
    elif act["do"] == "why_not":
        _why_not(answer)
    elif act["do"] in ("bottom", "item"):
        slot = act.get("slot", "bottom")
        _explain(why(act["id"], slot=slot, outfit_first="outfit_first" in act))
    elif act["do"] == "outfit":
        outfit = _outfit(answer, act["ids"])
        _explain(why(outfit.ids["bottom"], outfit=outfit, outfit_first=True))
    elif act["do"] == "swap" and act["slot"] != answer.start.slot:
        _explain(trace.swaps(answer, _outfit(answer, act["ids"]), act["slot"]))


def _outfit(answer: Answer, ids: dict[Slot, str]) -> Outfit:
    """The outfit that was clicked, which a like may since have moved or pushed off the board."""
    listed = [outfit for outfit in answer.outfits if outfit.ids == ids]
    if not listed:
        unfiltered = replace(answer.query, filters=(), currency="", audience="", k=1)
        listed = answer.method.answer(unfiltered.pinning(ids)).outfits
    if not listed:
        raise GarmrecError("That outfit is no longer in the list.")
    return listed[0]


@st.dialog("Why this?", width="medium", position="right")
def _explain(markup: views.Markup) -> None:
    if views.view(markup, "trace", handle, dialog=True):
        st.rerun()


@st.dialog("Why not that?", width="medium", position="right")
def _why_not(answer: Answer) -> None:
    """Every outfit holds the start, so from a bottom the question is about a top."""
    words = widgets.search_box()
    gallery.show(
        answer.method.catalog,
        "top" if answer.start.slot == "bottom" else "bottom",
        words,
        "why_not",
        lambda act: handle(act | {"do": "item"}),
        size=30,
        tile=100,
        dialog=True,
    )
    if "dialog" in st.session_state:
        st.rerun()


#: Streamlit starts a thread for each click. On a new one torch first has to set up its own threads
#: and buffers, and many at once only slow each other down. So every board is made on this one.
_THREAD = ThreadPoolExecutor(1, "boards")


class Drawn(NamedTuple):
    """Each profile's answer, and what the page shows."""

    answers: list[Answer]
    board: Markup
    card: Markup


def drawn(method: Method, query: Query, beside: str | Profile | None, *, large: bool) -> Drawn:
    """The board for one profile, or for two side by side."""
    sees_flags = access.is_owner()

    def draw() -> Drawn:
        answers = board.ask(method, query, beside)
        outfits = enumerate(answers[0].outfits if sees_flags else [], 1)
        flagged = [rank for rank, outfit in outfits if flags.on(answers[0], outfit)]
        markup = board.run_notice(method)
        markup += board.of(answers, live=True, flagged=flagged, large=large)
        return Drawn(answers, markup, board.start_card(answers[0]))

    return on_its_thread(draw)


def on_its_thread[Made](draw: Callable[[], Made]) -> Made:
    """Make a board on the lasting thread, and wait for it."""
    return _THREAD.submit(draw).result()
