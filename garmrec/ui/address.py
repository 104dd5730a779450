"""The URL follows the question, and the question follows the URL after a reload or Back."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from garmrec.catalog.audiences import AUDIENCES
from garmrec.errors import GarmrecError
from garmrec.query import (
    FHN_ALONE,
    LABEL_FILTERS,
    PRICE_FILTERS,
    Filter,
    Photo,
    Piece,
    Query,
    amount_of,
)
from garmrec.slots import SLOTS
from garmrec.ui import access, question
from garmrec.ui.place import Place
from garmrec.ui.question import Question
from garmrec.workspace import runs

type Url = dict[str, list[str]]


def follow(page: str) -> None:
    """Begin a run of this page."""
    st.session_state["page"] = page
    if "question" not in st.session_state:
        question.ask(from_url(_url()))
    elif _went_back():
        named = from_url(_url())
        Place(page).clear()
        question.ask(named)


def publish() -> None:
    """Write the question, and the place on this page, into the URL."""
    page = st.session_state["page"]
    url = to_url(question.current(), page)
    # The URL that opened the tab stays until something changes. To spell it out would add a step
    # to the history, because page.js has not loaded yet.
    opening = st.session_state.setdefault("opening", (page, url))
    if "published" not in st.session_state and opening == (page, url):
        return
    if url != _url() or url != st.session_state.get("published"):
        st.query_params.from_dict(url)
    st.session_state["published"] = url


def to_url(asked: Question, page: str) -> Url:
    """The question, and the place on one page."""
    query, start = asked.query, asked.query.start
    single = {"catalog": asked.catalog, start.slot: start.id}
    if photo := start.photo:
        single |= {
            "photo": photo.name,
            "crop": ",".join(f"{edge:g}" for edge in photo.crop or ()),
            "backdrop": "" if photo.clean else "keep",
            "anyway": "yes" if asked.accepted == start else "",
            "slot": start.slot,
        }
    single |= {
        "profile": query.profile_id,
        "run": asked.run,
        "score": "fhn" if query.ranking == FHN_ALONE else "",
        "show": "outfits" if asked.large else "",
        "beside": "" if asked.beside is None else asked.beside or "none",
        **{f"pin_{slot}": item for slot, item in query.pins.items()},
        "currency": query.currency,
        "for": query.audience,
        "stock": "any" if query.out_of_stock else "",
        "audiences": "mixed" if query.mix_audiences else "",
    }
    url = {name: [value] for name, value in single.items() if value}
    for slot, name in product(SLOTS, (*PRICE_FILTERS, *LABEL_FILTERS)):
        if values := query.values(slot, name):
            url[f"{slot}_{name}"] = [f"{v:.15g}" if name in PRICE_FILTERS else v for v in values]
    return url | {name: v for name, v in asked.places.items() if name.startswith(f"{page}.")}


def from_url(url: Url) -> Question:
    """A price or an audience that is none is passed over, as is a limit on the start's own slot."""
    one = {name: values[-1] for name, values in url.items()}
    slot = next((slot for slot in SLOTS if slot in one or slot == one.get("slot")), SLOTS[0])
    start = Piece(slot, photo=_photo(one)) if "photo" in one else Piece(slot, one.get(slot, ""))
    query = Query(
        given=(start,),
        profile=one.get("profile", ""),
        filters=tuple(found for found in _filters(url) if found.slot != slot),
        currency=one.get("currency", ""),
        audience=one["for"] if one.get("for") in AUDIENCES else "",
        out_of_stock=one.get("stock") == "any",
        mix_audiences=one.get("audiences") == "mixed",
        ranking=FHN_ALONE if one.get("score") == "fhn" else frozendict(),
    )
    return Question(
        one.get("catalog") or runs.on_show()[0],
        query.pinning({slot: one.get(f"pin_{slot}") for slot in SLOTS}),
        run=one.get("run", ""),
        beside="" if one.get("beside") == "none" else one.get("beside"),
        large=one.get("show") == "outfits",
        accepted=start if "anyway" in one else None,
        places={name: values for name, values in url.items() if "." in name},
    )


def crop_of(text: str) -> tuple[float, ...] | None:
    """Left, top, right and bottom from 0 to 1, with commas between. Anything else is no crop."""
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        return None
    return (left, top, right, bottom) if 0 <= left < right <= 1 and 0 <= top < bottom <= 1 else None


def _photo(url: dict[str, str]) -> Photo:
    """It has no data if the server does not hold that photo for this browser."""
    data = access.photos.find(access.browser_id(), url["photo"]) or b""
    return Photo(data, url["photo"], crop_of(url.get("crop", "")), clean="backdrop" not in url)


def _filters(url: Url) -> Iterator[Filter]:
    for slot in SLOTS:
        for name in LABEL_FILTERS:
            yield from (Filter(name, value, slot) for value in url.get(f"{slot}_{name}", ()))
        for name in PRICE_FILTERS:
            with suppress(GarmrecError):
                yield Filter(name, amount_of(url.get(f"{slot}_{name}", [""])[-1]), slot)


def _went_back() -> bool:
    """Whether Back or Forward caused this run.

    A changed URL is only a fallback: a quick second click also arrives with the URL of before.
    """
    changed = bool(_url()) and _url() != st.session_state.get("published", _url())
    return bool(getattr(get_script_run_ctx(), "is_history_navigation", changed))


def _url() -> Url:
    return {name: st.query_params.get_all(name) for name in st.query_params}
