"""A model on disk: model.json and weights.safetensors, written once."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from garmrec.errors import GarmrecError
from garmrec.model.model import Metadata, Model
from garmrec.settings import Settings
from garmrec.vision import backbones, cleaning, features
from garmrec.workspace import atomic, formats

_ABOUT, _WEIGHTS = "model.json", "weights.safetensors"
FILES = (_ABOUT, _WEIGHTS)


def write(model: Model, folder: Path) -> str:
    """Store the model, and return the token that its caches are keyed by."""
    weights = {f"{part}/{k}": v for part in model.parts for k, v in model.stored(part).items()}
    data = save(weights | {"worn": model.worn.cpu(), "worn_shoes": model.worn_shoes.cpu()})
    token = hashlib.sha256(data + model.settings.model_dump_json().encode()).hexdigest()[:20]
    atomic.write_bytes(folder / _WEIGHTS, data)
    about = {"token": token, "parts": list(model.parts), "settings": model.settings.model_dump()}
    formats.write(folder / _ABOUT, about | {"facts": asdict(model.metadata)})
    return token


def read(folder: Path) -> tuple[Model, str]:
    """The model, on the CPU, and its token."""
    try:
        about, weights = formats.read(folder / _ABOUT), load_file(folder / _WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise GarmrecError(f"The model of the run {folder.name} is missing or damaged.") from error
    if atomic.OPEN_FILES_BLOCK:  # the file stays mapped for as long as one of its tensors lives
        weights = {name: tensor.clone() for name, tensor in weights.items()}
    if "worn_shoes" not in weights:
        _migrate_format_1(about, weights)
    model = Model(Settings.stored(about["settings"]), _metadata(about))
    if model.metadata.preprocessing > cleaning.VERSION:
        raise GarmrecError(f"The run {folder.name} was trained by a newer garmrec. Upgrade it.")
    model.worn, model.worn_shoes = weights["worn"], weights["worn_shoes"]
    for part in about["parts"]:
        own = {
            k.removeprefix(f"{part}/"): v for k, v in weights.items() if k.startswith(f"{part}/")
        }
        model.restore(part, own)
    return model, about["token"]


def relabel(folder: Path, *, fingerprint: str | None = None, backbone: str | None = None) -> None:
    """Give a copy of a model the names that its data and its backbone have somewhere else."""
    about = formats.read(folder / _ABOUT)
    if fingerprint is not None:
        about["facts"]["fingerprint"] = fingerprint
    if backbone is not None:
        about["settings"]["backbone"] = backbone
        if about["facts"].get("has_photos") and "backbone" in about["facts"]:
            about["facts"]["backbone"]["name"] = backbone
    formats.write(folder / _ABOUT, about)


def _metadata(about: dict[str, Any]) -> Metadata:
    if stored := about["facts"].get("backbone"):
        widths = backbones.Widths(stored["widths"]["summary"], tuple(stored["widths"]["taps"]))
        backbone = backbones.Identity(stored["name"], stored["revision"], widths)
    else:  # a model that does not record its backbone has a built-in one
        backbone = backbones.named(about["settings"]["backbone"]).identity
    return Metadata(**about["facts"] | {"backbone": backbone})


def _migrate_format_1(about: dict[str, Any], weights: dict[str, Tensor]) -> None:
    """It counted no shoes, had no palette, and kept its guess at a top's group in memory."""
    weights["worn_shoes"] = torch.zeros(0, dtype=torch.int32)
    weights["cloth/palette"] = torch.zeros(features.PLAIN_PARTS[0], 0)
    weights.pop("fhn/landmarks", None)
    weights.pop("memory/bottom_seasons", None)
    rule = weights.pop("memory/seasons", torch.zeros(0))
    if rule.numel():
        weights["groups/rules"] = torch.stack([rule, 0 * rule, 0 * rule])
        about["parts"].append("groups")
