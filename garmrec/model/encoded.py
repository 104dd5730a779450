"""Everything that a model computes from one item alone."""

from dataclasses import dataclass

import numpy as np
import torch

from garmrec.model.model import Model
from garmrec.model.network import Arrays, Items, SlotBatch
from garmrec.slots import Slot
from garmrec.vision import features as vision


@dataclass(frozen=True)
class Encoded:
    """The arrays that the model's parts make of some items, each with a row per item.

    `encoded[name]` is one of them. It has no columns if the model or the slot lacks it.
    """

    count: int
    arrays: Arrays

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name] if name in self.arrays else np.zeros((self.count, 0), np.int8)

    def take(self, places: np.ndarray) -> Encoded:
        """The items at these places."""
        return Encoded(len(places), {name: array[places] for name, array in self.arrays.items()})

    @classmethod
    def joined(cls, batches: list[Encoded]) -> Encoded:
        """Batches of one slot, end to end."""
        arrays = {name: np.concatenate([b[name] for b in batches]) for name in batches[0].arrays}
        return cls(sum(map(len, batches)), arrays)

    @property
    def hashes(self) -> np.ndarray:
        """The FHN's ±1 code."""
        return self["hashes"]

    @property
    def codes(self) -> np.ndarray:
        """A top's τ, or what a bottom is matched with sketches by."""
        return self["codes"]

    @property
    def keys(self) -> np.ndarray:
        """A top's memory key."""
        return self["keys"]

    @property
    def cloth(self) -> np.ndarray:
        """A top's or bottom's texture and colour, of length `UNIT`."""
        return self["cloth"]

    @property
    def groups(self) -> np.ndarray:
        """The item's chance of each group, out of `CERTAIN`."""
        return self["groups"]


def as_items(
    model: Model,
    slot: Slot,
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


@torch.no_grad()
def encode(
    model: Model, slot: Slot, items: Items, known: np.ndarray, labels: np.ndarray
) -> Encoded:
    """Ask each of the model's parts what it makes of these items.

    `known` and `labels` are places in the model's lists of bottoms and of groups, or `ABSENT`.
    """
    device = items.features.device
    places, groups = (torch.from_numpy(array).to(device) for array in (known, labels))
    batch = SlotBatch(slot, items, places, groups, model.parts)
    arrays: Arrays = {}
    for name, network in model.networks().items():
        own = network.item_arrays(batch)
        if taken := own.keys() & arrays.keys():
            raise ValueError(f"the part {name!r} encodes {min(taken)!r}, as another part does")
        arrays |= own
    return Encoded(len(known), arrays)
