"""The outfits that true ones are ranked against. A source's own win over drawn ones."""

from typing import NamedTuple

import numpy as np

from garmrec.catalog.catalog import as_array
from garmrec.evaluation.held_out import HeldOut
from garmrec.slots import PIECE_SLOTS, SLOTS

RATIO = 10
#: Where there are no real users, top models are dealt into lists of about this many true outfits.
_LIST = 35


class Trial(NamedTuple):
    """Negatives of one kind. Each belongs to a list, as each true outfit does."""

    negatives: np.ndarray
    lists: np.ndarray
    #: Fill-in-the-blank: (questions, 4, 5) candidates, the true one first.
    questions: np.ndarray


def lists_of(held: HeldOut) -> np.ndarray:
    """The list that each true outfit is ranked in: its user's, or a stand-in for one."""
    units = held.units(held.complete)
    if held.personal:
        return units
    _, models = np.unique(units, return_inverse=True)
    return np.random.default_rng(0).permutation(models.max() + 1)[models] % max(
        1, len(units) // _LIST
    )


def trials(held: HeldOut) -> dict[str, Trial]:
    """By what each adds to a metric's name: random (''), `_matched` and `_users`."""
    true, lists, rng = held.complete, lists_of(held), np.random.default_rng(0)
    kinds = ["", "_matched"] + ["_users"] * (len(np.setdiff1d(true[:, 4], [-1])) > 1)
    blanks = [piece for piece in (0, 2, 3) if (true[:, piece] >= 0).all()]
    made = {}
    for kind in kinds:
        owners = np.repeat(np.arange(len(true)), RATIO)
        negatives, valid = _redrawn(held, kind, owners, range(4), rng)
        questions = []
        for piece in blanks:
            rivals, fine = _redrawn(held, kind, np.repeat(np.arange(len(true)), 3), [piece], rng)
            whole = np.concatenate([true[:, None], rivals.reshape(-1, 3, 5)], 1)
            questions.append(whole[fine.reshape(-1, 3).all(1)])
        made[kind] = Trial(negatives[valid], lists[owners[valid]], np.concatenate(questions))
    for kind, name in (("", "random"), ("_users", "hard")):
        if len(fixed := as_array(held.official(name))) and kind in made:
            made[kind] = made[kind]._replace(negatives=fixed, lists=fixed[:, 4])
    if len(blank := as_array(held.official("fitb"))):
        made[""] = made[""]._replace(questions=blank.reshape(-1, 4, 5))
    return made


def _redrawn(
    held: HeldOut,
    kind: str,
    owners: np.ndarray,
    pieces: range | list[int],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Copies of true outfits with these pieces replaced, and which are no true outfit themselves.

    Random: from the whole catalog. Matched: each piece from a held-out outfit of the same group.
    Users: all pieces from one held-out outfit of another user.
    """
    true = held.complete
    outfits, pending = true[owners], np.arange(len(owners))
    groups = held.catalog.classes["group"][true[:, 0]]
    order = np.argsort(groups, kind="stable")
    first, last = (
        np.searchsorted(groups[order], groups, "left"),
        np.searchsorted(groups[order], groups, "right"),
    )
    known = _hashed(true)
    for _ in range(8):
        own = owners[pending]
        donor = rng.integers(len(true), size=len(own))
        for piece in pieces:
            if kind == "_matched":
                donor = order[rng.integers(first[own], last[own])]
            drawn = true[donor, 0 if piece == 1 else piece]
            if kind == "" and len(rows := held.catalog.rows(SLOTS[PIECE_SLOTS[piece]])):
                drawn = rng.choice(rows, len(own))
            keeps_shape = np.where(true[own, piece] >= 0, drawn, -1)
            outfits[pending, piece] = true[donor, piece] if kind == "_users" else keeps_shape
        if kind == "_users":
            bad = (true[donor, 4] == true[own, 4]) | (outfits[pending] == true[own]).all(1)
        else:
            bad = np.isin(_hashed(outfits[pending]), known)
        pending = pending[bad]
    return outfits, ~np.isin(np.arange(len(owners)), pending)


def _hashed(outfits: np.ndarray) -> np.ndarray:
    return outfits[:, :4] @ np.random.default_rng(0).integers(2**62, size=4)
