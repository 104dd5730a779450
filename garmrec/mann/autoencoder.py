"""The joint top-bottom autoencoder that sketches are decoded by."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.mann.declaration import AutoencoderSettings
from garmrec.model.network import Arrays, Items, Metadata, Network, SlotBatch, as_float16
from garmrec.model.projection import projected_width
from garmrec.settings import Settings
from garmrec.slots import Slot

#: The top tints a sketch; the bottom decides what it is.
_CODE_SCALES = {"top": 0.1, "bottom": 0.6}


class Targets(NamedTuple):
    """What a batch of pairs should be decoded as."""

    top: Tensor
    bottom: Tensor
    #: The whole RGBA pictures of the batch's first few bottoms, for their finished sketches.
    finished: Tensor


class Autoencoder(Network, ABC):
    """Encodes a top as τ and a bottom as β, and decodes both from their blend."""

    SLOTS: tuple[Slot, ...] = ("top", "bottom")

    def __init__(self, *, joint: bool) -> None:
        super().__init__()
        self.joint = joint

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        if batch.slot not in self.SLOTS:
            return {}
        codes = self.encode(batch.slot, batch.items)
        return {"codes": as_float16(self.likeness(codes) if batch.slot == "bottom" else codes)}

    def blend(self, own: Tensor, other: Tensor) -> Tensor:
        """φ, element by element. Separate autoencoders ignore the other garment."""
        return (1 + own) * (1 + other) if self.joint else 1 + own

    def likeness(self, bottom: Tensor) -> Tensor:
        """What sketches are compared with, for real bottoms with these codes."""
        return bottom

    @abstractmethod
    def encode(self, slot: Slot, items: Items) -> Tensor:
        """τ for tops, β for bottoms."""

    @abstractmethod
    def draft(self, top: Tensor, bottom: Tensor) -> Tensor:
        """The decoded bottom, at the size at which it is compared with real ones."""

    @abstractmethod
    def finish(self, drafts: Tensor) -> Tensor:
        """Drafts as RGBA sketches for show."""

    @abstractmethod
    def read_back(self, drafts: Tensor) -> Tensor:
        """The β that a draft looks like, from its pixels alone."""

    @abstractmethod
    def target(self, pictures: Tensor, slot: Slot = "bottom") -> Tensor:
        """The draft that would be perfect for these RGBA pictures."""

    @abstractmethod
    def loss(self, tops: Items, bottoms: Items, targets: Targets) -> Tensor:
        """The reconstruction loss of a batch of pairs."""


def build(settings: Settings, metadata: Metadata) -> Autoencoder:
    """The autoencoder that the settings name."""
    own: AutoencoderSettings = settings.autoencoder
    if own.architecture == "paper":
        return PaperAutoencoder(joint=own.joint)
    return FeatureAutoencoder(projected_width(metadata), joint=own.joint)


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.GELU()]
    return nn.Sequential(*layers[:-1])


class FeatureAutoencoder(Autoencoder):
    """Encodes backbone features. Decodes a 32 px draft, which a second stage enlarges to 128 px.

    Pictures are premultiplied RGBA inside, so no capacity goes to the backdrop.
    """

    CODE, DRAFT, SIDE, TOP = 96, 32, 128, 12

    def __init__(self, width: int, *, joint: bool) -> None:
        super().__init__(joint=joint)
        self.encoders = nn.ModuleList(_mlp(width, hidden, self.CODE) for hidden in (96, 256))
        self.top_decoder = _mlp(self.CODE, 128, 4 * self.TOP**2)
        self.bottom_decoder = _mlp(self.CODE, 256, 256, 4 * self.DRAFT**2)
        self.reader = nn.Linear(4 * self.DRAFT**2, self.CODE)
        self.enlarger = nn.Sequential(
            nn.Conv2d(4, 32, 5, padding=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 32, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 64, 3, padding=1),
            nn.PixelShuffle(4),
        )

    def encode(self, slot: Slot, items: Items) -> Tensor:
        encoder = self.encoders[self.SLOTS.index(slot)]
        code = F.layer_norm(encoder(items.features).float(), (self.CODE,))
        return code * _CODE_SCALES[slot]

    def draft(self, top: Tensor, bottom: Tensor) -> Tensor:
        return self._logits(top, bottom).sigmoid()

    def finish(self, drafts: Tensor) -> Tensor:
        large = self._enlarged(drafts).detach()
        colour, alpha = large[:, :3], large[:, 3:]
        colour.div_(alpha.clamp(0.02, 1))
        alpha.mul_(2.2).sub_(0.6)  # a crisper outline
        return large.clamp_(0, 1)

    def read_back(self, drafts: Tensor) -> Tensor:
        return self.reader(drafts.flatten(-3) - 0.25)

    def likeness(self, bottom: Tensor) -> Tensor:
        """Each bottom drawn with a blank top, so that both sides have the decoder's blur."""
        return self.read_back(self.draft(torch.zeros_like(bottom), bottom))

    def target(self, pictures: Tensor, slot: Slot = "bottom") -> Tensor:
        return _premultiplied(pictures, self.TOP if slot == "top" else self.DRAFT)

    def loss(self, tops: Items, bottoms: Items, targets: Targets) -> Tensor:
        # Half of the tops change partners, because a query meets bottoms it was never worn with.
        half = len(tops.features) // 2
        order = torch.cat([torch.arange(half), half + torch.randperm(len(tops.features) - half)])
        top, bottom = self.encode("top", tops)[order], self.encode("bottom", bottoms)
        logits, target = self._logits(top, bottom).float(), targets.bottom
        drafts = logits.sigmoid()
        top_again = self.top_decoder(self.blend(top, bottom) - 1).float().sigmoid()
        top_target = targets.top[order].flatten(1)
        few, large_target = len(targets.finished), _premultiplied(targets.finished, self.SIDE)
        misread = 1 - F.cosine_similarity(self.read_back(drafts).float(), bottom.detach()).mean()
        return (
            F.l1_loss(drafts, target)
            # A saturated pixel gets no gradient through the sigmoid, and would stay a dark speck.
            + 0.5 * F.binary_cross_entropy_with_logits(logits, target)
            + 0.5 * F.l1_loss(self._enlarged(drafts[:few].detach()), large_target)
            + 0.1 * F.l1_loss(top_again, top_target)
            + 0.05 * misread
        )

    def _logits(self, top: Tensor, bottom: Tensor) -> Tensor:
        flat = self.bottom_decoder(self.blend(bottom, top) - 1)
        return flat.unflatten(-1, (4, self.DRAFT, self.DRAFT))

    def _enlarged(self, drafts: Tensor) -> Tensor:
        detail = self.enlarger(drafts.contiguous(memory_format=torch.channels_last) - 0.25)
        return F.interpolate(drafts.float(), self.SIDE, mode="bilinear").add_(detail, alpha=0.3)


def _premultiplied(pictures: Tensor, side: int) -> Tensor:
    small = F.interpolate(pictures.float(), side, mode="bilinear", antialias=side < 64)
    return torch.cat([small[:, :3] * small[:, 3:], small[:, 3:]], 1)


class PaperAutoencoder(Autoencoder):
    """The kernels and channels that the paper states: from pictures to codes and back."""

    CODE, SIDE = (32, 6, 6), 150

    def __init__(self, *, joint: bool) -> None:
        super().__init__(joint=joint)
        self.encoders = nn.ModuleList([_paper_encoder(), _paper_encoder()])
        self.decoders = nn.ModuleList([_paper_decoder(), _paper_decoder()])

    @property
    def reads_pictures(self) -> bool:
        return True

    def encode(self, slot: Slot, items: Items) -> Tensor:
        encoder = self.encoders[self.SLOTS.index(slot)]
        return encoder(self.target(items.need_pictures())).float()

    def draft(self, top: Tensor, bottom: Tensor) -> Tensor:
        _, bottom_decoder = self.decoders
        return bottom_decoder(self.blend(bottom, top))

    def finish(self, drafts: Tensor) -> Tensor:
        return F.pad(drafts.float(), (0, 0, 0, 0, 0, 1), value=1)

    def read_back(self, drafts: Tensor) -> Tensor:
        _, bottom_encoder = self.encoders
        return bottom_encoder(drafts)

    def target(self, pictures: Tensor, slot: Slot = "bottom") -> Tensor:
        flat = pictures[:, :3] * pictures[:, 3:] + 0.85 * (1 - pictures[:, 3:])
        return F.interpolate(flat, self.SIDE, mode="bilinear").contiguous(
            memory_format=torch.channels_last
        )

    def loss(self, tops: Items, bottoms: Items, targets: Targets) -> Tensor:
        top_encoder, bottom_encoder = self.encoders
        top_decoder, bottom_decoder = self.decoders
        real_top = targets.top.contiguous(memory_format=torch.channels_last)
        real_bottom = targets.bottom.contiguous(memory_format=torch.channels_last)
        top, bottom = top_encoder(real_top), bottom_encoder(real_bottom)
        top_again = top_decoder(self.blend(top, bottom)).float()
        bottom_again = bottom_decoder(self.blend(bottom, top)).float()
        return F.mse_loss(top_again, real_top) + F.mse_loss(bottom_again, real_bottom)


def _paper_encoder() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 8), (8, 16), (16, 32)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 3, 1)]
    return nn.Sequential(*layers, nn.Flatten())


def _paper_decoder() -> nn.Module:
    # The paper has a ReLU before the sigmoid too, with which no pixel could be darker than 0.5.
    return nn.Sequential(
        nn.Unflatten(1, PaperAutoencoder.CODE),
        nn.ConvTranspose2d(32, 16, 5, stride=3, padding=4, output_padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(16, 8, 8, stride=4, padding=2),
        nn.ReLU(),
        nn.ConvTranspose2d(8, 3, 3, stride=3, padding=3),
        nn.Sigmoid(),
    )
