"""What this visitor may do."""

import streamlit as st

from garmrec.errors import GarmrecError
from garmrec.ui import visitors
from garmrec.ui.gate import Sharing
from garmrec.workspace.profiles import Profiles

#: Set once, before the server starts.
sharing: Sharing | None = None
#: Where guests can reach a shared app, as `http://HOST:PORT` or as its public URL.
guest_addresses: list[str] = []


def in_browser(path: str) -> str:
    """One of the app's paths as a browser must ask for it, which may be behind a proxy."""
    return (sharing.prefix if sharing else "") + path


def is_owner() -> bool:
    """Judged on the server, from the cookie that the websocket was opened with."""
    return sharing is None or sharing.role(st.context.cookies.get(sharing.cookie)) == "owner"


def require_owner() -> None:
    if not is_owner():
        raise GarmrecError("Only the host can do that.")


def profiles(catalog_uid: str) -> Profiles:
    """The owner's stored profiles, or a guest's own, which are never written down."""
    return Profiles(catalog_uid, None if is_owner() else visitors.current().profiles)
