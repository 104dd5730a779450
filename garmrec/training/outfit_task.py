"""What the FHN and its rivals share: batches of outfits."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from garmrec.models.inputs import Items
from garmrec.settings import Fitting
from garmrec.training.data import TOP, USER, TrainingData
from garmrec.training.loop import Task

_UNTIDY = 0.3


class Outfits(NamedTuple):
    """A batch. A piece that no outfit in it has is None."""

    pieces: list[Items | None]
    there: Tensor  # (n, 4)
    users: Tensor
    groups: Tensor
    #: The bottom's place in the model's list of worn bottoms, or -1.
    known: Tensor


class OutfitTask(Task):
    """A task on whole outfits."""

    def __init__(
        self, data: TrainingData, fitting: Fitting, *, text: bool = False, pictures: bool = False
    ) -> None:
        super().__init__(data, fitting)
        self.needs = {"text": text, "pictures": pictures}
        self.streams = data.warm(**self.needs)

    def batch(self, examples: np.ndarray, rng: np.random.Generator | None = None) -> Outfits:
        data, rows = self.data, examples[:, :USER]
        untidy = rng.random(len(rows)) < _UNTIDY if rng else None
        pieces = [
            data.items(np.where(own >= 0, own, own.max()), **self.needs, untidy=untidy)
            if own.max() >= 0
            else None
            for own in rows.T
        ]
        arrays = (
            rows >= 0,
            examples[:, USER],
            data.catalog.classes["group"][rows[:, TOP]],
            data.known[rows[:, 2]],
        )
        return Outfits(pieces, *(data.tensor(array) for array in arrays))
