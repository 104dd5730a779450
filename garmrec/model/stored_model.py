"""A model on disk: model.json and weights.safetensors, written once."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from garmrec.errors import GarmrecError
from garmrec.model.model import Model
from garmrec.model.network import Metadata
from garmrec.settings import Settings
from garmrec.vision import backbones, cleaning
from garmrec.workspace import atomic, formats, migrations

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
    migrations.weights(weights, about["parts"])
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
        if about["facts"].get("has_photos"):
            about["facts"]["backbone"]["name"] = backbone
    formats.write(folder / _ABOUT, about)


def _metadata(about: dict[str, Any]) -> Metadata:
    stored = about["facts"]["backbone"]
    widths = backbones.Widths(stored["widths"]["summary"], tuple(stored["widths"]["taps"]))
    backbone = backbones.Identity(stored["name"], stored["revision"], widths)
    return Metadata(**about["facts"] | {"backbone": backbone})
