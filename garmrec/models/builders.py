"""Each part's `build`: its network with fresh weights, sized for one model."""

from garmrec.models.autoencoder import Autoencoder, FeatureAutoencoder
from garmrec.models.blend import Blend
from garmrec.models.cloth import Cloth
from garmrec.models.fhn import FHN
from garmrec.models.groups import Groups
from garmrec.models.history import History
from garmrec.models.memory import Memory
from garmrec.models.mf import MF
from garmrec.models.model import Model
from garmrec.models.paper_autoencoder import PaperAutoencoder
from garmrec.models.projection import Projection
from garmrec.models.tuned_backbones import TunedBackbone
from garmrec.parts.sections import AutoencoderSettings, FHNSettings
from garmrec.vision import features


def projection(model: Model) -> Projection:
    return Projection(model.metadata.backbone.widths.total, features.PLAIN_PARTS)


def fhn(model: Model, *, pretrained: bool = False) -> FHN:
    """With `pretrained`, a backbone that is fine-tuned starts from downloaded weights."""
    settings: FHNSettings = model.settings.fhn
    tuned = None
    if settings.finetune != "no":
        tuned = TunedBackbone(settings.finetune, pretrained=pretrained)
    return FHN(
        settings,
        width=model.projection.width,
        text_width=model.metadata.text_width,
        users=len(model.metadata.users),
        bottoms=len(model.metadata.bottoms),
        backbone=tuned,
    )


def fhn_for_training(model: Model) -> FHN:
    return fhn(model, pretrained=model.settings.fhn.pretrained)


def autoencoder(model: Model) -> Autoencoder:
    settings: AutoencoderSettings = model.settings.autoencoder
    if settings.architecture == "paper":
        return PaperAutoencoder(joint=settings.joint)
    return FeatureAutoencoder(model.projection.width, joint=settings.joint)


def mf(model: Model) -> MF:
    return MF(
        users=len(model.metadata.users),
        bottoms=len(model.metadata.bottoms),
        width=model.projection.width if "projection" in model else 0,
        factors=model.settings.mf.factors,
    )


def cloth(model: Model) -> Cloth:
    return Cloth(model.metadata.backbone.widths)


def groups(model: Model) -> Groups:
    return Groups(model.projection.width, len(model.metadata.groups))


def blend(model: Model) -> Blend:
    return Blend()


def memory(model: Model) -> Memory:
    return Memory()


def history(model: Model) -> History:
    return History()
