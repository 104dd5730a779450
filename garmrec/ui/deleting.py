"""Deleting a case or a profile, and taking that back."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from garmrec.store.cases import Case
from garmrec.store.profiles import Profile
from garmrec.ui import visitors, widgets


def button(kind: str, key: str, delete: Callable[[], Case | Profile]) -> None:
    """A menu that confirms. It belongs to one id, so a second click cannot reach another."""
    deleted = visitors.current().deleted
    with st.popover("Delete", icon=":material/delete:", key=f"delete_menu_{key}"):
        st.button(
            f"Delete this {kind}",
            type="primary",
            key=f"delete_{key}",
            on_click=widgets.guarded(lambda: deleted.append(delete())),
        )


def undo_button(wanted: Callable[[Case | Profile], bool], restore: Callable[[Any], Any]) -> None:
    """Offer to bring back the last wanted thing that was deleted from this browser."""
    deleted = visitors.current().deleted
    last = next((gone for gone in reversed(list(deleted)) if wanted(gone)), None)
    if last is None:
        return

    def undo() -> None:
        if last in deleted:  # another tab may have brought it back, and changed it since
            restore(last)
            with suppress(ValueError):
                deleted.remove(last)

    name = last.title if isinstance(last, Case) else last.name
    st.button(
        widgets.literal(f"Undo deleting “{name if len(name) <= 30 else name[:29] + '…'}”"),
        icon=":material/restore_from_trash:",
        key=f"restore_{last.id}",
        on_click=widgets.guarded(undo),
    )
