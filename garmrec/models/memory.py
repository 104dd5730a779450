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
    #: A linear guess at a top's group, from its features.
    seasons: Tensor
    #: For each worn bottom, a 1 in the column of its own group.
    bottom_seasons: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.controller = Controller()
        for name in ("keys", "values", "strength", "outfits", "seasons", "bottom_seasons"):
            self.register_buffer(name, torch.zeros(0, 0))

    def __len__(self) -> int:
        return len(self.keys)

    def key(self, code: Tensor, features: Tensor) -> Tensor:
        """A top's key: its code, and as much again of the season that it looks like."""
        parts = [F.normalize(code.float())]
        if self.seasons.numel():
            parts.append((4 * features @ self.seasons).softmax(1).sqrt())
        return F.normalize(torch.cat(parts, 1))

    def seasons_of(self, known: Tensor) -> Tensor:
        """Each bottom's share in each season. An unworn bottom, -1, has an even one."""
        if not self.seasons.numel():
            return torch.zeros(len(known), 0)
        even = 1 / self.seasons.shape[1]
        return torch.where((known >= 0)[:, None], self.bottom_seasons[known], even)

    def in_season(self, keys: Tensor, seasons: Tensor) -> Tensor:
        """The log chance that each top is of the season of each bottom from `seasons_of`."""
        chances = 2 * keys[:, keys.shape[1] - seasons.shape[1] :].square()
        return (chances @ seasons.T + 0.02).log()

    def read(self, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The similarities and places of the closest entries, closest first (equation 1)."""
        return closest(keys, self.keys, count)


def closest(
    keys: Tensor, stored: Tensor, count: int, *, ordered: bool = True
) -> tuple[Tensor, Tensor]:
    """For unit keys, the `count` highest cosines and their places."""
    similarity, places = (keys @ stored.T).topk(min(count, len(stored)), sorted=ordered)
    return similarity, places
