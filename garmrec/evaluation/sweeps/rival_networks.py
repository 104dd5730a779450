"""The methods that the two papers compare themselves with, on the same frozen features."""

from abc import ABC, abstractmethod
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.slots import SLOTS, Slot
from garmrec.training import loop, losses
from garmrec.training.data import TrainingData
from garmrec.training.outfit_task import Outfits, OutfitTask
from garmrec.training.session import Session

_WIDTH = 512


class Sizes(NamedTuple):
    """What a rival is sized by: the width of an item's features, and the training data's counts."""

    width: int
    users: int
    bottoms: int


class RivalBatch(NamedTuple):
    """Outfits as a rival sees them. A second top is left out: none of the rivals defines one."""

    #: Each slot's (n, width) features, in the order of `SLOTS`. Shoes may be missing.
    pieces: dict[Slot, Tensor]
    #: Places in the lists of trained users and of worn bottoms, or `ABSENT`.
    users: Tensor
    bottoms: Tensor


class Rival(nn.Module, ABC):
    """Scores outfits. It is made as `Rival(sizes)`."""

    name: str
    #: Whether it is told each outfit's user. If so, it is left out for a catalog without users.
    personal = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()

    @abstractmethod
    def score(self, outfits: RivalBatch) -> Tensor:
        """A number for each outfit; higher is better."""

    def loss(self, outfits: RivalBatch) -> Tensor:
        """By default, rank each outfit above a mixture of the batch's pieces."""
        count, device = len(outfits.users), outfits.users.device
        orders = {slot: torch.randperm(count, device=device) for slot in outfits.pieces}
        pieces = {slot: outfits.pieces[slot][order] for slot, order in orders.items()}
        mixed = RivalBatch(pieces, outfits.users, outfits.bottoms[orders["bottom"]])
        return losses.ranking_loss(self.score(outfits), self.score(mixed))


#: By name, all that the `rivals` sweep trains.
RIVALS: dict[str, type[Rival]] = {}


def rival(method: type[Rival]) -> type[Rival]:
    """A class decorator that enters a method in the `rivals` sweep."""
    if method.name in RIVALS:
        raise ValueError(f"there is a rival named {method.name!r} already")
    RIVALS[method.name] = method
    return method


def _embedders(width: int, out: int = _WIDTH) -> nn.ModuleList:
    """The features of each slot have their own axes, so each slot has its own first layer."""
    return nn.ModuleList(
        nn.Sequential(nn.Linear(width, _WIDTH), nn.GELU(), nn.Dropout(0.4), nn.Linear(_WIDTH, out))
        for _ in SLOTS
    )


def _embedded(embedders: nn.ModuleList, outfits: RivalBatch) -> list[Tensor]:
    return [embedders[SLOTS.index(slot)](features) for slot, features in outfits.pieces.items()]


@rival
class SiameseNet(Rival):
    """One style space with a contrastive loss; an outfit scores its mean pairwise closeness."""

    name = "SiameseNet"

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.embed = _embedders(sizes.width)

    def score(self, outfits: RivalBatch) -> Tensor:
        return -torch.stack([(a - b).norm(dim=1) for a, b in self._pairs(outfits)]).mean(0)

    def loss(self, outfits: RivalBatch) -> Tensor:
        terms = []
        for first, second in self._pairs(outfits):
            pull = (first - second).square().sum(1)
            push = F.relu(1.4 - F.pairwise_distance(first, second.roll(1, 0))).square()
            terms.append(pull + push)
        return torch.stack(terms).mean()

    def _pairs(self, outfits: RivalBatch) -> list[tuple[Tensor, Tensor]]:
        styles = [F.normalize(piece.float()) for piece in _embedded(self.embed, outfits)]
        return list(combinations(styles, 2))


@rival
class BiLSTM(Rival):
    """Reads an outfit as a sequence in both directions, and predicts each next piece."""

    name = "Bi-LSTM"

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.embed = nn.ModuleList(nn.Linear(sizes.width, _WIDTH) for _ in SLOTS)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True, bidirectional=True)
        self.drop = nn.Dropout(0.4)

    def score(self, outfits: RivalBatch) -> Tensor:
        agreements = [(guess * truth).sum(1) for guess, truth in self._guesses(outfits)]
        return torch.stack(agreements).mean(0)

    def loss(self, outfits: RivalBatch) -> Tensor:
        everyone = torch.ones_like(outfits.users, dtype=torch.bool)
        terms = [
            losses.batch_ranking_loss((guess @ truth.T).float(), everyone)
            for guess, truth in self._guesses(outfits)
        ]
        return torch.stack(terms).mean()

    def _guesses(self, outfits: RivalBatch) -> list[tuple[Tensor, Tensor]]:
        """Each guess at a next piece, with that piece."""
        items = torch.stack(_embedded(self.embed, outfits), 1)
        states, _ = self.lstm(self.drop(items))
        ahead, back = (8 * F.normalize(h.float(), dim=2) for h in self.drop(states).chunk(2, 2))
        items = F.normalize(items.float(), dim=2)
        steps = range(len(outfits.pieces) - 1)
        forwards = [(ahead[:, step], items[:, step + 1]) for step in steps]
        backwards = [(back[:, step + 1], items[:, step]) for step in steps]
        return forwards + backwards


@rival
class CSN(Rival):
    """A learned mask per pair of slots, and a learned weighted inner product inside it."""

    name = "CSN"

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.embed = _embedders(sizes.width)
        self._slot_pairs = list(combinations(SLOTS, 2))
        self.masks = nn.Parameter(1 + 0.3 * torch.randn(len(self._slot_pairs), _WIDTH))
        self.metric = nn.Parameter(torch.full((_WIDTH,), 8.0))

    def score(self, outfits: RivalBatch) -> Tensor:
        embedded = [piece.float() for piece in _embedded(self.embed, outfits)]
        pieces = dict(zip(outfits.pieces, embedded, strict=True))
        products = [
            F.normalize(pieces[first] * mask) * F.normalize(pieces[second] * mask)
            for (first, second), mask in zip(self._slot_pairs, self.masks.relu(), strict=True)
            if first in pieces and second in pieces
        ]
        return (torch.stack(products) * self.metric).sum(2).mean(0)


@rival
class GPBPR(Rival):
    """0.3 × top-bottom compatibility + 0.7 × the user's preference for the bottom.

    Both are products of a query part and a bottom part, so a whole catalog is ranked at once.
    """

    name, personal = "GP-BPR", True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.embed = _embedders(sizes.width, 128)
        self.looks = nn.Linear(sizes.width, 64)
        self.users = nn.Parameter(torch.randn(1 + sizes.users, 128) * 0.01)
        self.bottoms = nn.Parameter(torch.randn(1 + sizes.bottoms, 65) * 0.01)

    def query(self, tops: Tensor, users: Tensor) -> Tensor:
        """The vector of each top and user, whose product with a `bottom` is the score."""
        factors = F.pad(self._by_id(self.users, users), (0, 1), value=1)
        taste = factors * (users != ABSENT)[:, None]
        style = F.normalize(self.embed[SLOTS.index("top")](tops).float())
        return torch.cat([0.3 * 16 * style, 0.7 * taste], 1)

    def bottom(self, bottoms: Tensor, known: Tensor) -> Tensor:
        """The vector of each bottom, from its features and its place among the worn ones."""
        own = self._by_id(self.bottoms, known) * (known != ABSENT)[:, None]
        style = F.normalize(self.embed[SLOTS.index("bottom")](bottoms).float())
        return torch.cat([style, self.looks(bottoms).float(), own], 1)

    def score(self, outfits: RivalBatch) -> Tensor:
        query, bottom = self._sides(outfits)
        return (query * bottom).sum(1)

    def loss(self, outfits: RivalBatch) -> Tensor:
        query, bottom = self._sides(outfits)
        return losses.ranking_loss((query * bottom).sum(1), (query * bottom.roll(1, 0)).sum(1))

    def _sides(self, outfits: RivalBatch) -> tuple[Tensor, Tensor]:
        query = self.query(outfits.pieces["top"], outfits.users)
        return query, self.bottom(outfits.pieces["bottom"], outfits.bottoms)

    @staticmethod
    def _by_id(table: Tensor, places: Tensor) -> Tensor:
        """A table's first row is padding, so that it is never empty."""
        return F.embedding(places - ABSENT, table)


@rival
class AnonymousGPBPR(GPBPR):
    """GP-BPR's compatibility term alone."""

    name, personal = "GP-BPR, no user", False


class RivalTask(OutfitTask):
    """It trains on the slots that at least half of the outfits fill, and on those outfits."""

    part = "fhn"

    def __init__(self, data: TrainingData, method: type[Rival]) -> None:
        super().__init__(data, data.settings.fhn.model_copy(update={"batch": 256, "rate": 2e-3}))
        self.label, self.noise = f"Training {method.name}", data.settings.fhn.noise
        width, metadata = data.model.projection.width, data.metadata
        self.rival = method(Sizes(width, users=len(metadata.users), bottoms=len(metadata.bottoms)))
        self.slots = [slot for slot in SLOTS if (data.used[slot] != ABSENT).mean() >= 0.5]

    def examples(self, outfits: np.ndarray) -> np.ndarray:
        for slot in self.slots:
            outfits = records.having(outfits, slot)
        return outfits

    def forward(self, batch: Outfits, done: float) -> Tensor:
        clean = {slot: batch.pieces[slot].features for slot in self.slots}
        noisy = {slot: own + self.noise * torch.randn_like(own) for slot, own in clean.items()}
        users = batch.users if self.rival.personal else torch.full_like(batch.users, ABSENT)
        return self.rival.loss(RivalBatch(noisy, users, batch.known))


def train(data: TrainingData, name: str, session: Session) -> Rival:
    """The rival of this name, trained and on the CPU."""
    torch.manual_seed(data.settings.seed)
    task = RivalTask(data, RIVALS[name])
    loop.fit(task, session, f"rival-{list(RIVALS).index(name)}")
    return task.rival.cpu().requires_grad_(False)
