"""Methods that learn next to nothing. A model is only as good as its lead over these."""

from collections.abc import Callable

import numpy as np

from garmrec.arrays import earlier_alike
from garmrec.evaluation.held_out import HeldOut

#: Scores (n, 5) outfits.
Scorer = Callable[[np.ndarray], np.ndarray]
BASELINES = ("random", "popular", "class-list", "same-group")


def lists(held: HeldOut, tops: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """Each baseline's first k bottoms for each top.

    - popular: the most worn.
    - class-list: the most worn of each most common category and colour, then the second, and so on.
    - same-group: the most worn of the top's group, then the rest.
    """
    catalog, rng = held.catalog, np.random.default_rng(0)
    bottoms = catalog.rows("bottom")
    k = min(k, len(bottoms))
    popular = bottoms[np.argsort(-held.worn[bottoms], kind="stable")]
    kinds, groups = catalog.classes["both"][popular], catalog.classes["group"]
    fixed = popular[np.lexsort((kinds, -_class_wear(held)[popular], earlier_alike(kinds)))]
    own_first = {
        g: popular[np.argsort(groups[popular] != g, kind="stable")[:k]]
        for g in np.unique(groups[tops])
    }
    return {
        "random": np.stack([rng.choice(bottoms, k, replace=False) for _ in tops]),
        "popular": np.tile(popular[:k], (len(tops), 1)),
        "class-list": np.tile(fixed[:k], (len(tops), 1)),
        "same-group": np.stack([own_first[group] for group in groups[tops]]),
    }


def scorers(held: HeldOut) -> dict[str, Scorer]:
    """The same four ideas as scores of outfits."""
    rng, groups = np.random.default_rng(0), held.catalog.classes["group"]
    shoes = held.training[:, 3]
    worn = held.worn + np.bincount(shoes[shoes >= 0], minlength=len(held.worn))
    class_wear = _class_wear(held)
    return {
        "random": lambda outfits: rng.random(len(outfits)),
        "popular": lambda outfits: np.log1p(worn[outfits[:, 2:4]]).sum(1),
        "class-list": lambda outfits: class_wear[outfits[:, 2]],
        "same-group": lambda o: ((groups[o[:, 2:4]] == groups[o[:, :1]]) & (o[:, 2:4] >= 0)).sum(1),
    }


def _class_wear(held: HeldOut) -> np.ndarray:
    kinds = held.catalog.classes["both"] + 1
    return np.bincount(kinds, held.worn[:-1])[kinds]
