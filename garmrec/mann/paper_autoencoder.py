"""The autoencoder with the kernels and channels that the MANN paper states."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.mann.autoencoder import Autoencoder, Targets
from garmrec.model.inputs import Items
from garmrec.slots import Slot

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
        return F.interpolate(flat, SIDE, mode="bilinear").contiguous(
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
