"""The memory of (top, bottom) codes, and the controller that decides what is written to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Controller(nn.Module):
    """From the best-of-K error, scaled to span 0 to 1, the probability of writing a pair."""

    def __init__(self) -> None:
        super().__init__()
        self.unit = nn.Linear(1, 1)
        nn.init.ones_(self.unit.weight)
        nn.init.zeros_(self.unit.bias)

    def forward(self, error: Tensor) -> Tensor:
        return self.unit(2 * error[:, None] - 1)[:, 0].sigmoid()


class Memory(nn.Module):
    """Entries are read by the cosine of their key with a top's key."""

    keys: Tensor
    #: Each entry's bottom code β.
    values: Tensor
    #: How many training pairs each entry stands for.
    strength: Tensor
    #: The remembered outfit, as places in the model's lists of remembered tops and known bottoms.
    outfits: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.controller = Controller()
        for name in ("keys", "values", "strength", "outfits"):
            self.register_buffer(name, torch.zeros(0, 0))

    def __len__(self) -> int:
        return len(self.keys)

    def key(self, code: Tensor, groups: Tensor) -> Tensor:
        """A top's key: its code, and as much again of its chances of each group."""
        return F.normalize(torch.cat([F.normalize(code.float()), groups.sqrt()], 1))

    def read(self, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The similarities and places of the closest entries, closest first (equation 1)."""
        return closest(keys, self.keys, count)


def closest(
    keys: Tensor, stored: Tensor, count: int, *, ordered: bool = True
) -> tuple[Tensor, Tensor]:
    """For unit keys, the `count` highest cosines and their places."""
    similarity, places = (keys @ stored.T).topk(min(count, len(stored)), sorted=ordered)
    return similarity, places
