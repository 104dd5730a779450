"""Methods that have a finished list for each top, and no stages before it."""

from abc import abstractmethod
from functools import reduce
from itertools import combinations
from operator import and_

import numpy as np

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import audiences
from garmrec.catalog.audiences import ANYONE
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.query import MAX_K
from garmrec.recommender.answer import Bottom, Garment, Lists, Outfit
from garmrec.recommender.limits import Limits
from garmrec.recommender.method import Method
from garmrec.slots import COMPLETING, SLOTS


class Listed(Method):
    """Limits pick from its first 100 outfits. Of a profile's opinions, only rejections count."""

    @abstractmethod
    def lists(self, tops: np.ndarray, users: np.ndarray, k: int) -> Lists:
        """The first k ranks for these rows of tops and of users."""

    def whole_lists(self, tops: np.ndarray, users: np.ndarray, limits: Limits) -> Lists:
        """The lists that the limits pick from."""
        return self.lists(tops, users, MAX_K)

    def _best_outfits(
        self, tops: np.ndarray, limits: Limits, users: np.ndarray | None, progress: Progress
    ) -> Lists:
        k = limits.query.k
        if users is None:
            users = np.full(len(tops), self.catalog.user_ids.rows(limits.query.profile_id))
        if not self._narrows(limits):
            return self.lists(tops, users, k)
        whole = self.whole_lists(tops, users, limits)
        passes = self._within_filters(whole.outfits, limits)
        passes &= self._within_rules(tops, whole.outfits, limits)
        new_ranks = passes.cumsum(1) - 1
        top, rank = np.nonzero(passes & (new_ranks < k))
        found = Lists.empty(len(tops), k)
        for kept, given in zip(found, whole, strict=True):
            kept[top, new_ranks[top, rank]] = given[top, rank]
        return found

    def _answer(self, start: Garment, limits: Limits) -> tuple[list[Bottom], list[Outfit]]:
        if start.slot != "top" or start.row < 0:
            raise GarmrecError("This method has lists for the catalog's tops only. Pick a top.")
        listed = self._best_outfits(np.array([start.row]), limits, None, silent).take(0)
        outfits = [
            self._outfit(start, pieces, score)
            for pieces, score in zip(listed.outfits, listed.scores.tolist(), strict=True)
            if pieces["bottom"] != ABSENT
        ]
        pool = [
            Bottom(outfit.ids["bottom"], outfit.rows["bottom"], None, 0, 0, n, n, outfit.terms)
            for n, outfit in enumerate(outfits, 1)
        ]
        return pool, outfits

    def _outfit(self, start: Garment, pieces: np.void, score: float) -> Outfit:
        rows = {slot: start.row if slot == "top" else int(pieces[slot]) for slot in SLOTS}
        rows = {slot: row for slot, row in rows.items() if row != ABSENT}
        ids = {slot: self.catalog.ids[row] for slot, row in rows.items()}
        return Outfit(ids, rows, {} if np.isnan(score) else {"score": score})

    def _narrows(self, limits: Limits) -> bool:
        has_audiences = (self.catalog.audiences != ANYONE).any()
        return bool(limits.pins or limits.allowed([]) or limits.rejected([]) or has_audiences)

    def _within_filters(self, outfits: np.ndarray, limits: Limits) -> np.ndarray:
        catalog, passes = self.catalog, np.ones(outfits.shape, bool)
        for slot, mask in limits.filtered.items():
            # An outfit without shoes passes, unless shoes of some kind are asked for.
            wanted = limits.query.values(slot, "category") or limits.query.values(slot, "colour")
            may_lack = [ABSENT] if slot == "shoes" and not wanted else []
            if slot != "top":
                passes &= np.isin(outfits[slot], [*catalog.rows(slot)[mask], *may_lack])
        for slot, row in limits.pins.items():
            passes &= outfits[slot] == row
        return passes

    def _within_rules(self, tops: np.ndarray, outfits: np.ndarray, limits: Limits) -> np.ndarray:
        """Stock, rejections and audience. An empty rank passes, so that no outfit moves up."""
        catalog, passes = self.catalog, np.ones(outfits.shape, bool)
        free = [slot for slot in COMPLETING if slot not in limits.pins]
        if not limits.query.out_of_stock:
            for slot in free:
                passes &= ~gather(catalog.sold_out, outfits[slot], False)
        rows = {"top": tops[:, None]} | {slot: outfits[slot] for slot in COMPLETING}
        for rejected in limits.rejected([*limits.pins.values()]):
            if rejected.keys() & free:
                passes &= ~reduce(and_, (rows[slot] == row for slot, row in rejected.items()))
        if not limits.query.mix_audiences:
            whom = {slot: gather(catalog.audiences, own, ANYONE) for slot, own in rows.items()}
            for one, other in combinations(SLOTS, 2):
                if one in free or other in free:
                    passes &= ~audiences.clash(whom[one], whom[other])
        return passes
