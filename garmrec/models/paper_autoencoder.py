"""The autoencoder with the kernels and channels that the MANN paper states."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.models.autoencoder import Autoencoder
from garmrec.models.inputs import Items

SIDE = 150
_CODE = (32, 6, 6)


def _encoder() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 8), (8, 16), (16, 32)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 3, 1)]
    return nn.Sequential(*layers, nn.Flatten())


def _decoder() -> nn.Module:
    # The paper has a ReLU before the sigmoid too, with which no pixel could be darker than 0.5.
    return nn.Sequential(
        nn.Unflatten(1, _CODE),
        nn.ConvTranspose2d(32, 16, 5, stride=3, padding=4, output_padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(16, 8, 8, stride=4, padding=2),
        nn.ReLU(),
        nn.ConvTranspose2d(8, 3, 3, stride=3, padding=3),
        nn.Sigmoid(),
    )


class PaperAutoencoder(Autoencoder):
    """150 px pictures to 32×6×6 codes and back."""

    reads_pictures = True

    def __init__(self, *, joint: bool) -> None:
        super().__init__(joint=joint)
        self.encoders = nn.ModuleList([_encoder(), _encoder()])
        self.decoders = nn.ModuleList([_decoder(), _decoder()])

    def encode(self, slot: int, items: Items) -> Tensor:
        return self.encoders[slot](self.target(items.need_pictures())).float()

    def draft(self, top: Tensor, bottom: Tensor) -> Tensor:
        return self.decoders[1](self.blend(bottom, top))

    def finish(self, drafts: Tensor) -> Tensor:
        return F.pad(drafts.float(), (0, 0, 0, 0, 0, 1), value=1)

    def read_back(self, drafts: Tensor) -> Tensor:
        return self.encoders[1](drafts)

    def target(self, pictures: Tensor) -> Tensor:
        flat = pictures[:, :3] * pictures[:, 3:] + 0.85 * (1 - pictures[:, 3:])
        return F.interpolate(flat, SIDE, mode="bilinear").contiguous(
            memory_format=torch.channels_last
        )

    def loss(self, tops: Items, bottoms: Items) -> Tensor:
        real = [self.target(items.need_pictures()) for items in (tops, bottoms)]
        codes = [encoder(pictures) for encoder, pictures in zip(self.encoders, real, strict=True)]
        again = [self.decoders[i](self.blend(codes[i], codes[1 - i])).float() for i in (0, 1)]
        return F.mse_loss(again[0], real[0]) + F.mse_loss(again[1], real[1])
