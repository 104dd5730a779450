"""A searchable, paged grid of one slot's items."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import streamlit as st

from garmrec.catalog.catalog import Catalog
from garmrec.report import html, pictures
from garmrec.slots import Slot
from garmrec.ui import views, widgets


@lru_cache(6)
def order(catalog: Catalog, slot: Slot) -> np.ndarray:
    """A fixed shuffle. Added items come first, then tops that no model has trained on."""
    rows = np.random.default_rng(3).permutation(catalog.rows(slot))
    trained = np.isin(rows, catalog.split("train", "valid")["top"])
    return rows[np.lexsort((trained, -catalog.items["pack"].to_numpy()[rows]))]


def show(
    catalog: Catalog,
    slot: Slot,
    words: str,
    key: str,
    handle: Callable[[views.Act], Any],
    *,
    size: int,
    tile: int,
    captions: bool = False,
    movable: np.ndarray | None = None,
    dialog: bool = False,
) -> None:
    """With `movable`, any item can be removed, and those rows can be given another slot."""
    rows = order(catalog, slot)
    if words.strip():
        with st.spinner("Searching"):
            rows = rows[np.isin(rows, catalog.matching(slot, words))]
    shown = widgets.page_of(key, len(rows), size, reset_on=(catalog.name, slot, words))
    free = [] if movable is None else catalog.ids[movable[np.isin(movable, rows[shown])]]
    markup = html.render(
        "gallery",
        items=pictures.items(catalog, rows[shown]),
        tile=tile,
        captions=captions,
        removable=movable is not None,
        movable=set(free),
    )
    views.paged(markup, key, shown, len(rows), handle, dialog=dialog)
