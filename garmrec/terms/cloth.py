"""Are a top and a bottom cut from the same cloth? Matching sets are worn together."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from garmrec.model.network import UNIT, Arrays, Metadata, Network, SlotBatch, as_int8
from garmrec.settings import Settings
from garmrec.slots import Slot
from garmrec.vision.features import PLAIN_PARTS

_COMPONENTS, _WAVES, _PALETTE = 80, 40, 48
#: How much each of the backbone's taps counts. The last one sees more of the cut than the cloth.
_EARLY_TAP, _LAST_TAP = 1.0, 0.55
#: How much the colour's quantiles and its histogram count. Texture alone would take any two
#: florals, or any two tartans, for one cloth.
_QUANTILES, _HISTOGRAM = 0.7, 1.2
#: Likeness is cut into bands at these quantiles of pairs that were not worn together.
_BANDS = (0, 0.3, 0.6, 0.85, 0.96, 0.99, 0.998, 0.9997, 1)


class Cloth(Network):
    """One space of texture and colour for both slots, which the FHN's separate heads lack."""

    SLOTS: tuple[Slot, ...] = ("top", "bottom")

    #: For each slot and tap. A tap that is narrower than the widest is padded with zeros.
    mean: Tensor
    basis: Tensor
    waves: Tensor
    #: The axes along which colour histograms differ most.
    palette: Tensor
    #: Rows of likeness and of the log odds that it gives a pair, learned for each catalog.
    curve: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        self.widths = widths = metadata.backbone.widths
        taps, widest = len(widths.taps), max(widths.taps, default=0)
        histogram, quantiles, _ = PLAIN_PARTS
        self.register_buffer("mean", torch.zeros(len(self.SLOTS), taps, widest))
        self.register_buffer("basis", torch.zeros(taps, widest, min(widest, _COMPONENTS)))
        self.register_buffer("waves", 1.2 * torch.randn(quantiles, _WAVES))
        self.register_buffer("palette", torch.zeros(histogram, _PALETTE))
        self.register_buffer("curve", torch.zeros(2, len(_BANDS) - 1))

    def forward(self, slot: Slot, raw: Tensor) -> Tensor:
        """Unit vectors, from features before the projection."""
        centred = self._taps(raw) - self.mean[self.SLOTS.index(slot)]
        textures = torch.einsum("ntw,twc->tnc", centred, self.basis)
        parts = [
            (_LAST_TAP if tap == len(textures) - 1 else _EARLY_TAP) * F.normalize(texture)
            for tap, texture in enumerate(textures)
        ]
        histogram, quantiles = self._colours(raw)
        phases = quantiles @ self.waves  # their cosine falls off quickly as two colours part
        parts.append(_QUANTILES * F.normalize(torch.cat([phases.cos(), phases.sin()], 1)))
        parts.append(_HISTOGRAM * F.normalize(histogram @ self.palette))
        return F.normalize(torch.cat(parts, 1))

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        if batch.slot not in self.SLOTS:
            return {}
        return {"cloth": as_int8(UNIT * self(batch.slot, batch.items.raw))}

    def evidence(self, likeness: np.ndarray) -> np.ndarray:
        """How much likelier, in log odds, pairs this alike are to be worn together."""
        return np.interp(likeness, *self.curve.cpu().numpy())

    def fit(self, tops: Tensor, bottoms: Tensor, groups: Tensor) -> None:
        """Learn from the raw features of worn pairs, against their shuffles within a group."""
        self._fit_textures(tops, bottoms)
        self._fit_palette(torch.cat([tops, bottoms]))
        likeness = self("top", tops) @ self("bottom", bottoms).T
        same_group = groups[:, None] == groups
        self._fit_curve(likeness.diagonal().numpy(), likeness[same_group].numpy())

    def _fit_textures(self, tops: Tensor, bottoms: Tensor) -> None:
        """Whiten each tap along its main axes."""
        taps = [self._taps(raw) for raw in (tops, bottoms)]
        self.mean = torch.stack([own.mean(0) for own in taps])
        centred = torch.cat([own - mean for own, mean in zip(taps, self.mean, strict=True)])
        for tap, width in enumerate(self.widths.taps):
            values, count = centred[:, tap, :width], min(width, _COMPONENTS)
            power, axes = torch.linalg.eigh(values.T @ values / len(values))
            self.basis[tap, :width, :count] = axes[:, -count:] / (power[-count:] + 1e-3).sqrt()

    def _fit_palette(self, raw: Tensor) -> None:
        histograms, _ = self._colours(raw)
        axes = torch.linalg.eigh(histograms.T @ histograms).eigenvectors[:, -_PALETTE:]
        # A rotation keeps every product, and spreads a vector evenly for rounding to 8 bits.
        self.palette = axes @ torch.linalg.qr(torch.randn(_PALETTE, _PALETTE)).Q

    def _fit_curve(self, worn: np.ndarray, shuffled: np.ndarray) -> None:
        """In each band of likeness, compare the worn pairs with what chance would put there."""
        edges = np.quantile(shuffled, _BANDS)
        seen = np.bincount(np.searchsorted(edges[1:-1], worn), minlength=len(edges) - 1)
        expected = np.diff(_BANDS) * len(worn)
        middles = np.quantile(shuffled, np.convolve(_BANDS, [0.5, 0.5], "valid"))
        log_odds = np.log((seen + 1) / (expected + 1))
        self.curve = torch.tensor(np.stack([middles, log_odds])).float()

    def _colours(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        histogram, quantiles, _ = raw[:, self.widths.total :].float().split(list(PLAIN_PARTS), 1)
        return histogram, quantiles

    def _taps(self, raw: Tensor) -> Tensor:
        """The taps as (n, taps, widest)."""
        taps = torch.zeros(len(raw), *self.mean.shape[1:], device=raw.device)
        start = self.widths.summary
        for tap, width in enumerate(self.widths.taps):
            taps[:, tap, :width] = raw[:, start : start + width]
            start += width
        return taps
