"""The ranked bottoms of many tops at once, by the recommender's own stages."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from garmrec.encoding.encoded import Encoded
from garmrec.progress import Progress, silent
from garmrec.recommender.recall import Pool
from garmrec.recommender.recommender import Recommender
from garmrec.settings import RankingSettings

CHUNK = 128


class Queries(NamedTuple):
    """Some of the tops, and the pools that memory gave them."""

    at: slice
    tops: Encoded
    pool: Pool


def recalled(
    recommender: Recommender, tops: np.ndarray | Encoded, progress: Progress = silent
) -> Iterator[Queries]:
    """Pools for catalog rows, or for tops that were encoded from photos."""
    total = len(tops.hashes if isinstance(tops, Encoded) else tops)
    for start in range(0, total, CHUNK):
        at = slice(start, min(total, start + CHUNK))
        encoded = (
            tops.take(np.r_[at])
            if isinstance(tops, Encoded)
            else recommender.index.encoded(tops[at])
        )
        yield Queries(at, encoded, recommender.recall.pools(encoded, recommender.ranking))
        progress("Recommending for held-out tops", at.stop, total)


def ranked(
    recommender: Recommender,
    queries: Queries,
    users: np.ndarray,
    k: int,
    settings: RankingSettings | None = None,
) -> np.ndarray:
    """The rows of each query's first k bottoms; -1 pads."""
    tastes = recommender.tastes.of_users(users).vector
    settings = settings or recommender.ranking
    return recommender.reranker.rank(queries.tops, tastes, queries.pool, settings, k).rows(
        queries.pool
    )


def without_memory(recommender: Recommender, queries: Queries, users: np.ndarray) -> Queries:
    """The same queries, with a pool that the re-ranking's own terms take from the catalog."""
    reranker, settings = recommender.reranker, recommender.ranking
    tastes = recommender.tastes.of_users(users).vector
    scores = reranker.relevance(queries.tops, tastes, None, settings)
    rows = reranker.reference[np.argsort(-scores, axis=1, kind="stable")[:, : settings.pool]]
    return queries._replace(
        pool=Pool(np.full_like(rows, -1), np.zeros(rows.shape), rows, np.zeros(rows.shape))
    )
