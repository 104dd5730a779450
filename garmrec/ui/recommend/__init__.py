"""The Recommend page."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.mutable_popover_container import PopoverContainer

from garmrec.catalog.catalog import Catalog
from garmrec.errors import NotTrainedError
from garmrec.query import FHN_ALONE
from garmrec.recommender.method import Method
from garmrec.slots import SLOTS, Slot
from garmrec.ui import address, choosers, gallery, live_board, question, real_photos, views, widgets
from garmrec.ui.question import Question
from garmrec.ui.recommend import filters, upload_form

_NARROW = """<style>
.st-key-sides > :first-child {flex: 0 0 250px}
.st-key-sides > :last-child {flex: 1 1 480px; min-width: 0}
@media (max-width: 820px) {
  .st-key-sides {gap: 0.5rem}
  .st-key-sides > :first-child {flex: 1 1 100%; min-width: 0}
  .st-key-toolbar {gap: 0.4rem}
  .st-key-toolbar > :has([data-testid=stSelectbox]) {flex: 1 1 40%; min-width: 0}
}
</style>"""


def show() -> None:
    st.html(_NARROW)
    asked = question.current()
    with (toolbar := st.container(horizontal=True, vertical_alignment="center", key="toolbar")):
        manifest = choosers.catalog()
    try:
        method = choosers.method()
    except NotTrainedError:
        with toolbar:  # a simple rule needs no training
            choosers.run(manifest, width=230)
        raise
    with toolbar:
        _toolbar(method, asked)
    _sides(_in_toolbar(asked))


@st.fragment
def _sides(in_toolbar: tuple) -> None:
    """All below the toolbar. A click here redraws no more, unless the toolbar shows its effect."""
    asked = question.current()
    if in_toolbar != _in_toolbar(asked):
        st.rerun()
    with widgets.plainly():
        choosers.drop_missing_run()
        method = choosers.method()
        catalog = method.catalog
        choosers.drop_missing_profiles(catalog)
        _follow_items(catalog, asked)
        if not asked.query.has_start:
            slot = next(
                slot for slot in (asked.query.start.slot, *SLOTS) if len(catalog.rows(slot))
            )
            asked.start_from(slot, catalog.ids[gallery.order(catalog, slot)[0]])
        address.publish()
        notices = st.container()
        with st.container(horizontal=True, key="sides", gap="medium"):
            left, right = st.container(), st.container()
        card = left.container()
        with left:
            with st.container():  # always there, so that the picker keeps its place
                real_photos.offer()
            _picker(catalog, asked)
        with notices, widgets.plainly():
            widgets.tell_pending(inline=True)
            upload_form.problem()
            _answer(method, asked, card, right)


def _in_toolbar(asked: Question) -> tuple:
    return asked.catalog, asked.query.start.slot, asked.query.profile, list(asked.query.pins)


def _follow_items(catalog: Catalog, asked: Question) -> None:
    """Start from an item's present slot, and let go of a pin whose item has left its slot."""
    start = asked.query.start
    if start.id and (row := catalog.find(start.slot, start.id)) >= 0:
        asked.start_from(catalog.slot_of(row), start.id)
    for slot, item in asked.query.pins.items():
        if catalog.find(slot, item, follow=False) < 0:
            asked.pin({slot: None})
            widgets.tell(f"The catalog has no {slot} {item!r}, so it is unpinned.", problem=True)
            st.rerun()


def _answer(method: Method, asked: Question, card: DeltaGenerator, right: DeltaGenerator) -> None:
    adjustments, place = card.container(), card.container()
    if photo := asked.query.start.photo:
        with adjustments:
            upload_form.adjustments(asked, photo)
        if (seen := upload_form.garment(method, asked, photo)) is None:
            return
        with adjustments:
            upload_form.piece_chooser(asked, photo, seen)
    query = replace(asked.query, profile=choosers.resolved(method.catalog, asked.query.profile_id))
    beside = asked.beside and choosers.resolved(method.catalog, asked.beside)
    drawn = live_board.drawn(method, query, beside, large=asked.large)
    with right:
        views.view(drawn.board, "board", live_board.handle)
    with place:
        views.view(drawn.card, "start")
    live_board.open_dialog(drawn.answers)


def _toolbar(method: Method, asked: Question) -> None:
    catalog = method.catalog
    choosers.profile(
        catalog,
        "Profile",
        asked.query.profile_id,
        asked.choose_profile,
        label_visibility="collapsed",
        width=230,
    )
    upload_form.button()
    filters.menu(catalog, asked)
    with _menu("Two profiles", "group", asked.beside) as menu:
        if menu.open:
            choosers.profile(
                catalog,
                "A second profile",
                asked.beside,
                partial(setattr, asked, "beside"),
                placeholder="None",
                width=280,
            )
    with _menu("Model", "tune", (asked.run, asked.query.ranking)) as menu:
        if menu.open:
            _model_menu(method, asked)
    for verb, label, icon in (("why_not", "Why not that?", "help"), ("save", "Save", "bookmark")):
        st.button(
            label, icon=f":material/{icon}:", on_click=live_board.handle, args=({"do": verb},)
        )
    st.toggle(
        "Outfits only",
        disabled=asked.beside is not None,
        **widgets.bound("large", asked.large, partial(setattr, asked, "large")),
    )
    for slot in asked.query.pins:
        st.button(
            f"Unpin the {slot}",
            icon=":material/keep_off:",
            type="primary",
            on_click=asked.pin,
            args=({slot: None},),
        )
    if asked.beside is not None:
        st.button(
            "One profile",
            icon=":material/close:",
            type="primary",
            on_click=setattr,
            args=(asked, "beside", None),
        )
    if asked.run:
        st.button(
            "Back to the run on show", type="primary", on_click=setattr, args=(asked, "run", "")
        )


def _menu(label: str, icon: str, choice: object) -> PopoverContainer:
    """A menu that closes when its choice changes, as it would cover the result."""
    key = f"{icon}_menu"
    if st.session_state.setdefault(f"{key}_choice", choice) != choice:
        st.session_state.update({key: False, f"{key}_choice": choice})
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")


def _model_menu(method: Method, asked: Question) -> None:
    choosers.run(method.catalog.manifest, width=320, labelled=True)
    if method.stages and method.stages.ranking.outfits == "all":
        st.toggle(
            "Judge only by what goes together (FHN alone)",
            help="As the Fashion Hash Net's paper does. This favours rare and loud pieces.",
            **widgets.bound(
                "fhn_alone",
                asked.query.ranking == FHN_ALONE,
                lambda on: asked.change(ranking=FHN_ALONE if on else frozendict()),
            ),
        )


def _picker(catalog: Catalog, asked: Question) -> None:
    names: dict[Slot, str] = {"top": "Tops", "bottom": "Bottoms", "shoes": "Shoes"}
    slots = [slot for slot in SLOTS if len(catalog.rows(slot))]
    slot = widgets.switch(
        "Start from",
        slots,
        default=slots[0],
        format_func=names.__getitem__,
        width="stretch",
    )
    words = widgets.search_box()
    gallery.show(catalog, slot, words, "gallery", live_board.handle, size=20, tile=56)
