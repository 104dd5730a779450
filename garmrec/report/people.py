"""How a profile is named and pictured."""

from functools import lru_cache

import numpy as np

from garmrec.catalog.catalog import Catalog
from garmrec.slots import SLOTS, Slot
from garmrec.workspace.profiles import Profile, Profiles


def name(catalog: Catalog, profile: str | Profile | None) -> str:
    """Empty for no profile."""
    if isinstance(profile, Profile) or not profile:
        return profile.name if isinstance(profile, Profile) else ""
    return catalog.user_names.get(profile) or name(
        catalog, Profiles(catalog.manifest.uid).find(profile)
    )


def photo_of(catalog: Catalog, slot: Slot, item_id: str) -> str | None:
    """What tells an item from another catalog's of the same id; None if there is no such item."""
    row = catalog.find(slot, item_id)
    return None if row < 0 else str(catalog.items["digest"].iat[row])


def wardrobe(catalog: Catalog, profile: str | Profile | None, count: int) -> list[int]:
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
