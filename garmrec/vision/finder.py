"""Find the top, the bottom and the shoes in a photo: flat or worn, on any backdrop."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from garmrec.devices import CPU
from garmrec.slots import Slot
from garmrec.vision import dinov2, finder_network
from garmrec.vision.backdrop import solid
from garmrec.vision.finder_network import BACKDROP, CLASSES, LABELS, PERSON

#: The sides that photos are shrunk to. The small one costs less than half as much.
SMALL_SIDE, FULL_SIDE = 8 * dinov2.PATCH, 12 * dinov2.PATCH
#: The chance above which the network counts as sure of a pixel.
SURE = 0.93
#: The rows and the columns of a part of a photo.
type Window = tuple[slice, slice]

_GARMENTS = list(LABELS.values())
#: A piece must be this share of all the garments in the photo. Worn shoes are small.
_LEAST_SHARE: dict[Slot, float] = {"top": 0.06, "bottom": 0.06, "shoes": 0.015}
#: Skin and hair count if they come to this share of the garments' area.
_LEAST_SKIN = 0.01
#: How much the pixels count against the photo's summary, in the vote on a lone garment's slot.
_PIXELS_VOTE = 0.2


class Segmentation(NamedTuple):
    """What the finder finds in one window of a photo."""

    #: The pieces' masks, at the size of the whole photo, from the head down.
    pieces: dict[Slot, np.ndarray]
    is_worn: bool
    #: Whether there is any hint of a wearer, or a second piece.
    shows_more: bool
    #: False if the pieces are probably other things, which the network takes for clothes.
    shows_garment: bool


@torch.no_grad()
def segment(
    photos: Sequence[np.ndarray], windows: Sequence[Window], side: int, device: torch.device = CPU
) -> list[Segmentation]:
    """Run the network on a window of each RGB photo."""
    if not photos:
        return []
    parts = [rgb[window] for rgb, window in zip(photos, windows, strict=True)]
    pictures = squashed(parts, side).to(device)
    tokens = dinov2.tokens(pictures, device)
    logits = finder_network.shipped_network(device)(pictures, tokens.patches)
    chances = logits.softmax(1).permute(0, 2, 3, 1).contiguous().cpu().numpy()
    return list(map(_segmentation, photos, windows, chances, tokens.summary.cpu(), strict=True))


def around(mask: np.ndarray, margin: float) -> Window:
    """A window on a mask, with a margin of that share of its longer side. It is never narrow."""
    left, top, width, height = cv2.boundingRect(mask)
    longer = max(width, height)

    def widened(start: int, length: int) -> slice:
        extra = round(margin * longer + max(0, longer / 2 - length) / 2) + 2
        return slice(max(0, start - extra), start + length + extra)

    return widened(top, height), widened(left, width)


def squashed(photos: Sequence[np.ndarray], side: int) -> Tensor:
    """Whole RGB photos as DINOv2's square input."""
    batch = np.stack(
        [cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA) for rgb in photos]
    )
    return torch.from_numpy(batch).permute(0, 3, 1, 2) / 255


def _segmentation(
    rgb: np.ndarray, window: Window, chances: np.ndarray, summary: Tensor
) -> Segmentation:
    """From the chances of each label, of shape (rows, columns, labels), to whole pieces."""
    rules, chances = finder_network.shipped_rules(), with_prints(chances)
    is_worn, hints_at_skin = (has_skin(chances, least) for least in (SURE, 0.5))
    if not is_worn:
        chances = _without_doubtful(chances, rules.slot_scores(summary[None])[0].numpy())
    found = piece_masks(chances, rgb.shape[:2], window, fill=not is_worn)
    is_familiar = bool(rules.familiarity(summary[None]) > rules.bar)
    return Segmentation(found, is_worn, hints_at_skin or len(found) > 1, is_worn or is_familiar)


def with_prints(chances: np.ndarray) -> np.ndarray:
    """A face or a figure that the top encloses is printed on it."""
    likeliest = chances.argmax(2)
    enclosed = solid((likeliest == LABELS["top"]).astype(np.uint8)) > 0
    is_print = enclosed & (likeliest != BACKDROP) & (likeliest != LABELS["top"])
    return np.where(is_print[..., None], np.eye(CLASSES, dtype=np.float32)[LABELS["top"]], chances)


def has_skin(chances: np.ndarray, least_chance: float) -> bool:
    """Whether there are clothes, and skin or hair beside them."""
    clothed = chances[..., _GARMENTS].sum(2)
    skin = np.count_nonzero(chances[..., PERSON] > least_chance)
    return bool((clothed > SURE).any() and skin > _LEAST_SKIN * np.count_nonzero(clothed > 0.5))


def _without_doubtful(chances: np.ndarray, slot_scores: np.ndarray) -> np.ndarray:
    """With nobody in it, a photo mostly shows one garment, whatever its parts look like.

    It shows several only if the network is sure of each, and never if it is of shoes, since a
    boot's shaft looks like a leg. `slot_scores` are what the photo's summary says.
    """
    areas = chances[..., _GARMENTS].sum((0, 1))
    voted = _GARMENTS[np.argmax(slot_scores + _PIXELS_VOTE * areas / (areas.sum() + 1))]
    by_size = [_GARMENTS[place] for place in np.argsort(-areas)]
    kept = [label for label in by_size if _is_beyond_doubt(chances, label, areas.sum())]
    if len(kept) < 2 or voted == LABELS["shoes"]:
        kept = [voted]
    merged = np.zeros_like(chances)
    merged[..., [BACKDROP, *kept]] = chances[..., [BACKDROP, *kept]]
    merged[..., kept[0]] += 1 - merged.sum(2)
    return merged


def piece_masks(
    chances: np.ndarray, shape: tuple[int, ...], window: Window, *, fill: bool
) -> dict[Slot, np.ndarray]:
    """Each piece that is large enough, without specks, and with `fill` without holes.

    The chances are those of a window on a photo of this shape.
    """
    labels = np.full(shape, BACKDROP, np.uint8)
    labels[window] = cv2.resize(chances, labels[window].shape[::-1]).argmax(2)
    areas = np.bincount(labels[window].ravel(), minlength=CLASSES)
    return {
        slot: solid((labels == label).astype(np.uint8), fill=fill)
        for slot, label in LABELS.items()
        if areas[label] > max(_LEAST_SHARE[slot] * areas[_GARMENTS].sum(), 0.002 * areas.sum())
    }


def subject(pieces: dict[Slot, np.ndarray]) -> Slot | None:
    """The piece that a photo is of: the top, unless it is small or only its hem shows."""
    areas = {slot: np.count_nonzero(mask) for slot, mask in pieces.items()}
    largest = max(areas, key=areas.__getitem__, default=None)
    if largest is None or "top" not in pieces:
        return largest
    is_cut_off = pieces["top"][0].any()
    return "top" if areas["top"] > (0.6 if is_cut_off else 0.2) * areas[largest] else largest


def _is_beyond_doubt(chances: np.ndarray, label: int, clothed_area: float) -> bool:
    area = np.count_nonzero(chances.argmax(2) == label)
    sure_area = np.count_nonzero(chances[..., label] > SURE)
    return bool(area > 0.04 * clothed_area and sure_area > 0.6 * area)
