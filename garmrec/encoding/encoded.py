"""Everything that a model computes from one item alone."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from garmrec.models.inputs import Items
from garmrec.models.model import Model
from garmrec.vision import features as vision

#: Vectors are held as whole numbers, so that every path computes the same products. These stand
#: for 1 in a unit vector, whose entries are small, and in a chance.
UNIT, CERTAIN = 200, 127


class Encoded(NamedTuple):
    """A row per item. A part that the model or the slot lacks has no columns."""

    hashes: np.ndarray  # the FHN's ±1 code
    codes: np.ndarray  # a top's τ, or what a bottom is matched with sketches by
    keys: np.ndarray  # a top's memory key
    factors: np.ndarray  # a bottom's MF factors and bias
    cloth: np.ndarray  # a top's or bottom's texture and colour, of length `UNIT`
    groups: np.ndarray  # its chance of each group, out of `CERTAIN`
    appearance: np.ndarray  # a bottom's features, of length `UNIT`, to tell near-identical ones
    looks: np.ndarray  # a rough kind by appearance, for items without labels

    def take(self, places: np.ndarray) -> "Encoded":
        return Encoded(*(part[places] for part in self))

    @classmethod
    def joined(cls, batches: "list[Encoded]") -> "Encoded":
        return cls._make(np.concatenate(parts) for parts in zip(*batches, strict=True))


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


def group_chances(model: Model, slot: int, items: Items, labels: np.ndarray) -> Tensor:
    """No columns if the model knows no groups."""
    if "groups" not in model:
        return items.features[:, :0]
    return model.groups(slot, items.features, torch.from_numpy(labels).to(items.features.device))


def memory_key(model: Model, tops: Items, labels: np.ndarray) -> Tensor:
    """What tops are compared by when the memory is read."""
    if model.settings.memory.key == "autoencoder":
        return model.memory.key(model.autoencoder.encode(0, tops), tops.features[:, :0])
    pictured = tops._replace(text=None) if "image" in model.fhn.modalities else tops
    code = model.fhn.relaxed(0, pictured, 3)[:, 0]
    return model.memory.key(code, group_chances(model, 0, tops, labels))


@torch.no_grad()
def encode(model: Model, slot: int, items: Items, known: np.ndarray, labels: np.ndarray) -> Encoded:
    """`known` and `labels` are places in the model's lists of bottoms and of groups, or -1."""
    places = torch.from_numpy(known).to(items.features.device)
    hashes = codes = keys = factors = cloth = appearance = items.features[:, :0]
    if "fhn" in model:
        hashes = model.fhn.codes(slot, items, places)
    if "autoencoder" in model and slot < 2:
        codes = model.autoencoder.encode(slot, items)
        codes = model.autoencoder.likeness(codes) if slot else codes
    if "memory" in model and slot == 0:
        keys = memory_key(model, items, labels)
    if "mf" in model and slot == 1:
        factors = model.mf.describe(places, items.features)
    if "cloth" in model and slot < 2:
        cloth = model.cloth(slot, items.raw)
    if slot == 1:
        appearance = model.projection.appearance(items.features)
    return Encoded(
        hashes=_whole(hashes),
        codes=codes.half().cpu().numpy(),
        keys=keys.half().cpu().numpy(),
        factors=factors.half().cpu().numpy(),
        cloth=_whole(UNIT * cloth),
        groups=_whole(CERTAIN * group_chances(model, slot, items, labels)),
        appearance=_whole(UNIT * appearance),
        looks=(items.features[:, :5] > 0).cpu().numpy() @ 2 ** np.arange(5),
    )


def _whole(values: Tensor) -> np.ndarray:
    return values.float().round().clamp(-127, 127).to(torch.int8).cpu().numpy()
