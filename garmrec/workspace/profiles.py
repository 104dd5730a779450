"""The profiles that were built from likes."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.query import Profile
from garmrec.slots import SLOTS, Slot
from garmrec.workspace import atomic, formats
from garmrec.workspace.documents import Shelf, Skipped, StoredShelf, record, records

MAX_NAME = 60
_UNDO_STEPS = 30
#: The digest of the photo of a catalog's item, by slot and id; None if there is no such item.
PhotoOf = Callable[[Slot, str], str | None]


def exported(profile: Profile, photo_of: PhotoOf) -> str:
    """The profile as a JSON file that `Profiles.add_exported` reads.

    Two catalogs may use one id for different garments, so it names each piece's photo too.
    """
    opinions = [
        opinion | {"photos": {s: photo_of(s, item) for s, item in opinion["pieces"].items()}}
        for opinion in profile.opinions
    ]
    content = {
        "format": formats.FORMAT,
        "catalog": profile.catalog,
        "name": profile.name,
        "opinions": opinions,
    }
    return json.dumps(content, ensure_ascii=False, indent=1)


class Profiles:
    """The profiles of one catalog."""

    def __init__(self, catalog_uid: str, shelf: Shelf | None = None) -> None:
        self.catalog, self.shelf = catalog_uid, shelf or StoredShelf("profiles")

    def all(self, *, skipped: Skipped | None = None) -> list[Profile]:
        return [one for one in records(Profile, self.shelf, skipped) if one.catalog == self.catalog]

    def find(self, key: str) -> Profile | None:
        found = record(Profile, self.shelf, key)
        return found if found and found.catalog == self.catalog else None

    def require(self, key: str, catalog_name: str) -> Profile:
        """As `find`, but a profile that is not there is refused."""
        if (profile := self.find(key)) is None:
            raise GarmrecError(
                f"The catalog {catalog_name!r} has no profile {key!r}. "
                "`garmrec list users` shows them."
            )
        return profile

    def create(self, name: str, opinions: list[dict[str, Any]] | None = None) -> Profile:
        return self._put(
            Profile(f"p-{workspace.new_id()}", self.catalog, _named(name), opinions or [])
        )

    def add_exported(self, data: bytes, photo_of: PhotoOf) -> tuple[Profile, int]:
        """Returns the new profile, and how many opinions were left out as about other garments."""

        def is_here(opinion: dict[str, Any], slot: Slot) -> bool:
            photo = photo_of(slot, str(opinion["pieces"][slot]))
            same_catalog = content.get("catalog") == self.catalog
            exported_photo = opinion.get("photos", {}).get(slot, photo)
            return photo is not None and (same_catalog or photo == exported_photo)

        try:
            content = json.loads(data)
            if content.get("format", 1) > formats.FORMAT:
                raise GarmrecError(
                    "That profile was exported by a newer garmrec. Upgrade garmrec to import it."
                )
            name, given, opinions = str(content["name"]), list(content["opinions"]), []
            for opinion in given:
                slots = [slot for slot in SLOTS if slot in opinion["pieces"]]
                if slots and all(is_here(opinion, slot) for slot in slots):
                    pieces = {slot: str(opinion["pieces"][slot]) for slot in slots}
                    opinions.append({"pieces": pieces, "liked": bool(opinion["liked"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise GarmrecError("That file is not an exported profile.") from error
        if given and not opinions:
            raise GarmrecError(
                "That profile is from another catalog: this one has none of its garments. "
                "Choose its catalog, and import it there."
            )
        return self.create(name, opinions), len(given) - len(opinions)

    def as_saved(self, copy: Profile) -> Profile:
        """A stored profile with a case's copy of the opinions. It is made if there is none."""
        suffix = ", as saved"
        name = copy.name.removesuffix(suffix)[: MAX_NAME - len(suffix)] + suffix
        for profile in self.all():
            if profile.opinions == copy.opinions and (
                profile.id == copy.id or profile.name == name
            ):
                return profile
        return self.create(name, copy.opinions)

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

    def delete(self, key: str) -> Profile:
        """Returns the profile as it was last stored, which `restore` brings back."""
        with atomic.lock("profiles"):
            last = self._get(key)
            self.shelf.remove(key)
        return last

    def restore(self, deleted: Profile) -> None:
        self._put(deleted)

    def _get(self, key: str) -> Profile:
        if (profile := self.find(key)) is None:
            raise GarmrecError(f"There is no profile {key!r}. It may have been deleted.")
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
