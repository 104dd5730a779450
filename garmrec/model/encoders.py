"""Each part's `encode`: the arrays that it makes of a batch of items, as they are stored."""

import numpy as np
import torch
from torch import Tensor

from garmrec.model.encoded import CERTAIN, UNIT, SlotBatch
from garmrec.model.inputs import Items
from garmrec.model.model import Model

Arrays = dict[str, np.ndarray]
_LOOK_BITS = 5


def projection(model: Model, batch: SlotBatch) -> Arrays:
    """`looks` stands in for an unlabelled bottom's kind. `appearance` finds near-identical ones."""
    features = batch.items.features
    signs = (features[:, :_LOOK_BITS] > 0).cpu().numpy()
    arrays = {"looks": signs @ 2 ** np.arange(_LOOK_BITS)}
    if batch.slot == "bottom":
        arrays["appearance"] = _whole(UNIT * model.projection.appearance(features))
    return arrays


def fhn(model: Model, batch: SlotBatch) -> Arrays:
    return {"hashes": _whole(model.fhn.codes(batch.slot, batch.items, batch.known))}


def autoencoder(model: Model, batch: SlotBatch) -> Arrays:
    if batch.slot not in model.autoencoder.SLOTS:
        return {}
    codes = model.autoencoder.encode(batch.slot, batch.items)
    if batch.slot == "bottom":
        codes = model.autoencoder.likeness(codes)
    return {"codes": _half(codes)}


def mf(model: Model, batch: SlotBatch) -> Arrays:
    """A bottom's factors, and then its bias."""
    if batch.slot != "bottom":
        return {}
    return {"factors": _half(model.mf.describe(batch.known, batch.items.features))}


def cloth(model: Model, batch: SlotBatch) -> Arrays:
    if batch.slot not in model.cloth.SLOTS:
        return {}
    return {"cloth": _whole(UNIT * model.cloth(batch.slot, batch.items.raw))}


def groups(model: Model, batch: SlotBatch) -> Arrays:
    chances = model.groups(batch.slot, batch.items.features, batch.groups)
    return {"groups": _whole(CERTAIN * chances)}


def memory(model: Model, batch: SlotBatch) -> Arrays:
    if batch.slot != "top":
        return {}
    return {"keys": _half(memory_key(model, batch.items, batch.groups))}


def memory_key(model: Model, tops: Items, labels: Tensor) -> Tensor:
    """What tops are compared by when the memory is read. `labels` are their groups."""
    no_groups = tops.features[:, :0]
    if model.settings.memory.key == "autoencoder":
        return model.memory.key(model.autoencoder.encode("top", tops), no_groups)
    # An upload has no text, so the key is made of the picture wherever the FHN reads one.
    pictured = tops._replace(text=None) if "image" in model.fhn.modalities else tops
    code = model.fhn.relaxed("top", pictured, beta=3)[:, 0]
    chances = model.groups("top", tops.features, labels) if "groups" in model else no_groups
    return model.memory.key(code, chances)


def _half(values: Tensor) -> np.ndarray:
    return values.half().cpu().numpy()


def _whole(values: Tensor) -> np.ndarray:
    return values.float().round().clamp(-127, 127).to(torch.int8).cpu().numpy()
