"""The Profiles page: build a taste from likes."""

from functools import partial
from typing import Any

import streamlit as st

from garmrec.catalog.catalog import Catalog
from garmrec.query import Profile
from garmrec.recommender import spread
from garmrec.recommender.stages import Stages
from garmrec.report import html, pictures
from garmrec.ui import access, choosers, deleting, live_board, question, views, widgets
from garmrec.workspace.profiles import MAX_NAME, PhotoOf, Profiles, exported


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        manifest = choosers.title("Profiles")
        choosers.run(manifest, width=230)
    stages, asked = choosers.stages(), question.current()
    choosers.drop_missing_profiles(stages.catalog)
    profiles = access.profiles(manifest.uid)
    profile = profiles.find(asked.query.profile_id)
    _toolbar(stages.catalog, profiles, profile)
    if not stages.model.metadata.users:
        st.warning(
            "This model was trained without users, so likes change its outfits only roughly."
        )
    left, right = st.columns([3, 2], gap="large")
    with left:
        _spread(stages, profile)
    with right:
        _opinions(stages.catalog, profile)
        if profile and len(rows := spread.favoured(stages, profile, 12)):
            st.subheader("Bottoms that this taste favours", anchor=False)
            choices = [{"bottom": item} for item in stages.catalog.ids[rows]]
            markup = _grid(stages.catalog, choices, profile, 76)
            views.view(markup, "favoured", live_board.rate)


def _opinions(catalog: Catalog, profile: Profile | None) -> None:
    latest = profile.opinions[::-1] if profile else []
    for liked, title, hint in (
        (True, "Liked", "Press ♥ under five to ten pieces. That is enough for a taste."),
        (False, "Not for me", "Press ✕ under what you would not wear."),
    ):
        st.subheader(title, anchor=False)
        rated = [opinion["pieces"] for opinion in latest if opinion["liked"] == liked]
        shown = widgets.page_of(title, len(rated), 12)
        markup = _grid(catalog, rated[shown], profile, 76, hint)
        views.paged(markup, title, shown, len(rated), live_board.rate)


def _toolbar(catalog: Catalog, profiles: Profiles, profile: Profile | None) -> None:
    asked, photo_of = question.current(), partial(pictures.photo_of, catalog)
    names = {"": "A new profile"} | {p.id: p.name for p in profiles.all(skipped=widgets.warn)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = widgets.bound("built_box", profile.id if profile else "", asked.choose_profile)
        st.selectbox("Profile", **widgets.by_id(names), width=220, **bound)

        def rename(name: str) -> None:
            # A first like may have started the profile while its name was typed.
            if named := profile or profiles.find(asked.query.profile_id):
                profiles.rename(named.id, name)
            else:
                asked.choose_profile(profiles.create(name).id)

        widgets.stored_text("profile", width=220).text_input(
            "Name",
            max_chars=MAX_NAME,
            placeholder="My taste",
            **widgets.bound("name_box", profile.name if profile else "", rename),
        )
        if profile:
            st.button("See outfits", type="primary", on_click=widgets.go_to, args=("recommend",))
            st.button(
                "Undo",
                icon=":material/undo:",
                disabled=not profile.earlier,
                on_click=widgets.guarded(profiles.undo),
                args=(profile.id,),
            )
            if st.button("Export", icon=":material/download:"):
                views.download("profile.json", exported(profile, photo_of))
            deleting.button("profile", profile.id, partial(_delete, profiles, profile.id))
        file = widgets.file_taker(
            "profile_file", lambda file: _add(profiles, file.getvalue(), photo_of)
        )
        with st.popover("Import", icon=":material/upload:", key=f"menu_{file['key']}"):
            st.file_uploader("An exported profile", type="json", max_upload_size=1, **file)
        deleting.undo_button(
            lambda gone: isinstance(gone, Profile) and gone.catalog == profiles.catalog,
            partial(_restore, profiles),
        )


def _delete(profiles: Profiles, key: str) -> Profile:
    asked = question.current()
    asked.choose_profile("")
    if asked.beside == key:
        asked.beside = None
    return profiles.delete(key)


def _restore(profiles: Profiles, profile: Profile) -> None:
    profiles.restore(profile)
    question.current().choose_profile(profile.id)


def _add(profiles: Profiles, data: bytes, photo_of: PhotoOf) -> None:
    profile, left_out = profiles.add_exported(data, photo_of)
    question.current().choose_profile(profile.id)
    if left_out:
        widgets.tell(
            f"Left out {left_out} of {left_out + len(profile.opinions)} opinions, because this "
            "catalog does not have their garments.",
            problem=True,
        )


def _spread(stages: Stages, profile: Profile | None) -> None:
    catalog, seed = stages.catalog, st.session_state.setdefault("spread", 0)
    st.subheader("Like or reject a few", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = widgets.switch(
            "Show",
            ["Bottoms", "Shoes", "Tops", "Outfits"],
            default="Bottoms",
        )
        st.button(
            "Others",
            icon=":material/refresh:",
            on_click=st.session_state.__setitem__,
            args=("spread", seed + 1),
        )
    choices: list[dict[Any, int]]
    if shown == "Outfits":
        choices = spread.outfits(stages, 12, seed)
    else:
        slot = {"Bottoms": "bottom", "Shoes": "shoes", "Tops": "top"}[shown]
        choices = [{slot: row} for row in spread.garments(stages, slot, 24, seed)]  # type: ignore[arg-type]
    named = [{slot: catalog.ids[row] for slot, row in choice.items()} for choice in choices]
    views.view(
        _grid(catalog, named, profile, 116, "The catalog has none."),
        "spread_view",
        live_board.rate,
    )
    if catalog.manifest.drawn:
        st.caption("These garments are drawn.")


def _grid(
    catalog: Catalog,
    choices: list[dict[Any, str]],
    profile: Profile | None,
    tile: int,
    empty: str = "",
) -> views.Markup:
    shown = [
        (c, pictures.items(catalog, [catalog.find(s, i) for s, i in c.items()])) for c in choices
    ]
    return html.render("rating", choices=shown, profile=profile, tile=tile, empty=empty)
