"""Synthetic untidy photos: a cut-out garment, slightly turned, on a busy backdrop."""

import cv2
import numpy as np


def busy_backdrop(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Something like a carpet, floorboards, tiles or patterned bed linen, with things on it."""
    y, x = np.mgrid[:height, :width].astype(np.float32)
    angle, period = rng.uniform(0, np.pi), rng.uniform(10, 90)
    along = (x * np.cos(angle) + y * np.sin(angle) + 8 * noise(rng, y.shape, 4)) / period
    across = (y * np.cos(angle) - x * np.sin(angle)) / period
    style = rng.integers(5)
    if style == 0:
        pattern = np.sin(np.floor(along) * 12.9898) * 0.5 + 0.5 * (along % 1 > 0.06)
    elif style == 1:
        pattern = (np.floor(along) + np.floor(across)) % 2
    elif style == 2:
        pattern = noise(rng, y.shape, int(rng.integers(5, 30))) > 0.3
    else:
        pattern = 0.5 + 0.3 * noise(rng, y.shape, int(rng.integers(3, 120)))
    first, second = _colour(rng), _colour(rng)
    blend = pattern.astype(np.float32)[..., None] * rng.uniform(0.2, 1)
    picture = (first + (second - first) * blend).astype(np.float32)
    for _ in range(rng.choice([0, 0, 3, 12, 40])):
        corner = rng.integers(0, (width, height))
        size = rng.integers(3, max(5, width // 4), 2)
        if rng.random() < 0.5:
            cv2.rectangle(picture, corner, corner + size, _colour(rng).tolist(), -1)
        else:
            turn = float(rng.uniform(0, 180))
            cv2.ellipse(picture, corner, size // 2, turn, 0, 360, _colour(rng).tolist(), -1)
    grain = 0.08 * noise(rng, y.shape, 6) + rng.uniform(0, 0.1) * noise(rng, y.shape, width // 2)
    return (picture * (1 + grain[..., None])).clip(0, 255).astype(np.uint8)


def paste(
    cutout: np.ndarray, backdrop: np.ndarray, rng: np.random.Generator, *, degrees: float = 10
) -> tuple[np.ndarray, np.ndarray]:
    """Lay a square RGBA cut-out on a backdrop with a soft shadow. Returns the photo and mask."""
    height, width = backdrop.shape[:2]
    middle = cutout.shape[0] / 2
    _, _, wide, tall = cv2.boundingRect((cutout[..., 3] > 127).astype(np.uint8))
    scale = rng.uniform(0.55, 0.95) * min(width / max(wide, 1), height / max(tall, 1))
    move = cv2.getRotationMatrix2D((middle, middle), rng.uniform(-degrees, degrees), scale)
    move[:, 2] += np.array([width, height]) * rng.uniform(0.44, 0.56, 2) - middle
    laid = cv2.warpAffine(cutout, move, (width, height), flags=cv2.INTER_CUBIC).astype(np.float32)
    alpha = laid[..., 3] / 255
    under = with_shadow(backdrop, alpha, rng)
    photo = under + (laid[..., :3] - under) * alpha[..., None]
    return photo.clip(0, 255).astype(np.uint8), alpha


def with_shadow(backdrop: np.ndarray, cover: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The backdrop under a thing that covers each pixel by a share from 0 to 1."""
    blurred = cv2.GaussianBlur(cover, (0, 0), rng.uniform(1, 5))
    shadow = np.roll(blurred, rng.integers(-4, 6, 2).tolist(), (0, 1))
    return backdrop * (1 - rng.uniform(0, 0.6) ** 2 * shadow[..., None])


def noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Smooth noise of unit spread, with about `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _colour(rng: np.random.Generator) -> np.ndarray:
    return (rng.uniform(25, 235) + rng.normal(0, rng.choice([8, 25, 60]), 3)).clip(0, 255)
