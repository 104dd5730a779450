"""A backbone of the user's choice, from the hub or from a folder."""

import threading
import time
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from garmrec.devices import CPU, fast_dtype
from garmrec.errors import GarmrecError
from garmrec.vision import cleaning
from garmrec.vision.backbones.base import (
    Adapter,
    Backbone,
    Output,
    Widths,
    mean_over_garment,
    on_backdrop,
)
from garmrec.vision.backbones.sources import CONFIG, Source
lazy from garmrec.vision.backbones.timm_adapter import TimmAdapter
lazy from garmrec.vision.backbones.transformers_adapter import TransformersAdapter

#: A picture whose patches all differ, so that hiding or shuffling any of them shows.
_TRIAL = torch.linspace(0, 1, 3 * cleaning.SIDE**2).view(1, 3, cleaning.SIDE, cleaning.SIDE)


class Pretrained(Backbone):
    """Its features are the model's own summary of the picture, and up to three taps."""

    def __init__(self, source: Source) -> None:
        self.name, self.revision, self._source = source.name, source.revision, source
        self._networks: dict[torch.device, Adapter] = {}
        self._loading = threading.Lock()

    @cached_property
    def widths(self) -> Widths:
        """Found by running the network, which also shows whether it can be used at all."""
        network = self._network(CPU)
        try:
            output, again = _run(network, _TRIAL), _run(network, _TRIAL)
        except Exception as error:  # a model that needs other inputs fails in its own way
            raise self._unusable(error) from error
        pairs = zip([output.summary, *output.taps], [again.summary, *again.taps], strict=True)
        if not all(torch.allclose(first, second, atol=1e-5) for first, second in pairs):
            raise GarmrecError(
                f"The backbone {self.name} does not give the same features twice for one picture, "
                "so nothing can be learned from it. Choose another."
            )
        return Widths(output.summary.shape[1], tuple(tap.shape[1] for tap in output.taps))

    @cached_property
    def seconds_per_photo(self) -> float:
        network, began = self._network(CPU), time.perf_counter()
        _run(network, _TRIAL)
        return time.perf_counter() - began

    @torch.no_grad()
    def embed(self, cutouts: Tensor) -> Tensor:
        network = self._network(cutouts.device)
        output = _run(network, on_backdrop(cutouts))
        garment = _garment_after_preprocessing(network, cutouts[:, 3:]).to(cutouts.device)
        parts = [output.summary.float()]
        for tap in output.taps:
            # Layers differ in scale a thousandfold, so each cell is standardised first.
            cells = F.layer_norm(tap.float().movedim(1, -1), tap.shape[1:2]).movedim(-1, 1)
            cover = F.adaptive_avg_pool2d(garment, (tap.shape[2], tap.shape[3]))
            parts.append(mean_over_garment(cells, cover))
        return torch.cat(parts, 1)

    def _network(self, device: torch.device) -> Adapter:
        with self._loading:
            if device not in self._networks:
                frozen = self._load().eval().requires_grad_(False)
                self._networks[device] = frozen.to(device, fast_dtype(device))
            return self._networks[device]

    def _load(self) -> Adapter:
        config = self._source.json(CONFIG)
        try:
            if "architecture" in config:
                return TimmAdapter(self._source, config)
            return TransformersAdapter(self._source, config)
        except GarmrecError, MemoryError:
            raise
        except Exception as error:  # both libraries raise many types for files that do not fit
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> GarmrecError:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        return GarmrecError(f"The backbone {self.name} cannot be used as an image encoder: {cause}")


@torch.no_grad()
def _run(network: Adapter, pictures: Tensor) -> Output:
    dtype = next(network.parameters()).dtype
    return network(network.preprocess(_as_images(pictures)).to(pictures.device, dtype))


def _garment_after_preprocessing(network: Adapter, alpha: Tensor) -> Tensor:
    """The garment's mask, from 0 to 1, after the same resizing and cropping as its picture."""
    references = torch.stack([torch.zeros_like(alpha[0]), torch.ones_like(alpha[0])])
    grey = torch.cat([references, alpha]).expand(-1, 3, -1, -1)
    black, white, masks = network.preprocess(_as_images(grey))[:, :1].split([1, 1, len(alpha)])
    return ((masks - black) / (white - black)).nan_to_num().clamp(0, 1)


def _as_images(pictures: Tensor) -> list[Image.Image]:
    pixels = (255 * pictures).round().byte().permute(0, 2, 3, 1).cpu().numpy()
    return [Image.fromarray(picture) for picture in pixels]
