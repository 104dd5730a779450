"""Why this outfit, and why not that bottom."""

from dataclasses import dataclass

import numpy as np
import torch

from garmrec.arrays import ABSENT, gather
from garmrec.recommender.answer import Outfit
from garmrec.recommender.method import Answer
from garmrec.recommender.outfitter import Part
from garmrec.recommender.stages import Stages
from garmrec.slots import Slot

#: Where a bottom can be lost, in the order of the stages.
FAULTS = ("not in memory", "not recalled", "sketch far off", "duplicate photo", "pushed down")
SHOWN = "shown"


@dataclass(frozen=True)
class OutfitParts:
    """`parts` add up to the outfit's score."""

    parts: dict[Part, float]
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


def outfit_parts(stages: Stages, answer: Answer, outfit: Outfit) -> OutfitParts:
    """Split a score by term and piece. The weakest piece adds least; the start is exempt."""
    found = stages.parts(answer.start, stages.tastes.of(answer.query.profile), [outfit.rows])
    parts = {part: float(values[0]) for part, values in found.items()}
    weakest = min(
        (slot for slot in outfit.rows if slot != answer.start.slot),
        key=lambda slot: sum(value for (_, slots), value in parts.items() if slot in slots),
    )
    return OutfitParts(parts, weakest, next(iter(swaps(stages, answer, outfit, weakest, 1)), None))


def look_alikes(stages: Stages, bottom: int, others: np.ndarray) -> np.ndarray:
    """Which of these bottoms' rows are too like one bottom's to stand in a list with it."""
    outfitter = stages.outfitter
    variety = outfitter.variety(stages.ranking)
    return variety.resemble(outfitter.bottom_places[[bottom]], outfitter.bottom_places[others])[0]


def look_alike_shown(stages: Stages, answer: Answer, bottom: int) -> int | None:
    """The rank of the first outfit whose bottom is near-identical to this one."""
    shown = np.array([outfit.rows["bottom"] for outfit in answer.outfits], int)
    alike = look_alikes(stages, bottom, shown) & (shown != bottom)
    return int(alike.argmax()) + 1 if alike.any() else None


def why_unlisted(stages: Stages, answer: Answer, outfit: Outfit, slot: Slot) -> str:
    """Why the answer has no outfit with the item in one slot of this one, which is its best."""
    row = outfit.rows[slot]
    if slot in answer.limits.pins:
        return f"Another {slot} is pinned."
    if reason := answer.limits.why_left_out(row, [answer.start.row, *answer.limits.pins.values()]):
        return reason
    ahead = [other for other in answer.outfits if other.score >= outfit.score]
    if ahead and ahead == answer.outfits:
        return f"It scores {outfit.score:.2f}, and the last one on the board {ahead[-1].score:.2f}."
    if slot == "bottom":
        shown, places = (
            np.array([o.rows[slot] for o in ahead], int),
            stages.outfitter.bottom_places,
        )
        if (alike := look_alikes(stages, row, shown)).any():
            return (
                f"Its bottom is skipped as near-identical to that of outfit {alike.argmax() + 1}."
            )
        if stages.outfitter.variety(stages.ranking).crowded(places[[row]], places[shown])[0]:
            return "Its bottom is skipped, as enough of its category and colour are shown."
    return "A better outfit has taken one of its other pieces, and without that it does not get in."


def swaps(stages: Stages, answer: Answer, outfit: Outfit, slot: Slot, k: int) -> list[Outfit]:
    """The best outfits that differ from this one in that slot alone."""
    kept = {s: row for s, row in outfit.rows.items() if s not in (slot, answer.start.slot)}
    found = stages.complete(
        answer.start,
        stages.tastes.of(answer.query.profile),
        kept,
        k + 1,
        answer.limits,
    )
    return [other for other in found if other.rows != outfit.rows][:k]


def faults(
    stages: Stages, entries: np.ndarray, ranked: np.ndarray, wanted: np.ndarray, k: int
) -> np.ndarray:
    """For many queries, the stage that lost the wanted row. `ranked` is each whole pool."""
    remembered = stages.recall.remembered
    found = ranked == wanted[:, None]
    recalled = (gather(remembered, entries, ABSENT) == wanted[:, None]).any(1)
    duplicated = _duplicates(stages, ranked, wanted).any(1)
    return np.select(
        [found[:, :k].any(1), found.any(1), duplicated, recalled, np.isin(wanted, remembered)],
        [SHOWN, *FAULTS[:0:-1]],
        FAULTS[0],
    )


def why_not(stages: Stages, answer: Answer, bottom_id: str) -> Verdict:
    """What became of any bottom of the catalog in this answer."""
    catalog, recall = stages.catalog, stages.recall
    row, total = catalog.row("bottom", bottom_id, follow=False), len(recall.bottoms)
    if reason := answer.limits.why_left_out(row, [answer.start.row]):
        return Verdict("filtered out", 0, total, reason)
    pool = sorted(answer.pool, key=lambda bottom: bottom.rank)
    entries = np.array([[b.entry for b in pool if b.entry is not None]])
    rows = np.array([[b.row for b in pool]])
    stage = str(faults(stages, entries, rows, np.array([row]), answer.query.k)[0])
    if stage in (SHOWN, "pushed down"):
        own = next(bottom for bottom in pool if bottom.row == row)
        came = (
            "It became a candidate for its fabric"
            if own.entry is None
            else f"It was candidate number {own.pool_rank}"
        )
        text = f"{came}, and reordering made it number {own.rank} of {len(pool)}."
        if stage != SHOWN:
            against = min(
                own.terms, key=lambda term: own.terms[term] - pool[answer.query.k - 1].terms[term]
            )
            text += f" It lost most on {against}."
        return Verdict(stage, own.rank, len(pool), text)
    if stage == "duplicate photo":
        twin = pool[_duplicates(stages, rows, np.array([row]))[0].argmax()]
        text = (
            f"The bottom {twin.id} has the same photo, so no sketch can tell the two apart. "
            f"That one became a candidate in its place, and is number {twin.rank} of {len(pool)}."
        )
        return Verdict(stage, twin.rank, len(pool), text)
    if stage == "not recalled":
        memory = stages.model.memory
        _, order = memory.read(
            torch.from_numpy(stages.encoded(answer.start).keys).float(), len(memory)
        )
        rank = int(np.argmax(recall.remembered[order[0]] == row)) + 1
        text = (
            f"Memory has it, but with a top that is only number {rank:,} of {len(memory):,} in "
            "likeness to this one."
        )
        return Verdict(
            stage,
            rank,
            len(memory),
            f"{text} Only {entries.size} entries are sketched, and few of any one kind.",
        )
    own_entries = entries[0][recall.remembered[entries[0]] == row]
    sketches = own_entries if stage == "sketch far off" else entries[0]
    rank = recall.best_rank(stages.encoded(answer.start).codes[0], sketches, row)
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


def _duplicates(stages: Stages, pools: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which rows of each pool look to a sketch exactly as its wanted row does."""
    codes = stages.index.arrays["codes"]
    return (codes[pools] == codes[wanted][:, None]).all(2) & (pools != ABSENT)
