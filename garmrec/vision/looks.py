"""What a photo seems to show. It does not depend on any catalog."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from garmrec.store import workspace
from garmrec.vision import cleaning, features, finder
from garmrec.vision.backbones import Backbone

WEIGHTS = workspace.builtin("checkpoints", "vision", "looks.safetensors")


class Look(NamedTuple):
    """A user's photo as the models see it."""

    cutout: np.ndarray
    features: np.ndarray
    #: 0, 1 or 2 for top, bottom or shoes; None if it seems to show no garment.
    slot: int | None


def look_at(
    photo: Image.Image, backbone: Backbone, *, clean: bool = True, mirror: bool = False
) -> Look:
    """Clean a photo as a catalog's are cleaned, and say what it shows.

    With `mirror`, its features are averaged with those of its mirror image.
    """
    found, summary = finder.find([cleaning.rgb(photo)])
    (mask,) = features.masks_of([photo], (lambda _: found) if backbone.uses_finder else None)
    cutout = cleaning.cut_out(photo, mask if clean else cleaning.whole(photo))
    (slot,) = judge(summary, _shipped()).tolist()
    views = [cutout[None], features.mirrored(cutout[None])] if mirror else [cutout[None]]
    described = features.describe(np.concatenate(views), backbone)
    return Look(cutout, features.mean_of_views(*described), None if slot < 0 else slot)


def slot_of(photo: Image.Image) -> int | None:
    """Only what it shows."""
    (slot,) = judge(finder.summarise([cleaning.rgb(photo)]), _shipped()).tolist()
    return None if slot < 0 else slot


def judge(summaries: Tensor, weights: dict[str, Tensor]) -> Tensor:
    """The slot by a linear rule, or -1 for a picture that is far from every known garment."""
    unit = F.normalize(summaries)
    slots = (unit @ weights["slots"].float()).argmax(1)
    return torch.where(familiarity(unit, weights) > weights["bar"], slots, -1)


def familiarity(unit: Tensor, weights: dict[str, Tensor]) -> Tensor:
    """How much closer a picture is to known garments than to known other things."""
    garments, others = (
        (unit @ weights[k].float().T).topk(3).values.mean(1) for k in ("garments", "others")
    )
    return garments - 0.5 * others


@cache
def _shipped() -> dict[str, Tensor]:
    return load_file(WEIGHTS)
