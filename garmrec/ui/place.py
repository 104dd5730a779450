"""Where the user is on a page. It outlasts a visit to another page, a reload and Back."""

from collections.abc import Callable, Mapping, Sequence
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

    def value(self, name: str, options: Sequence[str] | Mapping[str, str]) -> str:
        """The chosen option, or the first if that is not on offer."""
        return next((value for value in self.values(name) if value in options), next(iter(options)))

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

    def switch(self, label: str, name: str, options: Sequence[str] | Mapping[str, str]) -> str:
        return self._choose(widgets.switch, label, name, options)

    def select(
        self, label: str, name: str, options: Sequence[str] | Mapping[str, str], width: int
    ) -> str:
        box = partial(st.selectbox, label_visibility="collapsed", width=width)
        return self._choose(box, label, name, options)

    def multiselect(self, label: str, name: str, options: Sequence[str], **look: Any) -> list[str]:
        chosen = self.values(name)
        st.multiselect(label, sorted({*options, *chosen}), **self._bound(name, chosen), **look)
        return chosen

    def page_of(self, total: int, size: int) -> slice:
        """The part of a long list that is on show. Give `turn` to `views.paged` with it."""
        pages = [str(page) for page in range(max(1, -(-total // size)))]
        page = int(self.value("page", pages))
        return slice(page * size, (page + 1) * size)

    def turn(self, page: int) -> None:
        self.set("page", str(page) if page else "")

    def _choose(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
    ) -> str:
        names = options if isinstance(options, Mapping) else {option: option for option in options}
        chosen = self.value(name, names)
        widget(label, **widgets.by_id(names), **self._bound(name, chosen))
        return chosen

    def _bound(self, name: str, value: Any) -> dict[str, Any]:
        return widgets.bound(self._prefix + name, value, partial(self.set, name))
