"""What this tab is asking, and of which method. It lives in the tab's session."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from garmrec.query import Photo, Piece, Profile, Query
from garmrec.slots import Slot
from garmrec.ui import access, widgets
from garmrec.workspace import runs
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.profiles import Profiles


@dataclass
class Question:
    """A query, and how the board shows its answer. Profiles are named by their ids."""

    catalog: str
    query: Query = field(default_factory=Query)
    #: Empty is the run on show.
    run: str = ""
    #: A second profile to stand beside the first; empty is "no profile".
    beside: str | None = None
    #: Whether the board shows the outfits alone.
    large: bool = False
    #: The piece of a photo, as it is cropped, that the user wants although it looks like another.
    accepted: Piece | None = None
    #: Where the user is on each page, under names such as `errors.view`. See `Place`.
    places: dict[str, list[str]] = field(default_factory=dict)

    def change(self, **fields: Any) -> None:
        """Ask the same with other values of these fields of the query."""
        self.query = replace(self.query, **fields)

    def start_from(self, slot: Slot, item: str = "", photo: Photo | None = None) -> None:
        self.query = self.query.starting_from(Piece(slot, item, photo))

    def pin(self, ids: dict[Slot, str | None]) -> None:
        self.query = self.query.pinning(ids)

    def choose_profile(self, key: str | None) -> None:
        self.change(profile=key or "")


def current() -> Question:
    """This tab's question."""
    return st.session_state["question"]


def ask(question: Question) -> None:
    """Take another question. Within one catalog, every page keeps its place."""
    before = st.session_state.get("question")
    if before and before.catalog == question.catalog:
        question.places = before.places | question.places
    st.session_state["question"] = question


def held(photo: Photo) -> Photo:
    """A photo that the server holds for this browser, under the name by which a URL finds it."""
    return replace(photo, name=access.photos.keep(access.browser_id(), photo.data))


def open_on_board(
    catalog: Manifest,
    run: str | None,
    query: Query,
    *,
    beside: str | Profile | None = None,
    large: bool = False,
) -> None:
    """Go to the Recommend page with a question that was kept. Likes come back as they were then."""

    def key(profile: str | Profile) -> str:
        if isinstance(profile, Profile):
            return Profiles(catalog.uid).as_saved(profile).id
        return profile

    asked = Question(catalog.name, replace(query, profile=key(query.profile)), large=large)
    asked.run = "" if run == runs.active_id(catalog) else run or ""
    asked.beside = None if beside is None else key(beside)
    if photo := query.start.photo:
        asked.start_from(query.start.slot, photo=held(photo))
        asked.accepted = asked.query.start
    ask(asked)
    widgets.go_to("recommend")
