"""Matrix factorization of users and bottoms."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.arrays import ABSENT


class MF(nn.Module):
    """sigmoid(user · bottom + both biases). A bottom's last number is its bias.

    Its numbers are a part learned for its id plus a part computed from its photo, so one that
    nobody has worn can be ranked.
    """

    def __init__(self, *, users: int, bottoms: int, width: int, factors: int) -> None:
        super().__init__()
        self.users = nn.Parameter(torch.randn(users, factors) * 0.1)
        self.user_bias = nn.Parameter(torch.zeros(users))
        self.bottoms = nn.Parameter(torch.zeros(bottoms, factors + 1))
        self.photo = nn.Parameter(torch.randn(width, factors + 1) * 0.01)

    def describe(self, known: Tensor, features: Tensor) -> Tensor:
        """Factors and bias of bottoms. `known` is the place in `bottoms`, or `ABSENT`."""
        by_id = F.embedding(known.clamp(min=0), self.bottoms) * (known != ABSENT)[:, None]
        return by_id + features @ self.photo

    def tastes(self) -> Tensor:
        """A vector per user, whose product with a described bottom is its logit less user bias."""
        return F.pad(self.users, (0, 1), value=1)

    def forward(self, users: Tensor, bottoms: Tensor) -> Tensor:
        """Logits of every user for every described bottom."""
        taste = F.pad(F.embedding(users, self.users), (0, 1), value=1)
        return taste @ bottoms.T + F.embedding(users, self.user_bias[:, None])
