"""Items and profiles in pictures. As data URIs, these need no other request and no other file."""

import base64
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from garmrec.catalog import prices
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.links import is_web_address
from garmrec.query import Profile
from garmrec.recommender.answer import UPLOADED, Garment
from garmrec.slots import SLOTS, Slot
from garmrec.vision import cleaning, decode

_TYPES = {b"\xff\xd8": "jpeg", b"\x89P": "png", b"RI": "webp"}


class Shown(NamedTuple):
    """An item as a template needs it."""

    slot: str
    id: str
    caption: str
    src: str
    #: As it is shown. This and the link are empty if they are not known.
    price: str = ""
    link: str = ""
    sold_out: bool = False

    @property
    def is_for_sale(self) -> bool:
        """Whether there is anything to say of how it is sold."""
        return bool(self.price or self.link or self.sold_out)


def uri(data: bytes) -> str:
    """A stored JPEG, PNG or WebP."""
    return f"data:image/{_TYPES[data[:2]]};base64,{base64.b64encode(data).decode()}"


def on_paper(rgba: np.ndarray) -> str:
    """A sketch or a cut-out."""
    picture = Image.fromarray(rgba)
    paper = Image.new("RGB", picture.size, cleaning.PAPER)
    paper.paste(picture, mask=picture)
    return uri(decode.encode(paper, quality=82))


def item(catalog: Catalog, row: int, start: Garment | None = None) -> Shown:
    """A catalog item, or the uploaded garment as the model saw it."""
    if row == UPLOADED and start and start.cutout is not None:
        return Shown(start.slot, "", "Your photo", on_paper(start.cutout))
    link = catalog.offer(row).link
    return Shown(
        SLOTS[catalog.slots[row]],
        catalog.ids[row],
        catalog.caption(row),
        uri(catalog.thumbnail(row)),
        price=str(prices.total(catalog, [row]) or ""),
        link=link if is_web_address(link) else "",  # a catalog may have been made elsewhere
        sold_out=bool(catalog.sold_out[row]),
    )


def items(catalog: Catalog, rows: np.ndarray | list[int]) -> list[Shown]:
    """Several items; padding is passed over."""
    return [item(catalog, row) for row in rows if row >= 0]


def profile_name(catalog: Catalog, profile: str | Profile) -> str:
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
