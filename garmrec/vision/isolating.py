"""Isolate the garment of one slot. Catalog items and uploads both come this way.

1. The finder looks at the photo, less any empty backdrop.
2. If it sees one garment alone, within the outline that a plain backdrop gave, the outline is the
   mask. That is exact to the pixel.
3. Otherwise the finder gives the mask, mostly after a second look at that piece alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image

from garmrec.devices import CPU
from garmrec.slots import Slot
from garmrec.vision import cleaning, finder
from garmrec.vision.backdrop import Outline, disc, solid
from garmrec.vision.finder import Sight
from garmrec.vision.pieces import Window, subject

#: An outline may lack this share of the piece.
_MOST_LACKING = 0.01
#: A colour that is this far from the backdrop's, out of 255, is not a shadow.
_STARK = 70
#: A piece is looked at again if a window on it is at most this share of the first window.
_WORTH_A_CLOSE_LOOK = 0.6


class Survey(NamedTuple):
    """The first look at a photo, which is the same for every slot."""

    rgb: np.ndarray
    #: The mask of all that is not transparent.
    opaque: np.ndarray
    outline: Outline | None
    window: Window
    side: int
    sight: Sight


def survey(photos: Sequence[Image.Image], device: torch.device = CPU) -> list[Survey]:
    """Find the pieces in decoded photos."""
    colours = [cleaning.rgb(photo) for photo in photos]
    outlines = [cleaning.plain_outline(photo) for photo in photos]
    windows = [first_window(outline) for outline in outlines]
    sides = [first_side(outline) for outline in outlines]
    sights: dict[int, Sight] = {}
    for side in (finder.GLANCE, finder.LOOK):
        own = [i for i in range(len(photos)) if sides[i] == side]
        seen = finder.look([colours[i] for i in own], [windows[i] for i in own], side, device)
        for i, sight in zip(own, seen, strict=True):
            sights[i] = sight
            if sight.shows_more:
                sides[i] = finder.LOOK
    return [
        Survey(colours[i], cleaning.opaque(photo), outlines[i], windows[i], sides[i], sights[i])
        for i, photo in enumerate(photos)
    ]


def first_window(outline: Outline | None) -> Window:
    """The photo less any empty backdrop."""
    return finder.around(outline.traces, 0.1) if outline else np.s_[:, :]


def first_side(outline: Outline | None) -> int:
    """A glance will do for checking that a clear outline is one garment."""
    return finder.GLANCE if outline and outline.sure else finder.LOOK


def masks(
    surveys: Sequence[Survey], slots: Sequence[Slot], device: torch.device = CPU
) -> list[np.ndarray]:
    """Each photo's piece of that slot. A photo without one gives the piece that it is of."""
    found: list[np.ndarray] = []
    close: dict[int, tuple[Slot, Window]] = {}
    for number, (first, slot) in enumerate(zip(surveys, slots, strict=True)):
        taken = slot if slot in first.sight.pieces else subject(first.sight.pieces)
        if taken is None:
            found.append(first.outline.mask if first.outline else np.ones_like(first.opaque))
            continue
        piece, outline = first.sight.pieces[taken], _lone_outline(first)
        if outline and outline.sure and _covers(outline.mask, piece & first.opaque):
            found.append(_touching(outline.mask, piece))
            continue
        found.append(piece)
        window = finder.around(piece, 0.18)
        if _needs_another_look(first, piece, window):
            close[number] = taken, window
    windows = [window for _, window in close.values()]
    sights = finder.look([surveys[i].rgb for i in close], windows, finder.LOOK, device)
    for (number, (slot, _)), sight in zip(close.items(), sights, strict=True):
        found[number] = _refined(surveys[number].sight, slot, sight)
    return [_with_thin_parts(mask, first) for mask, first in zip(found, surveys, strict=True)]


def _lone_outline(first: Survey) -> Outline | None:
    """The plain backdrop's outline, unless it holds a wearer or a second piece."""
    return first.outline if len(first.sight.pieces) == 1 and not first.sight.is_worn else None


def _needs_another_look(first: Survey, piece: np.ndarray, window: Window) -> bool:
    """After a glance, for a small piece, and for one that goes on beyond the first window."""
    is_small = first.rgb[window].size < _WORTH_A_CLOSE_LOOK * first.rgb[first.window].size
    grown = cv2.dilate(piece, disc(1))
    goes_on = grown.sum() > grown[first.window].sum()
    return bool(first.side == finder.GLANCE or is_small or goes_on)


def _covers(outline: np.ndarray, piece: np.ndarray) -> bool:
    """Their very edges may differ."""
    slack = disc(max(cv2.boundingRect(piece)[2:]) // 70 + 1)
    lacking = cv2.morphologyEx(piece & ~outline, cv2.MORPH_OPEN, slack)
    return bool((piece & outline).any() and lacking.sum() <= _MOST_LACKING * piece.sum())


def _touching(mask: np.ndarray, piece: np.ndarray) -> np.ndarray:
    """The parts of a mask that overlap the piece."""
    count, parts = cv2.connectedComponents(mask)
    overlaps = np.bincount(parts[piece > 0], minlength=count) > 0
    return mask & overlaps[parts]


def _with_thin_parts(mask: np.ndarray, first: Survey) -> np.ndarray:
    """The finder loses straps and heels, which a plain backdrop shows clearly."""
    if (outline := _lone_outline(first)) is None:
        return mask
    clear = outline.mask
    if not outline.sure:
        clear = clear & (np.abs(first.rgb - outline.surface).max(2) > _STARK)
    return _touching(mask | clear, mask)


def _refined(first: Sight, slot: Slot, close_up: Sight) -> np.ndarray:
    """The same piece in the close look, which may have given it another slot or lost it."""
    rough = first.pieces[slot]
    for mask in (close_up.pieces.get(slot), *close_up.pieces.values()):
        if mask is not None and (mask & rough).sum() > 0.5 * rough.sum():
            return mask if close_up.is_worn else _without_neighbours(mask, first, slot)
    return rough


def _without_neighbours(mask: np.ndarray, first: Sight, slot: Slot) -> np.ndarray:
    """A close-up with nobody in it takes the edge of a neighbour for part of its garment."""
    neighbours = [piece for other, piece in first.pieces.items() if other != slot]
    return solid(mask & ~np.any(neighbours, 0), fill=False) if neighbours else mask
