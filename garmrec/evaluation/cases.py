"""A table of every held-out pair, with what one row of the board shows for it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from garmrec.evaluation import bottoms, cache, lists, outfit_lists
from garmrec.evaluation.held_out import HeldOut
from garmrec.progress import Progress, silent
from garmrec.recommender import explain
from garmrec.recommender.recommender import Recommender

Row = Literal["outfits", "bottoms"]
K = outfit_lists.K
SHOWN = [f"shown{rank}" for rank in range(K)]
SHOES = [f"shoes{rank}" for rank in range(K)]
#: What can become of the true bottom in each row, other than being shown.
FAULTS: dict[Row, tuple[str, ...]] = {
    "outfits": ("look-alike shown", "outscored"),
    "bottoms": explain.FAULTS,
}


class _Listed(NamedTuple):
    """For some pairs, the ten bottoms, their shoes, and what became of the true bottom."""

    bottoms: np.ndarray
    shoes: np.ndarray
    stages: np.ndarray


#: Lists by their first case. Any click stops a page, which then goes on from here.
_unfinished: dict[Path, dict[int, _Listed]] = {}


def scored(held: HeldOut, row: Row) -> HeldOut:
    """The cases that a row is scored on."""
    return held.sample if row == "outfits" else held


def table(
    recommender: Recommender, held: HeldOut, row: Row, progress: Progress = silent
) -> pd.DataFrame:
    """A line per pair, with the lists that `garmrec evaluate` scores. Computed once."""
    name, held = f"cases-{row}-{held.split}", scored(held, row)

    def compute() -> pd.DataFrame:
        lister = _outfits if row == "outfits" else _bottoms
        listed = _in_chunks(
            cache.path(recommender, name),
            held.pairs,
            lambda own: lister(recommender, held, own),
            progress,
        )
        return _described(held, listed, with_shoes=row == "outfits")

    return cache.kept(recommender, name, compute)


def _in_chunks(
    key: Path, pairs: np.ndarray, lister: Callable[[np.ndarray], _Listed], progress: Progress
) -> _Listed:
    done = _unfinished.setdefault(key, {})
    for start in range(0, len(pairs), lists.CHUNK):
        if start not in done:
            done[start] = lister(pairs[start : start + lists.CHUNK])
        progress("Recommending for held-out tops", min(start + lists.CHUNK, len(pairs)), len(pairs))
    _unfinished.pop(key, None)
    return _Listed(*map(np.concatenate, zip(*(done[start] for start in sorted(done)), strict=True)))


def _outfits(recommender: Recommender, held: HeldOut, pairs: np.ndarray) -> _Listed:
    questions = outfit_lists.Questions.of(recommender, pairs[:, 0], held.users(pairs))
    (found,) = outfit_lists.searched(recommender, questions, {"": recommender.ranking}).values()
    stages = [
        explain.SHOWN
        if truth in shown
        else "look-alike shown"
        if explain.look_alikes(recommender, truth, shown[shown >= 0]).any()
        else "outscored"
        for truth, shown in zip(pairs[:, 2], found.bottoms, strict=True)
    ]
    return _Listed(*found, np.array(stages))


def _bottoms(recommender: Recommender, held: HeldOut, pairs: np.ndarray) -> _Listed:
    (queries,) = lists.recalled(recommender, pairs[:, 0])
    whole = lists.ranked(recommender, queries, held.users(pairs), queries.pool.rows.shape[1])
    shown = np.pad(whole, ((0, 0), (0, K)), constant_values=-1)[:, :K]
    stages = explain.faults(recommender, queries.pool.entries, whole, pairs[:, 2], K)
    return _Listed(shown, np.full_like(shown, -1), stages)


def _described(held: HeldOut, listed: _Listed, *, with_shoes: bool) -> pd.DataFrame:
    catalog, pairs, shown = held.catalog, held.pairs, listed.bottoms
    tops, truth, worn = pairs[:, 0], pairs[:, 2], held.worn[pairs[:, 2]]
    category, colour, group = (
        np.append(catalog.items[name].to_numpy(object), "")
        for name in ("category", "colour", "group")
    )
    names = np.append(list(catalog.user_names.values()), "")
    hits = bottoms.relevance(held, shown, "both")
    places, worn_shoes = held.shod
    shoes = np.full(len(pairs), -1)
    shoes[places] = worn_shoes
    found = pd.DataFrame(
        {
            "top": tops,
            "bottom": truth,
            "true shoes": shoes,
            "user": held.users(pairs),
            "unit": held.units(pairs),
            "worn": worn,
            "category": category[truth],
            "colour": colour[truth],
            "shoes": category[shoes],
            "top category": category[tops],
            "group": group[tops],
            "profile": names[pairs[:, 4]],
            "popularity": np.select(
                [worn == 0, worn < 3, worn < 10],
                ["never worn", "worn 1-2 times", "worn 3-9 times"],
                "worn 10+ times",
            ),
            "stage": listed.stages,
            "first category": category[shown[:, 0]],
            "first colour": colour[shown[:, 0]],
            "exact": (shown == truth[:, None]).any(1),
            "hit": hits.any(1),
            "hit in five": hits[:, :5].any(1),
            "category hit": bottoms.relevance(held, shown, "category").any(1),
            "colour hit": bottoms.relevance(held, shown, "colour").any(1),
        }
    )
    found[SHOWN] = shown
    if with_shoes and len(places):
        # A pair that was worn with several shoes is a case for each of them.
        shoe_hits = outfit_lists.shoe_hits(held, listed.shoes)
        found["shoes cases"] = np.bincount(places, minlength=len(pairs))
        found["shoes hits"] = np.bincount(places[shoe_hits], minlength=len(pairs))
        found[SHOES] = listed.shoes
    return found
