"""Shrink and balance photo features, for each slot apart."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_COMPONENTS = 192
#: How much the backbone, the colour histogram, the colour quantiles and the outline count.
_WEIGHTS = (8.0, 4.0, 3.2, 1.6)
#: Further factors on the same, for telling garments apart by eye: colour and outline lead.
_AT_A_GLANCE = (0.5, 1.0, 1.0, 2.0)


class Projection(nn.Module):
    """Centres the features, and turns the backbone's part into mildly whitened components."""

    mean: Tensor
    basis: Tensor
    gain: Tensor

    def __init__(self, learned: int, plain: tuple[int, ...]) -> None:
        super().__init__()
        self.learned, self.plain = learned, plain
        components = min(learned, _COMPONENTS)
        self.width = components + sum(plain)
        self.register_buffer("mean", torch.zeros(3, learned + sum(plain)))
        self.register_buffer("basis", torch.zeros(3, learned, components))
        self.register_buffer("gain", torch.ones(3, self.width))

    def forward(self, slot: int, features: Tensor) -> Tensor:
        centred = features.float() - self.mean[slot]
        reduced = centred[:, : self.learned] @ self.basis[slot]
        return torch.cat([reduced, centred[:, self.learned :]], 1) * self.gain[slot]

    def appearance(self, projected: Tensor) -> Tensor:
        """Unit vectors whose product is near 1 for garments that look the same at a glance."""
        parts = projected.split([self.basis.shape[2], *self.plain], 1)
        weighted = [factor * part for factor, part in zip(_AT_A_GLANCE, parts, strict=True)]
        return F.normalize(torch.cat(weighted, 1))

    def fit(self, slot: int, features: Tensor) -> None:
        """Learn from one slot's training items."""
        features = features.float()
        self.mean[slot] = features.mean(0)
        if self.learned:
            learned = (features - self.mean[slot])[:, : self.learned]
            spread = learned.square().mean(0).sqrt() + 1e-2
            standard = learned / spread
            power, axes = torch.linalg.eigh(standard.T @ standard / len(standard))
            count = self.basis.shape[2]
            damping = power.flip(0)[:count].clamp(min=0.5) ** 0.125
            self.basis[slot] = axes.flip(1)[:, :count] / damping / spread[:, None]
        self.gain[slot] = 1
        parts = self(slot, features).split([self.basis.shape[2], *self.plain], 1)
        self.gain[slot] = torch.cat([
            (weight / part.square().sum(1).mean().sqrt().clamp(min=0.1)).expand(part.shape[1])
            for weight, part in zip(_WEIGHTS, parts, strict=True)
        ])  # fmt: skip
