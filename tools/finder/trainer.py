"""Fit the finder's network. DINOv2 is frozen, so it sees each scene once, before the epochs."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec import devices
from garmrec.vision import dinov2, finder
from garmrec.vision.finder_network import CLASSES, FinderNetwork
from tools.finder.scenes import Scenes

BATCH = 16
#: Early layers tell of texture, which differs between made-up scenes and real photos.
_DROPOUT_BY_TAP = (0.4, 0.3, 0.15)


class Batch(NamedTuple):
    """Scenes of one size."""

    pictures: Tensor  # bytes
    patches: Tensor
    #: How much of each output pixel has each label, out of 255.
    shares: Tensor


def batch_of(scenes: Scenes, side: int, device: torch.device) -> Batch:
    """New scenes, kept on the CPU."""
    drawn = [scenes.draw() for _ in range(BATCH)]
    pictures = finder.squashed([scene.rgb for scene in drawn], side)
    shares = [
        cv2.resize(
            (scene.labels == label) * np.uint8(255), (side // 2,) * 2, None, 0, 0, cv2.INTER_AREA
        )
        for scene in drawn
        for label in range(CLASSES)
    ]
    return Batch(
        (255 * pictures).round().byte(),
        dinov2.tokens(pictures, device).patches.bfloat16().cpu(),
        torch.from_numpy(np.stack(shares)).unflatten(0, (BATCH, CLASSES)),
    )


def fit(batches: list[Batch], epochs: int, device: torch.device) -> FinderNetwork:
    """A new network, trained."""
    network = FinderNetwork().to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 2e-3, total_steps=epochs * len(batches), pct_start=0.08
    )
    for epoch in range(1, epochs + 1):
        total = 0.0
        for number in torch.randperm(len(batches)).tolist():
            pictures, patches, shares = (tensor.to(device) for tensor in batches[number])
            with devices.mixed_precision(device):
                logits = network(pictures / 255, _dropped(patches).to(devices.fast_dtype(device)))
            loss = _loss(logits.float(), shares / 255)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch} of {epochs}: loss {total / len(batches):.4f}", flush=True)
    return network.eval()


def _dropped(patches: Tensor) -> Tensor:
    rates = patches.new_tensor(_DROPOUT_BY_TAP).repeat_interleave(dinov2.WIDTH)
    kept = torch.rand(patches.shape[:2], device=patches.device) > rates
    return patches * (kept / (1 - rates))[..., None, None]


def _loss(logits: Tensor, shares: Tensor) -> Tensor:
    """Cross-entropy, and a Dice loss under which shoes count as much as a backdrop."""
    log_chances = F.log_softmax(logits, 1)
    chances, pixels = log_chances.exp(), (0, 2, 3)
    dice = (2 * (chances * shares).sum(pixels) + 1) / ((chances + shares).sum(pixels) + 1)
    return -(shares * log_chances).sum(1).mean() + 0.5 * (1 - dice.mean())
