"""Each part's `build`: its network with fresh weights, sized for one model."""

from garmrec.fhn.network import FHN
from garmrec.fhn.tuned_backbones import TunedBackbone
from garmrec.mann.autoencoder import Autoencoder, FeatureAutoencoder
from garmrec.mann.memory import Memory
from garmrec.mann.paper_autoencoder import PaperAutoencoder
from garmrec.mf.history import History
from garmrec.mf.network import MF
from garmrec.model.model import Model
from garmrec.model.projection import Projection
from garmrec.parts.sections import AutoencoderSettings, FHNSettings
from garmrec.terms.blend import Blend
from garmrec.terms.cloth import Cloth
from garmrec.terms.groups import Groups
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
