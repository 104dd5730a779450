"""SAM 2, which outlines the things in a photo without naming them. It sharpens training labels."""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
lazy from transformers import Sam2Config, Sam2Model

from garmrec.devices import CPU, mixed_precision
from garmrec.vision import dinov2, finder

REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
#: Half of what it was trained at, which is four times as fast and ample for small photos.
_SIDE = 512
#: A mask is stable if this much of it is left when the threshold on its logits moves from -1 to 1.
_STABLE = 0.88


@torch.no_grad()
def regions(rgb: np.ndarray, clicks: np.ndarray) -> list[np.ndarray]:
    """The stable masks, as booleans, that SAM gives for single clicks at (x, y)."""
    size = rgb.shape[1::-1]
    points = torch.from_numpy(clicks * _SIDE / size).float()[None, :, None]
    with mixed_precision(CPU):
        answer = _network()(
            image_embeddings=_embeddings(rgb),
            input_points=points,
            input_labels=torch.ones(points.shape[:3], dtype=torch.long),
        )
    logits = answer.pred_masks.flatten(0, 2).float()
    is_stable = (logits > 1).sum((1, 2)) > _STABLE * (logits > -1).sum((1, 2))
    return [
        cv2.resize(logit, size, interpolation=cv2.INTER_CUBIC) > 0
        for logit in logits[is_stable].numpy()
    ]


def _embeddings(rgb: np.ndarray) -> list[Tensor]:
    return _network().get_image_embeddings(dinov2.normalise(finder.squashed([rgb], _SIDE)))


@cache
def _network() -> Any:
    config = Sam2Config.from_pretrained(REPOSITORY, revision=REVISION)
    config.prompt_encoder_config.image_size = _SIDE
    config.vision_config.backbone_feature_sizes = [[_SIDE // step] * 2 for step in (4, 8, 16)]
    return Sam2Model.from_pretrained(REPOSITORY, revision=REVISION, config=config).eval()
