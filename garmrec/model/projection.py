"""Shrink and balance photo features, for each slot apart."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.model.network import UNIT, Arrays, Metadata, Network, SlotBatch, as_int8
from garmrec.settings import Settings
from garmrec.slots import SLOTS, Slot
from garmrec.vision.features import PLAIN_PARTS

_COMPONENTS = 192
#: How much the backbone, the colour histogram, the colour quantiles and the outline count.
_WEIGHTS = (8.0, 4.0, 3.2, 1.6)
#: Further factors on the same, for telling garments apart by eye: colour and outline lead.
_AT_A_GLANCE = (0.5, 1.0, 1.0, 2.0)
#: The signs of this many leading components make a rough look.
_LOOK_BITS = 5


def projected_width(metadata: Metadata) -> int:
    """How many numbers an item has after the projection. A catalog of ids has none."""
    components = min(metadata.backbone.widths.total, _COMPONENTS)
    return components + sum(PLAIN_PARTS) if metadata.has_photos else 0


class Projection(Network):
    """Centres the features, and turns the backbone's part into mildly whitened components."""

    mean: Tensor
    basis: Tensor
    gain: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        self.learned, self.width = metadata.backbone.widths.total, projected_width(metadata)
        components = self.width - sum(PLAIN_PARTS)
        self.register_buffer("mean", torch.zeros(len(SLOTS), self.learned + sum(PLAIN_PARTS)))
        self.register_buffer("basis", torch.zeros(len(SLOTS), self.learned, components))
        self.register_buffer("gain", torch.ones(len(SLOTS), self.width))

    def forward(self, slot: Slot, features: Tensor) -> Tensor:
        row = SLOTS.index(slot)
        centred = features.float() - self.mean[row]
        reduced = centred[:, : self.learned] @ self.basis[row]
        return torch.cat([reduced, centred[:, self.learned :]], 1) * self.gain[row]

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        """`looks` stands in for an unlabelled bottom's kind. `appearance` finds near copies."""
        features = batch.items.features
        signs = (features[:, :_LOOK_BITS] > 0).cpu().numpy()
        arrays = {"looks": signs @ 2 ** np.arange(_LOOK_BITS)}
        if batch.slot == "bottom":
            arrays["appearance"] = as_int8(UNIT * self.appearance(features))
        return arrays

    def appearance(self, projected: Tensor) -> Tensor:
        """Unit vectors whose product is near 1 for garments that look the same at a glance."""
        blocks = zip(_AT_A_GLANCE, self._blocks(projected), strict=True)
        return F.normalize(torch.cat([factor * block for factor, block in blocks], 1))

    def fit(self, slot: Slot, features: Tensor) -> None:
        """Learn from one slot's training items."""
        row, features = SLOTS.index(slot), features.float()
        self.mean[row] = features.mean(0)
        if self.learned:
            self.basis[row] = self._main_axes((features - self.mean[row])[:, : self.learned])
        self.gain[row] = 1
        gains = []
        for weight, block in zip(_WEIGHTS, self._blocks(self(slot, features)), strict=True):
            usual_length = block.square().sum(1).mean().sqrt().clamp(min=0.1)
            gains.append((weight / usual_length).expand(block.shape[1]))
        self.gain[row] = torch.cat(gains)

    def _main_axes(self, centred: Tensor) -> Tensor:
        """The principal axes of the standardised features, the strongest first and damped."""
        spread = centred.square().mean(0).sqrt() + 1e-2
        standard = centred / spread
        power, axes = torch.linalg.eigh(standard.T @ standard / len(standard))
        count = self.basis.shape[2]
        damping = power.flip(0)[:count].clamp(min=0.5) ** 0.125
        return axes.flip(1)[:, :count] / damping / spread[:, None]

    def _blocks(self, projected: Tensor) -> tuple[Tensor, ...]:
        """The backbone's components, the colour histogram, the colour quantiles and the outline."""
        return projected.split([self.basis.shape[2], *PLAIN_PARTS], 1)
