"""How much each signal says about whether a piece is worn with a top."""

import torch
from torch import Tensor

from garmrec.model.network import Metadata, Network
from garmrec.settings import Settings
from garmrec.slots import COMPLETING

#: Each signal's weight before any outfit has been seen. `terms/signals.py` defines them.
PRIOR = {
    "match": 0.8,
    "worn": 1.0,
    "unworn": 1.0,
    "group": 1.0,
    "cloth": 1.0,
    "unworn cloth": 0.0,
    "pair": 0.8,
    "taste": 1.0,
}


class Blend(Network):
    """The weights of a conditional logit: a row for each of the slots in `COMPLETING`."""

    weights: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        self.register_buffer("weights", torch.tensor([list(PRIOR.values())] * len(COMPLETING)))

    def named(self, row: int) -> dict[str, float]:
        return dict(zip(PRIOR, self.weights[row].tolist(), strict=True))
