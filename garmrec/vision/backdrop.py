"""Find a garment on a plain, smoothly lit backdrop. No network is involved."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

#: Mean colour step between neighbouring border pixels, out of 255, above which a backdrop is busy.
_BUSY = 0.55
#: How far the border may stray from a smooth surface, out of 255.
_UNEVEN = 4.0
_GRID = 48


class Outline(NamedTuple):
    """A mask (uint8, 0 or 1), and whether the garment stood out enough to trust it."""

    mask: np.ndarray
    sure: bool
    #: The backdrop's colour at each pixel, also behind the garment.
    surface: np.ndarray
    #: The mask and all else that differs from the backdrop at all: shadows, and pale cloth.
    traces: np.ndarray


def outline(rgb: np.ndarray) -> Outline | None:
    """Return the garment's outline, or None if the backdrop is not plain."""
    smooth = cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 0.8)
    steps = _channel_max(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, disc(1)))
    border = border_mask(rgb.shape[:2], 0.04)
    if np.median(steps[border]) > 2 * _BUSY:
        return None
    surface, unevenness = _fit_surface(smooth, steps)
    if unevenness > _UNEVEN:
        return None
    apart = _channel_max(cv2.absdiff(smooth, surface))
    # A white garment on white shows only as its outline; a dark one has a shadow to leave out.
    contrast = float(np.percentile(apart, 98))
    bold = _closed(
        (steps > np.clip(contrast * 0.12, 2.2, 14)) | (apart > max(7, contrast * 0.3)), 2
    )
    marks = (steps > 1.5 + 2 * np.median(steps[border])) | (apart > 5)
    faint = _closed(marks, 4)
    pale = contrast < 45
    hollow = faint[border].mean() < 0.02 and bold.sum() < (0.85 if pale else 0.6) * faint.sum()
    if contrast > 60:
        bold = _open_gaps(bold, apart)
    mask = faint if hollow else bold
    mask = solid(cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc(1)), fill=False)
    mask = _snap(rgb, mask) if mask.any() else mask
    return Outline(mask, not (pale or hollow), surface, mask | _without_specks(marks))


def _without_specks(marks: np.ndarray) -> np.ndarray:
    joined = cv2.morphologyEx(marks.astype(np.uint8), cv2.MORPH_CLOSE, disc(2))
    _, regions, stats, _ = cv2.connectedComponentsWithStats(joined)
    return joined & (stats[:, cv2.CC_STAT_AREA] > 0.002 * marks.size)[regions]


def _closed(marks: np.ndarray, gap: int) -> np.ndarray:
    return solid(cv2.morphologyEx(marks.astype(np.uint8), cv2.MORPH_CLOSE, disc(gap)))


def disc(radius: int) -> np.ndarray:
    """A round structuring element."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def border_mask(shape: tuple[int, ...], share: float) -> np.ndarray:
    """True on a frame whose width is `share` of the shorter side."""
    width = max(1, round(min(shape) * share))
    frame = np.ones(shape, bool)
    frame[width:-width, width:-width] = False
    return frame


def solid(mask: np.ndarray, *, fill: bool = True) -> np.ndarray:
    """Keep the largest piece and any of like size (a second shoe), with holes filled."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    kept = np.zeros_like(mask)
    if contours:
        areas = np.array([cv2.contourArea(c) for c in contours])
        large = [c for c, area in zip(contours, areas, strict=True) if area >= 0.2 * areas.max()]
        cv2.drawContours(kept, large, -1, 1, cv2.FILLED)
    return kept if fill else kept & mask


def _channel_max(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def _fit_surface(smooth: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit a smooth surface to the backdrop, growing inwards from the border."""
    small = cv2.resize(smooth, (_GRID, _GRID), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    flat = cv2.resize(steps, (_GRID, _GRID), interpolation=cv2.INTER_AREA) < 2.0
    border = border_mask((_GRID, _GRID), 0.04)
    # Flat cells that connect to the border: a garment's inside is flat too, but is fenced in.
    _, regions = cv2.connectedComponents(flat.astype(np.uint8), connectivity=4)
    outside = (np.isin(regions, regions[border & flat]) & flat).ravel()
    terms = _polynomial_terms()
    surface = np.broadcast_to(np.median(small[border.ravel()], axis=0), small.shape)
    for tolerance in (30, 12, 6):
        use = (outside | border.ravel()) & (_channel_max(np.abs(small - surface)) < tolerance)
        if use.sum() < 2 * terms.shape[1]:
            return smooth, np.inf
        known = terms[use].astype(np.float64)
        gram = known.T @ known + 1e-4 * np.eye(terms.shape[1])
        surface = terms @ np.linalg.solve(gram, known.T @ small[use])
    unevenness = float(np.percentile(_channel_max(np.abs(small - surface))[border.ravel()], 60))
    grid = surface.reshape(_GRID, _GRID, 3).astype(np.float32)
    return cv2.resize(grid, smooth.shape[1::-1]), unevenness


@cache
def _polynomial_terms() -> np.ndarray:
    """For each cell of the grid, the powers of its place up to the fourth degree."""
    y, x = (np.mgrid[:_GRID, :_GRID].reshape(2, -1) / _GRID - 0.5).astype(np.float32)
    return np.stack([x**i * y**j for i in range(5) for j in range(5 - i)], axis=1)


def _open_gaps(mask: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Give back backdrop that closing walled in, such as the gap between two legs."""
    like_backdrop = (apart < 0.22 * np.median(apart[mask > 0])) | (mask == 0)
    _, regions = cv2.connectedComponents(like_backdrop.astype(np.uint8), connectivity=4)
    reached = np.isin(regions, np.unique(regions[mask == 0])) & like_backdrop
    opened = mask & ~reached
    # White stripes and prints reach the outline too, and would take much of the garment along.
    return opened.astype(np.uint8) if opened.sum() > 0.8 * mask.sum() else mask


def _snap(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Move the outline inwards to the strongest edge, which drops soft shadows."""
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    ridge = (depth >= cv2.dilate(depth, disc(2)) - 0.1) & (depth > 1)  # keeps straps and heels
    markers = np.where(mask > 0, 0, 1).astype(np.int32)
    markers[(depth > 0.018 * max(mask.shape)) | ridge] = 2
    return (cv2.watershed(np.ascontiguousarray(rgb), markers) == 2).astype(np.uint8)
