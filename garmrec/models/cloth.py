"""Are a top and a bottom cut from the same cloth? Matching sets are worn together."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.vision import backbone, features

_COMPONENTS, _WAVES, _PALETTE = 80, 40, 48
#: How much each of the backbone's taps counts, and then the colour's quantiles and its histogram.
#: Texture alone would take any two florals, or any two tartans, for one cloth.
_WEIGHTS = (1.0, 1.0, 0.55, 0.7, 1.2)
#: Likeness is cut into bands at these quantiles of pairs that were not worn together.
_BANDS = (0, 0.3, 0.6, 0.85, 0.96, 0.99, 0.998, 0.9997, 1)


class Cloth(nn.Module):
    """One space of texture and colour for both slots, which the FHN's separate heads lack."""

    mean: Tensor
    basis: Tensor
    waves: Tensor
    #: The axes along which colour histograms differ most.
    palette: Tensor
    #: Rows of likeness and of the log odds that it gives a pair, learned for each catalog.
    curve: Tensor

    def __init__(self, learned: int) -> None:
        super().__init__()
        self.learned, taps = learned, len(backbone.TAPS) if learned else 0
        self.register_buffer("mean", torch.zeros(2, taps, backbone.WIDTH))
        self.register_buffer("basis", torch.zeros(taps, backbone.WIDTH, _COMPONENTS))
        self.register_buffer("waves", 1.2 * torch.randn(features.PLAIN_PARTS[1], _WAVES))
        self.register_buffer("palette", torch.zeros(features.PLAIN_PARTS[0], _PALETTE))
        self.register_buffer("curve", torch.zeros(2, len(_BANDS) - 1))

    def forward(self, slot: int, raw: Tensor) -> Tensor:
        """Unit vectors, from features before the projection."""
        textures = torch.einsum("ntw,twc->tnc", self._taps(raw) - self.mean[slot], self.basis)
        histogram, quantiles, _ = self._plain(raw)
        phases = quantiles @ self.waves  # their cosine falls off quickly as two colours part
        parts = [*textures, torch.cat([phases.cos(), phases.sin()], 1), histogram @ self.palette]
        weighted = zip(parts, _WEIGHTS[-len(parts) :], strict=True)
        return F.normalize(torch.cat([weight * F.normalize(part) for part, weight in weighted], 1))

    def evidence(self, likeness: np.ndarray) -> np.ndarray:
        """How much likelier, in log odds, pairs this alike are to be worn together."""
        return np.interp(likeness, *self.curve.numpy())

    def fit(self, tops: Tensor, bottoms: Tensor, groups: Tensor) -> None:
        """Learn from the raw features of worn pairs, against their shuffles within a group."""
        taps = [self._taps(raw) for raw in (tops, bottoms)]
        self.mean = torch.stack([own.mean(0) for own in taps])
        centred = torch.cat([own - mean for own, mean in zip(taps, self.mean, strict=True)])
        for tap, values in enumerate(centred.unbind(1)):
            power, axes = torch.linalg.eigh(values.T @ values / len(values))
            self.basis[tap] = axes[:, -_COMPONENTS:] / (power[-_COMPONENTS:] + 1e-3).sqrt()
        histograms = self._plain(torch.cat([tops, bottoms]))[0]
        axes = torch.linalg.eigh(histograms.T @ histograms)[1][:, -_PALETTE:]
        # A rotation keeps every product, and spreads a vector evenly for rounding to 8 bits.
        self.palette = axes @ torch.linalg.qr(torch.randn(_PALETTE, _PALETTE))[0]
        likeness = self(0, tops) @ self(1, bottoms).T
        worn, shuffled = likeness.diagonal().numpy(), likeness[groups[:, None] == groups].numpy()
        edges = np.quantile(shuffled, _BANDS)
        seen = np.bincount(np.searchsorted(edges[1:-1], worn), minlength=len(edges) - 1)
        expected = np.diff(_BANDS) * len(worn)
        middles = np.quantile(shuffled, np.convolve(_BANDS, [0.5, 0.5], "valid"))
        self.curve = torch.tensor(np.stack([middles, np.log((seen + 1) / (expected + 1))])).float()

    def _plain(self, raw: Tensor) -> list[Tensor]:
        return list(raw[:, self.learned :].float().split(list(features.PLAIN_PARTS), 1))

    def _taps(self, raw: Tensor) -> Tensor:
        return raw[:, backbone.WIDTH : self.learned].float().unflatten(1, self.mean.shape[1:])
