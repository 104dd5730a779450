"""Deleting a case, a profile or a flag, and taking that back."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from garmrec.query import Profile
from garmrec.ui import access, widgets
from garmrec.workspace.cases import Case
from garmrec.workspace.flags import Flag

Deletable = Case | Flag | Profile


def delete(remove: Callable[[], Deletable]) -> None:
    """Remove something, so that this browser can undo that."""
    access.visitor().deleted.append(remove())


def button(what: str, key: str, remove: Callable[[], Deletable]) -> None:
    """A menu that confirms. It belongs to one id, so a second click cannot reach another."""
    with st.popover("Delete", icon=":material/delete:", key=f"delete_menu_{key}"):
        st.button(
            f"Delete this {what}",
            type="primary",
            key=f"delete_{key}",
            on_click=widgets.guarded(delete),
            args=(remove,),
        )


def undo_button(wanted: Callable[[Deletable], bool], restore: Callable[[Any], Any]) -> None:
    """Offer to bring back the last wanted thing that was deleted from this browser."""
    deleted = access.visitor().deleted
    last = next((gone for gone in reversed(list(deleted)) if wanted(gone)), None)
    if last is None:
        return

    def undo() -> None:
        if last in deleted:  # another tab may have brought it back, and changed it since
            restore(last)
            with suppress(ValueError):
                deleted.remove(last)

    name = _name(last)
    st.button(
        widgets.literal(f"Undo deleting “{name if len(name) <= 30 else name[:29] + '…'}”"),
        icon=":material/restore_from_trash:",
        key=f"restore_{last.id}",
        on_click=widgets.guarded(undo),
    )


def _name(gone: Deletable) -> str:
    if isinstance(gone, Flag):
        return gone.reason
    return gone.title if isinstance(gone, Case) else gone.name
