"""Reorder a pool. A bottom's score is the sum of its terms."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from garmrec.arrays import earlier_alike
from garmrec.mann.recall import Pool
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.settings import RankingSettings
from garmrec.terms.signals import Pieces, Signaller
from garmrec.terms.weights import Weights, terms

#: The chance of each kind is estimated from at most this many of the most worn bottoms.
_REFERENCE = 4096


class Ranking(NamedTuple):
    """For each query, places in its pool from first to last (-1 pads), and the terms by place."""

    order: np.ndarray
    terms: dict[str, np.ndarray]

    def rows(self, pool: Pool) -> np.ndarray:
        return np.where(self.order >= 0, np.take_along_axis(pool.rows, self.order, 1), -1)


class Reranker:
    """Picks, again and again, the bottom that adds the most chance of a hit.

    A hit is the exact bottom or, if the list has none of it yet, one of its kind.
    """

    def __init__(self, index: ItemIndex, kinds: np.ndarray) -> None:
        self.index, self.kinds = index, kinds
        self._signaller = Signaller(index.model)
        bottoms = index.catalog.rows("bottom")
        self.reference = bottoms[np.argsort(-index.worn[bottoms], kind="stable")[:_REFERENCE]]
        self._described = self._describe(self.reference)
        self._reference_kinds = torch.from_numpy(kinds[self.reference])
        self._kind_count = kinds.max() + 1

    def terms(
        self, tops: Encoded, tastes: np.ndarray, rows: np.ndarray | None, settings: RankingSettings
    ) -> dict[str, np.ndarray]:
        """The terms of (queries, n) bottoms, or of the reference bottoms if None.

        They are an outfit's, except that taste is MF's.
        """
        pieces, factors = self._described if rows is None else self._describe(rows)
        signals = self._signaller.between(tops, pieces, cloth=True)
        found = terms(signals, Weights.fitted(self.index.model, settings).bottom)
        # In torch, not numpy: two libraries' idle threads would spin against each other.
        asked = torch.from_numpy(tastes)
        taste = asked @ factors.T if rows is None else (factors * asked[:, None]).sum(2)
        return found | {"taste": settings.taste * taste.numpy()}

    def relevance(
        self, tops: Encoded, tastes: np.ndarray, rows: np.ndarray | None, settings: RankingSettings
    ) -> np.ndarray:
        """The sum of those terms."""
        return sum(self.terms(tops, tastes, rows, settings).values(), np.zeros(1))

    def rank(
        self, tops: Encoded, tastes: np.ndarray, pool: Pool, settings: RankingSettings, count: int
    ) -> Ranking:
        """The first `count` of each pool."""
        there = pool.rows >= 0
        recalled = there & (pool.entries >= 0)
        found = self.terms(tops, tastes, pool.rows, settings)
        shown = {
            "memory": settings.memory * _above_average(pool.similarity, recalled) * recalled,
            **{name: _above_average(values, there) for name, values in found.items()},
        }
        relevance = np.where(there, sum(shown.values()), -1e9)
        chance = softmax(relevance, axis=1).clip(1e-30)
        kinds = self.kinds[pool.rows]
        unseen = np.take_along_axis(self._kind_chances(tops, tastes, settings), kinds, 1)
        bonus = np.log1p(settings.variety * unseen / chance) * there
        # The bonus keeps a kind's order, so its most relevant bottom is picked first and takes it.
        by_relevance = np.argsort(-relevance, axis=1, kind="stable")
        each = np.arange(len(there))[:, None]
        repeats = earlier_alike((kinds[each, by_relevance] * len(there) + each).ravel())
        bonus[each, by_relevance] *= repeats.reshape(there.shape) == 0
        order = np.argsort(-(relevance + bonus), axis=1, kind="stable")[:, :count]
        return Ranking(np.where(there[each, order], order, -1), shown | {"variety": bonus})

    def _kind_chances(
        self, tops: Encoded, tastes: np.ndarray, settings: RankingSettings
    ) -> np.ndarray:
        chances = torch.from_numpy(softmax(self.relevance(tops, tastes, None, settings), axis=1))
        totals = chances.new_zeros(len(chances), self._kind_count)
        return totals.scatter_add_(1, self._reference_kinds.expand_as(chances), chances).numpy()

    def _describe(self, rows: np.ndarray) -> tuple[Pieces, torch.Tensor]:
        factors = torch.from_numpy(self.index.part("factors", rows)).float()
        return Pieces.of(self.index, rows), factors


def _above_average(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each pool's values, less the mean of those that count."""
    return values - (values * counted).sum(1, keepdims=True) / counted.sum(1, keepdims=True).clip(1)
