"""The methods that the two papers compare themselves with, on the same frozen features."""

from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.models import losses

_WIDTH = 512


class Rival(nn.Module):
    """Scores outfits given as features of top, bottom and, if there are any, shoes.

    `users` and `known` are places in the lists of trained users and worn bottoms, or -1.
    """

    def score(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        """By default, rank each outfit above a mixture of the batch's pieces."""
        mixed = [piece[torch.randperm(len(piece), device=piece.device)] for piece in pieces]
        return losses.ranking_loss(
            self.score(pieces, users, known), self.score(mixed, users, known)
        )


def _embedders(width: int, out: int = _WIDTH) -> nn.ModuleList:
    """The features of each slot have their own axes, so each slot has its own first layer."""
    return nn.ModuleList(
        nn.Sequential(nn.Linear(width, _WIDTH), nn.GELU(), nn.Dropout(0.4), nn.Linear(_WIDTH, out))
        for _ in range(3)
    )


class SiameseNet(Rival):
    """One style space with a contrastive loss; an outfit scores its mean pairwise closeness."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = _embedders(width)

    def score(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        return -torch.stack([(a - b).norm(dim=1) for a, b in self._pairs(pieces)]).mean(0)

    def loss(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        terms = [
            (a - b).square().sum(1) + F.relu(1.4 - F.pairwise_distance(a, b.roll(1, 0))).square()
            for a, b in self._pairs(pieces)
        ]
        return torch.stack(terms).mean()

    def _pairs(self, pieces: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        return list(
            combinations([F.normalize(self.embed[i](x).float()) for i, x in enumerate(pieces)], 2)
        )


class CSN(Rival):
    """A learned mask per pair of slots, and a learned weighted inner product inside it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = _embedders(width)
        self.masks = nn.Parameter(torch.ones(3, _WIDTH) + 0.3 * torch.randn(3, _WIDTH))
        self.metric = nn.Parameter(torch.full((_WIDTH,), 8.0))

    def score(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        pairs = combinations([self.embed[i](x).float() for i, x in enumerate(pieces)], 2)
        products = [
            F.normalize(a * m) * F.normalize(b * m)
            for (a, b), m in zip(pairs, self.masks.relu(), strict=False)
        ]
        return (torch.stack(products) * self.metric).sum(2).mean(0)


class BiLSTM(Rival):
    """Reads an outfit as a sequence in both directions, and predicts each next piece."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = nn.ModuleList(nn.Linear(width, _WIDTH) for _ in range(3))
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True, bidirectional=True)
        self.drop = nn.Dropout(0.4)

    def score(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        return torch.stack([(guess * truth).sum(1) for guess, truth in self._guesses(pieces)]).mean(
            0
        )

    def loss(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        everyone = torch.ones_like(users, dtype=torch.bool)
        guesses = self._guesses(pieces)
        return torch.stack(
            [losses.batch_ranking_loss((g @ t.T).float(), everyone) for g, t in guesses]
        ).mean()

    def _guesses(self, pieces: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        items = torch.stack([self.embed[i](x) for i, x in enumerate(pieces)], 1)
        ahead, back = (
            8 * F.normalize(h.float(), dim=2)
            for h in self.drop(self.lstm(self.drop(items))[0]).chunk(2, 2)
        )
        items = F.normalize(items.float(), dim=2)
        steps = range(len(pieces) - 1)
        return [(ahead[:, i], items[:, i + 1]) for i in steps] + [
            (back[:, i + 1], items[:, i]) for i in steps
        ]


class GPBPR(Rival):
    """0.3 × top-bottom compatibility + 0.7 × the user's preference for the bottom.

    Both are products of a query part and a bottom part, so a whole catalog is ranked at once.
    """

    def __init__(self, width: int, users: int, bottoms: int) -> None:
        super().__init__()
        self.embed = _embedders(width, 128)
        self.looks = nn.Linear(width, 64)
        self.users = nn.Parameter(torch.randn(users + 1, 128) * 0.01)
        self.bottoms = nn.Parameter(torch.randn(bottoms + 1, 65) * 0.01)

    def query(self, tops: Tensor, users: Tensor) -> Tensor:
        taste = F.pad(F.embedding(users + 1, self.users), (0, 1), value=1) * (users >= 0)[:, None]
        return torch.cat([0.3 * 16 * F.normalize(self.embed[0](tops).float()), 0.7 * taste], 1)

    def bottom(self, bottoms: Tensor, known: Tensor) -> Tensor:
        own = F.embedding(known + 1, self.bottoms) * (known >= 0)[:, None]
        return torch.cat(
            [F.normalize(self.embed[1](bottoms).float()), self.looks(bottoms).float(), own], 1
        )

    def score(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        return (self.query(pieces[0], users) * self.bottom(pieces[1], known)).sum(1)

    def loss(self, pieces: list[Tensor], users: Tensor, known: Tensor) -> Tensor:
        query, bottom = self.query(pieces[0], users), self.bottom(pieces[1], known)
        return losses.ranking_loss((query * bottom).sum(1), (query * bottom.roll(1, 0)).sum(1))
