"""The memory of (top, bottom) codes, and the controller that decides what is written to it."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.fhn.network import FHN
from garmrec.mann.autoencoder import Autoencoder
from garmrec.mann.declaration import MemorySettings
from garmrec.model.network import Arrays, Items, Metadata, Network, SlotBatch, as_float16
from garmrec.settings import Settings


class Controller(nn.Module):
    """From the best-of-K error, scaled to span 0 to 1, the probability of writing a pair."""

    def __init__(self) -> None:
        super().__init__()
        self.unit = nn.Linear(1, 1)
        nn.init.ones_(self.unit.weight)
        nn.init.zeros_(self.unit.bias)

    def forward(self, error: Tensor) -> Tensor:
        return self.unit(2 * error[:, None] - 1)[:, 0].sigmoid()


def controller_loss(error: Tensor, write: Tensor) -> Tensor:
    """e(1 - P) + (1 - e)P: equation 3, for an error from 0 to 1."""
    return (error * (1 - write) + (1 - error) * write).mean()


class Memory(Network):
    """Entries are read by the cosine of their key with a top's key."""

    keys: Tensor
    #: Each entry's bottom code β.
    values: Tensor
    #: How many training pairs each entry stands for.
    strength: Tensor
    #: The remembered outfit, as places in the model's lists of remembered tops and known bottoms.
    outfits: Tensor

    def __init__(self, settings: Settings, metadata: Metadata) -> None:
        super().__init__()
        self.settings: MemorySettings = settings.memory
        self.controller = Controller()
        for name in ("keys", "values", "strength", "outfits"):
            self.register_buffer(name, torch.zeros(0, 0))

    def __len__(self) -> int:
        return len(self.keys)

    def item_arrays(self, batch: SlotBatch) -> Arrays:
        if batch.slot != "top":
            return {}
        return {"keys": as_float16(self.key(batch.items, batch.groups, batch.parts))}

    def key(self, tops: Items, groups: Tensor, parts: nn.ModuleDict) -> Tensor:
        """What tops are compared by: their code, and as much again of their chances of each group.

        `groups` are their labels, and `parts` the model's networks.
        """
        chances = tops.features[:, :0]
        if self.settings.key == "autoencoder":
            code = cast(Autoencoder, parts["autoencoder"]).encode("top", tops)
        else:
            fhn = cast(FHN, parts["fhn"])
            # An upload has no text, so the key is made of the picture wherever the FHN reads one.
            pictured = tops._replace(text=None) if "image" in fhn.modalities else tops
            code = fhn.relaxed("top", pictured, beta=3)[:, 0]
            if "groups" in parts:
                chances = parts["groups"]("top", tops.features, groups)
        return F.normalize(torch.cat([F.normalize(code.float()), chances.sqrt()], 1))

    def read(self, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The similarities and places of the closest entries, closest first (equation 1)."""
        return closest(keys, self.keys, count)


def closest(
    keys: Tensor, stored: Tensor, count: int, *, ordered: bool = True
) -> tuple[Tensor, Tensor]:
    """For unit keys, the `count` highest cosines and their places."""
    similarity, places = (keys @ stored.T).topk(min(count, len(stored)), sorted=ordered)
    return similarity, places
