"""Find the top, the bottom and the shoes in a photo: flat or worn, on any backdrop."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from garmrec import workspace
from garmrec.devices import CPU
from garmrec.slots import Slot
from garmrec.vision import dinov2, pieces, summaries
from garmrec.vision.finder_network import FinderNetwork
from garmrec.vision.pieces import Window

WEIGHTS = workspace.builtin("checkpoints", "vision", "finder.safetensors")
#: The sides that photos are shrunk to. A glance costs less than half of a look.
GLANCE, LOOK = 8 * dinov2.PATCH, 12 * dinov2.PATCH


class Sight(NamedTuple):
    """What the finder sees in one window of a photo."""

    #: The pieces' masks, at the size of the whole photo, from the head down.
    pieces: dict[Slot, np.ndarray]
    is_worn: bool
    #: Whether there is any hint of a wearer, or a second piece.
    shows_more: bool
    #: False if the pieces are probably other things, which the network takes for clothes.
    shows_garment: bool


@torch.no_grad()
def look(
    photos: Sequence[np.ndarray], windows: Sequence[Window], side: int, device: torch.device = CPU
) -> list[Sight]:
    """Run the network on a window of each RGB photo."""
    if not photos:
        return []
    parts = [rgb[window] for rgb, window in zip(photos, windows, strict=True)]
    pictures = squashed(parts, side).to(device)
    seen = dinov2.tokens(pictures, device)
    logits = _trained(device)(pictures, seen.patches)
    chances = logits.softmax(1).permute(0, 2, 3, 1).contiguous().cpu().numpy()
    return list(map(_sight, photos, windows, chances, seen.summary.cpu(), strict=True))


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


def _sight(rgb: np.ndarray, window: Window, chances: np.ndarray, summary: Tensor) -> Sight:
    rules, chances = summaries.shipped(), pieces.with_prints(chances)
    is_worn, hints_at_skin = (pieces.has_skin(chances, least) for least in (pieces.SURE, 0.5))
    if not is_worn:
        chances = pieces.without_doubtful(chances, rules.slot_scores(summary[None])[0].numpy())
    found = pieces.masks(chances, rgb.shape[:2], window, fill=not is_worn)
    is_familiar = bool(rules.familiarity(summary[None]) > rules.bar)
    return Sight(found, is_worn, hints_at_skin or len(found) > 1, is_worn or is_familiar)


@cache
def _trained(device: torch.device) -> FinderNetwork:
    network = FinderNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval().to(device)
