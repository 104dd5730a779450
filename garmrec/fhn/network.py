"""The Fashion Hash Net: binary codes for items and users, and a weight for each bit."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
lazy from torchvision.models import AlexNet_Weights, alexnet

from garmrec.arrays import ABSENT
from garmrec.errors import GarmrecError
from garmrec.fhn.declaration import FHNSettings
from garmrec.model.network import Arrays, Items, Metadata, Network, SlotBatch, as_int8
from garmrec.model.projection import projected_width
from garmrec.settings import Settings
from garmrec.slots import PAIRS, SLOTS, Slot
from garmrec.vision import dinov2
from garmrec.vision.backbones import on_backdrop

#: What a bottom and shoes gain in score, per pair, if all their pair bits agree.
_PAIR_GAIN = 3.0


def sign(values: Tensor) -> Tensor:
    """±1 as int8, with sign(0) = +1."""
    return (values >= 0).to(torch.int8) * 2 - 1


def _head_name(modality: str, slot: Slot) -> str:
    return f"{modality}{SLOTS.index(slot)}"


class FHN(Network):
    """A code is laid out as image bits, text bits, pair bits; each part may be absent.

    Pair bits are a random hash of a shoe's photo. A worn bottom takes the majority of its
    training shoes' bits, so they remember which shoes it was worn with. Tops have none.
    """

    hasher: Tensor
    worn_with: Tensor

    def __init__(self, settings: Settings, metadata: Metadata, *, pretrained: bool = False) -> None:
        super().__init__()
        self.settings: FHNSettings = settings.fhn
        finetune, modality = self.settings.finetune, self.settings.modality
        self.backbone = None if finetune == "no" else TunedBackbone(finetune, pretrained=pretrained)
        self.pair_bits = int(self.settings.bits * self.settings.pair_share)
        self.bits = self.settings.bits - self.pair_bits
        width = projected_width(metadata)
        image_width = width if self.backbone is None else self.backbone.width
        widths = {"image": image_width, "text": metadata.text_width}
        self.modalities = ("image", "text") if modality == "both" else (modality,)
        #: How many bits come before the pair bits.
        self.shared_bits = self.bits * len(self.modalities)
        self.heads = nn.ModuleDict()
        for source in self.modalities:
            for slot in SLOTS:
                self.heads[_head_name(source, slot)] = self._head(widths[source], source)
        self.users = nn.Parameter(torch.randn(len(metadata.users), self.bits) * 0.01)
        ones, weighting = torch.ones(self.bits), self.settings.weighting
        self.match_weights = nn.Parameter(ones.clone(), weighting in ("T2", "T3"))
        self.taste_weights = nn.Parameter(ones.clone(), weighting in ("T1", "T3"))
        self.alpha = nn.Parameter(torch.ones(()), weighting == "T0")
        self.register_buffer("hasher", torch.randn(width, self.pair_bits))
        self.register_buffer("worn_with", torch.zeros(len(metadata.bottoms), self.pair_bits))

    @classmethod
    def for_training(cls, settings: Settings, metadata: Metadata) -> FHN:
        """A backbone that is to be fine-tuned starts from downloaded weights."""
        return cls(settings, metadata, pretrained=settings.fhn.pretrained)

    @property
    def reads_pictures(self) -> bool:
        return self.backbone is not None

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        return {"hashes": as_int8(self.codes(batch.slot, batch.items, batch.known))}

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


@dataclass(frozen=True)
class BitWeights:
    """The score on hard codes, in whole numbers: equations 3 to 5.

    It holds Λ for both terms, from -127 to 127, and the score that one whole number stands for.
    """

    match: np.ndarray
    taste: np.ndarray
    unit: float

    def pair(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """bᵢᵀ Λ bⱼ for rows of codes."""
        return (first * second * self.match).sum(-1)

    def liking(self, item: np.ndarray, user: np.ndarray) -> np.ndarray:
        """bᵢᵀ Λ bᵤ for rows of codes."""
        return (item * self.wishes(user)).sum(-1)

    def wishes(self, user: np.ndarray) -> np.ndarray:
        """Λ bᵤ in whole numbers. The code of a profile built from likes need not be ±1."""
        return np.rint(user * self.taste).astype(np.int32)

    def factors(self, pairs: np.ndarray | int, items: np.ndarray | int) -> tuple:
        """What turns the two sums into means over the pairs and the items of an outfit."""
        return 3 * self.unit / np.maximum(pairs, 1), 3 * self.unit / items

    def score(self, pieces: list[np.ndarray], user: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Taste and match of outfits given as codes of top, second top, bottom and shoes.

        An absent piece is all zeros, as is the code of no user.
        """
        there = [piece.any(-1).astype(int) for piece in pieces]
        match = sum(
            self.pair(pieces[i], pieces[j]) for i, j in PAIRS if there[i].any() and there[j].any()
        )
        taste = self.liking(np.stack(pieces).sum(0, np.int8), user)
        per_pair, per_item = self.factors(sum(there[i] * there[j] for i, j in PAIRS), sum(there))
        return taste * per_item, match * per_pair

    def without(self, term: str) -> BitWeights:
        """The same weights with `match` or `taste` dropped."""
        zeros = np.zeros_like(self.match)
        return replace(self, match=zeros) if term == "match" else replace(self, taste=zeros)


class TunedBackbone(nn.Module):
    """A backbone that is trained end to end: from RGBA pictures to the hashing heads' input."""

    def __init__(self, name: str, *, pretrained: bool) -> None:
        super().__init__()
        self.name = name
        self.width = 4096 if name == "alexnet" else dinov2.WIDTH
        self.network = (
            _alexnet(pretrained) if name == "alexnet" else dinov2.create(pretrained=pretrained)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        flat = dinov2.normalise(on_backdrop(pictures))
        if self.name == "alexnet":
            flat = F.interpolate(flat, 224, mode="bilinear")
        return 0.5 * F.layer_norm(self.network(flat).float(), (self.width,))


def _alexnet(pretrained: bool) -> nn.Module:
    try:
        network = alexnet(weights=AlexNet_Weights.DEFAULT if pretrained else None, progress=False)
    except (OSError, RuntimeError) as error:
        raise GarmrecError(
            "AlexNet's weights could not be downloaded from pytorch.org. Check the connection, or "
            "start from random weights with --set fhn.pretrained=false."
        ) from error
    network.classifier[-1] = nn.Identity()
    return network
