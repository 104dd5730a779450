"""Labelled pictures with a transparent backdrop, which scenes are put together from."""

from typing import NamedTuple

import cv2
import numpy as np

from garmrec.vision.finder_network import BACKDROP, CLASSES

#: The label of what hides others and is neither garment nor person, such as a bag.
THING = CLASSES


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, mask: np.ndarray) -> Box:
        return cls(*cv2.boundingRect(mask.astype(np.uint8)))

    @property
    def middle(self) -> float:
        return self.left + self.width / 2

    @property
    def bottom(self) -> float:
        return self.top + self.height


class Layer(NamedTuple):
    """It is transparent where its label is `BACKDROP`."""

    rgb: np.ndarray
    labels: np.ndarray

    @property
    def box(self) -> Box:
        return Box.around(self.labels != BACKDROP)

    def without(self, mask: np.ndarray) -> Layer:
        return Layer(self.rgb, np.where(mask, BACKDROP, self.labels).astype(np.uint8))

    def over(self, other: Layer) -> Layer:
        """This layer in front of another of the same size."""
        rgb, labels = other.rgb.copy(), other.labels.copy()
        cv2.copyTo(self.rgb, self.labels, rgb)
        cv2.copyTo(self.labels, self.labels, labels)
        return Layer(rgb, labels)

    def moved(self, source: Box, target: Box, shape: tuple[int, ...], degrees: float = 0) -> Layer:
        """On a canvas of this shape, with `source` stretched onto `target` and then turned."""
        across, down = target.width / source.width, target.height / source.height
        stretch = [
            [across, 0, target.left - across * source.left],
            [0, down, target.top - down * source.top],
            [0, 0, 1],
        ]
        centre = (target.middle, target.top + target.height / 2)
        move, size = cv2.getRotationMatrix2D(centre, degrees, 1) @ stretch, (shape[1], shape[0])
        return Layer(
            cv2.warpAffine(self.rgb, move, size, borderMode=cv2.BORDER_REPLICATE),
            cv2.warpAffine(self.labels, move, size, flags=cv2.INTER_NEAREST),
        )

    def mirrored(self) -> Layer:
        return Layer(cv2.flip(self.rgb, 1), cv2.flip(self.labels, 1))


def of_photo(rgb: np.ndarray, labels: np.ndarray, side: int = 288) -> Layer:
    """A photo at working size, less its outermost pixels, which have the backdrop's colour."""
    scale = side / max(labels.shape)
    inner = cv2.erode((labels != BACKDROP).astype(np.uint8), np.ones((3, 3), np.uint8))
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    size = small.shape[1::-1]
    return Layer(small, cv2.resize(labels * inner, size, interpolation=cv2.INTER_NEAREST_EXACT))
