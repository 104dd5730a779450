"""Everything that a model computes from one item alone."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from garmrec.models.inputs import Items
from garmrec.models.model import Model
from garmrec.vision import features as vision


class Encoded(NamedTuple):
    """A row per item. A part that the model or the slot lacks has no columns."""

    hashes: np.ndarray  # the FHN's ±1 code
    codes: np.ndarray  # a top's τ, or what a bottom is matched with sketches by
    keys: np.ndarray  # a top's memory key
    factors: np.ndarray  # a bottom's MF factors and bias
    cloth: np.ndarray  # a top's or bottom's texture and colour
    looks: np.ndarray  # a rough kind by appearance, for items without labels

    def take(self, places: np.ndarray) -> "Encoded":
        return Encoded(*(part[places] for part in self))


def as_items(
    model: Model,
    slot: int,
    features: np.ndarray,
    text: np.ndarray | None,
    cutouts: np.ndarray | None,
) -> Items:
    """Raw inputs as tensors on the model's device."""
    device = model.worn.device
    raw = torch.from_numpy(features).to(device)
    return Items(
        model.projection(slot, raw),
        None if text is None else torch.from_numpy(text).to(device),
        None if cutouts is None else vision.as_tensor(torch.from_numpy(cutouts).to(device)),
        raw,
    )


def memory_code(model: Model, tops: Items) -> Tensor:
    """What a top's memory key is made from."""
    if model.settings.memory.key == "autoencoder":
        return model.autoencoder.encode(0, tops)
    return model.fhn.relaxed(
        0, tops._replace(text=None) if "image" in model.fhn.modalities else tops, 3
    )[:, 0]


@torch.no_grad()
def encode(model: Model, slot: int, items: Items, known: np.ndarray) -> Encoded:
    """`known` is each bottom's place in the model's list, or -1."""
    places = torch.from_numpy(known).to(items.features.device)
    hashes = codes = keys = factors = cloth = items.features[:, :0]
    if "fhn" in model:
        hashes = model.fhn.codes(slot, items, places)
    if "autoencoder" in model and slot < 2:
        codes = model.autoencoder.encode(slot, items)
        codes = model.autoencoder.likeness(codes) if slot else codes
    if "memory" in model and slot == 0:
        keys = model.memory.key(memory_code(model, items), items.features)
    if "mf" in model and slot == 1:
        factors = model.mf.describe(places, items.features)
    if "cloth" in model and slot < 2:
        cloth = model.cloth(slot, items.raw)
    looks = (items.features[:, :5] > 0).cpu().numpy() @ 2 ** np.arange(5)
    halves = [part.half().cpu().numpy() for part in (codes, keys, factors, cloth)]
    return Encoded._make([hashes.to(torch.int8).cpu().numpy(), *halves, looks])
