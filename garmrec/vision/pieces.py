"""From the finder's chances for each pixel, of shape (rows, columns, labels), to whole pieces."""

import cv2
import numpy as np

from garmrec.slots import Slot
from garmrec.vision.backdrop import solid
from garmrec.vision.finder_network import BACKDROP, CLASSES, LABELS, PERSON

#: The chance above which the network counts as sure of a pixel.
SURE = 0.93
#: The rows and the columns of a part of a photo.
Window = tuple[slice, slice]

_GARMENTS = list(LABELS.values())
#: A piece must be this share of all the garments in the photo. Worn shoes are small.
_LEAST_SHARE: dict[Slot, float] = {"top": 0.06, "bottom": 0.06, "shoes": 0.015}
#: Skin and hair count if they come to this share of the garments' area.
_LEAST_SKIN = 0.01
#: How much the pixels count against the photo's summary, in the vote on a lone garment's slot.
_PIXELS_VOTE = 0.2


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


def without_doubtful(chances: np.ndarray, slot_scores: np.ndarray) -> np.ndarray:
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


def masks(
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
