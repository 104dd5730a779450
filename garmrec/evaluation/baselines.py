"""Methods that learn next to nothing. A model is only as good as its lead over these."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.arrays import earlier_alike
from garmrec.evaluation.held_out import HeldOut
from garmrec.slots import PIECES, Slot

#: Scores (n, 5) outfits.
Scorer = Callable[[np.ndarray], np.ndarray]
#: Each baseline, and what it recommends.
BASELINES = {
    "random": "random pieces",
    "popular": "the most worn",
    "class-list": "the most worn of each common category and colour",
    "same-group": "the most worn of the top's group",
    "group-class-list": "the most worn of each common category and colour in the top's group",
    "pair-count": "the most worn pairs of bottom and shoes in the top's group",
    "worn-before": "what the user has worn, then the most worn",
}


class OutfitLists(NamedTuple):
    """(cases, k) rows of each outfit's pieces; -1 pads, and stands for no shoes."""

    bottoms: np.ndarray
    shoes: np.ndarray


def lists(held: HeldOut, k: int, slot: Slot = "bottom") -> dict[str, np.ndarray]:
    """Each baseline's first k items of a slot, for each held-out pair."""
    catalog, rng = held.catalog, np.random.default_rng(0)
    items, groups = catalog.rows(slot), catalog.classes["group"]
    k, asked = min(k, len(items)), groups[held.pairs[:, 0]]
    popular = items[np.argsort(-held.worn[items], kind="stable")]

    def own_group_first(group: int, order: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        own = groups[popular] == group
        return np.r_[order(popular[own]), order(popular[~own])][:k]

    def by_class(rows: np.ndarray) -> np.ndarray:
        """The most worn of each class, the commonest class first; then the second of each."""
        kinds = catalog.classes["both"][rows]
        return rows[np.lexsort((kinds, -_class_wear(held, rows), earlier_alike(kinds)))]

    found = {
        "random": np.stack([rng.choice(items, k, replace=False) for _ in asked]),
        "popular": np.tile(popular[:k], (len(asked), 1)),
        "class-list": np.tile(by_class(popular)[:k], (len(asked), 1)),
        "same-group": _for_each(asked, lambda group: own_group_first(group, np.asarray)),
        "group-class-list": _for_each(asked, lambda group: own_group_first(group, by_class)),
    }
    if held.personal:
        piece = PIECES.index(slot)
        wears = held.training[held.training[:, piece] >= 0]
        by_user = pd.Series(wears[:, piece]).groupby(wears[:, 4]).indices

        def worn_before(user: int) -> np.ndarray:
            rows, times = np.unique(wears[by_user.get(user, []), piece], return_counts=True)
            own = rows[np.lexsort((-held.worn[rows], -times))]
            return pd.unique(np.r_[own, popular[:k]])[:k]

        found["worn-before"] = _for_each(held.pairs[:, 4], worn_before)
    return found


def outfit_lists(held: HeldOut, k: int) -> dict[str, OutfitLists]:
    """Each baseline's bottoms, side by side with its shoes."""
    bottoms = lists(held, k)
    if not len(held.catalog.rows("shoes")):
        return {name: OutfitLists(rows, np.full_like(rows, -1)) for name, rows in bottoms.items()}
    shoes = lists(held, k, "shoes")
    found = {name: OutfitLists(bottoms[name], shoes[name]) for name in bottoms}
    groups = held.catalog.classes["group"]
    pairs, _ = _worn_pairs(held)

    def commonest_pairs(group: int) -> np.ndarray:
        chosen: dict[int, int] = {}
        for bottom, pair in pairs[np.argsort(groups[pairs[:, 0]] != group, kind="stable")].tolist():
            if bottom not in chosen and pair not in chosen.values():
                chosen[bottom] = pair
            if len(chosen) == k:
                break
        return np.array([*chosen.items(), *[(-1, -1)] * (k - len(chosen))])

    listed = _for_each(groups[held.pairs[:, 0]], commonest_pairs)
    return found | {"pair-count": OutfitLists(listed[..., 0], listed[..., 1])}


def scorers(held: HeldOut) -> dict[str, Scorer]:
    """The same ideas as scores of outfits."""
    catalog, rng = held.catalog, np.random.default_rng(0)
    groups, bottoms = catalog.classes["group"], catalog.rows("bottom")
    class_wear = np.zeros(len(groups))
    class_wear[bottoms] = _class_wear(held, bottoms)

    def popularity(outfits: np.ndarray) -> np.ndarray:
        return np.log1p(held.worn[outfits[:, 2:4]]).sum(1)

    def in_group(outfits: np.ndarray) -> np.ndarray:
        return ((groups[outfits[:, 2:4]] == groups[outfits[:, :1]]) & (outfits[:, 2:4] >= 0)).sum(1)

    # A popularity is far below this, so it only breaks the ties of what comes first.
    first = 100
    found: dict[str, Scorer] = {
        "random": lambda outfits: rng.random(len(outfits)),
        "popular": popularity,
        "class-list": lambda outfits: class_wear[outfits[:, 2]],
        "same-group": lambda outfits: first * in_group(outfits) + popularity(outfits),
    }
    if len(catalog.rows("shoes")):
        together = _counter(*_worn_pairs(held))
        found["pair-count"] = lambda outfits: together(outfits[:, 2:4])
    if held.personal:
        wears = held.training[:, [4, 2]], held.training[:, [4, 3]]
        own = np.concatenate(wears)
        times = _counter(*np.unique(own[own[:, 1] >= 0], axis=0, return_counts=True))
        found["worn-before"] = lambda outfits: (
            first * (times(outfits[:, [4, 2]]) + times(outfits[:, [4, 3]])) + popularity(outfits)
        )
    return found


def _for_each(keys: np.ndarray, make: Callable[[int], np.ndarray]) -> np.ndarray:
    """A list for each key, made once per distinct one."""
    distinct, places = np.unique(keys, return_inverse=True)
    return np.stack([make(key) for key in distinct])[places]


def _class_wear(held: HeldOut, rows: np.ndarray) -> np.ndarray:
    """For each of these items, how often those of its category and colour among them were worn."""
    kinds = held.catalog.classes["both"][rows] + 1
    return np.bincount(kinds, held.worn[rows])[kinds]


def _worn_pairs(held: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """Training's pairs of bottom and shoes with their counts, the commonest first."""
    shod = held.training[held.training[:, 3] >= 0]
    pairs, counts = np.unique(shod[:, 2:4], axis=0, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return pairs[order], counts[order]


def _counter(pairs: np.ndarray, counts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Looks up the counts of pairs of rows; 0 for any other pair."""
    spread = np.array([2**32, 1])
    known, padded = pd.Index(pairs @ spread), np.append(counts, 0)
    return lambda asked: padded[known.get_indexer(asked @ spread)]
