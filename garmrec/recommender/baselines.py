"""Simple rules that learn next to nothing. A model is only as good as its lead over these."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import ClassVar

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, chunks, earlier_alike, gather
from garmrec.catalog import audiences, records
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.query import MAX_K
from garmrec.recommender import wear
from garmrec.recommender.answer import Lists
from garmrec.recommender.limits import Limits
from garmrec.recommender.listed import Listed
from garmrec.slots import COMPLETING, SLOTS, Slot
from garmrec.workspace import formats
from garmrec.workspace.catalogs import Manifest

#: Every baseline by its name, which also serves as its id.
BASELINES: dict[str, type[Baseline]] = {}
#: A popularity is far below this, so it only breaks the ties of what is multiplied by it.
_DECISIVE = 100
#: How far down a ranking is searched for pieces that are in stock and suit the audience.
_DEEPEST = 2000


class Baseline(Listed):
    """By default, it ranks each slot alone and puts the pieces of one rank together."""

    name: ClassVar[str]
    #: What it recommends.
    description: ClassVar[str]
    #: What the catalog must count at least one of.
    needs: ClassVar[str] = "outfits"
    can_score = True

    def __init_subclass__(cls) -> None:
        BASELINES[cls.name] = cls
        cls.origin = f"Simple rule: {cls.description}"

    def __init__(self, catalog: Catalog, learned_splits: tuple[str, ...] = ("train",)) -> None:
        token = formats.digest(self.name, learned_splits)
        super().__init__(catalog, run_id=self.name, token=token, fingerprint=catalog.fingerprint)
        self.learned_splits, self.wear = learned_splits, wear.of(catalog, learned_splits)
        self.groups = catalog.classes["group"]

    @property
    def title(self) -> str:
        return self.origin

    @property
    def mention(self) -> str:
        return f"the simple rule “{self.description}”"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        """(tops, k) rows of the slot's first items. The slot has at least k."""
        raise NotImplementedError

    def lists(self, tops: np.ndarray, users: np.ndarray, k: int) -> Lists:
        found = Lists.empty(len(tops), k)
        length = min(k, len(self.catalog.rows("bottom")))
        for slot in COMPLETING:
            if count := min(length, len(self.catalog.rows(slot))):
                again_if_too_few = np.arange(length) % count
                ranking = self.ranking(slot, tops, users, count)
                found.outfits[slot][:, :length] = ranking[:, again_if_too_few]
        return found

    def whole_lists(self, tops: np.ndarray, users: np.ndarray, limits: Limits) -> Lists:
        """Each slot is ranked within the rules, or a bottom would be lost for its shoes' sake."""
        found = self.lists(tops, users, MAX_K)
        for places in audiences.alike(self.catalog.audiences, tops):
            masks = limits.by_rule([tops[places[0]]])
            for slot in COMPLETING:
                if slot in masks and not masks[slot].all() and masks[slot].any():
                    allowed = self.catalog.rows(slot)[masks[slot]]
                    for batch in chunks(places, 256):
                        ranked = self._ranked_among(slot, allowed, tops[batch], users[batch])
                        found.outfits[slot][batch] = ranked
        found.outfits["shoes"][found.outfits["bottom"] == ABSENT] = ABSENT
        return found

    def _ranked_among(
        self, slot: Slot, allowed: np.ndarray, tops: np.ndarray, users: np.ndarray
    ) -> np.ndarray:
        """(tops, `MAX_K`) allowed rows. Shoes come round again if there are too few."""
        ranking = self.ranking(slot, tops, users, min(_DEEPEST, len(self.catalog.rows(slot))))
        found = np.full((len(tops), MAX_K), ABSENT)
        for own, ranked, passes in zip(found, ranking, np.isin(ranking, allowed), strict=True):
            kept = ranked[passes][:MAX_K]
            if slot == "shoes" and len(kept):
                kept = np.resize(kept, MAX_K)
            own[: len(kept)] = kept
        return found

    def popularity(self, outfits: np.ndarray) -> np.ndarray:
        return np.log1p(gather(self.wear.times, records.columns(outfits, *COMPLETING))).sum(1)

    def in_group(self, outfits: np.ndarray) -> np.ndarray:
        """How many pieces of each outfit share the group of its top."""
        pieces = records.columns(outfits, *COMPLETING)
        same = gather(self.groups, pieces) == self.groups[outfits["top"], None]
        return (same & (pieces != ABSENT)).sum(1)

    def one_of_each_kind_first(self, rows: np.ndarray) -> np.ndarray:
        """The first of each category and colour, the commonest leading; then the second of each."""
        kinds = self.catalog.classes["both"][rows]
        kind_times = pd.Series(self.wear.times[rows]).groupby(kinds).transform("sum").to_numpy()
        return rows[np.lexsort((kinds, -kind_times, earlier_alike(kinds)))]

    def own_group_first(
        self, slot: Slot, tops: np.ndarray, k: int, order: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        most_worn = self.wear.most_worn(slot)

        def for_group(group: int) -> np.ndarray:
            own = self.groups[most_worn] == group
            return np.r_[order(most_worn[own]), order(most_worn[~own])][:k]

        return _for_each(self.groups[tops], for_group)


class Random(Baseline):
    name, description, needs = "random", "random pieces", "bottom"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        rows = self.catalog.rows(slot)

        def for_top(top: int) -> np.ndarray:
            rng = np.random.default_rng([top, SLOTS.index(slot)])
            return rng.choice(rows, min(MAX_K, len(rows)), replace=False)[:k]

        return _for_each(tops, for_top)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return pd.util.hash_pandas_object(pd.DataFrame(outfits), index=False).to_numpy() / 2.0**64


class Popular(Baseline):
    name, description = "popular", "the most worn"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        return np.tile(self.wear.most_worn(slot)[:k], (len(tops), 1))

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return self.popularity(outfits)


class ClassList(Baseline):
    name, description = "class-list", "the most worn of each common category and colour"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        return np.tile(self.one_of_each_kind_first(self.wear.most_worn(slot))[:k], (len(tops), 1))

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return self.wear.kind_times[outfits["bottom"]]


class SameGroup(Baseline):
    name, description = "same-group", "the most worn of the top's group"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        return self.own_group_first(slot, tops, k, np.asarray)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return _DECISIVE * self.in_group(outfits) + self.popularity(outfits)


class GroupClassList(Baseline):
    name = "group-class-list"
    description = "the most worn of each common category and colour in the top's group"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        return self.own_group_first(slot, tops, k, self.one_of_each_kind_first)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        kind_times = self.wear.kind_times[outfits["bottom"]]
        return _DECISIVE * self.in_group(outfits) + np.log1p(kind_times)


class PairCount(Baseline):
    name, needs = "pair-count", "shoes"
    description = "the most worn pairs of bottom and shoes in the top's group"

    def whole_lists(self, tops: np.ndarray, users: np.ndarray, limits: Limits) -> Lists:
        return self.lists(tops, users, MAX_K)  # its pairs stay as they were worn

    def lists(self, tops: np.ndarray, users: np.ndarray, k: int) -> Lists:
        pairs = self.wear.bottoms_with_shoes.pairs

        def for_group(group: int) -> np.ndarray:
            own_first = np.argsort(self.groups[pairs[:, 0]] != group, kind="stable")
            chosen = islice(_without_repeats(pairs[own_first]), k)
            listed = Lists.empty(1, k).outfits[0]
            for rank, (bottom, shoes) in enumerate(chosen):
                listed[rank] = records.of_columns(bottom=bottom, shoes=shoes)
            return listed

        return Lists(_for_each(self.groups[tops], for_group), np.full((len(tops), k), np.nan))

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return self.wear.bottoms_with_shoes.of(outfits["bottom"], outfits["shoes"])


class WornBefore(Baseline):
    name, description, needs = "worn-before", "what the user has worn, then the most worn", "users"

    def ranking(self, slot: Slot, tops: np.ndarray, users: np.ndarray, k: int) -> np.ndarray:
        counts, most_worn = self.wear.users_with_items, self.wear.most_worn(slot)[:k]
        wearers, rows = counts.pairs.T
        order = np.lexsort((rows, -self.wear.times[rows], -counts.counts))
        order = order[self.catalog.slots[rows[order]] == SLOTS.index(slot)]
        by_user = pd.Series(order).groupby(wearers[order]).indices

        def for_user(user: int) -> np.ndarray:
            return pd.unique(np.r_[rows[order[by_user.get(user, [])]], most_worn])[:k]

        return _for_each(users, for_user)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        counts = self.wear.users_with_items
        times = sum(counts.of(outfits["user"], outfits[slot]) for slot in COMPLETING)
        return _DECISIVE * times + self.popularity(outfits)


def for_catalog(manifest: Manifest) -> dict[str, type[Baseline]]:
    """The baselines that the catalog has the data for."""
    counts = manifest.counts
    return {
        name: baseline
        for name, baseline in BASELINES.items()
        if counts[baseline.needs] and (counts["outfits"] or baseline is Random)
    }


def named(name: str, catalog: Catalog) -> Baseline:
    """One baseline, which knows the train split."""
    if name not in for_catalog(catalog.manifest):
        raise GarmrecError(f"The catalog {catalog.name!r} lacks the data for the baseline {name}.")
    return BASELINES[name](catalog)


def beside(catalog: Catalog, learned_splits: tuple[str, ...]) -> list[Baseline]:
    """The baselines to score beside a method that has learned from these splits."""
    return [
        baseline(catalog, learned_splits)
        for baseline in for_catalog(catalog.manifest).values()
        if baseline is not WornBefore or catalog.has_real_users
    ]


def _for_each(keys: np.ndarray, make: Callable[[int], np.ndarray]) -> np.ndarray:
    """A list for each key, made once per distinct one."""
    distinct, places = np.unique(keys, return_inverse=True)
    return np.stack([make(key) for key in distinct.tolist()])[places]


def _without_repeats(pairs: np.ndarray) -> Iterator[list[int]]:
    """The pairs in their order, but for those that share a piece with an earlier one."""
    shown: set[int] = set()
    for pair in map(np.ndarray.tolist, pairs):
        if shown.isdisjoint(pair):
            shown.update(pair)
            yield pair
