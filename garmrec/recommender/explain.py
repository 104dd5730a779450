"""Why this outfit, and why not that bottom."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from garmrec.recommender.answer import Answer, Outfit
from garmrec.recommender.recommender import Recommender
from garmrec.slots import SLOTS, Slot

#: Where a bottom can be lost, in the order of the stages.
FAULTS = ("not in memory", "not recalled", "sketch far off", "pushed down")
SHOWN = "shown"


@dataclass(frozen=True)
class OutfitParts:
    """`pairs` add up to the outfit's match, and `tastes` to its taste."""

    pairs: dict[tuple[Slot, Slot], float]
    tastes: dict[Slot, float]
    weakest: Slot
    #: The best outfit that differs in the weakest piece alone. It may score lower.
    replacement: Outfit | None


@dataclass(frozen=True)
class Verdict:
    """The stage that lost a bottom, its rank there and of how many, and that as a sentence."""

    stage: str
    rank: int
    of: int
    text: str


def outfit_parts(recommender: Recommender, answer: Answer, outfit: Outfit) -> OutfitParts:
    """Split a score by pair and by piece. The weakest piece adds least; the start is exempt."""
    weights = recommender.outfitter.weights
    slots = [slot for slot in SLOTS if slot in outfit.rows]
    rows = np.array([outfit.rows[slot] for slot in slots])
    codes = dict(zip(slots, recommender.hashes(rows, answer.start), strict=True))
    per_pair, per_item = weights.factors(len(slots) * (len(slots) - 1) // 2, len(slots))
    pairs = {
        (a, b): float(per_pair * weights.pair(codes[a], codes[b]))
        for a, b in combinations(slots, 2)
    }
    tastes = {s: float(per_item * weights.liking(codes[s], answer.taste.code)) for s in slots}
    weakest = min(
        (slot for slot in slots if slot != answer.start.slot),
        key=lambda slot: tastes[slot] + sum(v for pair, v in pairs.items() if slot in pair),
    )
    return OutfitParts(
        pairs, tastes, weakest, next(iter(swaps(recommender, answer, outfit, weakest, 1)), None)
    )


def swaps(
    recommender: Recommender, answer: Answer, outfit: Outfit, slot: Slot, k: int
) -> list[Outfit]:
    """The best outfits that differ from this one in that slot alone."""
    kept = {s: row for s, row in outfit.rows.items() if s not in (slot, answer.start.slot)}
    found = recommender.complete(
        answer.start, answer.taste, kept, k + 1, recommender.masks(answer.limits)
    )
    return [other for other in found if other.rows != outfit.rows][:k]


def faults(
    recommender: Recommender, entries: np.ndarray, ranked: np.ndarray, wanted: np.ndarray, k: int
) -> np.ndarray:
    """For many queries, the stage that lost the wanted row. `ranked` is each whole pool."""
    remembered = np.append(recommender.recall.remembered, -1)
    found = ranked == wanted[:, None]
    recalled = (remembered[entries] == wanted[:, None]).any(1)
    return np.select(
        [found[:, :k].any(1), found.any(1), recalled, np.isin(wanted, remembered)],
        [SHOWN, *FAULTS[:0:-1]],
        FAULTS[0],
    )


def why_not(recommender: Recommender, answer: Answer, bottom_id: str) -> Verdict:
    """What became of any bottom of the catalog in this answer."""
    catalog, recall = recommender.catalog, recommender.recall
    row, total = catalog.row("bottom", bottom_id), len(recall.bottoms)
    allowed = recommender.masks(answer.limits).get("bottom")
    if allowed is not None and row not in recall.bottoms[allowed]:
        return Verdict("filtered out", 0, total, "The filter leaves it out.")
    pool = sorted(answer.pool, key=lambda bottom: bottom.rank)
    entries, rows = np.array([[b.entry for b in pool]]), np.array([[b.row for b in pool]])
    stage = str(faults(recommender, entries, rows, np.array([row]), answer.k)[0])
    if stage in (SHOWN, "pushed down"):
        own = next(bottom for bottom in pool if bottom.row == row)
        text = (
            f"It was number {own.pool_rank} in the pool, and re-ranking made it number "
            f"{own.rank} of {len(pool)}."
        )
        if stage != SHOWN:
            against = min(
                own.terms, key=lambda term: own.terms[term] - pool[answer.k - 1].terms[term]
            )
            text += f" It lost most on {against}."
        return Verdict(stage, own.rank, len(pool), text)
    if stage == "not recalled":
        memory = recommender.model.memory
        _, order = memory.read(torch.from_numpy(answer.start.encoded.keys).float(), len(memory))
        rank = int(np.argmax(recall.remembered[order[0]] == row)) + 1
        text = (
            f"Memory has it, but with a top that is only number {rank:,} of {len(memory):,} in "
            "likeness to this one."
        )
        return Verdict(
            stage,
            rank,
            len(memory),
            f"{text} The pool took {len(pool)} entries, few of any one kind.",
        )
    own_entries = entries[0][recall.remembered[entries[0]] == row]
    sketches = own_entries if stage == "sketch far off" else entries[0]
    rank = recall.best_rank(answer.start.encoded.codes[0], sketches, row)
    start = (
        "Memory recalled it, but of the"
        if len(own_entries)
        else "Memory has no outfit with it. Of the"
    )
    return Verdict(
        stage,
        rank,
        total,
        f"{start} {total:,} real bottoms it is at best number {rank:,} in likeness to a sketch.",
    )
