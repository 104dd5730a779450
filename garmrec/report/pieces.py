"""A photo that shows several pieces, each of which can be tapped."""

from typing import NamedTuple

import cv2
import numpy as np
from markupsafe import Markup
from PIL import Image

from garmrec.recommender.answer import Garment
from garmrec.report import html, pictures
from garmrec.slots import Slot
from garmrec.vision import decode

_SIDE = 320


class _Piece(NamedTuple):
    slot: Slot
    polygon: str


def chooser(photo: Image.Image, seen: Garment) -> Markup:
    """The photo, dimmed but for the piece that the model saw."""
    small = photo.copy()
    small.thumbnail((_SIDE, _SIDE))
    return html.render(
        "pieces",
        src=pictures.uri(decode.encode(small, quality=80)),
        shape=photo.width / photo.height,
        pieces=[_Piece(slot, _polygon(mask)) for slot, mask in seen.pieces.items()],
        chosen=seen.slot,
    )


def _polygon(mask: np.ndarray) -> str:
    """A mask as one CSS polygon. Each part is reached from the corner, along a line of no width."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = []
    for contour in contours:
        corners = 100 * cv2.approxPolyDP(contour, 1, closed=True)[:, 0] / mask.shape[::-1]
        points += [(0, 0), *corners, corners[0]]
    return ",".join(f"{x:.1f}% {y:.1f}%" for x, y in points)
