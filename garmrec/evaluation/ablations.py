"""A trained model with one part taken away at a time, to show what each part adds."""

from collections import defaultdict
from typing import Any

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.evaluation import outfit_lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.mann.recall import Pool
from garmrec.model.encoded import Encoded
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT
from garmrec.recommender.limits import Limits
from garmrec.recommender.recommender import Recommender

#: The ranking settings that take one part away from the outfits.
_OF_OUTFITS: dict[str, dict[str, Any]] = {
    "fhn-alone": {"outfits": "fhn"},
    "no-match": {"match": 0},
    "no-pair": {"pair": 0},
    "no-popularity": {"popularity": 0},
    "no-group": {"group": 0},
    "no-cloth": {"cloth": 0},
    "with-look-alikes": {"alike": 1},
    "one-of-a-kind": {"kind_repeats": 1},
}
#: The term that each ablation of the second row sets to zero.
_OF_BOTTOMS = {
    "no-key-similarity": "memory",
    "no-match": "match",
    "no-cloth": "cloth",
    "no-popularity": "popularity",
    "no-group": "group",
    "no-variety": "variety",
}


def outfits(
    recommender: Recommender, held: HeldOut, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """The outfits for each held-out pair: the model's own as `garmrec`, then each ablation's."""
    rankings = {"garmrec": recommender.ranking}
    if recommender.ranking.outfits == "all":
        for name, change in _OF_OUTFITS.items():
            rankings[name] = recommender.ranking.model_copy(update=change)
    asked = outfit_lists.Questions.of(held.asked(held.pairs))
    lists = recommender.outfitter.lists(
        recommender.index.encoded(asked.tops),
        recommender.tastes.of_users(asked.users).code,
        Limits(held.catalog, HELD_OUT),
        list(rankings.values()),
        progress,
        rows=asked.tops,
    )
    found = {name: own.outfits[asked.places] for name, own in zip(rankings, lists, strict=True)}
    if recommender.model.metadata.users:
        others = held.with_other_profile(held.pairs)
        found[held.other_profile] = outfit_lists.listed(recommender, others, progress)
    return found


def bottoms(
    recommender: Recommender, held: HeldOut, k: int, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """The first k bottoms for each held-out pair, likewise."""
    ranking, rng, found = recommender.ranking, np.random.default_rng(0), defaultdict(list)
    encoded = recommender.index.encoded(held.pairs["top"])
    for batch, tops, pool in recommender.pools(encoded, progress, rows=held.pairs["top"]):
        users = held.asked(held.pairs[batch])["user"]
        found["garmrec"].append(recommender.reordered(tops, pool, users, k))
        found["no-reranking"].append(pool.rows[:, :k])
        shuffle = np.argsort(rng.random(pool.rows.shape) + (pool.rows == ABSENT))
        found["random-reranking"].append(np.take_along_axis(pool.rows, shuffle[:, :k], 1))
        direct = _pool_without_memory(recommender, tops, users)
        found["no-memory"].append(recommender.reordered(tops, direct, users, k))
        for name, term in _OF_BOTTOMS.items():
            if getattr(ranking, term):
                without = ranking.model_copy(update={term: 0})
                own = pool.from_memory() if term == "cloth" else pool  # cloth also adds bottoms
                found[name].append(recommender.reordered(tops, own, users, k, without))
        if "mf" in recommender.model:
            others = held.with_other_profile(held.pairs[batch])["user"]
            found[held.other_profile].append(recommender.reordered(tops, pool, others, k))
    return {name: np.concatenate(batches) for name, batches in found.items()}


def remembered(recommender: Recommender, held: HeldOut) -> np.ndarray:
    """For each held-out pair, whether a sketch brings its bottom into the pool."""
    tops = held.pairs["top"]
    batches = recommender.pools(recommender.index.encoded(tops), rows=tops)
    pools = np.concatenate([pool.from_memory().rows for _, _, pool in batches])
    return (pools == held.pairs["bottom"][:, None]).any(1)


def _pool_without_memory(recommender: Recommender, tops: Encoded, users: np.ndarray) -> Pool:
    """A pool that the reordering's own terms take from the catalog."""
    reranker, ranking = recommender.reranker, recommender.ranking
    scores = reranker.relevance(tops, recommender.tastes.of_users(users).vector, None, ranking)
    rows = reranker.reference[np.argsort(-scores, axis=1, kind="stable")[:, : ranking.pool]]
    return Pool(np.full_like(rows, ABSENT), np.zeros(rows.shape), rows, np.zeros(rows.shape))
