"""Backbones: the frozen networks that turn a garment's cut-out into features."""

from functools import lru_cache

from garmrec.errors import GarmrecError
from garmrec.vision.backbones import sources
from garmrec.vision.backbones.base import Backbone, Identity, Widths, on_backdrop
from garmrec.vision.backbones.builtin import BUILTIN
from garmrec.vision.backbones.pretrained import Pretrained

__all__ = ["Backbone", "Identity", "Widths", "checked", "named", "offered", "on_backdrop", "pinned"]

_SUGGESTED = (
    "timm/resnet18.a1_in1k",
    "timm/resnet50.a1_in1k",
    "google/vit-base-patch16-224",
    "google/siglip-base-patch16-224",
)


def offered() -> list[str]:
    """The names that the Train page lists. It takes any other too."""
    return [*BUILTIN, *_SUGGESTED]


def checked(name: str) -> str:
    """The name as a run records it. An impossible one is refused, without any download."""
    return name if name in BUILTIN else sources.checked(name)


def named(name: str) -> Backbone:
    """The backbone that the setting `backbone` names, at the revision that it has now.

    Args:
        name: A built-in backbone, a folder, a timm model such as `resnet18.a1_in1k`, or a Hugging
            Face repository. The last two may end in `@` and a commit, branch or tag.
    """
    if name in BUILTIN:
        return BUILTIN[name]
    source = sources.find(name)
    return pinned(source.name, source.revision)


@lru_cache(2)
def pinned(name: str, revision: str) -> Backbone:
    """The backbone that a run was trained with. Nothing is loaded until a photo needs it."""
    if name not in BUILTIN:
        return Pretrained(sources.at(name, revision))
    if BUILTIN[name].revision != revision:
        raise GarmrecError(
            f"This model was trained with another revision of the backbone {name}. Train it again."
        )
    return BUILTIN[name]
