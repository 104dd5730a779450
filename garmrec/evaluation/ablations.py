"""A trained model with one part taken away at a time, to show what each part adds."""

from collections import defaultdict
from typing import Any

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.evaluation import list_figures
from garmrec.evaluation.held_out import Cases
from garmrec.mann.recall import Pool
from garmrec.model.encoded import Encoded
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT
from garmrec.recommender.limits import Limits
from garmrec.recommender.stages import Stages
from garmrec.settings import RankingSettings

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


def outfits(stages: Stages, held: Cases, progress: Progress = silent) -> dict[str, np.ndarray]:
    """The outfits for each held-out pair: the model's own as `garmrec`, then each ablation's."""
    rankings = {"garmrec": stages.ranking}
    if stages.ranking.outfits == "all":
        for name, change in _OF_OUTFITS.items():
            rankings[name] = stages.ranking.model_copy(update=change)
    found = _listed(stages, held.asked(held.pairs), rankings, progress)
    if stages.model.metadata.users:
        others = held.with_other_profile(held.pairs)
        found |= _listed(stages, others, {held.other_profile: stages.ranking}, progress)
    return found


def bottoms(
    stages: Stages, held: Cases, k: int, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """The first k bottoms for each held-out pair, likewise."""
    ranking, rng, found = stages.ranking, np.random.default_rng(0), defaultdict(list)
    encoded = stages.index.encoded(held.pairs["top"])
    for batch, tops, pool in stages.pools(encoded, progress, rows=held.pairs["top"]):
        users = held.asked(held.pairs[batch])["user"]
        found["garmrec"].append(stages.reordered(tops, pool, users, k))
        found["no-reranking"].append(pool.rows[:, :k])
        shuffle = np.argsort(rng.random(pool.rows.shape) + (pool.rows == ABSENT))
        found["random-reranking"].append(np.take_along_axis(pool.rows, shuffle[:, :k], 1))
        direct = _pool_without_memory(stages, tops, users)
        found["no-memory"].append(stages.reordered(tops, direct, users, k))
        for name, term in _OF_BOTTOMS.items():
            if getattr(ranking, term):
                without = ranking.model_copy(update={term: 0})
                own = pool.from_memory() if term == "cloth" else pool  # cloth also adds bottoms
                found[name].append(stages.reordered(tops, own, users, k, without))
        if "mf" in stages.model:
            others = held.with_other_profile(held.pairs[batch])["user"]
            found[held.other_profile].append(stages.reordered(tops, pool, others, k))
    return {name: np.concatenate(batches) for name, batches in found.items()}


def remembered(stages: Stages, held: Cases) -> np.ndarray:
    """For each held-out pair, whether a sketch brings its bottom into the pool."""
    tops = held.pairs["top"]
    batches = stages.pools(stages.index.encoded(tops), rows=tops)
    pools = np.concatenate([pool.from_memory().rows for _, _, pool in batches])
    return (pools == held.pairs["bottom"][:, None]).any(1)


def _listed(
    stages: Stages, cases: np.ndarray, rankings: dict[str, RankingSettings], progress: Progress
) -> dict[str, np.ndarray]:
    asked, limits = list_figures.Questions.of(cases), Limits(stages.catalog, HELD_OUT)
    tastes = stages.tastes.of_users(asked.users)
    lists = stages.lists(asked.tops, tastes, limits, [*rankings.values()], progress)
    return {name: own.outfits[asked.places] for name, own in zip(rankings, lists, strict=True)}


def _pool_without_memory(stages: Stages, tops: Encoded, users: np.ndarray) -> Pool:
    """A pool that the reordering's own terms take from the catalog."""
    reranker, ranking = stages.reranker, stages.ranking
    scores = reranker.relevance(tops, stages.tastes.of_users(users).vector, None, ranking)
    rows = reranker.reference[np.argsort(-scores, axis=1, kind="stable")[:, : ranking.pool]]
    return Pool(np.full_like(rows, ABSENT), np.zeros(rows.shape), rows, np.zeros(rows.shape))
