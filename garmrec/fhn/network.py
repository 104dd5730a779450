"""The Fashion Hash Net: binary codes for items and users, and a weight for each bit."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.arrays import ABSENT
from garmrec.fhn.scoring import BitWeights
from garmrec.model.inputs import Items
from garmrec.parts.sections import FHNSettings
from garmrec.slots import SLOTS, Slot

#: What a bottom and shoes gain in score, per pair, if all their pair bits agree.
_PAIR_GAIN = 3.0


def sign(values: Tensor) -> Tensor:
    """±1 as int8, with sign(0) = +1."""
    return (values >= 0).to(torch.int8) * 2 - 1


def _head_name(modality: str, slot: Slot) -> str:
    return f"{modality}{SLOTS.index(slot)}"


class FHN(nn.Module):
    """A code is laid out as image bits, text bits, pair bits; each part may be absent.

    Pair bits are a random hash of a shoe's photo. A worn bottom takes the majority of its
    training shoes' bits, so they remember which shoes it was worn with. Tops have none.
    """

    hasher: Tensor
    worn_with: Tensor

    def __init__(
        self,
        settings: FHNSettings,
        *,
        width: int,
        text_width: int,
        users: int,
        bottoms: int,
        backbone: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.settings, self.backbone = settings, backbone
        self.pair_bits = int(settings.bits * settings.pair_share)
        self.bits = settings.bits - self.pair_bits
        widths = {"image": getattr(backbone, "width", width), "text": text_width}
        self.modalities = ("image", "text") if settings.modality == "both" else (settings.modality,)
        #: How many bits come before the pair bits.
        self.shared_bits = self.bits * len(self.modalities)
        self.heads = nn.ModuleDict()
        for modality in self.modalities:
            for slot in SLOTS:
                self.heads[_head_name(modality, slot)] = self._head(widths[modality], modality)
        self.users = nn.Parameter(torch.randn(users, self.bits) * 0.01)
        ones = torch.ones(self.bits)
        self.match_weights = nn.Parameter(ones.clone(), settings.weighting in ("T2", "T3"))
        self.taste_weights = nn.Parameter(ones.clone(), settings.weighting in ("T1", "T3"))
        self.alpha = nn.Parameter(torch.ones(()), settings.weighting == "T0")
        self.register_buffer("hasher", torch.randn(width, self.pair_bits))
        self.register_buffer("worn_with", torch.zeros(bottoms, self.pair_bits))

    @property
    def reads_pictures(self) -> bool:
        return self.backbone is not None

    def relaxed(self, slot: Slot, items: Items, beta: float) -> Tensor:
        """tanh(βh) as (n, modalities, bits): equation 9."""
        return (beta * self._hidden(slot, items)).tanh()

    def without_text(self, codes: Tensor) -> Tensor:
        """The code of a photo that has no text: its image bits count for both modalities."""
        if len(self.modalities) == 1:
            return codes
        image = codes[:, self.modalities.index("image")]
        return torch.stack([2 * image, 0 * image], 1)

    def weights(self) -> tuple[Tensor, Tensor]:
        """Λ for match and for taste, scaled so that a weighted sum over bits is a pair's score."""
        each = self.settings.scale / 3 / self.bits / len(self.modalities)
        match = self.match_weights * each * (self.settings.terms != "taste")
        return match, self.alpha * self.taste_weights * each * (self.settings.terms != "match")

    def codes(self, slot: Slot, items: Items, known: Tensor) -> Tensor:
        """True ±1 codes (equation 6). `known` is a bottom's place in `worn_with`, or `ABSENT`."""
        hard = sign(self._hidden(slot, items))
        if items.text is None:
            hard = self.without_text(hard)
        remembered = items.features @ self.hasher
        if slot == "bottom":
            worn = self.worn_with[known.clamp(min=0)] * (known != ABSENT)[:, None]
            remembered = torch.where(worn != 0, worn, remembered)
        pair_bits = sign(remembered) * (slot != "top")
        return torch.cat([hard.flatten(1), pair_bits], 1)

    def user_codes(self) -> Tensor:
        """Every trained user's ±1 code, as long as an item's."""
        return F.pad(sign(self.users).repeat(1, len(self.modalities)), (0, self.pair_bits), value=1)

    def rounded(self) -> BitWeights:
        """Λ as 8-bit integers. Every path scores with these, so all break ties alike."""
        match, taste = (w.detach().cpu().repeat(len(self.modalities)) for w in self.weights())
        match = F.pad(match, (0, self.pair_bits), value=_PAIR_GAIN / max(1, self.pair_bits))
        taste = F.pad(taste, (0, self.pair_bits))
        # A float32, so that its products with whole numbers, and their sums, are exact.
        unit = float(torch.cat([match, taste]).abs().max().clamp(min=1e-9) / 127)
        return BitWeights(
            (match / unit).round().int().numpy(), (taste / unit).round().int().numpy(), unit
        )

    def _hidden(self, slot: Slot, items: Items) -> Tensor:
        parts: list[Tensor] = []
        for modality in self.modalities:
            if modality == "text":
                source = items.text if items.text is None else 8 * F.normalize(items.text.float())
            elif self.backbone is not None:
                source = self.backbone(items.need_pictures())
            else:
                source = items.features
            if source is None:  # a photo has no text, and `without_text` clears these bits
                parts.append(parts[0])
                continue
            if self.training and self.settings.noise:
                source = source + self.settings.noise * torch.randn_like(source)
            head = self.heads[_head_name(modality, slot)]
            parts.append(F.layer_norm(head(source).float(), (self.bits,)))
        return torch.stack(parts, 1)

    def _head(self, width: int, modality: str) -> nn.Module:
        hidden = self.settings.hidden // (2 if modality == "text" else 1)
        drop = nn.Dropout(self.settings.dropout)
        return nn.Sequential(
            nn.Linear(width, hidden), nn.GELU(), drop, nn.Linear(hidden, self.bits)
        )
