"""What the models know of a photo: the backbone's view of the cut-out, its colours and outline."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from garmrec.devices import CPU
from garmrec.slots import Slot
from garmrec.vision import cleaning, masks
from garmrec.vision.backbones import Backbone

_SWATCHES = (
    np.stack(
        np.meshgrid(np.linspace(8, 95, 7), np.linspace(-30, 50, 5), np.linspace(-35, 55, 5)), -1
    )
    .reshape(-1, 3)
    .astype(np.float32)
)
#: The widths of a feature vector's last parts: colour histogram, colour quantiles, outline.
PLAIN_PARTS = (len(_SWATCHES), 9, 64)


class PhotoFeatures(NamedTuple):
    """The mask of a photo's garment, and the feature vector of its cut-out."""

    mask: np.ndarray
    features: np.ndarray


def describe(cutouts: np.ndarray, backbone: Backbone, device: torch.device = CPU) -> np.ndarray:
    """Feature vectors (float16) of (n, side, side, 4) cut-outs. The backbone's part comes first."""
    learned = backbone.embed(as_tensor(torch.from_numpy(cutouts).to(device))).cpu().numpy()
    plain = np.stack([_colour_and_outline(cutout) for cutout in cutouts])
    return np.concatenate([learned, plain], 1).astype(np.float16)


def mirrored(cutouts: np.ndarray) -> np.ndarray:
    """Cut-outs with left and right exchanged."""
    return np.ascontiguousarray(cutouts[:, :, ::-1])


def mean_of_views(*views: np.ndarray) -> np.ndarray:
    """The features of several views of the same garments, as one."""
    return np.stack(views).mean(0, dtype=np.float32).astype(np.float16)


def see(
    photos: list[Image.Image], slots: Sequence[Slot], backbone: Backbone, device: torch.device = CPU
) -> list[PhotoFeatures]:
    """Cut out each decoded photo's garment of that slot, and describe it."""
    if backbone.uses_finder:
        found = masks.for_slots(masks.first_passes(photos, device), slots, device)
    else:
        found = [cleaning.first_mask(photo) for photo in photos]
    cutouts = np.stack([cleaning.cut_out(*pair) for pair in zip(photos, found, strict=True)])
    return [
        PhotoFeatures(*pair)
        for pair in zip(found, describe(cutouts, backbone, device), strict=True)
    ]


def as_tensor(cutouts: Tensor) -> Tensor:
    """(n, side, side, 4) bytes as (n, 4, side, side) floats from 0 to 1."""
    return cutouts.permute(0, 3, 1, 2) / 255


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
