"""One run's parts together."""

from typing import cast

import torch
from torch import Tensor, nn

from garmrec.declaration import resolve
from garmrec.fhn.network import FHN
from garmrec.mann.autoencoder import Autoencoder
from garmrec.mann.memory import Memory
from garmrec.mf.network import MF, History
from garmrec.model.network import Metadata, Network
from garmrec.model.projection import Projection
from garmrec.parts import PARTS
from garmrec.settings import Settings
from garmrec.terms.blend import Blend
from garmrec.terms.cloth import Cloth
from garmrec.terms.groups import Groups
from garmrec.vision import backbones


class Model(nn.Module):
    """A part that has not been trained is absent from `parts`."""

    #: How often each of `metadata.bottoms`, and each of `metadata.shoes`, was worn in training.
    worn: Tensor
    worn_shoes: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        self.settings, self.metadata = settings, metadata
        self.parts = nn.ModuleDict()
        self.register_buffer("worn", torch.zeros(len(metadata.bottoms), dtype=torch.int32))
        self.register_buffer("worn_shoes", torch.zeros(len(metadata.shoes), dtype=torch.int32))

    def __contains__(self, name: str) -> bool:
        return name in self.parts

    def networks(self) -> dict[str, Network]:
        """The parts by name, in the order in which they were added."""
        return cast(dict[str, Network], dict(self.parts.items()))

    def add(self, name: str, *, for_training: bool = False) -> nn.Module:
        """Make a declared part with fresh weights."""
        part = PARTS[name]
        build = part.build_for_training if for_training and part.build_for_training else part.build
        self.parts[name] = resolve(build)(self.settings, self.metadata)
        return self.parts[name]

    def restore(self, name: str, weights: dict[str, Tensor]) -> None:
        """Make a part from stored weights. Its buffers take the stored sizes."""
        part = self.add(name)
        full = {k: v.float() if v.is_floating_point() else v for k, v in weights.items()}
        for key, _ in list(part.named_buffers(recurse=False)):
            setattr(part, key, full[key].clone())
        part.load_state_dict(full)
        part.eval().requires_grad_(False)

    def stored(self, name: str) -> dict[str, Tensor]:
        """A part's weights as they are stored: on the CPU, in half precision."""
        weights = self.parts[name].state_dict().items()
        return {
            k: (v.half() if v.is_floating_point() else v).cpu().contiguous() for k, v in weights
        }

    @property
    def backbone(self) -> backbones.Backbone:
        """The backbone at the revision that the model was trained on."""
        return backbones.pinned(self.metadata.backbone.name, self.metadata.backbone.revision)

    @property
    def reads_pictures(self) -> bool:
        """Whether encoding an item takes its cut-out as well as its features."""
        return any(network.reads_pictures for network in self.networks().values())

    @property
    def projection(self) -> Projection:
        return cast(Projection, self.parts["projection"])

    @property
    def fhn(self) -> FHN:
        return cast(FHN, self.parts["fhn"])

    @property
    def autoencoder(self) -> Autoencoder:
        return cast(Autoencoder, self.parts["autoencoder"])

    @property
    def memory(self) -> Memory:
        return cast(Memory, self.parts["memory"])

    @property
    def cloth(self) -> Cloth:
        return cast(Cloth, self.parts["cloth"])

    @property
    def groups(self) -> Groups:
        return cast(Groups, self.parts["groups"])

    @property
    def blend(self) -> Blend:
        return cast(Blend, self.parts["blend"])

    @property
    def mf(self) -> MF:
        return cast(MF, self.parts["mf"])

    @property
    def history(self) -> History:
        return cast(History, self.parts["history"])
