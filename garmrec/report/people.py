"""How a profile is named and pictured."""

from functools import lru_cache

import numpy as np

from garmrec.catalog.catalog import Catalog
from garmrec.query import Profile
from garmrec.slots import SLOTS, Slot


def name(catalog: Catalog, profile: str | Profile) -> str:
    """Empty for no profile."""
    return profile.name if isinstance(profile, Profile) else catalog.user_names.get(profile, "")


def photo_of(catalog: Catalog, slot: Slot, item_id: str) -> str | None:
    """What tells an item from another catalog's of the same id; None if there is no such item."""
    row = catalog.find(slot, item_id)
    return None if row < 0 else str(catalog.items["digest"].iat[row])


def wardrobe(catalog: Catalog, profile: str | Profile, count: int) -> list[int]:
    """A user's most worn bottoms in training, or a built profile's latest likes."""
    if isinstance(profile, Profile):
        liked = [o["pieces"] for o in reversed(profile.opinions) if o["liked"]]
        rows = [
            catalog.find(slot, pieces[slot])
            for pieces in liked
            for slot in [s for s in (SLOTS[1], *SLOTS) if s in pieces][:1]
        ]
        return list(dict.fromkeys(rows))[:count]
    return _most_worn(catalog, profile)[:count] if profile else []


@lru_cache(32)
def _most_worn(catalog: Catalog, user: str) -> list[int]:
    own = catalog.outfits[catalog.outfits["user"].isin(np.flatnonzero(catalog.users["id"] == user))]
    return own["bottom"][own["split"] == "train"].value_counts().index[:10].tolist()
