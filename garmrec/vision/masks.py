"""The mask of a photo's garment of one slot. Catalog items and uploads both come this way.

1. The finder looks at the photo, less any empty backdrop.
2. If it sees one garment alone, within the outline that a plain backdrop gave, the outline is the
   mask. That is exact to the pixel.
3. Otherwise the finder gives the mask, mostly after a close-up of that piece.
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
from garmrec.vision.finder import Segmentation, Window, subject

#: An outline may lack this share of the piece.
_MOST_LACKING = 0.01
#: A colour that is this far from the backdrop's, out of 255, is not a shadow.
_STARK = 70
#: A piece gets a close-up if a window on it is at most this share of the first window.
_WORTH_A_CLOSE_UP = 0.6


class FirstPass(NamedTuple):
    """The finder's first pass over a photo, which is the same for every slot."""

    rgb: np.ndarray
    #: The mask of all that is not transparent.
    opaque: np.ndarray
    outline: Outline | None
    window: Window
    side: int
    segmentation: Segmentation

    @property
    def plain_mask(self) -> np.ndarray:
        """The mask that needs no network, as `cleaning.first_mask` gives it."""
        return self.outline.mask if self.outline else np.ones_like(self.opaque)


def first_passes(photos: Sequence[Image.Image], device: torch.device = CPU) -> list[FirstPass]:
    """Find the pieces in decoded photos."""
    colours = [cleaning.rgb(photo) for photo in photos]
    outlines = [cleaning.plain_outline(photo) for photo in photos]
    windows = [first_window(outline) for outline in outlines]
    sides = [first_side(outline) for outline in outlines]
    segmentations: dict[int, Segmentation] = {}
    for side in (finder.SMALL_SIDE, finder.FULL_SIDE):
        own = [i for i in range(len(photos)) if sides[i] == side]
        found = finder.segment([colours[i] for i in own], [windows[i] for i in own], side, device)
        for i, segmentation in zip(own, found, strict=True):
            segmentations[i] = segmentation
            if segmentation.shows_more:
                sides[i] = finder.FULL_SIDE
    return [
        FirstPass(
            colours[i], cleaning.opaque(photo), outlines[i], windows[i], sides[i], segmentations[i]
        )
        for i, photo in enumerate(photos)
    ]


def first_window(outline: Outline | None) -> Window:
    """The photo less any empty backdrop."""
    return finder.around(outline.traces, 0.1) if outline else np.s_[:, :]


def first_side(outline: Outline | None) -> int:
    """The small side will do for checking that a clear outline is one garment."""
    return finder.SMALL_SIDE if outline and outline.sure else finder.FULL_SIDE


def for_slots(
    firsts: Sequence[FirstPass], slots: Sequence[Slot], device: torch.device = CPU
) -> list[np.ndarray]:
    """Each photo's piece of that slot. A photo without one gives the piece that it is of."""
    found: list[np.ndarray] = []
    close: dict[int, tuple[Slot, Window]] = {}
    for number, (first, slot) in enumerate(zip(firsts, slots, strict=True)):
        taken = slot if slot in first.segmentation.pieces else subject(first.segmentation.pieces)
        if taken is None:
            found.append(first.plain_mask)
            continue
        piece, outline = first.segmentation.pieces[taken], _lone_outline(first)
        if outline and outline.sure and _covers(outline.mask, piece & first.opaque):
            found.append(_touching(outline.mask, piece))
            continue
        found.append(piece)
        window = finder.around(piece, 0.18)
        if _needs_close_up(first, piece, window):
            close[number] = taken, window
    windows = [window for _, window in close.values()]
    segmentations = finder.segment(
        [firsts[i].rgb for i in close], windows, finder.FULL_SIDE, device
    )
    for (number, (slot, _)), segmentation in zip(close.items(), segmentations, strict=True):
        found[number] = _refined(firsts[number].segmentation, slot, segmentation)
    return [_with_thin_parts(mask, first) for mask, first in zip(found, firsts, strict=True)]


def _lone_outline(first: FirstPass) -> Outline | None:
    """The plain backdrop's outline, unless it holds a wearer or a second piece."""
    found = first.segmentation
    return first.outline if len(found.pieces) == 1 and not found.is_worn else None


def _needs_close_up(first: FirstPass, piece: np.ndarray, window: Window) -> bool:
    """After the small side, for a small piece, and for one that goes on beyond the first window."""
    is_small = first.rgb[window].size < _WORTH_A_CLOSE_UP * first.rgb[first.window].size
    grown = cv2.dilate(piece, disc(1))
    goes_on = grown.sum() > grown[first.window].sum()
    return bool(first.side == finder.SMALL_SIDE or is_small or goes_on)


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


def _with_thin_parts(mask: np.ndarray, first: FirstPass) -> np.ndarray:
    """The finder loses straps and heels, which a plain backdrop shows clearly."""
    if (outline := _lone_outline(first)) is None:
        return mask
    clear = outline.mask
    if not outline.sure:
        clear = clear & (np.abs(first.rgb - outline.surface).max(2) > _STARK)
    return _touching(mask | clear, mask)


def _refined(first: Segmentation, slot: Slot, close_up: Segmentation) -> np.ndarray:
    """The same piece in the close-up, which may have given it another slot or lost it."""
    rough = first.pieces[slot]
    for mask in (close_up.pieces.get(slot), *close_up.pieces.values()):
        if mask is not None and (mask & rough).sum() > 0.5 * rough.sum():
            return mask if close_up.is_worn else _without_neighbours(mask, first, slot)
    return rough


def _without_neighbours(mask: np.ndarray, first: Segmentation, slot: Slot) -> np.ndarray:
    """A close-up with nobody in it takes the edge of a neighbour for part of its garment."""
    neighbours = [piece for other, piece in first.pieces.items() if other != slot]
    if not neighbours:
        return mask
    # A neighbour whose holes were filled may enclose this piece.
    is_anothers = np.any(neighbours, 0) & (first.pieces[slot] == 0)
    return solid(mask & ~is_anothers, fill=False)
