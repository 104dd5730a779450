"""What every part's network is sized by, is given and gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from garmrec.slots import Slot
from garmrec.vision import backbones

#: Vectors are held as whole numbers, so that every path computes the same products. These stand
#: for 1 in a unit vector, whose entries are small, and in a chance.
UNIT, CERTAIN = 200, 127


type Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Metadata:
    """What a model was trained on.

    Items are named by id and photo, never by row, so a model works with any catalog.
    """

    fingerprint: str
    preprocessing: int
    has_photos: bool
    backbone: backbones.Identity
    text_width: int
    users: list[str]
    #: The items of the training outfits.
    tops: list[str]
    bottoms: list[str]
    shoes: list[str] = field(default_factory=list)
    #: The commonest groups of the training tops; none unless there are several.
    groups: list[str] = field(default_factory=list)


class Items(NamedTuple):
    """Items of one slot. Text and pictures are there only if a model asks for them."""

    features: Tensor  # (n, width), after the projection
    text: Tensor | None = None  # (n, text width)
    pictures: Tensor | None = None  # (n, 4, side, side), RGBA from 0 to 1
    raw: Tensor | None = None  # the features before the projection

    def need_pictures(self) -> Tensor:
        if self.pictures is None:
            raise ValueError("this model reads pictures")
        return self.pictures


class SlotBatch(NamedTuple):
    """Items of one slot that are to be encoded, on the model's device."""

    slot: Slot
    items: Items
    #: Each item's place in the model's lists of worn bottoms and of groups, or `ABSENT`.
    known: Tensor
    groups: Tensor
    #: The model's networks by name, for a part that builds on others.
    parts: nn.ModuleDict


class Network(nn.Module):
    """The weights of one part of the model."""

    @property
    def reads_pictures(self) -> bool:
        """Whether it needs an item's cut-out as well as its features."""
        return False

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        """Arrays with a row per item. The item index keeps them, and an upload gets them too."""
        return {}


def as_float16(values: Tensor) -> np.ndarray:
    return values.half().cpu().numpy()


def as_int8(values: Tensor) -> np.ndarray:
    return values.float().round().clamp(-127, 127).to(torch.int8).cpu().numpy()
