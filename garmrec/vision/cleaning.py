"""Separate a garment from its backdrop and frame it: one way for catalog items and uploads."""

import cv2
import numpy as np
from PIL import Image

from garmrec.vision.backdrop import Outline, border_mask, outline

#: Part of every feature's cache key and of every model. Raise it when pictures or features change.
VERSION = 3
SIDE = 168
THUMBNAIL_SIDE = 200
#: The colour that pictures are shown on, in light and dark alike.
PAPER = (239, 237, 232)
_MARGIN = 1.08
_LEAST_AREA = 0.004


def first_mask(photo: Image.Image) -> np.ndarray:
    """The mask that needs no network. Failing all, the whole photo."""
    found = plain_outline(photo)
    return found.mask if found else whole(photo)


def whole(photo: Image.Image) -> np.ndarray:
    """The mask that keeps everything."""
    return np.ones(photo.size[::-1], np.uint8)


def opaque(photo: Image.Image) -> np.ndarray:
    """The mask of all that is not transparent."""
    if photo.mode != "RGBA":
        return whole(photo)
    return (np.asarray(photo.getchannel("A")) > 127).astype(np.uint8)


def rgb(photo: Image.Image) -> np.ndarray:
    """A decoded photo's colours. What is transparent is white."""
    return np.ascontiguousarray(np.asarray(photo)[..., :3])


def cut_out(photo: Image.Image, mask: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The garment alone, centred and filling an RGBA square."""
    alpha = cv2.GaussianBlur(mask * 255, (0, 0), max(mask.shape) / 400)
    return _framed(np.dstack([rgb(photo), alpha]), mask, side, (0, 0, 0, 0))


def thumbnail(photo: Image.Image) -> Image.Image:
    """The photo for show. A plain backdrop becomes `PAPER`, shadows kept; a busy one stays."""
    found = plain_outline(photo)
    if found is None or (not found.sure and found.surface.mean() < 200):
        small = photo.copy()
        small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return small
    outside = 1 - cv2.GaussianBlur(found.mask.astype(np.float32), (0, 0), 1)[..., None]
    shift = (np.array(PAPER, np.float32) - found.surface) * (outside if found.sure else 1)
    even = (rgb(photo) + shift).clip(0, 255).astype(np.uint8)
    return Image.fromarray(_framed(even, _shown(found), THUMBNAIL_SIDE, PAPER))


def _shown(found: Outline) -> np.ndarray:
    """The mask, unless that is only the print on pale cloth, whose edge shows faintly around it."""
    mask_side, traces_side = (max(cv2.boundingRect(one)[2:]) for one in (found.mask, found.traces))
    is_enclosed = not found.traces[border_mask(found.traces.shape, 0.01)].any()
    return found.traces if is_enclosed and mask_side < 0.8 * traces_side else found.mask


def plain_outline(photo: Image.Image) -> Outline | None:
    """What stands out from a transparent or plain backdrop. None for any other backdrop."""
    if photo.mode == "RGBA":
        mask = opaque(photo)
        if _LEAST_AREA < mask.mean() < 0.9 and not _is_rectangle(mask):
            return Outline(mask, True, np.full(3, 255, np.float32), mask)
    found = outline(rgb(photo))
    if found is None or found.mask.mean() <= _LEAST_AREA:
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
