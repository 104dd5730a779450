"""Pictures as data URIs, so that a page needs no other request and an export no other file."""

import base64
from typing import NamedTuple

import numpy as np
from PIL import Image

from garmrec.catalog import prices
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.links import is_web_address
from garmrec.recommender.answer import UPLOADED, Garment
from garmrec.slots import SLOTS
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
