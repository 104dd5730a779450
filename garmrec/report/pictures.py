"""Pictures as data URIs, so that a page needs no other request and an export no other file."""

import base64
from typing import NamedTuple

import numpy as np
from PIL import Image

from garmrec.catalog.catalog import Catalog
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
    return Shown(
        SLOTS[catalog.slots[row]],
        catalog.ids[row],
        catalog.caption(row),
        uri(catalog.thumbnail(row)),
    )


def items(catalog: Catalog, rows: np.ndarray | list[int]) -> list[Shown]:
    """Several items; padding is passed over."""
    return [item(catalog, row) for row in rows if row >= 0]
