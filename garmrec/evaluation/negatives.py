"""The false outfits that true ones are ranked against.

Where a source comes with its own, those are used. Otherwise they are drawn here.
"""

from typing import Literal, NamedTuple

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.evaluation.held_out import Cases
from garmrec.slots import PIECE_SLOTS, PIECES, SLOTS

#: How a piece is replaced. `random`: from the whole catalog. `matched`: from a held-out outfit of
#: the same group. `users`: all pieces from one held-out outfit of another user.
Draw = Literal["random", "matched", "users"]
_SUFFIXES: dict[Draw, str] = {"random": "", "matched": "_matched", "users": "_users"}
RATIO = 10
_CANDIDATES = 4
#: Where there are no real users, top models are grouped into lists of about this many outfits.
_LIST = 35
_REDRAWS = 8


class Trial(NamedTuple):
    """Negatives of one way of drawing. Each belongs to a list, as each true outfit does."""

    negatives: np.ndarray
    lists: np.ndarray
    #: Fill-in-the-blank: (questions, 4) candidates, the true one first.
    questions: np.ndarray


def lists_of(held: Cases) -> np.ndarray:
    """The list that each true outfit is ranked in: its user's, or a stand-in for one."""
    units = held.units(held.complete)
    if held.personal:
        return units
    _, models = np.unique(units, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(models.max() + 1)[models]
    return shuffled % max(1, len(units) // _LIST)


def trials(held: Cases) -> dict[str, Trial]:
    """By what each adds to a metric's name."""
    rng = np.random.default_rng(0)
    has_users = len(np.unique(records.having(held.complete, "user")["user"])) > 1
    made = {draw: _trial(held, draw, rng) for draw in _SUFFIXES if draw != "users" or has_users}
    official: dict[Draw, str] = {"random": "random", "users": "hard"}
    for draw, name in official.items():
        if len(fixed := held.official(name)) and draw in made:
            made[draw] = made[draw]._replace(negatives=fixed, lists=fixed["user"])
    if len(blanks := held.official("fitb")):
        made["random"] = made["random"]._replace(questions=blanks.reshape(-1, _CANDIDATES))
    return {_SUFFIXES[draw]: trial for draw, trial in made.items()}


def _trial(held: Cases, draw: Draw, rng: np.random.Generator) -> Trial:
    true, every = held.complete, np.arange(len(held.complete))
    owners = np.repeat(every, RATIO)
    negatives, is_false = _redrawn(held, draw, owners, PIECES, rng)
    questions = []
    for blank in (slot for slot in SLOTS if (true[slot] != ABSENT).all()):
        rivals, usable = _redrawn(held, draw, np.repeat(every, _CANDIDATES - 1), [blank], rng)
        candidates = np.concatenate([true[:, None], rivals.reshape(len(true), -1)], 1)
        questions.append(candidates[usable.reshape(len(true), -1).all(1)])
    return Trial(negatives[is_false], lists_of(held)[owners[is_false]], np.concatenate(questions))


def _redrawn(
    held: Cases, draw: Draw, owners: np.ndarray, pieces: list[str], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of true outfits with these pieces replaced, and which of them are false."""
    true = held.complete
    outfits, pending = true[owners], np.arange(len(owners))
    groups = held.catalog.classes["group"][true["top"]]
    by_group = np.argsort(groups, kind="stable")
    group_start = np.searchsorted(groups[by_group], groups, "left")
    group_end = np.searchsorted(groups[by_group], groups, "right")
    known = _hashed(true)
    for _ in range(_REDRAWS):
        own = owners[pending]
        donor = rng.integers(len(true), size=len(own))
        for piece in pieces:
            slot = SLOTS[PIECE_SLOTS[PIECES.index(piece)]]
            if draw == "users":
                outfits[piece][pending] = true[piece][donor]
                continue
            if draw == "matched":
                donor = by_group[rng.integers(group_start[own], group_end[own])]
            drawn = true[slot][donor]
            if draw == "random" and len(held.catalog.rows(slot)):
                drawn = rng.choice(held.catalog.rows(slot), len(own))
            outfits[piece][pending] = np.where(true[piece][own] != ABSENT, drawn, ABSENT)
        if draw == "users":
            again = (true["user"][donor] == true["user"][own]) | (outfits[pending] == true[own])
        else:
            again = np.isin(_hashed(outfits[pending]), known)
        pending = pending[again]
    return outfits, ~np.isin(np.arange(len(owners)), pending)


def _hashed(outfits: np.ndarray) -> np.ndarray:
    return records.pieces(outfits) @ np.random.default_rng(0).integers(2**62, size=len(PIECES))
