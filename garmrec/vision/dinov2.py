"""DINOv2 small: the network of the garment finder, and of the default backbone."""

import threading
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
lazy import timm

from garmrec.devices import CPU, fast_dtype
from garmrec.vision import hub

REPOSITORY = "timm/vit_small_patch14_dinov2.lvd142m"
#: The finder and the sample were trained on this commit.
REVISION = "4610ca143709d58a633b6397a74412c2c3842454"
SIDE = 168
PATCH = 14
WIDTH = 384
#: The blocks whose output is read. Early ones see texture and cloth, late ones what the thing is.
TAPS = (2, 5, 11)
_WEIGHTS = "model.safetensors"
_LOADING = threading.Lock()


class Tokens(NamedTuple):
    """What the network makes of a batch of pictures."""

    summary: Tensor  # (n, WIDTH)
    patches: Tensor  # (n, len(TAPS) * WIDTH, side / PATCH, side / PATCH)


def is_downloaded() -> bool:
    """Whether the weights can be had without the network."""
    return hub.cached(REPOSITORY, _WEIGHTS, REVISION) is not None


def create(*, pretrained: bool = True) -> Any:
    """A new float32 copy of the network."""
    weights = {"file": str(hub.fetch(REPOSITORY, _WEIGHTS, REVISION))} if pretrained else None
    return timm.create_model(
        REPOSITORY.removeprefix("timm/"),
        pretrained=pretrained,
        pretrained_cfg_overlay=weights,
        img_size=SIDE,
        dynamic_img_size=True,
        weight_init="skip" if pretrained else "",
    )


def normalise(pictures: Tensor) -> Tensor:
    """Scale RGB from 0..1 as ImageNet-trained networks expect."""
    mean = pictures.new_tensor([0.485, 0.456, 0.406])[:, None, None]
    spread = pictures.new_tensor([0.229, 0.224, 0.225])[:, None, None]
    return (pictures - mean) / spread


@torch.no_grad()
def tokens(pictures: Tensor, device: torch.device = CPU) -> Tokens:
    """Run the frozen network on (n, 3, side, side) pictures from 0 to 1. `PATCH` divides side."""
    taps = frozen(device).forward_intermediates(
        normalise(pictures.to(device)).to(fast_dtype(device)),
        indices=list(TAPS),
        return_prefix_tokens=True,
        norm=True,
        intermediates_only=True,
    )
    return Tokens(taps[-1][1][:, 0].float(), torch.cat([grid for grid, _ in taps], 1).float())


def frozen(device: torch.device = CPU) -> Any:
    """The one frozen copy of the network on a device, loaded when first asked for."""
    with _LOADING:
        return _frozen(device)


@cache
def _frozen(device: torch.device) -> Any:
    network = create().eval().requires_grad_(False).to(device, fast_dtype(device))
    if device.type == "cpu" and fast_dtype(device) == torch.bfloat16:
        for block in network.blocks:  # on so few tokens, plain products take half the time
            block.attn.fused_attn = False
    return network
