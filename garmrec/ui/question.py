"""What this tab is asking. It lives in the tab's session, and can be written as a URL."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from garmrec.slots import SLOTS, Slot
from garmrec.store import runs
from garmrec.ui import visitors, widgets

if TYPE_CHECKING:
    from garmrec.recommender.method import Method

Url = dict[str, list[str]]


@dataclass
class Upload:
    """A photo at working size, and what the user has decided about it."""

    id: str
    #: None if the URL names a photo that the server does not hold for this browser.
    photo: bytes | None
    crop: list[float] | None = None
    clean: bool = True
    accepted: bool = False

    @classmethod
    def of(cls, photo: bytes) -> Upload:
        return cls(visitors.photos.keep(visitors.browser_id(), photo), photo)

    def to_url(self) -> dict[str, str]:
        return {
            "photo": self.id,
            "crop": ",".join(f"{edge:g}" for edge in self.crop or ()),
            "backdrop": "" if self.clean else "keep",
            "anyway": "yes" if self.accepted else "",
        }

    @classmethod
    def from_url(cls, url: dict[str, str]) -> Upload:
        return cls(
            url["photo"],
            visitors.photos.find(visitors.browser_id(), url["photo"]),
            crop=crop_of(url.get("crop", "")),
            clean="backdrop" not in url,
            accepted="anyway" in url,
        )


@dataclass
class Question:
    catalog: str
    slot: Slot = "top"
    item: str = ""
    upload: Upload | None = None
    profile: str = ""
    #: A second profile to stand beside the first; empty is "no profile".
    beside: str | None = None
    run: str = ""
    fhn_alone: bool = False
    #: Whether the board shows the outfits alone.
    large: bool = False
    pins: dict[Slot, str] = field(default_factory=dict)
    categories: dict[Slot, list[str]] = field(default_factory=dict)
    colours: dict[Slot, list[str]] = field(default_factory=dict)
    #: Where the user is on each page, under names such as `errors.view`. See `Place`.
    places: Url = field(default_factory=dict)

    def start_from(self, slot: Slot, item: str = "", upload: Upload | None = None) -> None:
        self.slot, self.item, self.upload = slot, item, upload
        self.pins.pop(slot, None)

    def to_url(self, page: str) -> Url:
        single = {"catalog": self.catalog, self.slot: self.item}
        if self.upload:
            single |= self.upload.to_url() | {"slot": self.slot}
        single |= {"profile": self.profile, "run": self.run, "score": "fhn" * self.fhn_alone}
        single["show"] = "outfits" if self.large else ""
        single |= {f"pin_{slot}": item for slot, item in self.pins.items()}
        if self.beside is not None:
            single["beside"] = self.beside or "none"
        url = {name: [value] for name, value in single.items() if value}
        for label, chosen in (("category", self.categories), ("colour", self.colours)):
            url |= {f"{slot}_{label}": list(values) for slot, values in chosen.items() if values}
        return url | {name: v for name, v in self.places.items() if name.startswith(f"{page}.")}

    @classmethod
    def from_url(cls, url: Url) -> Question:
        one = {name: values[-1] for name, values in url.items()}
        slot = next((slot for slot in SLOTS if slot in one or slot == one.get("slot")), SLOTS[0])
        return cls(
            catalog=one.get("catalog") or runs.on_show()[0],
            slot=slot,
            item=one.get(slot, ""),
            upload=Upload.from_url(one) if "photo" in one else None,
            profile=one.get("profile", ""),
            beside="" if one.get("beside") == "none" else one.get("beside"),
            run=one.get("run", ""),
            fhn_alone=one.get("score") == "fhn",
            large=one.get("show") == "outfits",
            pins={s: one[f"pin_{s}"] for s in SLOTS if f"pin_{s}" in one},
            categories={s: url[f"{s}_category"] for s in SLOTS if f"{s}_category" in url},
            colours={s: url[f"{s}_colour"] for s in SLOTS if f"{s}_colour" in url},
            places={name: values for name, values in url.items() if "." in name},
        )


def current() -> Question:
    """This tab's question."""
    return st.session_state["question"]


def ask(question: Question) -> None:
    """Take another question. Within one catalog, every page keeps its place."""
    before = st.session_state.get("question")
    if before and before.catalog == question.catalog:
        question.places = before.places | question.places
    st.session_state["question"] = question


def open_on_board(method: Method, top: str, user: str) -> None:
    """Go to the Recommend page, with one top under one method."""
    is_on_show = method.run_id == runs.active_id(method.catalog.manifest)
    ask(
        Question(
            method.catalog.name, item=top, profile=user, run="" if is_on_show else method.run_id
        )
    )
    widgets.go_to("recommend")


def crop_of(text: str) -> list[float] | None:
    """Left, top, right and bottom from 0 to 1, with commas between. Anything else is no crop."""
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        return None
    return [left, top, right, bottom] if 0 <= left < right <= 1 and 0 <= top < bottom <= 1 else None
