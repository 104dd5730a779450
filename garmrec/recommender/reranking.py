"""Reorder a pool. A bottom's score is the sum of its terms."""

from typing import NamedTuple

import numpy as np
import torch

from garmrec.arrays import earlier_alike, softmax
from garmrec.recommender.encoding import Encoded
from garmrec.recommender.item_index import ItemIndex
from garmrec.recommender.recall import Pool
from garmrec.settings import RankingSettings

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
        weights = index.model.fhn.rounded()
        self._match = (weights.match * weights.unit).astype(np.float32)
        bottoms = index.catalog.rows("bottom")
        self.reference = bottoms[np.argsort(-index.worn[bottoms], kind="stable")[:_REFERENCE]]
        self._described = self._describe(self.reference)
        self._reference_kinds, self._kind_count = (
            torch.from_numpy(kinds[self.reference]),
            kinds.max() + 1,
        )
        self._seasons = index.model.memory.seasons_of(torch.from_numpy(index.known[self.reference]))

    def terms(
        self, tops: Encoded, tastes: np.ndarray, rows: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Unweighted terms for (queries, n) bottoms, or for the reference bottoms if None."""
        *described, popularity = self._described if rows is None else self._describe(rows)
        asked = (tops.hashes * self._match, tops.cloth.astype(np.float32), tastes)
        # In torch, not numpy: two libraries' idle threads would spin against each other.
        match, likeness, taste = (
            _products(torch.from_numpy(query), items)
            for query, items in zip(asked, described, strict=True)
        )
        cloth = self.index.model.cloth.evidence(likeness)
        return {"match": match, "cloth": cloth, "popularity": popularity.numpy(), "taste": taste}

    def relevance(
        self, tops: Encoded, tastes: np.ndarray, rows: np.ndarray | None, settings: RankingSettings
    ) -> np.ndarray:
        """The weighted sum of those terms."""
        terms = self.terms(tops, tastes, rows).items()
        return sum((getattr(settings, name) * values for name, values in terms), np.zeros(1))

    def rank(
        self, tops: Encoded, tastes: np.ndarray, pool: Pool, settings: RankingSettings, count: int
    ) -> Ranking:
        """The first `count` of each pool."""
        there = pool.rows >= 0
        raw = {"memory": pool.similarity, **self.terms(tops, tastes, pool.rows)}
        terms = {}
        for name, values in raw.items():  # each is shown against the pool's average
            mean = (values * there).sum(1, keepdims=True) / there.sum(1, keepdims=True).clip(1)
            terms[name] = getattr(settings, name) * (values - mean)
        relevance = np.where(there, sum(terms.values()), -1e9)
        chance = softmax(relevance).clip(1e-30)
        kinds = self.kinds[pool.rows]
        unseen = np.take_along_axis(self._kind_chances(tops, tastes, settings), kinds, 1)
        bonus = np.log1p(settings.variety * unseen / chance) * there
        # The bonus keeps a kind's order, so its most relevant bottom is picked first and takes it.
        by_relevance = np.argsort(-relevance, axis=1, kind="stable")
        each = np.arange(len(there))[:, None]
        repeats = earlier_alike((kinds[each, by_relevance] * len(there) + each).ravel())
        bonus[each, by_relevance] *= repeats.reshape(there.shape) == 0
        order = np.argsort(-(relevance + bonus), axis=1, kind="stable")[:, :count]
        return Ranking(np.where(there[each, order], order, -1), terms | {"variety": bonus})

    def _kind_chances(
        self, tops: Encoded, tastes: np.ndarray, settings: RankingSettings
    ) -> np.ndarray:
        logits = self.relevance(tops, tastes, None, settings)
        keys = torch.from_numpy(tops.keys).float()
        logits += self.index.model.memory.in_season(keys, self._seasons).numpy()
        chances = torch.from_numpy(softmax(logits))
        totals = chances.new_zeros(len(chances), self._kind_count)
        return totals.scatter_add_(1, self._reference_kinds.expand_as(chances), chances).numpy()

    def _describe(self, rows: np.ndarray) -> list[torch.Tensor]:
        items = self.index.encoded(rows)
        parts = (items.hashes, items.cloth, items.factors, np.log(self.index.worn[rows] + 0.5))
        return [torch.from_numpy(part).float() for part in parts]


def _products(queries: torch.Tensor, items: torch.Tensor) -> np.ndarray:
    """Each query against all items, or against its own row of them."""
    return (queries @ items.T if items.ndim == 2 else (items * queries[:, None]).sum(2)).numpy()
