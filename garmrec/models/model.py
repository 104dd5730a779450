"""One run's models together, and the facts of the catalog that they were sized for."""

from dataclasses import dataclass, field
from typing import cast

import torch
from torch import Tensor, nn

from garmrec.models.autoencoder import Autoencoder, FeatureAutoencoder
from garmrec.models.blend import Blend
from garmrec.models.cloth import Cloth
from garmrec.models.fhn import FHN
from garmrec.models.groups import Groups
from garmrec.models.history import History
from garmrec.models.memory import Memory
from garmrec.models.mf import MF
from garmrec.models.paper_autoencoder import PaperAutoencoder
from garmrec.models.projection import Projection
from garmrec.models.tuned_backbones import TunedBackbone
from garmrec.settings import Settings
from garmrec.vision import backbones, features


@dataclass(frozen=True)
class Facts:
    """Items are named by id and photo, never by row, so a model works with any catalog."""

    fingerprint: str
    preprocessing: int
    has_photos: bool
    backbone: backbones.Identity
    text_width: int
    users: list[str]
    #: The items of the training outfits.
    tops: list[str]
    bottoms: list[str]
    shoes: list[str] = field(default_factory=list)
    #: The commonest groups of the training tops; none unless there are several.
    groups: list[str] = field(default_factory=list)


class Model(nn.Module):
    """A part that has not been trained is absent from `parts`."""

    #: How often each of `facts.bottoms`, and each of `facts.shoes`, was worn in training.
    worn: Tensor
    worn_shoes: Tensor

    def __init__(self, settings: Settings, facts: Facts) -> None:
        super().__init__()
        self.settings, self.facts = settings, facts
        self.parts = nn.ModuleDict()
        self.register_buffer("worn", torch.zeros(len(facts.bottoms), dtype=torch.int32))
        self.register_buffer("worn_shoes", torch.zeros(len(facts.shoes), dtype=torch.int32))

    def __contains__(self, name: str) -> bool:
        return name in self.parts

    def add(self, name: str, *, for_training: bool = False) -> nn.Module:
        """Make a part with fresh weights."""
        settings, facts = self.settings, self.facts
        width = self.projection.width if "projection" in self else 0
        sizes = {"users": len(facts.users), "bottoms": len(facts.bottoms), "width": width}
        part: nn.Module
        if name == "projection":
            part = Projection(facts.backbone.widths.total, features.PLAIN_PARTS)
        elif name == "fhn":
            fhn, backbone = settings.fhn, None
            if fhn.finetune != "no":
                backbone = TunedBackbone(fhn.finetune, pretrained=for_training and fhn.pretrained)
            part = FHN(fhn, text_width=facts.text_width, backbone=backbone, **sizes)
        elif name == "autoencoder":
            joint, paper = settings.autoencoder.joint, settings.autoencoder.architecture == "paper"
            part = (
                PaperAutoencoder(joint=joint) if paper else FeatureAutoencoder(width, joint=joint)
            )
        elif name == "cloth":
            part = Cloth(facts.backbone.widths)
        elif name == "mf":
            part = MF(factors=settings.mf.factors, **sizes)
        elif name == "groups":
            part = Groups(width, len(facts.groups))
        else:
            part = {"blend": Blend, "memory": Memory, "history": History}[name]()
        self.parts[name] = part
        return part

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
        return backbones.pinned(self.facts.backbone.name, self.facts.backbone.revision)

    @property
    def reads_pictures(self) -> bool:
        """Whether encoding an item takes its cut-out as well as its features."""
        tuned = "fhn" in self and self.fhn.backbone is not None
        return tuned or ("autoencoder" in self and self.autoencoder.reads_pictures)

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
