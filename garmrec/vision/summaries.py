"""What DINOv2's summary of a whole picture says: which slot it shows, and if it is a garment."""

from functools import cache
from typing import NamedTuple

from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from garmrec import workspace

WEIGHTS = workspace.builtin("checkpoints", "vision", "looks.safetensors")


class Rules(NamedTuple):
    """They read summaries of unit length."""

    #: A linear rule whose outputs are near 1 for the slot shown, and near 0 for the others.
    slots: Tensor
    #: Summaries of known garments, and of known other things.
    garments: Tensor
    others: Tensor
    #: The least familiarity of a garment.
    bar: Tensor

    def slot_scores(self, summaries: Tensor) -> Tensor:
        return F.normalize(summaries) @ self.slots

    def familiarity(self, summaries: Tensor) -> Tensor:
        """How much closer a picture is to known garments than to known other things."""
        unit = F.normalize(summaries)
        garments, others = (
            (unit @ known.T).topk(3).values.mean(1) for known in (self.garments, self.others)
        )
        return garments - 0.5 * others


@cache
def shipped() -> Rules:
    return Rules(**{name: value.float() for name, value in load_file(WEIGHTS).items()})
