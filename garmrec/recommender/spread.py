"""Things to ask someone's opinion of."""

import numpy as np

from garmrec.query import Piece, Query
from garmrec.recommender.answer import Garment
from garmrec.recommender.limits import Limits
from garmrec.recommender.stages import Stages
from garmrec.slots import Slot
from garmrec.workspace.profiles import Profile


def garments(stages: Stages, slot: Slot, count: int, seed: int) -> np.ndarray:
    """Items as unlike one another as a random handful of the catalog allows."""
    rows = np.random.default_rng(seed).permutation(stages.catalog.rows(slot))[: 8 * count]
    return rows[_far_apart(stages, rows, count)]


def outfits(stages: Stages, count: int, seed: int) -> list[dict[Slot, int]]:
    """Training outfits whose bottoms are unlike one another. Without any, the model's own."""
    table = stages.catalog.split("train")
    if table.empty:
        tops = garments(stages, "top", count, seed)
        nobody, limits = stages.tastes.of(None), Limits(stages.catalog, Query())
        starts = (Garment(Piece("top", stages.catalog.ids[top]), top, "top") for top in tops)
        return [
            own.rows for start in starts for own in stages.complete(start, nobody, {}, 1, limits)
        ]
    table = table.sample(min(len(table), 8 * count), random_state=seed)
    chosen = table.iloc[_far_apart(stages, table["bottom"].to_numpy(), count)]
    return [
        {s: r for s, r in o.items() if r >= 0}
        for o in chosen[["top", "bottom", "shoes"]].to_dict("records")
    ]


def favoured(stages: Stages, profile: Profile, count: int) -> np.ndarray:
    """The often worn bottoms that MF scores highest for a profile; none if it has no MF taste."""
    vector, rows = stages.tastes.of(profile).vector, stages.reranker.reference
    if not vector.any():
        return rows[:0]
    return rows[np.argsort(-stages.tastes.factors(rows) @ vector)[:count]]


def _far_apart(stages: Stages, rows: np.ndarray, count: int) -> list[int]:
    """Take, again and again, the item that is least like any taken so far."""
    codes = stages.index.hashes(rows).astype(np.float32)
    likeness, taken = np.full(len(rows), -np.inf), []
    for _ in range(min(count, len(rows))):
        taken.append(place := int(likeness.argmin()))
        likeness = np.maximum(likeness, codes @ codes[place])
        likeness[taken] = np.inf
    return taken
