"""Endless training scenes for the finder, with exact masks."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from garmrec.vision import clutter, dinov2


class Scenes(IterableDataset[tuple[np.ndarray, np.ndarray]]):
    """Garments on made-up and photographed backdrops, and now and then a real photo."""

    def __init__(
        self,
        cutouts: list[np.ndarray],
        scenery: list[np.ndarray],
        real: list[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        self.cutouts, self.scenery, self.real = cutouts, scenery, real

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        worker = get_worker_info()
        rng = np.random.default_rng(worker.seed if worker else torch.initial_seed())
        side = (dinov2.SIDE, dinov2.SIDE)
        while True:
            photo, mask = self._real(rng) if self.real and rng.random() < 0.2 else self._made(rng)
            if rng.random() < 0.5:
                photo, mask = photo[:, ::-1], mask[:, ::-1]
            _, packed = cv2.imencode(
                ".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, rng.integers(60, 96)]
            )
            yield (
                cv2.resize(cv2.imdecode(packed, 1), side, interpolation=cv2.INTER_AREA),
                cv2.resize(mask.astype(np.float32), side, interpolation=cv2.INTER_AREA),
            )

    def _real(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        photo, mask = self.real[rng.integers(len(self.real))]
        size = mask.shape[::-1]
        centre = np.array(size) * rng.uniform(0.4, 0.6, 2)
        turn = cv2.getRotationMatrix2D(centre, rng.uniform(-15, 15), rng.uniform(0.75, 1.1))
        both = cv2.warpAffine(
            np.dstack([_recoloured(photo, rng), mask]), turn, size, borderMode=cv2.BORDER_REPLICATE
        )
        return both[..., :3], both[..., 3]

    def _made(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        height, width = 256, int(rng.choice([184, 192, 256, 320]))
        cutout = self.cutouts[rng.integers(len(self.cutouts))].copy()
        cutout[..., :3] = self._restyled(cutout, rng)
        cutout = _bent(cutout, rng)
        drawn = rng.random()
        if drawn < 0.25:  # a studio, mostly with a garment as pale as its backdrop
            level = rng.uniform(215, 248) + rng.normal(0, 3, 3)
            shade = rng.uniform(0, 7) * clutter.noise(rng, (height, width), 2)
            backdrop = (level + shade[..., None]).clip(0, 255)
            if drawn < 0.2:
                grey = cutout[..., :3].mean(2)
                inside = grey[cutout[..., 3] > 127]
                relief = (grey - inside.mean()) / (inside.std() + 1) * rng.uniform(1.5, 8)
                cutout[..., :3] = (level + rng.normal(0, 4, 3) + relief[..., None]).clip(0, 255)
        elif drawn < 0.6:
            backdrop = self._crop(rng, height, width)
        else:
            backdrop = clutter.busy_backdrop(rng, height, width)
        return clutter.paste(cutout, backdrop, rng, degrees=4 if drawn < 0.25 else 22)

    def _restyled(self, cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The same shape in another colour, or with a print."""
        cloth = _recoloured(cutout[..., :3], rng)
        if rng.random() < 0.2:
            grey = cloth.mean(2, keepdims=True) + 30
            relief = (grey / grey[cutout[..., 3] > 127].mean()).clip(0.6, 1.3)
            return (clutter.busy_backdrop(rng, *cloth.shape[:2]) * relief).clip(0, 255)
        return cloth

    def _crop(self, rng: np.random.Generator, height: int, width: int) -> np.ndarray:
        picture = np.rot90(self.scenery[rng.integers(len(self.scenery))], int(rng.integers(4)))
        size = (np.array(picture.shape[:2]) * rng.uniform(0.35, 1)).astype(int)
        y, x = rng.integers(0, picture.shape[:2] - size + 1)
        part = _recoloured(picture[y : y + size[0], x : x + size[1]], rng)
        return cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)


def _recoloured(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mixed = rgb[..., rng.permutation(3)] if rng.random() < 0.6 else rgb
    return (255 * (mixed / np.float32(255)) ** np.exp(rng.normal(0, 0.4))).astype(np.uint8)


def _bent(cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    y, x = np.mgrid[: cutout.shape[0], : cutout.shape[1]].astype(np.float32)
    sway = rng.uniform(0, 0.015) * len(x)
    moves = [sway * clutter.noise(rng, x.shape, 6) for _ in range(2)]
    return cv2.remap(cutout, x + moves[0], y + moves[1], cv2.INTER_LINEAR)
