"""What a model is told about a batch of items."""

from typing import NamedTuple

from torch import Tensor


class Items(NamedTuple):
    """Items of one slot. Text and pictures are there only if a model asks for them."""

    features: Tensor  # (n, width), after the projection
    text: Tensor | None = None  # (n, text width)
    pictures: Tensor | None = None  # (n, 4, side, side), RGBA from 0 to 1
    raw: Tensor | None = None  # the features before the projection

    def need_pictures(self) -> Tensor:
        if self.pictures is None:
            raise ValueError("this model reads pictures")
        return self.pictures
