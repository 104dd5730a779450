"""Methods that have a finished list for each top, and no stages before it."""

from abc import abstractmethod

import numpy as np

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.recommender.answer import Answer, Bottom, Garment, Limits, Outfit
from garmrec.recommender.method import MAX_K, Lists, Method, Who, check_k
from garmrec.rows import ABSENT
from garmrec.slots import SLOTS
from garmrec.store.profiles import Profile, Profiles


class Listed(Method):
    """Pins and filters pick from the list. A profile that was built from likes is not known."""

    @abstractmethod
    def lists(self, tops: np.ndarray, users: np.ndarray, k: int) -> Lists:
        """The first k ranks for these rows of tops and of users."""

    def best_outfits(
        self,
        tops: np.ndarray,
        users: np.ndarray | Who = None,
        *,
        k: int = 10,
        limits: Limits | None = None,
        progress: Progress = silent,
    ) -> Lists:
        check_k(k)
        if not isinstance(users, np.ndarray):
            users = np.full(len(tops), self._user_row(users))
        allowed = self._allowed_rows(limits or Limits())
        if not allowed:
            return self.lists(tops, users, k)
        whole = self.lists(tops, users, MAX_K)
        passes = np.all([np.isin(whole.outfits[slot], rows) for slot, rows in allowed.items()], 0)
        new_ranks = passes.cumsum(1) - 1
        top, rank = np.nonzero(passes & (new_ranks < k))
        found = Lists.empty(len(tops), k)
        for kept, given in zip(found, whole, strict=True):
            kept[top, new_ranks[top, rank]] = given[top, rank]
        return found

    def recommend(
        self,
        start: str | Garment,
        profile: Who = None,
        *,
        k: int = 10,
        limits: Limits | None = None,
    ) -> Answer:
        start, limits = self.item(start) if isinstance(start, str) else start, limits or Limits()
        if start.slot != "top" or start.row < 0:
            raise GarmrecError("This method has lists for the catalog's tops only. Pick a top.")
        listed = self.best_outfits(np.array([start.row]), profile, k=k, limits=limits).take(0)
        outfits = [
            self._outfit(start, pieces, score)
            for pieces, score in zip(listed.outfits, listed.scores.tolist(), strict=True)
            if pieces["bottom"] != ABSENT
        ]
        pool = [
            Bottom(outfit.ids["bottom"], outfit.rows["bottom"], None, 0, 0, n, n, outfit.terms)
            for n, outfit in enumerate(outfits, 1)
        ]
        return Answer(self, start, profile, limits, k, pool, outfits)

    def _outfit(self, start: Garment, pieces: np.void, score: float) -> Outfit:
        rows = {slot: start.row if slot == "top" else int(pieces[slot]) for slot in SLOTS}
        rows = {slot: row for slot, row in rows.items() if row != ABSENT}
        ids = {slot: self.catalog.ids[row] for slot, row in rows.items()}
        return Outfit(ids, rows, {} if np.isnan(score) else {"score": score})

    def _allowed_rows(self, limits: Limits) -> dict[str, np.ndarray]:
        catalog = self.catalog
        allowed = {slot: catalog.rows(slot)[mask] for slot, mask in limits.masks(catalog).items()}
        allowed |= {slot: np.array([row]) for slot, row in limits.pinned(catalog, "top").items()}
        return {slot: rows for slot, rows in allowed.items() if slot != "top"}

    def _user_row(self, profile: Who) -> int:
        if not profile or isinstance(profile, Profile):
            return ABSENT
        row = int(self.catalog.user_ids.rows(str(profile)))
        if row == ABSENT:
            Profiles(self.catalog.manifest.uid).require(str(profile), self.catalog.name)
        return row
