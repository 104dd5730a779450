"""Where the user is on a page. It outlasts a visit to another page, a reload and Back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from garmrec.ui import question, widgets


class Place:
    """One page's choices by name. A change of any of them turns back to a list's first page.

    `switch`, `select` and `multiselect` each show a widget and return what is chosen in it.
    """

    def __init__(self, page: str) -> None:
        self._prefix = f"{page}."

    def values(self, name: str) -> list[str]:
        return question.current().places.get(self._prefix + name, [])

    def value(
        self, name: str, options: Sequence[str] | Mapping[str, str], default: str | None = None
    ) -> str:
        """The chosen option or, if that is not on offer, the default or else the first."""
        wanted = [*self.values(name), default]
        return next(
            value for value in (*wanted, *options) if value is not None and value in options
        )

    def number(self, name: str, count: int) -> int:
        """A chosen place among so many, from 0."""
        return int(self.decimal(name, default=0, most=count - 1))

    def decimal(self, name: str, *, default: float, most: float) -> float:
        """A chosen number from 0 to `most`. Anything else in the URL is passed over."""
        with suppress(ValueError, IndexError):
            if 0 <= (value := float(self.values(name)[0])) <= most:
                return value
        return default

    def set(self, name: str, value: str | list[str]) -> None:
        """An empty value forgets the choice."""
        places = question.current().places
        for stale in (name, "page"):
            places.pop(self._prefix + stale, None)
        if value:
            places[self._prefix + name] = [value] if isinstance(value, str) else list(value)

    def clear(self) -> None:
        places = question.current().places
        for name in [name for name in places if name.startswith(self._prefix)]:
            del places[name]

    def switch(
        self,
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
        default: str | None = None,
    ) -> str:
        return self._choose(widgets.switch, label, name, options, default)

    def select(
        self,
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
        width: int,
        default: str | None = None,
    ) -> str:
        box = partial(st.selectbox, label_visibility="collapsed", width=width)
        return self._choose(box, label, name, options, default)

    def multiselect(self, label: str, name: str, options: Sequence[str], **look: Any) -> list[str]:
        chosen = self.values(name)
        st.multiselect(label, sorted({*options, *chosen}), **self._bound(name, chosen), **look)
        return chosen

    def page_of(self, total: int, size: int) -> slice:
        """The part of a long list that is on show. Give `turn` to `views.paged` with it."""
        page = self.number("page", -(-total // size))
        return slice(page * size, (page + 1) * size)

    def turn(self, page: int) -> None:
        self.set("page", str(page) if page else "")

    def _choose(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
        default: str | None,
    ) -> str:
        names = options if isinstance(options, Mapping) else {option: option for option in options}
        chosen = self.value(name, names, default)
        widget(label, **widgets.by_id(names), **self._bound(name, chosen))
        return chosen

    def _bound(self, name: str, value: Any) -> dict[str, Any]:
        return widgets.bound(self._prefix + name, value, partial(self.set, name))
