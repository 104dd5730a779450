"""Named sets of settings."""

from typing import Any

from garmrec.errors import GarmrecError
from garmrec.settings import Settings

_PAPER = {
    "untidy_views": False,
    "mirror": False,
    "binary_likes": True,
    "blend.folds": 0,
    "autoencoder.architecture": "paper",
    "autoencoder.epochs": 20,
    "autoencoder.batch": 32,
    "memory.key": "autoencoder",
    "memory.error": "pixels",
    "memory.reads": 10,
    "memory.merge": False,
    "memory.demand": False,
    "memory.epochs": 4,
    "fhn.bits": 128,
    "fhn.loss": "bpr",
    "fhn.hidden": 2048,
    "fhn.dropout": 0.5,
    "fhn.noise": 0,
    "fhn.scale": 10,
    "fhn.same_group": 0,
    "fhn.epochs": 100,
    "fhn.batch": 64,
    "fhn.rate": 1e-4,
    "fhn.decay": 0,
    "ranking.outfits": "fhn",
    "ranking.per_kind": 100,
    "ranking.habit": 0,
    "ranking.memory": 0.01,
    "ranking.match": 0,
    "ranking.cloth": 0,
    "ranking.popularity": 0,
    "ranking.group": 0,
    "ranking.variety": 0,
}
_FINETUNE = {
    "fhn.batch": 128,
    "fhn.rate": 1e-3,
    "fhn.epochs": 20,
    "untidy_views": False,
    "blend.folds": 1,
}

#: Each preset's purpose, and how it differs from the defaults.
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("The best recommendations; minutes on a laptop.", {}),
    "quick": (
        "A first look: colours and outlines only, few epochs, nothing to download.",
        {
            "backbone": "none",
            "untidy_views": False,
            "mirror": False,
            "blend.folds": 1,
            "epochs": 8,
            "memory.epochs": 4,
            "fhn.batch": 128,
        },
    ),
    "paper": ("Both papers' models and losses, with the FHN on frozen features.", _PAPER),
    "paper-alexnet": (
        "As paper, with AlexNet fine-tuned end to end. For a GPU.",
        _PAPER | {"fhn.finetune": "alexnet"},
    ),
    "finetune": (
        "As default, with DINOv2 fine-tuned. For a GPU.",
        _FINETUNE | {"fhn.finetune": "dinov2"},
    ),
}


def preset(name: str) -> Settings:
    """The settings of a preset."""
    if name not in PRESETS:
        raise GarmrecError(f"There is no preset {name!r}. There are: {', '.join(PRESETS)}.")
    return Settings().changed(PRESETS[name][1])
