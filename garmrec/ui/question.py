"""What this tab is asking. It lives in the tab's session, and all but an upload in its URL."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from garmrec.slots import SLOTS, Slot
from garmrec.store import runs


@dataclass
class Upload:
    """A photo at working size, and what the user has decided about it."""

    photo: bytes
    crop: list[float] | None = None
    clean: bool = True
    accepted: bool = False
    #: The garment that a model made of it, and the settings that it was made under.
    seen: tuple[Any, Any] | None = None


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
    pins: dict[Slot, str] = field(default_factory=dict)
    categories: dict[Slot, list[str]] = field(default_factory=dict)
    colours: dict[Slot, list[str]] = field(default_factory=dict)

    def start_from(self, slot: Slot, item: str = "", upload: Upload | None = None) -> None:
        self.slot, self.item, self.upload = slot, item, upload
        self.pins.pop(slot, None)

    def to_url(self) -> dict[str, list[str]]:
        single = {
            "catalog": self.catalog,
            self.slot: self.item,
            "profile": self.profile,
            "run": self.run,
        }
        single |= {f"pin_{slot}": item for slot, item in self.pins.items()}
        found = {name: [value] for name, value in single.items() if value}
        for kind, chosen in (("category", self.categories), ("colour", self.colours)):
            found |= {f"{slot}_{kind}": values for slot, values in chosen.items() if values}
        return found | ({} if self.beside is None else {"beside": [self.beside or "none"]})

    @classmethod
    def from_url(cls, url: dict[str, list[str]]) -> "Question":
        one = {name: values[-1] for name, values in url.items()}
        slot = next((slot for slot in SLOTS if slot in one), SLOTS[0])
        return cls(
            catalog=one.get("catalog") or runs.on_show()[0],
            slot=slot,
            item=one.get(slot, ""),
            profile=one.get("profile", ""),
            beside="" if one.get("beside") == "none" else one.get("beside"),
            run=one.get("run", ""),
            pins={s: one[f"pin_{s}"] for s in SLOTS if f"pin_{s}" in one},
            categories={s: url[f"{s}_category"] for s in SLOTS if f"{s}_category" in url},
            colours={s: url[f"{s}_colour"] for s in SLOTS if f"{s}_colour" in url},
        )


def current() -> Question:
    """This tab's question. A URL that the app did not write, as after Back, takes over."""
    url = _url()
    if "question" not in st.session_state or (url and url != st.session_state.get("url")):
        st.session_state["question"], st.session_state["url"] = Question.from_url(url), url
    return st.session_state["question"]


def ask(question: Question) -> None:
    current()
    st.session_state["question"] = question


def publish(*, whole: bool = False) -> None:
    """Write the catalog, or the whole question, into the URL."""
    question = current()
    url = question.to_url() if whole else {"catalog": [question.catalog]}
    if url != _url():
        st.query_params.from_dict(url)
    st.session_state["url"] = url


def _url() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
