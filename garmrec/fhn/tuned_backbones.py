"""Backbones that are trained end to end with the FHN."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
lazy from torchvision.models import AlexNet_Weights, alexnet

from garmrec.errors import GarmrecError
from garmrec.vision import dinov2
from garmrec.vision.backbones import on_backdrop


class TunedBackbone(nn.Module):
    """RGBA pictures to features of the size that the hashing heads expect."""

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        self.name = name
        self.width = 4096 if name == "alexnet" else dinov2.WIDTH
        self.network = (
            _alexnet(pretrained) if name == "alexnet" else dinov2.create(pretrained=pretrained)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        flat = dinov2.normalise(on_backdrop(pictures))
        if self.name == "alexnet":
            flat = F.interpolate(flat, 224, mode="bilinear")
        return 0.5 * F.layer_norm(self.network(flat).float(), (self.width,))


def _alexnet(pretrained: bool) -> nn.Module:
    try:
        network = alexnet(weights=AlexNet_Weights.DEFAULT if pretrained else None, progress=False)
    except (OSError, RuntimeError) as error:
        raise GarmrecError(
            "AlexNet's weights could not be downloaded from pytorch.org. Check the connection, or "
            "start from random weights with --set fhn.pretrained=false."
        ) from error
    network.classifier[-1] = torch.nn.Identity()
    return network
