"""The garment finder's shipped models: one labels each pixel, and one reads the whole picture."""

from functools import cache
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec import workspace
from garmrec.slots import Slot
from garmrec.vision import dinov2

NETWORK_WEIGHTS = workspace.builtin("checkpoints", "vision", "finder.safetensors")
RULES_WEIGHTS = workspace.builtin("checkpoints", "vision", "looks.safetensors")

# The shipped weights have these labels, whichever slots a catalog has.
BACKDROP = 0
LABELS: frozendict[Slot, int] = frozendict({"top": 1, "bottom": 2, "shoes": 3})
#: Skin and hair.
PERSON = 4
CLASSES = 5


class FinderNetwork(nn.Module):
    """A small U-Net: DINOv2's patches say what lies where, and the pixels where it ends."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Linear(len(dinov2.TAPS) * dinov2.WIDTH, 128)
        self.context = nn.TransformerEncoderLayer(
            128, 4, 256, dropout=0.0, activation="gelu", batch_first=True, norm_first=True
        )
        self.narrow = nn.Sequential(nn.ReLU(), _conv(128, 48))
        self.rough = nn.Conv2d(128, CLASSES, 1)
        self.down = nn.ModuleList([_conv(3, 16, 2), _conv(16, 16, 2)])
        self.coarse = nn.Sequential(_conv(48 + 16, 32), _conv(32, 32), _conv(32, 16))
        self.fine = nn.Sequential(_conv(16 + 16, 16), nn.Conv2d(16, CLASSES, 3, 1, 1))

    def forward(self, pictures: Tensor, patches: Tensor) -> Tensor:
        """Logits of shape (n, CLASSES, side / 2, side / 2)."""
        tokens = patches.flatten(2).mT
        meaning = _shared_among_alike(self.context(self.patches(tokens)), tokens)
        grid = meaning.mT.unflatten(2, patches.shape[2:])
        half = self.down[0](dinov2.normalise(pictures))
        quarter = self.down[1](half)
        found = self.narrow(grid)
        for skip, block in ((quarter, self.coarse), (half, self.fine)):
            found = block(torch.cat([_grown(found, skip), skip], 1))
        return found + _grown(self.rough(grid), found)


class SummaryRules(NamedTuple):
    """What DINOv2's summary of a picture says: which slot it shows, and if it is a garment."""

    #: A linear rule with an output for each of `LABELS`: near 1 for the one shown, else near 0.
    slots: Tensor
    #: Summaries of known garments, and of known other things.
    garments: Tensor
    others: Tensor
    #: The least familiarity of a garment.
    bar: Tensor

    def slot_scores(self, summaries: Tensor) -> Tensor:
        return F.normalize(summaries) @ self.slots

    def familiarity(self, summaries: Tensor) -> Tensor:
        """How much closer a picture is to known garments than to known other things."""
        unit = F.normalize(summaries)
        garments, others = (
            (unit @ known.T).topk(3).values.mean(1) for known in (self.garments, self.others)
        )
        return garments - 0.5 * others


@cache
def shipped_network(device: torch.device) -> FinderNetwork:
    network = FinderNetwork()
    network.load_state_dict(load_file(NETWORK_WEIGHTS))
    return network.eval().to(device)


@cache
def shipped_rules() -> SummaryRules:
    return SummaryRules(**{name: value.float() for name, value in load_file(RULES_WEIGHTS).items()})


def _shared_among_alike(values: Tensor, tokens: Tensor) -> Tensor:
    """Average each patch with those that DINOv2 finds like it.

    One cloth then gets one label, also in photos that are unlike any that were trained on.
    """
    unit = F.normalize(tokens[..., -dinov2.WIDTH :], dim=2)
    return (values + F.scaled_dot_product_attention(unit, unit, values, scale=14)) / 2


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU())


def _grown(small: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(small, like.shape[2:], mode="bilinear")
