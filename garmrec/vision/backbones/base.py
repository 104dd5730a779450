"""What every backbone declares, and what the adapters for timm and transformers share."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image
from torch import Tensor, nn

from garmrec.workspace import formats

#: Grey, so that white garments keep their outline.
_BACKDROP = 0.8


@dataclass(frozen=True)
class Widths:
    """The layout of a backbone's features: a summary of the picture, and then its taps.

    A tap is one layer's output, averaged over the garment. The cloth term compares textures by the
    taps, and does with colours alone if there are none.
    """

    summary: int
    taps: tuple[int, ...] = ()

    @property
    def total(self) -> int:
        return self.summary + sum(self.taps)


@dataclass(frozen=True)
class Identity:
    """What a run stores of its backbone: enough to size the model, and to load the same weights."""

    name: str
    revision: str
    widths: Widths


class Backbone(ABC):
    """A frozen image network with its own preprocessing. Threads share one instance."""

    name: str
    #: Changes whenever the features do, such as a commit of the weights.
    revision: str
    #: Whether the garment finder, which downloads DINOv2, is asked about busy photos.
    uses_finder = True

    @property
    def seconds_per_photo(self) -> float:
        """Roughly what `embed` takes on a CPU. A run's time left is estimated from it."""
        return 0.009

    @property
    @abstractmethod
    def widths(self) -> Widths:
        """The layout of what `embed` returns."""

    @abstractmethod
    def embed(self, cutouts: Tensor) -> Tensor:
        """Features of shape (n, `widths.total`), on the device of the cut-outs.

        Args:
            cutouts: (n, 4, side, side) RGBA from 0 to 1. Alpha is 1 on the garment.
        """

    @property
    def identity(self) -> Identity:
        return Identity(self.name, self.revision, self.widths)

    @property
    def cache_key(self) -> str:
        """The part of a file name that tells its features from any other backbone's."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", self.name)[-40:]
        return f"{readable}-{formats.digest(self.name, self.revision)}"


class Output(NamedTuple):
    """What a network makes of a batch of pictures."""

    summary: Tensor  # (n, width)
    taps: list[Tensor]  # each (n, width, rows, columns)


class Adapter(nn.Module, ABC):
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


def on_backdrop(cutouts: Tensor) -> Tensor:
    """RGBA cut-outs as RGB pictures, on the backdrop that every model sees."""
    colour, alpha = cutouts[:, :3], cutouts[:, 3:]
    return colour * alpha + _BACKDROP * (1 - alpha)


def mean_over_garment(grid: Tensor, cover: Tensor) -> Tensor:
    """The mean of an (n, width, rows, columns) grid, by how much of each cell is garment."""
    weights = cover + 1e-4
    return (grid * weights).sum((2, 3)) / weights.sum((2, 3))
