"""Outfits that someone has flagged as bad pairings. A flag is about the pieces, not about taste."""

import time
from dataclasses import dataclass, field

from garmrec.errors import GarmrecError
from garmrec.query import Query
from garmrec.slots import Slot
from garmrec.workspace import formats
from garmrec.workspace.documents import Skipped, StoredShelf, record, records

MAX_REASON = 300
_SHELF = StoredShelf("flags")


@dataclass(frozen=True)
class Flag:
    """One outfit of one catalog has at most one."""

    catalog: str
    #: Ids by slot. An uploaded piece is named by a digest of its picture.
    pieces: dict[Slot, str]
    reason: str
    #: The method that showed the outfit, and the question that it answered, if that is known.
    run: str = ""
    query: Query | None = None
    #: For an uploaded piece, by its slot: a small picture of what the model saw, as a data URI.
    uploads: dict[Slot, str] = field(default_factory=dict)
    created: float = field(default_factory=time.time)

    @property
    def id(self) -> str:
        return _key(self.catalog, self.pieces)


def save(flag: Flag) -> None:
    """Store a flag, in place of any earlier one on that outfit."""
    if not 0 < len(flag.reason.strip()) <= MAX_REASON:
        raise GarmrecError(f"Give a reason, of at most {MAX_REASON} characters.")
    _SHELF.put(flag.id, formats.as_json(flag))


def find(catalog_uid: str, pieces: dict[Slot, str]) -> Flag | None:
    """The flag on an outfit, if it has one."""
    return record(Flag, _SHELF, _key(catalog_uid, pieces))


def listed(catalog_uid: str, *, skipped: Skipped | None = None) -> list[Flag]:
    """A catalog's flags, the newest first."""
    own = (flag for flag in records(Flag, _SHELF, skipped) if flag.catalog == catalog_uid)
    return sorted(own, key=lambda flag: -flag.created)


def delete(flag: Flag) -> Flag:
    """Returns the flag, which `save` brings back."""
    _SHELF.remove(flag.id)
    return flag


def _key(catalog_uid: str, pieces: dict[Slot, str]) -> str:
    return formats.digest(catalog_uid, pieces)
