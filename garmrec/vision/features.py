"""What the models know of a photo: the backbone's view of the cut-out, its colours and outline."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from garmrec.devices import CPU
from garmrec.vision import backbone, cleaning, finder

#: `none` needs no download and knows colours and outlines only.
Backbone = Literal["dinov2", "none"]
Finding = Callable[[list[np.ndarray]], list[np.ndarray]]
_SWATCHES = (
    np.stack(
        np.meshgrid(np.linspace(8, 95, 7), np.linspace(-30, 50, 5), np.linspace(-35, 55, 5)), -1
    )
    .reshape(-1, 3)
    .astype(np.float32)
)
#: The widths of a feature vector's last parts: colour histogram, colour quantiles, outline.
PLAIN_PARTS = (len(_SWATCHES), 9, 64)
#: Grey, so that white garments keep their outline.
_BACKDROP = 0.8


class Seen(NamedTuple):
    """One photo after cleaning."""

    mask: np.ndarray
    features: np.ndarray


def learned_width(name: Backbone) -> int:
    """How many of the features come from the backbone."""
    return (1 + len(backbone.TAPS)) * backbone.WIDTH if name == "dinov2" else 0


def masks_of(photos: list[Image.Image], find: Finding | None) -> list[np.ndarray]:
    """Each garment's mask. The finder is asked only where the plain method is unsure."""
    first = [cleaning.first_mask(photo) for photo in photos]
    masks = [mask for mask, _ in first]
    unsure = [i for i, (_, sure) in enumerate(first) if not sure]
    if unsure and find:
        for i, mask in zip(unsure, find([cleaning.rgb(photos[i]) for i in unsure]), strict=True):
            masks[i] = mask if cleaning.is_usable(mask) else masks[i]
    return masks


def describe(cutouts: np.ndarray, name: Backbone, device: torch.device = CPU) -> np.ndarray:
    """Feature vectors (float16) of (n, side, side, 4) cut-outs."""
    parts = [np.stack([_colour_and_outline(cutout) for cutout in cutouts])]
    if name != "none":
        pictures = as_tensor(torch.from_numpy(cutouts).to(device))
        seen = backbone.tokens(flatten(pictures), device)
        cover = F.avg_pool2d(pictures[:, 3:], backbone.PATCH) + 1e-4
        garment = (seen.patches * cover).sum((2, 3)) / cover.sum((2, 3))
        parts.insert(0, torch.cat([seen.summary, garment], 1).cpu().numpy())
    return np.concatenate(parts, 1).astype(np.float16)


def mirrored(cutouts: np.ndarray) -> np.ndarray:
    """Cut-outs with left and right exchanged."""
    return np.ascontiguousarray(cutouts[:, :, ::-1])


def mean_of_views(*views: np.ndarray) -> np.ndarray:
    """The features of several views of the same garments, as one."""
    return np.stack(views).mean(0, dtype=np.float32).astype(np.float16)


def see(photos: list[Image.Image], name: Backbone, device: torch.device = CPU) -> list[Seen]:
    """Clean and describe a batch of decoded photos."""
    masks = masks_of(photos, None if name == "none" else lambda rgb: finder.find(rgb, device)[0])
    cutouts = np.stack([cleaning.cut_out(*pair) for pair in zip(photos, masks, strict=True)])
    return [Seen(*pair) for pair in zip(masks, describe(cutouts, name, device), strict=True)]


def as_tensor(cutouts: Tensor) -> Tensor:
    """(n, side, side, 4) bytes as (n, 4, side, side) floats from 0 to 1."""
    return cutouts.permute(0, 3, 1, 2) / 255


def flatten(pictures: Tensor) -> Tensor:
    """RGBA pictures on the backdrop that every model sees."""
    return pictures[:, :3] * pictures[:, 3:] + _BACKDROP * (1 - pictures[:, 3:])


def _colour_and_outline(cutout: np.ndarray) -> np.ndarray:
    small = cv2.resize(cutout, (32, 32), interpolation=cv2.INTER_NEAREST)
    solid = small[..., 3] >= min(200, small[..., 3].max())
    lab = cv2.cvtColor(small[..., :3] / np.float32(255), cv2.COLOR_RGB2Lab)[solid]
    closeness = torch.from_numpy(2 * lab @ _SWATCHES.T - (_SWATCHES**2).sum(1)) / (2 * 11**2)
    histogram = closeness.softmax(1).mean(0).sqrt().numpy()
    quantiles = np.percentile(lab, [10, 50, 90], axis=0)
    levels = np.c_[(quantiles[:, :1] - 55) / 30, np.arcsinh(quantiles[:, 1:] / 4)]
    shape = cv2.resize(cutout[..., 3], (8, 8), interpolation=cv2.INTER_AREA) / 255
    return np.r_[histogram, levels.ravel(), shape.ravel()]
