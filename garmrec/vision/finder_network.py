"""The garment finder's network, which gives each pixel of a photo one of five labels."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.slots import SLOTS, Slot
from garmrec.vision import dinov2

BACKDROP = 0
LABELS: dict[Slot, int] = {slot: label for label, slot in enumerate(SLOTS, 1)}
#: Skin and hair.
PERSON = len(SLOTS) + 1
CLASSES = PERSON + 1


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
