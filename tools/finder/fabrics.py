"""Give a photographed garment another cloth. The training photos have few prints of their own."""

import cv2
import numpy as np

from garmrec.vision.backdrop import disc
from garmrec.vision.clutter import noise
from garmrec.vision.finder_network import BACKDROP
from tools.finder.layers import Box, Layer

_DENIM, _SKIN = np.array([70, 95, 130]), np.array([205, 160, 130])


class Fabrics:
    """Plain, woven and printed cloths, made up or taken from `swatches` and `pictures`."""

    def __init__(
        self, swatches: list[np.ndarray], pictures: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        self._swatches, self._pictures, self._rng = swatches, pictures, rng

    def restyled(self, layer: Layer, label: int, *, paper: np.ndarray | None = None) -> Layer:
        """One label's pixels in a new cloth that keeps their folds.

        With `paper`, the cloth is nearly that colour, but for a print on it.
        """
        mask = layer.labels == label
        if mask.sum() < 50:
            return layer
        # Edges are blended with the pixels just outside, so those need the new cloth too.
        painted = mask | (cv2.dilate(mask.astype(np.uint8), disc(3)) > 0) & (
            layer.labels == BACKDROP
        )
        box, rng = Box.around(painted), self._rng
        window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.left + box.width)]
        folds = _folds(layer.rgb[window], mask[window])
        ground = self.colour() if paper is None else paper + rng.normal(0, 4, 3)
        cloth = self._cloth(folds.shape, ground, keeps_ground=paper is not None)
        if rng.random() < 0.25:
            self._print_on(cloth)
        depth = rng.uniform(0.03, 0.13) if paper is None else rng.uniform(0.008, 0.05)
        lit = _draped(cloth, folds) * (1 + depth * folds[..., None]) + 15 * depth * folds[..., None]
        rgb = layer.rgb.copy()
        rgb[painted] = lit.clip(0, 255)[painted[window]]
        return Layer(rgb, layer.labels)

    def colour(self) -> np.ndarray:
        """Clothes are often black, white, denim or the colour of skin."""
        rng = self._rng
        usual = (np.full(3, 25), np.full(3, 238), _DENIM, _SKIN)
        if rng.random() < 0.5:
            colour = usual[rng.integers(4)] * rng.uniform(0.75, 1.15) + rng.normal(0, 5, 3)
        else:
            colour = rng.uniform(30, 225) + rng.normal(0, rng.choice([12, 35, 70]), 3)
        return colour.clip(5, 250).astype(np.float32)

    def picture(self, height: int, width: int) -> np.ndarray:
        """A random part of one of the pictures."""
        rng = self._rng
        whole = self._pictures[rng.integers(len(self._pictures))]
        scale = min(len(whole) / height, whole.shape[1] / width) * rng.uniform(0.55, 1)
        size = np.maximum(1, np.array([height, width]) * scale).astype(int)
        y, x = rng.integers(0, whole.shape[:2] - size + 1)
        return cv2.resize(whole[y : y + size[0], x : x + size[1]], (width, height))

    def _cloth(
        self, shape: tuple[int, ...], ground: np.ndarray, *, keeps_ground: bool
    ) -> np.ndarray:
        rng, (height, width) = self._rng, shape
        styles = ["plain", "stripes", "checks", "spots", "flowers", "blocks", "swatch", "picture"]
        style = rng.choice(styles, p=[0.3, 0.12, 0.09, 0.1, 0.12, 0.05, 0.18, 0.04])
        cloth = np.full((height, width, 3), ground, np.float32)
        if style == "swatch" and not keeps_ground:
            return self._tiled(height, width)
        if style == "picture" and not keeps_ground:
            return recoloured(self.picture(height, width), rng).astype(np.float32)
        if style == "flowers":
            self._scatter_flowers(cloth)
        for inked in self._inks(style, shape):
            cloth += (self.colour() - cloth) * inked[..., None]
        return cloth * (1 + rng.uniform(0, 0.05) * rng.standard_normal((*shape, 1), np.float32))

    def _inks(self, style: str, shape: tuple[int, ...]) -> list[np.ndarray]:
        """For each further colour of a pattern, how much of it each pixel has."""
        rng = self._rng
        y, x = np.indices(shape, np.float32) / np.exp(rng.uniform(np.log(4), np.log(36)))
        if style == "stripes":
            along = (y, y, x, x + y)[rng.integers(4)]
            return [
                (along + rng.random()) % 1 < rng.uniform(0.15, 0.5)
                for _ in range(rng.integers(1, 3))
            ]
        if style == "checks":
            shares = rng.uniform(0.1, 0.5, 2)
            return [0.45 * (y % 1 < share) + 0.45 * (x % 1 < share) for share in shares]
        if style == "spots" and rng.random() < 0.4:
            return [np.hypot((x + np.floor(y) / 2) % 1 - 0.5, y % 1 - 0.5) < rng.uniform(0.1, 0.3)]
        if style == "spots":
            blotches = noise(rng, shape, int(rng.integers(8, 45)))
            return [blotches > rng.uniform(0, 0.6), blotches > 1.1]
        if style == "blocks":
            return (
                [np.abs(x / x.max() - 0.5) < 0.15] if rng.random() < 0.6 else [y < 0.35 * y.max()]
            )
        return []

    def _scatter_flowers(self, cloth: np.ndarray) -> None:
        rng = self._rng
        radius, inks = rng.uniform(2, 11), [self.colour().tolist() for _ in range(4)]
        count = min(120, int(cloth.size / radius**2 * rng.uniform(0.004, 0.03)))
        for centre in rng.integers(0, cloth.shape[1::-1], (count, 2)):
            ink, petal = inks[rng.integers(3)], (round(radius), round(radius / 3))
            for turn in rng.uniform(0, 180) + np.arange(rng.choice([1, 3])) * 60:
                cv2.ellipse(cloth, centre, petal, float(turn), 0, 360, ink, cv2.FILLED)
            cv2.circle(cloth, centre, round(radius / 4), inks[3], cv2.FILLED)

    def _tiled(self, height: int, width: int) -> np.ndarray:
        rng = self._rng
        swatch, scale = self._swatches[rng.integers(len(self._swatches))], rng.uniform(0.5, 1)
        swatch = cv2.resize(swatch, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        tiled = cv2.copyMakeBorder(swatch, 0, height, 0, width, cv2.BORDER_REFLECT)[:height, :width]
        return (recoloured(tiled, rng) if rng.random() < 0.4 else tiled).astype(np.float32)

    def _print_on(self, cloth: np.ndarray) -> None:
        """A picture or a few words on the chest."""
        rng, (height, width) = self._rng, cloth.shape[:2]
        tall, wide = (rng.uniform(0.15, 0.42, 2) * (height, width)).astype(int) + 1
        top, left = round(rng.uniform(0.2, 0.35) * height), (width - wide) // 2
        chest = cloth[top : top + tall, left : left + wide]
        if rng.random() < 0.5:
            inked = noise(rng, chest.shape[:2], 5) > rng.choice([-9, -0.5])
            chest[inked] = recoloured(self.picture(*chest.shape[:2]), rng)[inked]
            return
        words = np.zeros((90, 110), np.uint8)
        for line in range(rng.integers(1, 4)):
            word = "".join(rng.choice(list("ABCDEGHKLMNOPRSTUY18"), 5))
            cv2.putText(words, word, (0, 26 + 30 * line), cv2.FONT_HERSHEY_DUPLEX, 1, 255, 3)
        chest[cv2.resize(words, chest.shape[1::-1]) > 127] = self.colour()


def recoloured(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With its colour channels in any order, and lighter or darker."""
    mixed = rgb[..., rng.permutation(3)] if rng.random() < 0.6 else rgb
    return toned(np.ascontiguousarray(mixed), np.exp(rng.normal(0, 0.4)))


def toned(rgb: np.ndarray, gamma: float) -> np.ndarray:
    """Darker for a gamma above 1, and lighter below."""
    return cv2.LUT(rgb, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


def _folds(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The light and shade of a garment, with a spread of 1."""
    grey = cv2.GaussianBlur(rgb.mean(2, dtype=np.float32), (0, 0), 0.7)
    inside = grey[mask]
    return ((grey - np.median(inside)) / (inside.std() + 1)).clip(-3, 2) * mask


def _draped(cloth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Bend a pattern where the cloth folds."""
    y, x = np.indices(folds.shape, np.float32)
    shift = 3 * cv2.GaussianBlur(folds, (0, 0), 2.5)
    return cv2.remap(cloth, x + shift, y + shift, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
