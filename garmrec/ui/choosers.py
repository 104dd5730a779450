"""Choosing a catalog, a run and a profile."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from garmrec.errors import GarmrecError, NotTrainedError
from garmrec.query import Profile
from garmrec.recommender import opening
from garmrec.recommender.method import Method, Scorer
from garmrec.ui import access, question, widgets
from garmrec.ui.place import Place
from garmrec.ui.question import Question
from garmrec.workspace import catalogs, runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.catalog.catalog import Catalog
lazy from garmrec.recommender.stages import Stages


def catalog() -> Manifest:
    """The catalog box. Every page shares its choice."""
    asked, names = question.current(), catalogs.names()
    st.selectbox(
        "Catalog",
        names,
        format_func=lambda name: "sample (drawn)" if name == names[0] else name,
        index=None if asked.catalog not in names else 0,
        label_visibility="collapsed",
        placeholder="Choose a catalog",
        width=170,
        **widgets.bound(
            "catalog_box",
            asked.catalog if asked.catalog in names else None,
            lambda name: question.ask(Question(name or names[0])),
        ),
    )
    manifest = catalogs.manifest(asked.catalog)
    drop_missing_run()
    return manifest


def drop_missing_run() -> None:
    """Go on with the model on show, and say so, if the chosen run has been deleted."""
    asked = question.current()
    if asked.run:
        manifest = catalogs.manifest(asked.catalog)
        try:
            opening.checked_id(manifest, asked.run)
        except GarmrecError as error:
            asked.run = ""
            widgets.tell(f"{error} The run on show is used instead.", problem=True)
            st.rerun()


def drop_missing_profiles(opened: Catalog) -> None:
    """Go on without a chosen profile that has been deleted, and say so."""
    asked = question.current()
    for key, drop in (
        (asked.query.profile_id, partial(asked.choose_profile, "")),
        (asked.beside or "", partial(setattr, asked, "beside", None)),
    ):
        try:
            resolved(opened, key)
        except GarmrecError as error:
            drop()
            widgets.tell(f"{error} It is left out.", problem=True)
            st.rerun()


def title(text: str) -> Manifest:
    """A page's heading, with the catalog box."""
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.header(text, anchor=False, width="content")
        return catalog()


def run(manifest: Manifest, *, width: int, labelled: bool = False) -> None:
    """The box of runs and baselines. Choosing here changes this tab alone."""
    asked, names, on_show = question.current(), opening.titles(manifest), runs.active_id(manifest)
    chosen = asked.run if asked.run in names else on_show
    change = widgets.bound(
        "run_box", chosen, lambda run: setattr(asked, "run", "" if run == on_show else run or "")
    )
    st.selectbox(
        "Run",
        **widgets.by_id(names),
        **change,
        index=0 if chosen else None,
        placeholder="Choose a simple rule",
        width=width,
        label_visibility="visible" if labelled else "collapsed",
    )


def split(place: Place, *methods: Scorer) -> str:
    """The switch between the splits that all these methods can be scored on."""
    can_be_valid = not any(method.why_not_scored("valid") for method in methods)
    splits = ["test", "valid"] if can_be_valid else ["test"]
    return place.switch("Split", "split", {name: name.title() for name in splits})


def scorer(wanted: str | None = None) -> Scorer:
    """What this tab's question is put to, or another run or rule of its catalog."""
    asked = question.current()
    catalog, wanted = asked.catalog, wanted or asked.run or None
    place = st.empty()  # on every run, or what follows would move up and be built anew
    if found := opening.loaded(catalog, wanted):
        return found
    with place.container(), st.spinner("Loading the model"), widgets.working() as progress:
        found = opening.shared(catalog, wanted, progress)
        found.prepare()
    place.empty()
    return found


def method(wanted: str | None = None) -> Method:
    """The same, for a page that shows outfits."""
    found = scorer(wanted)
    found.catalog.require_photos()
    return found.as_method()


def stages() -> Stages:
    """Those of this tab's method, for a page that needs a trained model."""
    if (found := method().stages) is None:
        raise NotTrainedError("This needs a trained model. Choose one in the box of runs.")
    return found


def profile(
    opened: Catalog, label: str, value: str | None, change: Callable[[Any], Any], **look: Any
) -> None:
    """A profile box: nobody, the profiles built from likes, then the catalog's users."""
    built = {p.id: p.name for p in access.profiles(opened.manifest.uid).all()}
    names = {"": "No profile", **built, **opened.user_names}
    bound = widgets.bound(f"{label}_box", value if value in names else None, change)
    st.selectbox(
        label,
        **widgets.by_id(names),
        index=0 if value in names and "placeholder" not in look else None,
        **bound,
        **look,
    )


def resolved(opened: Catalog, key: str) -> str | Profile:
    """A profile as the recommender takes it. A guest cannot name the owner's."""
    if not key or key in opened.user_names:
        return key
    if found := access.profiles(opened.manifest.uid).find(key):
        return found
    raise GarmrecError(f"The catalog {opened.name!r} has no profile {key!r}.")
