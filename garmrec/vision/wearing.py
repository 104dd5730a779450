"""A flat top as it might be cut out of a photo of someone wearing it. No real body is involved."""

import cv2
import numpy as np
from PIL import Image

from garmrec.vision import cleaning
from garmrec.vision.clutter import noise


def as_worn(cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A square RGBA cut-out: draped, partly hidden, lit anew and cut out again."""
    draped = _draped(cutout, rng)
    mask = (draped[..., 3] > 127).astype(np.uint8)
    visible = _partly_hidden(mask, rng)
    if visible.sum() <= 0.4 * mask.sum():  # little but straps
        return cutout
    return cleaning.cut_out(Image.fromarray(_lit(draped[..., :3], mask, rng)), visible, len(cutout))


def _draped(cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Narrower, above all at the waist, leaning to one side, and creased."""
    side = len(cutout)
    y, x = np.mgrid[:side, :side].astype(np.float32) / side - 0.5
    waist = np.exp(-(((y - rng.uniform(0.05, 0.3)) / 0.25) ** 2))
    squeeze = rng.uniform(1, 1.3) + rng.uniform(-0.1, 0.3) * waist
    source_x = x * squeeze + rng.normal(0, 0.07) * y
    source_y = y + rng.normal(0, 0.08) * x
    for source in (source_x, source_y):
        source += 0.018 * noise(rng, x.shape, 4) + 0.004 * noise(rng, x.shape, 14)
    maps = [((source + 0.5) * side).astype(np.float32) for source in (source_x, source_y)]
    return cv2.remap(cutout, *maps, cv2.INTER_LINEAR)


def _partly_hidden(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Less what the neck, hair and a waistband cover, and the gaps inside the arms."""
    left, top, width, height = cv2.boundingRect(mask)
    visible = mask.copy()

    def hide(across: float, down: float, wide: float, tall: float, degrees: float = 0) -> None:
        centre = (round(left + across * width), round(top + down * height))
        cv2.ellipse(
            visible, centre, (round(wide * width), round(tall * height)), degrees, 0, 360, 0, -1
        )

    hide(rng.normal(0.5, 0.02), 0, rng.uniform(0.1, 0.17), rng.uniform(0.08, 0.2))
    for side in (-1, 1):
        if rng.random() < 0.3:
            hide(
                0.5 + side * rng.uniform(0.14, 0.24),
                0,
                rng.uniform(0.05, 0.1),
                rng.uniform(0.15, 0.35),
            )
        if rng.random() < 0.4:
            hide(0.5 + side * 0.31, rng.uniform(0.6, 0.8), rng.uniform(0.01, 0.05), 0.22, -side * 5)
    if rng.random() < 0.5:
        hide(0.5, 1.05, rng.uniform(0.35, 0.7), rng.uniform(0.1, 0.3), rng.normal(0, 4))
    rough = cv2.GaussianBlur(visible.astype(np.float32), (0, 0), rng.uniform(0.5, 2))
    return (rough + 0.08 * noise(rng, mask.shape, 24) > 0.5).astype(np.uint8)


def _lit(rgb: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rounded like a body, with folds, in another light and less sharp."""
    roundness = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), len(mask) / 14)
    from_one_side = rng.normal(0, 0.12) * np.linspace(-1, 1, len(mask))
    turn = cv2.getRotationMatrix2D((len(mask) / 2,) * 2, rng.uniform(0, 180), 1)
    streaks = cv2.resize(
        rng.standard_normal((4, 22), np.float32), mask.shape, interpolation=cv2.INTER_CUBIC
    )
    folds = cv2.warpAffine(streaks, turn, mask.shape, borderMode=cv2.BORDER_REFLECT)
    relief = (
        0.3 * (roundness - 0.85) + from_one_side + 0.05 * noise(rng, mask.shape, 6) + 0.035 * folds
    )
    light = (
        rng.uniform(0.88, 1.06)
        * rng.normal(1, 0.012, 3)
        * (1 + rng.uniform(0.3, 1.2) * relief[..., None])
    )
    lit = (rgb + 12.0) * light - 12 + rng.uniform(-4, 8)
    return cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.3, 0.9)).clip(0, 255).astype(np.uint8)
