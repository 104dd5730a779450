"""Profiles built from likes. They hold ids, not vectors, so they outlive a model."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS
from garmrec.store import atomic, formats, workspace
from garmrec.store.documents import Shelf, StoredShelf

MAX_NAME = 60
_UNDO_STEPS = 30


@dataclass(frozen=True)
class Profile:
    """An opinion is `{"pieces": {slot: id}, "liked": bool}`: one garment or a whole outfit."""

    id: str
    catalog: str
    name: str
    opinions: list[dict[str, Any]] = field(default_factory=list)
    #: Earlier names and opinions, the latest last.
    earlier: list[dict[str, Any]] = field(default_factory=list)

    def opinion_of(self, pieces: dict[str, str]) -> bool | None:
        return next((o["liked"] for o in self.opinions if o["pieces"] == pieces), None)

    def export(self) -> str:
        """The profile as a JSON file that `Profiles.add_exported` reads."""
        content = {"format": formats.FORMAT, "name": self.name, "opinions": self.opinions}
        return json.dumps(content, ensure_ascii=False, indent=1)


class Profiles:
    """The profiles of one catalog."""

    def __init__(self, catalog_uid: str, shelf: Shelf | None = None) -> None:
        self.catalog, self.shelf = catalog_uid, shelf or StoredShelf("profiles")

    def all(self) -> list[Profile]:
        return [profile for key in self.shelf.ids() if (profile := self.find(key))]

    def find(self, key: str) -> Profile | None:
        document = self.shelf.get(key)
        return Profile(**document) if document and document["catalog"] == self.catalog else None

    def create(self, name: str, opinions: list[dict[str, Any]] | None = None) -> Profile:
        return self._put(
            Profile(f"p-{workspace.new_id()}", self.catalog, _named(name), opinions or [])
        )

    def add_exported(self, data: bytes) -> Profile:
        try:
            content = json.loads(data)
            opinions = [
                {
                    "pieces": {s: str(o["pieces"][s]) for s in SLOTS if s in o["pieces"]},
                    "liked": bool(o["liked"]),
                }
                for o in content["opinions"]
            ]
            return self.create(str(content["name"]), opinions)
        except (ValueError, KeyError, TypeError) as error:
            raise GarmrecError("That file is not an exported profile.") from error

    def rate(self, key: str, pieces: dict[str, str], liked: bool | None) -> Profile:
        """Like or reject a garment or an outfit, or with None forget the opinion."""
        with atomic.lock("profiles"):
            profile = self._get(key)
            opinions = [o for o in profile.opinions if o["pieces"] != pieces]
            opinions += [] if liked is None else [{"pieces": pieces, "liked": liked}]
            return self._change(profile, opinions=opinions)

    def rename(self, key: str, name: str) -> Profile:
        with atomic.lock("profiles"):
            return self._change(self._get(key), name=_named(name))

    def undo(self, key: str) -> Profile:
        with atomic.lock("profiles"):
            profile = self._get(key)
            if not profile.earlier:
                return profile
            return self._put(replace(profile, **profile.earlier[-1], earlier=profile.earlier[:-1]))

    def delete(self, key: str) -> None:
        self.shelf.remove(self._get(key).id)

    def _get(self, key: str) -> Profile:
        if (profile := self.find(key)) is None:
            raise GarmrecError(f"There is no profile {key!r}.")
        return profile

    def _change(self, profile: Profile, **changes: Any) -> Profile:
        earlier = [*profile.earlier, {"name": profile.name, "opinions": profile.opinions}]
        return self._put(replace(profile, earlier=earlier[-_UNDO_STEPS:], **changes))

    def _put(self, profile: Profile) -> Profile:
        self.shelf.put(profile.id, asdict(profile))
        return profile


def _named(name: str) -> str:
    if not 0 < len(name.strip()) <= MAX_NAME:
        raise GarmrecError(f"A profile's name has 1 to {MAX_NAME} characters.")
    return name.strip()
