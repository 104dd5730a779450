"""What the adapters for timm and for transformers have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from PIL import Image
from torch import Tensor, nn


class Output(NamedTuple):
    """What a network makes of a batch of pictures."""

    summary: Tensor  # (n, width)
    taps: list[Tensor]  # each (n, width, rows, columns)


class Network(nn.Module, ABC):
    """A pretrained model behind one interface, whichever library it is from."""

    @abstractmethod
    def preprocess(self, pictures: list[Image.Image]) -> Tensor:
        """RGB pictures, resized, cropped and normalised as the model's own files say."""

    @abstractmethod
    def forward(self, pixels: Tensor) -> Output:
        """The summary and the taps of preprocessed pictures."""


def tapped[Layer](layers: list[Layer]) -> list[Layer]:
    """The layers a quarter of the way, half way and at the end. Early ones see texture."""
    last = len(layers) - 1
    return [layers[depth] for depth in sorted({last // 4, last // 2, last})] if layers else []
