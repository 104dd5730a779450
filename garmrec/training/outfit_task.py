"""What the FHN and its rivals share: batches of outfits."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from garmrec.arrays import ABSENT
from garmrec.declaration import Fitting
from garmrec.model.network import Items
from garmrec.slots import PIECES
from garmrec.training.data import TrainingData
from garmrec.training.loop import Task

#: The share of tops that are seen on a busy backdrop.
_UNTIDY = 0.3


class Outfits(NamedTuple):
    """A batch. A piece that no outfit in it has is left out."""

    #: By piece. An outfit that lacks it has another's in its place, and `present` says so.
    pieces: dict[str, Items]
    present: dict[str, Tensor]
    users: Tensor
    groups: Tensor
    #: The bottom's place in the model's list of worn bottoms, or `ABSENT`.
    known: Tensor


class OutfitTask(Task):
    """A task on whole outfits."""

    def __init__(
        self, data: TrainingData, fitting: Fitting, *, text: bool = False, pictures: bool = False
    ) -> None:
        super().__init__(data, fitting)
        self.reads_text, self.reads_pictures = text, pictures
        self.streams = data.warm(text=text, pictures=pictures)

    def batch(self, examples: np.ndarray, rng: np.random.Generator | None = None) -> Outfits:
        data = self.data
        untidy = rng.random(len(examples)) < _UNTIDY if rng else None
        pieces, present = {}, {}
        for piece in PIECES:
            has_piece = examples[piece] != ABSENT
            if has_piece.any():
                rows = np.where(has_piece, examples[piece], examples[piece].max())
                pieces[piece] = data.items(
                    rows, text=self.reads_text, pictures=self.reads_pictures, untidy=untidy
                )
                present[piece] = data.tensor(has_piece)
        return Outfits(
            pieces,
            present,
            users=data.tensor(examples["user"]),
            groups=data.tensor(data.catalog.classes["group"][examples["top"]]),
            known=data.tensor(data.known.rows(examples["bottom"])),
        )
