"""Which group, such as a season or a photo shoot, an item is of. An outfit mostly has one."""

import torch
from torch import Tensor

from garmrec.arrays import ABSENT
from garmrec.model.network import CERTAIN, Arrays, Metadata, Network, SlotBatch, as_int8
from garmrec.model.projection import projected_width
from garmrec.settings import Settings
from garmrec.slots import SLOTS, Slot

_RIDGE = 100
#: Turns the rule's outputs, which lie about 1 apart, into logits.
_SHARPNESS = 4


class Groups(Network):
    """For each slot, a linear guess at the group from the photo."""

    rules: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        width, groups = projected_width(metadata), len(metadata.groups)
        self.register_buffer("rules", torch.zeros(len(SLOTS), width, groups))

    def forward(self, slot: Slot, features: Tensor, labels: Tensor) -> Tensor:
        """Each item's chance of each group: certain if it has a label, and otherwise guessed."""
        guessed = (_SHARPNESS * features @ self.rules[SLOTS.index(slot)]).softmax(1)
        return torch.where(labels[:, None] != ABSENT, self._one_hot(labels), guessed)

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        return {"groups": as_int8(CERTAIN * self(batch.slot, batch.items.features, batch.groups))}

    def fit(self, slot: Slot, features: Tensor, labels: Tensor) -> None:
        """Ridge regression on labelled items."""
        wanted = self._one_hot(labels)
        gram = features.T @ features + _RIDGE * torch.eye(features.shape[1])
        self.rules[SLOTS.index(slot)] = torch.linalg.solve(
            gram, features.T @ (wanted - wanted.mean(0))
        )

    def _one_hot(self, labels: Tensor) -> Tensor:
        groups = torch.arange(self.rules.shape[2], device=labels.device)
        return (labels[:, None] == groups).float()
