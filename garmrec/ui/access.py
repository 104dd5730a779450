"""What this visitor may do, and what the server remembers of them for Back and a reload.

All of that is in memory and bounded, and it ends with the server. A browser is known by a random
cookie that the gate gives it, so a copied URL gives nobody else's things away.
"""

import secrets
import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field

import streamlit as st

from garmrec.errors import GarmrecError
from garmrec.query import Profile
from garmrec.ui import gate
from garmrec.ui.gate import Sharing
from garmrec.workspace.cases import Case
from garmrec.workspace.documents import PassingShelf
from garmrec.workspace.flags import Flag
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
    return Profiles(catalog_uid, None if is_owner() else visitor().profiles)


MAX_VISITORS = 200
MAX_PHOTOS_EACH = 20
MAX_PHOTO_BYTES = 64 * 1024**2
MAX_DELETED = 10


@dataclass
class Visitor:
    #: A guest's profiles.
    profiles: PassingShelf = field(default_factory=PassingShelf)
    #: What Undo can bring back, the latest last.
    deleted: deque[Case | Flag | Profile] = field(default_factory=lambda: deque(maxlen=MAX_DELETED))


class Photos:
    """Uploads by their owner and id. Those that were used longest ago make room."""

    def __init__(self, max_bytes: int = MAX_PHOTO_BYTES, max_each: int = MAX_PHOTOS_EACH) -> None:
        self.max_bytes, self.max_each = max_bytes, max_each
        self._photos: OrderedDict[tuple[str, str], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, owner: str, photo: bytes) -> str:
        """Returns the photo's id."""
        photo_id = secrets.token_hex(6)
        with self._lock:
            self._photos[owner, photo_id] = photo
            own = [key for key in self._photos if key[0] == owner]
            for key in own[: -self.max_each]:
                del self._photos[key]
            while sum(map(len, self._photos.values())) > self.max_bytes:
                self._photos.popitem(last=False)
        return photo_id

    def find(self, owner: str, photo_id: str) -> bytes | None:
        with self._lock:
            if (owner, photo_id) not in self._photos:
                return None
            self._photos.move_to_end((owner, photo_id))
            return self._photos[owner, photo_id]


photos = Photos()
_visitors: OrderedDict[str, Visitor] = OrderedDict()
_lock = threading.Lock()


def browser_id() -> str:
    """A browser that refuses cookies counts as a new one in each tab and after each reload."""
    cookie = st.context.cookies.get(gate.VISITOR_COOKIE)
    return cookie or st.session_state.setdefault("browser_id", gate.new_visitor_id())


def visitor() -> Visitor:
    key = browser_id()
    with _lock:
        found = _visitors.setdefault(key, Visitor())
        _visitors.move_to_end(key)
        if len(_visitors) > MAX_VISITORS:
            _visitors.popitem(last=False)
    return found
