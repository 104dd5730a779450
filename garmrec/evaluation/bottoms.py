"""How good the lists of bottoms are, and what each stage adds."""

from collections import defaultdict

import numpy as np

from garmrec.evaluation import baselines, lists, metrics
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender

KS = (5, 10, 20, 30, 40, 50, 60)
#: The three meanings of relevant, and what each adds to a metric's name.
MEANINGS = {"both": "", "category": "_category", "colour": "_colour"}


def evaluate(
    recommender: Recommender, held: HeldOut, *, stages: bool = True, progress: Progress = silent
) -> list[Score]:
    """The product, the baselines and, with `stages`, the product less each of its parts."""
    return measure_all(held, method_lists(recommender, held, stages=stages, progress=progress))


def measure_all(held: HeldOut, found: dict[str, np.ndarray]) -> list[Score]:
    """These methods' lists, and the baselines'."""
    every = found | baselines.lists(held, KS[-1])
    return [score for method, rows in every.items() for score in measure(held, method, rows)]


def method_lists(
    recommender: Recommender, held: HeldOut, *, stages: bool, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """Each method's bottoms for each held-out pair."""
    settings, k = recommender.ranking, KS[-1]
    rng, found = np.random.default_rng(0), defaultdict(list)
    for queries in lists.recalled(recommender, held.pairs[:, 0], progress):
        pairs = held.pairs[queries.at]
        users = held.users(pairs)
        found["garmrec"].append(lists.ranked(recommender, queries, users, k))
        if not stages:
            continue
        pool = queries.pool.rows
        found["no-reranking"].append(pool[:, :k])
        found["random-reranking"].append(
            np.take_along_axis(pool, np.argsort(rng.random(pool.shape) + (pool < 0))[:, :k], 1)
        )
        direct = lists.without_memory(recommender, queries, users)
        found["no-memory"].append(lists.ranked(recommender, direct, users, k))
        for term in ("memory", "match", "cloth", "popularity", "group", "variety"):
            if getattr(settings, term):
                dropped = settings.model_copy(update={term: 0})
                # Cloth also brings bottoms into the pool.
                own = (
                    queries._replace(pool=queries.pool.from_memory())
                    if term == "cloth"
                    else queries
                )
                name = "no-key-similarity" if term == "memory" else f"no-{term}"
                found[name].append(lists.ranked(recommender, own, users, k, dropped))
        if "mf" in recommender.model:
            others = held.users(pairs, personal=not held.personal)
            found[held.other_profile].append(lists.ranked(recommender, queries, others, k))
    return {method: np.concatenate(parts) for method, parts in found.items()}


def remembered(recommender: Recommender, held: HeldOut) -> np.ndarray:
    """For each held-out pair, whether a sketch brings its bottom into the pool."""
    pools = [q.pool.from_memory().rows for q in lists.recalled(recommender, held.pairs[:, 0])]
    return (np.concatenate(pools) == held.pairs[:, 2, None]).any(1)


def of_unworn(held: HeldOut, method: str, metric: str, hits: np.ndarray) -> list[Score]:
    """The mean over the pairs whose bottom training never saw worn, if there are any."""
    unworn = held.worn[held.pairs[:, 2]] == 0
    if not unworn.any():
        return []
    return [Resampler(held.units(held.pairs[unworn])).mean(method, metric, hits[unworn])]


def relevance(held: HeldOut, rows: np.ndarray, meaning: str) -> np.ndarray:
    """Which listed bottoms share the true one's class. One without a label matches itself only."""
    truth, classes = held.pairs[:, 2, None], held.catalog.classes[meaning]
    return (rows == truth) | (
        (classes[rows] == classes[truth]) & (classes[truth] >= 0) & (rows >= 0)
    )


def measure(held: HeldOut, method: str, rows: np.ndarray) -> list[Score]:
    """Every list metric of one method. A meaning that the catalog has no labels for is left out."""
    resampler, truth = Resampler(held.units(held.pairs)), held.pairs[:, 2]
    scores = []
    for meaning, suffix in MEANINGS.items():
        if (held.catalog.classes[meaning][truth] >= 0).any():
            relevant = relevance(held, rows, meaning)
            for name, metric in (("accuracy", metrics.hit), ("map", metrics.average_precision)):
                scores += [
                    resampler.mean(method, f"{name}{suffix}@{k}", metric(relevant, k)) for k in KS
                ]
    scores += [
        resampler.mean(method, f"recall@{k}", metrics.hit(rows == truth[:, None], k)) for k in KS
    ]
    return [
        *scores,
        *of_unworn(held, method, "recall_unworn@10", metrics.hit(rows == truth[:, None], 10)),
        resampler.coverage(method, "coverage@10", rows[:, :10], len(held.catalog.rows("bottom"))),
    ]
