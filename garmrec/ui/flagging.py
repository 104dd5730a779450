"""Flag an outfit as a bad pairing, and see the flags. Guests can do neither."""

from functools import partial

import streamlit as st

from garmrec.recommender.answer import Outfit
from garmrec.recommender.method import Answer, Method
from garmrec.report import board
from garmrec.report import flags as shown_flags
from garmrec.ui import access, deleting, question, views, widgets
from garmrec.ui.place import Place
from garmrec.workspace import flags
from garmrec.workspace.flags import Flag

_REASONS = ["The colours clash", "The prints clash", "Wrong season", "Wrong occasion"]


@st.dialog("Flag as a bad pairing")
def dialog(answer: Answer, outfit: Outfit) -> None:
    with widgets.plainly():
        access.require_owner()
        earlier = shown_flags.on(answer, outfit)
        st.caption(
            "A flag says that these pieces do not go together, whoever wears them. It changes no "
            "profile and no model. It is listed on the Errors page, and keeps this question"
            + (", with your photo." if answer.start.piece.photo else ".")
        )
        # What is typed for an outfit is there again if the dialog is closed without flagging.
        draft = f"flag_{shown_flags.of(answer, outfit).id}_{earlier.created if earlier else ''}"
        with widgets.stored_text("flag"):
            chosen = st.pills(
                "Why?",
                _REASONS,
                selection_mode="multi",
                key=f"{draft}_why",
                persist_state="session",
            )
            typed = st.text_input(
                "Or in your own words",
                earlier.reason if earlier else "",
                200,
                key=draft,
                persist_state="session",
            )
        if st.button("Flag it", type="primary"):
            reason = ". ".join(filter(None, [*chosen, typed.strip()]))
            flags.save(shown_flags.of(answer, outfit, reason))
            widgets.tell("Flagged. It is on the Errors page.")
            st.rerun()
        if earlier and st.button("Remove its flag"):
            flags.delete(earlier)
            st.rerun()


def listing(method: Method, place: Place) -> None:
    """A catalog's flags, each with whether this method still shows its outfit."""
    access.require_owner()
    catalog = method.catalog
    listed = flags.listed(catalog.manifest.uid, skipped=widgets.warn)
    deleting.undo_button(
        lambda gone: isinstance(gone, Flag) and gone.catalog == catalog.manifest.uid, flags.save
    )
    if not listed:
        st.info("No outfit is flagged. Click an outfit on the board, and press Flag.")
        return
    (name,) = board.short_names([method])
    st.caption(widgets.literal(shown_flags.still_shown(listed, {name: method})))

    def handle(act: views.Act) -> None:
        for flag in (flag for flag in listed if flag.id == act["id"]):
            if act["do"] == "unflag":
                deleting.delete(partial(flags.delete, flag))
            elif flag.query:
                question.open_on_board(catalog.manifest, method.run_id, flag.query)

    shown = place.page_of(len(listed), 18)
    markup = shown_flags.gallery(method, listed[shown])
    views.paged(markup, "flags", shown, len(listed), handle, turn=place.turn)
