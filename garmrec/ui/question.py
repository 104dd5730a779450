"""What this tab is asking. It lives in the tab's session, and can be written as a URL."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from garmrec.catalog.audiences import AUDIENCES
from garmrec.errors import GarmrecError
from garmrec.recommender.limits import Limits, amount_of
from garmrec.slots import SLOTS, Slot
from garmrec.ui import visitors, widgets
from garmrec.workspace import runs
lazy from garmrec.recommender.method import Method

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
    limits: Limits = field(default_factory=Limits)
    #: Where the user is on each page, under names such as `errors.view`. See `Place`.
    places: Url = field(default_factory=dict)

    @property
    def pins(self) -> dict[Slot, str]:
        return self.limits.pins

    @pins.setter
    def pins(self, pins: dict[Slot, str]) -> None:
        self.limits = replace(self.limits, pins=pins)

    def start_from(self, slot: Slot, item: str = "", upload: Upload | None = None) -> None:
        self.slot, self.item, self.upload = slot, item, upload
        self.pins.pop(slot, None)

    def to_url(self, page: str) -> Url:
        single = {"catalog": self.catalog, self.slot: self.item}
        if self.upload:
            single |= self.upload.to_url() | {"slot": self.slot}
        single |= {"profile": self.profile, "run": self.run, "score": "fhn" * self.fhn_alone}
        single["show"] = "outfits" if self.large else ""
        if self.beside is not None:
            single["beside"] = self.beside or "none"
        url = {name: [value] for name, value in single.items() if value}
        url |= _limits_to_url(self.limits)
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
            limits=_limits_from_url(url),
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
    """Go to the Recommend page, with one top under one method, as evaluation asks it."""
    is_on_show = method.run_id == runs.active_id(method.catalog.manifest)
    ask(
        Question(
            method.catalog.name,
            item=top,
            profile=user,
            run="" if is_on_show else method.run_id,
            limits=Limits(out_of_stock=bool(method.catalog.sold_out.any())),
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


def _limits_to_url(limits: Limits) -> Url:
    single = {f"pin_{slot}": item for slot, item in limits.pins.items()}
    for end, by_slot in (("min", limits.min_prices), ("max", limits.max_prices)):
        single |= {f"{slot}_{end}_price": f"{price:.15g}" for slot, price in by_slot.items()}
    single["for"] = limits.audience
    single["stock"] = "any" if limits.out_of_stock else ""
    single["audiences"] = "mixed" if limits.mix_audiences else ""
    url = {name: [value] for name, value in single.items() if value}
    for one in limits.label_filters:
        url |= {f"{slot}_{one.name}": list(own) for slot, own in one.by_slot.items() if own}
    return url


def _limits_from_url(url: Url) -> Limits:
    """A price or an audience that is none is passed over."""
    last = {name: values[-1] for name, values in url.items()}
    limits = Limits(
        pins={slot: last[f"pin_{slot}"] for slot in SLOTS if f"pin_{slot}" in last},
        audience=last["for"] if last.get("for") in AUDIENCES else "",
        out_of_stock=last.get("stock") == "any",
        mix_audiences=last.get("audiences") == "mixed",
    )
    for slot in SLOTS:
        for one in limits.label_filters:
            if values := url.get(f"{slot}_{one.name}"):
                one.by_slot[slot] = values
        for end, by_slot in (("min", limits.min_prices), ("max", limits.max_prices)):
            with suppress(GarmrecError):
                by_slot[slot] = amount_of(last.get(f"{slot}_{end}_price", ""))
    return limits
