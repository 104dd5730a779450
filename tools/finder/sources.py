"""The real photos that the finder learns from, and what their framing alone tells of them.

Magento shows each top from the head to the thighs, and each bottom from the waist to the floor, on
white. A phone photo shows one garment in its middle.
"""

import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from garmrec.slots import Slot
from garmrec.vision import cleaning, decode
from garmrec.vision.backdrop import disc
from garmrec.vision.finder_network import BACKDROP, LABELS, PERSON

UNKNOWN = 255
PHONE_SLOTS: dict[str, Slot] = {
    "longsleeve": "top",
    "shirt": "top",
    "t-shirt": "top",
    "pants": "bottom",
    "shorts": "bottom",
    "skirt": "bottom",
    "shoes": "shoes",
}
#: Every product that two of Magento's five people wear, and bottoms that one of them seems to.
_HELD_OUT = (
    "mh03 mh07 mj08 mj09 mj10 ms10 mt02 mt08 mt09 mp10 msh08 msh09 msh10 "
    "wb02 wb05 wh03 wh05 wh06 wj05 ws02 ws11 wt02 wt04 wp10 wp11 wp13 wsh03 wsh05 wsh12"
)
_ONE_PHONE_PHOTO_IN = 5


class Photo(NamedTuple):
    """A photo with one of the finder's labels, or `UNKNOWN`, for each pixel."""

    name: str
    #: What the photo is of.
    slot: Slot
    rgb: np.ndarray
    labels: np.ndarray
    is_held_out: bool


class _Band(NamedTuple):
    """Where the body has one label in every product of some kinds. Lengths are shares of height."""

    kinds: str
    label: int
    heights: tuple[float, float]
    from_middle: tuple[float, float] = (0, 1)


#: A kind is an id's letters: men or women; hoodie, jacket, shirt, tank, bra, pants or shorts.
_BANDS = (
    _Band("mh mj ms mt wh wj ws wt wb", PERSON, (0, 0.2)),
    _Band("mh mj ms mt wh wj ws wt", LABELS["top"], (0.48, 0.72), (0, 0.1)),
    _Band("mh mj wj", LABELS["top"], (0.38, 0.64)),
    _Band("ms", LABELS["top"], (0.36, 0.46)),
    _Band("wb", LABELS["top"], (0.47, 0.53), (0, 0.08)),
    _Band("wb", PERSON, (0.6, 0.7)),
    _Band("mt wt wb", PERSON, (0.44, 0.7), (0.18, 1)),
    _Band("ms ws", PERSON, (0.62, 0.75), (0.19, 1)),
    _Band("mh mj ms mt", LABELS["bottom"], (0.95, 1), (0, 0.11)),
    _Band("wh wj ws wt wb", LABELS["bottom"], (0.91, 0.94), (0, 0.09)),
    _Band("mp wp msh wsh", PERSON, (0, 0.025)),
    _Band("mp wp msh wsh", LABELS["bottom"], (0.15, 0.27), (0, 0.07)),
    _Band("mp", LABELS["bottom"], (0.38, 0.84)),
    _Band("wp", LABELS["bottom"], (0.38, 0.58)),
    _Band("msh", PERSON, (0.56, 0.8)),
    _Band("wsh", PERSON, (0.37, 0.8)),
    _Band("mp wp msh wsh", LABELS["shoes"], (0.92, 0.96)),
)


def magento(folder: Path) -> list[Photo]:
    """The front and the back of each product, in one of its colours."""
    photos: dict[tuple[str, str], Photo] = {}
    for path in sorted(folder.rglob("*.jpg")):
        named = re.fullmatch(r"(([a-z]+)\d+)-.*_(main|back)", path.stem)
        if named and (named[1], named[3]) not in photos:
            product, kind, view = named.groups()
            slot: Slot = "bottom" if kind[1:] in ("p", "sh") else "top"
            rgb, is_held_out = _read(path), product in _HELD_OUT.split()
            photos[product, view] = Photo(path.stem, slot, rgb, _seeds(rgb, kind), is_held_out)
    return list(photos.values())


def phone_photos(folder: Path) -> list[Photo]:
    """Each photo in the folders that `PHONE_SLOTS` names."""
    photos = []
    for number, path in enumerate(sorted(folder.glob("*/*.jpg"))):
        rgb, slot = _read(path), PHONE_SLOTS[path.parent.name]
        unknown = np.full(rgb.shape[:2], UNKNOWN, np.uint8)
        photos.append(Photo(path.stem, slot, rgb, unknown, number % _ONE_PHONE_PHOTO_IN == 0))
    return photos


def _seeds(rgb: np.ndarray, kind: str) -> np.ndarray:
    body = cv2.medianBlur(rgb.min(2), 5) < 240
    is_near_body = cv2.dilate(body.astype(np.uint8), disc(3)) > 0
    seeds = np.where(is_near_body, UNKNOWN, BACKDROP).astype(np.uint8)
    y, x = np.indices(body.shape) / len(body)
    aside = np.abs(x - np.median(x[body]))
    for band in _BANDS:
        if kind in band.kinds.split():
            inside = _between(y, *band.heights) & _between(aside, *band.from_middle)
            seeds[inside & body] = band.label
    return seeds


def _between(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return (low <= values) & (values <= high)


def _read(path: Path) -> np.ndarray:
    return cleaning.rgb(decode.decode(path.read_bytes()))
