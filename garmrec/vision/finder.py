"""Find a garment anywhere: on a bed, a floor, a hanger, or white on white."""

from functools import cache

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.devices import CPU
from garmrec.store import workspace
from garmrec.vision import dinov2
from garmrec.vision.backdrop import solid

WEIGHTS = workspace.builtin("checkpoints", "vision", "finder.safetensors")


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU())


class Finder(nn.Module):
    """A small U-Net: DINOv2's patches say where the garment is, the pixels where it ends."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            nn.Conv2d(len(dinov2.TAPS) * dinov2.WIDTH, 96, 1), nn.ReLU(), _conv(96, 48)
        )
        self.whole = nn.Linear(48, 48)
        self.down = nn.ModuleList([_conv(3, 12, 2), _conv(12, 24, 2)])
        self.coarse = nn.Sequential(_conv(48 + 24, 32), _conv(32, 32), _conv(32, 16))
        self.fine = nn.Sequential(_conv(16 + 12, 16), nn.Conv2d(16, 4, 3, 1, 1), nn.PixelShuffle(2))

    def forward(self, pictures: Tensor, patches: Tensor) -> Tensor:
        """Logits of 'garment', one per pixel."""
        half = self.down[0](dinov2.normalise(pictures))
        quarter = self.down[1](half)
        found = self.patches(patches)
        found = found + self.whole(found.mean((2, 3)))[..., None, None]
        for skip, block in ((quarter, self.coarse), (half, self.fine)):
            grown = F.interpolate(found, skip.shape[2:], mode="bilinear")
            found = block(torch.cat([grown, skip], 1))
        return found[:, 0]


def squashed(photos: list[np.ndarray]) -> Tensor:
    """Whole RGB photos as DINOv2's square input."""
    side = (dinov2.SIDE, dinov2.SIDE)
    batch = np.stack([cv2.resize(rgb, side, interpolation=cv2.INTER_AREA) for rgb in photos])
    return torch.from_numpy(batch).permute(0, 3, 1, 2) / 255


@torch.no_grad()
def find(photos: list[np.ndarray], device: torch.device = CPU) -> tuple[list[np.ndarray], Tensor]:
    """Each photo's mask, and DINOv2's summary of the whole photo."""
    pictures = squashed(photos).to(device)
    seen = dinov2.tokens(pictures, device)
    logits = _trained(device)(pictures, seen.patches).cpu().numpy()
    masks = [
        solid((cv2.resize(logit, rgb.shape[1::-1]) > 0).astype(np.uint8))
        for rgb, logit in zip(photos, logits, strict=True)
    ]
    return masks, seen.summary.cpu()


@cache
def _trained(device: torch.device) -> Finder:
    finder = Finder()
    finder.load_state_dict(load_file(WEIGHTS))
    return finder.eval().to(device)


def summarise(photos: list[np.ndarray]) -> Tensor:
    """DINOv2's summary of whole photos."""
    return dinov2.tokens(squashed(photos)).summary
