"""Separate a garment from its backdrop and frame it: one way for catalog items and uploads."""

import cv2
import numpy as np
from PIL import Image

from garmrec.vision.backdrop import Outline, outline

#: Part of every feature's cache key and of every model. Raise it when pictures or features change.
VERSION = 1
SIDE = 168
THUMBNAIL_SIDE = 200
#: The colour that pictures are shown on, in light and dark alike.
PAPER = (239, 237, 232)
_MARGIN = 1.08
_LEAST_AREA = 0.004


def first_mask(photo: Image.Image) -> tuple[np.ndarray, bool]:
    """The mask that needs no network, and whether it is good. Failing all, the whole photo."""
    found = _plain(photo)
    return (found.mask, found.sure) if found else (whole(photo), False)


def is_usable(mask: np.ndarray) -> bool:
    """Whether a mask covers enough to be a garment."""
    return bool(mask.mean() > _LEAST_AREA)


def whole(photo: Image.Image) -> np.ndarray:
    """The mask that keeps everything."""
    return np.ones(photo.size[::-1], np.uint8)


def rgb(photo: Image.Image) -> np.ndarray:
    """A decoded photo's colours. What is transparent is white."""
    return np.ascontiguousarray(np.asarray(photo)[..., :3])


def cut_out(photo: Image.Image, mask: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The garment alone, centred and filling an RGBA square."""
    alpha = cv2.GaussianBlur(mask * 255, (0, 0), max(mask.shape) / 400)
    return _framed(np.dstack([rgb(photo), alpha]), mask, side, (0, 0, 0, 0))


def thumbnail(photo: Image.Image) -> Image.Image:
    """The photo for show. A plain backdrop becomes `PAPER`, shadows kept; a busy one stays."""
    found = _plain(photo)
    if found is None or (not found.sure and found.surface.mean() < 200):
        small = photo.copy()
        small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return small
    outside = 1 - cv2.GaussianBlur(found.mask.astype(np.float32), (0, 0), 1)[..., None]
    shift = (np.array(PAPER, np.float32) - found.surface) * (outside if found.sure else 1)
    even = (rgb(photo) + shift).clip(0, 255).astype(np.uint8)
    return Image.fromarray(_framed(even, found.mask, THUMBNAIL_SIDE, PAPER))


def _plain(photo: Image.Image) -> Outline | None:
    if photo.mode == "RGBA":
        opaque = (np.asarray(photo.getchannel("A")) > 127).astype(np.uint8)
        if _LEAST_AREA < opaque.mean() < 0.9 and not _is_rectangle(opaque):
            return Outline(opaque, True, np.full(3, 255, np.float32))
    found = outline(rgb(photo))
    if found is None or not is_usable(found.mask):
        return None
    return found._replace(sure=found.sure and not _is_rectangle(found.mask))


def _is_rectangle(mask: np.ndarray) -> bool:
    """A photo inside a border, such as a screenshot of one, is not yet a garment."""
    _, _, width, height = cv2.boundingRect(mask)
    return bool(mask.sum() > 0.985 * width * height)


def _framed(pixels: np.ndarray, mask: np.ndarray, side: int, border: tuple[int, ...]) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(mask)
    span = round(max(width, height) * _MARGIN)
    shift = np.array([[1, 0, (span - width) // 2 - x], [0, 1, (span - height) // 2 - y]], float)
    square = cv2.warpAffine(
        pixels, shift, (span, span), flags=cv2.INTER_NEAREST, borderValue=border
    )
    how = cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
    return cv2.resize(square, (side, side), interpolation=how)
