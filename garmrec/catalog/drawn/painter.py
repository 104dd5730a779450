"""Paint one garment: cloth, pattern, trim and shading."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image

from garmrec.catalog.drawn.cuts import CUTS, Line

COLOURS = {
    "black": (38, 38, 43),
    "grey": (146, 148, 153),
    "white": (244, 242, 236),
    "navy": (36, 52, 92),
    "blue": (98, 141, 191),
    "green": (84, 118, 84),
    "camel": (196, 156, 106),
    "brown": (112, 72, 48),
    "red": (182, 46, 50),
    "pink": (234, 168, 178),
    "yellow": (230, 186, 68),
}
PATTERNS = ("plain", "striped", "checked", "dotted")
_CANVAS = 512


def paint(cut: str, colour: str, pattern: str, rng: np.random.Generator) -> Image.Image:
    """Return a 256 px picture with a transparent backdrop. `rng` varies fit and shade."""
    shape = CUTS[cut]
    mirrored = shape.slot != "shoes"
    width, length = rng.uniform(0.9, 1.08), rng.uniform(0.9, 1.02)

    def place(line: Line, side: int = 1) -> np.ndarray:
        points = np.array(line, float)
        x = side * points[:, 0] * width if mirrored else (points[:, 0] - 50) * min(width, 1)
        return (np.stack([x, (points[:, 1] - 50) * length], 1) + 50) * _CANVAS / 100

    def both(lines: Sequence[Line]) -> list[np.ndarray]:
        return [place(line, side) for line in lines for side in ((1, -1) if mirrored else (1,))]

    halves = both([shape.outline])
    body = _fill([np.concatenate([halves[0], halves[1][-2:0:-1]]) if mirrored else halves[0]])
    base = np.clip(
        np.array(COLOURS[colour]) * rng.uniform(0.93, 1.05) + rng.normal(0, 3, 3), 0, 250
    )
    dark = base.mean() < 150
    accent = np.array((240, 236, 226) if dark else (52, 60, 84))
    cloth = _mix(np.full((_CANVAS, _CANVAS, 3), base, np.float32), accent, _pattern(pattern, rng))
    cloth = _mix(cloth, base * 0.82, _fill(both(shape.bands)))
    thread = base * 0.62 if base.mean() > 60 else base + 42
    cloth = _mix(cloth, thread, 0.75 * _stroke(both(shape.seams), 2))
    for centre in both([shape.buttons])[0] if shape.buttons else ():
        cv2.circle(cloth, centre.astype(int), 6, (214, 204, 184) if dark else (120, 108, 96), -1)
    folds = [fold + rng.normal(0, 4, fold.shape) for fold in both(shape.folds)]
    crease = cv2.GaussianBlur(_stroke(folds, 7), (0, 0), 5)
    light = 0.74 + 0.26 * cv2.GaussianBlur(body, (0, 0), 9) - 0.2 * crease
    light += np.linspace(0.04, -0.04, _CANVAS) + rng.normal(0, 0.012, body.shape)
    cloth = cloth * light[..., None] + 22 * np.roll(crease, 9, axis=1)[..., None]
    if shape.sole:
        sole = _fill([place(shape.sole)])
        cloth = _mix(cloth, np.array((222, 218, 208) if shape.pale_sole else (58, 44, 38)), sole)
        body = np.maximum(body, sole)
    pixels = np.dstack([cloth, body * 255]).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels).resize((256, 256), Image.Resampling.LANCZOS)


def _mix(under: np.ndarray, colour: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return (under + (colour - under) * amount[..., None]).astype(np.float32)


def _rounded(points: np.ndarray, *, closed: bool) -> np.ndarray:
    """Cut corners twice: gentle bends become curves, and sharp corners stay nearly sharp."""
    for _ in range(2):
        ahead = np.roll(points, -1, 0) - points
        behind = np.roll(points, 1, 0) - points
        sizes = np.linalg.norm(ahead, axis=1) * np.linalg.norm(behind, axis=1) + 1e-9
        share = np.where((ahead * behind).sum(1) / sizes < -0.6, 0.28, 0.04)[:, None]
        if not closed:
            share[[0, -1]] = 0
        points = np.stack([points + behind * share, points + ahead * share], 1).reshape(-1, 2)
    return points.astype(np.int32)


def _layer(draw: Callable[[np.ndarray], object]) -> np.ndarray:
    layer = np.zeros((_CANVAS, _CANVAS), np.uint8)
    draw(layer)
    return layer.astype(np.float32) / 255


def _fill(polygons: list[np.ndarray]) -> np.ndarray:
    shapes = [_rounded(polygon, closed=True) for polygon in polygons]
    return _layer(lambda layer: [cv2.fillPoly(layer, [s], 255, cv2.LINE_AA) for s in shapes])


def _stroke(lines: list[np.ndarray], width: int) -> np.ndarray:
    curves = [_rounded(line, closed=False) for line in lines]
    return _layer(lambda layer: cv2.polylines(layer, curves, False, 255, width, cv2.LINE_AA))


def _pattern(pattern: str, rng: np.random.Generator) -> np.ndarray:
    y, x = np.mgrid[:_CANVAS, :_CANVAS] / rng.uniform(26, 40)
    if pattern == "striped":
        return 0.9 * (y % 1 < 0.3)
    if pattern == "checked":
        return 0.24 * (y * 0.7 % 1 < 0.4) + 0.24 * (x * 0.7 % 1 < 0.4)
    if pattern == "dotted":
        return 0.9 * (np.hypot((x + np.floor(y) / 2) % 1 - 0.5, y % 1 - 0.5) < 0.16)
    return np.zeros_like(x)
