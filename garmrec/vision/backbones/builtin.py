"""The backbones that are written in this package."""

import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.vision import dinov2
from garmrec.vision.backbones.base import Backbone, Widths, mean_over_garment, on_backdrop

BUILTIN: dict[str, Backbone] = {}


def builtin(backbone: type[Backbone]) -> type[Backbone]:
    """A class decorator that makes `--set backbone=NAME` choose this class by its name."""
    BUILTIN[backbone.name] = backbone()
    return backbone


@builtin
class DINOv2(Backbone):
    """DINOv2 small, at the size of the cut-outs."""

    name = cache_key = "dinov2"
    revision = dinov2.REVISION
    widths = Widths(dinov2.WIDTH, (dinov2.WIDTH,) * len(dinov2.TAPS))

    def embed(self, cutouts: Tensor) -> Tensor:
        tokens = dinov2.tokens(on_backdrop(cutouts), cutouts.device)
        cover = F.avg_pool2d(cutouts[:, 3:], dinov2.PATCH)
        return torch.cat([tokens.summary, mean_over_garment(tokens.patches, cover)], 1)


@builtin
class NoNetwork(Backbone):
    """Needs no download. The models then know colours and outlines only."""

    name = cache_key = "none"
    revision = ""
    widths = Widths(0)
    uses_finder = False
    seconds_per_photo = 0.0

    def embed(self, cutouts: Tensor) -> Tensor:
        return cutouts.new_zeros(len(cutouts), 0)
