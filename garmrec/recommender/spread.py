"""Things to ask someone's opinion of."""

import numpy as np

from garmrec.recommender.recommender import Recommender
from garmrec.slots import Slot
from garmrec.workspace.profiles import Profile


def garments(recommender: Recommender, slot: Slot, count: int, seed: int) -> np.ndarray:
    """Items as unlike one another as a random handful of the catalog allows."""
    rows = np.random.default_rng(seed).permutation(recommender.catalog.rows(slot))[: 8 * count]
    return rows[_far_apart(recommender, rows, count)]


def outfits(recommender: Recommender, count: int, seed: int) -> list[dict[Slot, int]]:
    """Training outfits whose bottoms are unlike one another. Without any, the model's own."""
    table = recommender.catalog.split("train")
    if table.empty:
        tops = garments(recommender, "top", count, seed)
        return [
            o.rows
            for top in tops
            for o in recommender.recommend(recommender.catalog.ids[top], k=1).outfits
        ]
    table = table.sample(min(len(table), 8 * count), random_state=seed)
    chosen = table.iloc[_far_apart(recommender, table["bottom"].to_numpy(), count)]
    return [
        {s: r for s, r in o.items() if r >= 0}
        for o in chosen[["top", "bottom", "shoes"]].to_dict("records")
    ]


def favoured(recommender: Recommender, profile: Profile, count: int) -> np.ndarray:
    """The often worn bottoms that MF scores highest for a profile; none if it has no MF taste."""
    vector, rows = recommender.tastes.of(profile).vector, recommender.reranker.reference
    if not vector.any():
        return rows[:0]
    return rows[np.argsort(-recommender.tastes.factors(rows) @ vector)[:count]]


def _far_apart(recommender: Recommender, rows: np.ndarray, count: int) -> list[int]:
    """Take, again and again, the item that is least like any taken so far."""
    codes = recommender.index.hashes(rows).astype(np.float32)
    likeness, taken = np.full(len(rows), -np.inf), []
    for _ in range(min(count, len(rows))):
        taken.append(place := int(likeness.argmin()))
        likeness = np.maximum(likeness, codes @ codes[place])
        likeness[taken] = np.inf
    return taken
