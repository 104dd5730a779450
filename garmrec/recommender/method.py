"""A method: anything that ranks outfits for the tops of a catalog.

A trained run, a baseline and a table of predictions are each one. Evaluation, the Errors and
Compare pages, votes, the export and the board know them only by this interface.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.recommender.answer import Answer, Garment
from garmrec.recommender.limits import ANY_STOCK, Limits
from garmrec.slots import Slot
from garmrec.workspace.profiles import Profile

MAX_K = 100
#: One profile: a user's id, a stored profile's id, a profile built from likes, or nobody.
Who = str | Profile | None


class Lists(NamedTuple):
    """A list of outfits for each of several tops, best first.

    Attributes:
        outfits: (tops, k) records. At a rank that has no outfit, every piece is absent.
        scores: (tops, k) scores, or NaN where the method gives none.
    """

    outfits: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, tops: int, k: int) -> Lists:
        outfits = np.repeat(records.of_columns(), tops * k).reshape(tops, k)
        return cls(outfits, np.full((tops, k), np.nan))

    def take(self, index: Any) -> Lists:
        """Some of the lists, or some of their ranks."""
        return Lists(self.outfits[index], self.scores[index])


class Method(ABC):
    """It holds nothing of any question, so threads can share it.

    Attributes:
        catalog: The catalog that it answers for.
        run_id: Its run's id, or the name of a baseline.
        token: Changes whenever its answers could, so caches are keyed by it.
        fingerprint: That of the outfits which it learned from.
    """

    #: The splits that it has learned from. Baselines beside it may know as much.
    learned_splits: tuple[str, ...] = ("train",)
    #: Whether `score` works. A table of predictions knows only the outfits that it lists.
    can_score = False

    def __init__(self, catalog: Catalog, *, run_id: str, token: str, fingerprint: str) -> None:
        self.catalog, self.run_id = catalog, run_id
        self.token, self.fingerprint = token, fingerprint

    @abstractmethod
    def best_outfits(
        self,
        tops: np.ndarray,
        users: np.ndarray | Who = None,
        *,
        k: int = 10,
        limits: Limits | None = None,
        progress: Progress = silent,
    ) -> Lists:
        """The outfits that `recommend` gives, for many tops at once.

        Args:
            tops: Rows of the catalog.
            users: A row of the user table for each top, or one profile for them all.
            k: The length of each list.
            limits: Pins and filters, the same for every top.
            progress: Is told how many lists are done.
        """

    @abstractmethod
    def recommend(
        self,
        start: str | Garment,
        profile: Who = None,
        *,
        k: int = 10,
        limits: Limits | None = None,
    ) -> Answer:
        """The outfits for one garment, and whichever earlier stages the method has.

        Args:
            start: A top's id, or a garment from `item` or `photo`.
            profile: Whose taste to follow.
            k: The length of each list, up to 100.
            limits: Pins and filters.
        """

    def best_bottoms(
        self, tops: np.ndarray, users: np.ndarray, *, k: int = 10, progress: Progress = silent
    ) -> np.ndarray:
        """The (tops, k) rows of the board's second row, whatever is in stock.

        By default, they are the outfits' bottoms.
        """
        lists = self.best_outfits(tops, users, k=k, limits=ANY_STOCK, progress=progress)
        return lists.outfits["bottom"]

    def score(self, outfits: np.ndarray) -> np.ndarray:
        """The score of any outfits, given as records, each for its own user."""
        raise NotImplementedError

    def item(self, item_id: str, slot: Slot = "top") -> Garment:
        """A catalog item to start from, in its present slot if that has been corrected."""
        row = self.catalog.row(slot, item_id)
        slot = self.catalog.slot_of(row)
        return Garment(item_id, slot, row, looks_like=slot)

    def photo(
        self,
        source: bytes | str | Path,
        slot: Slot = "top",
        *,
        crop: Sequence[float] | None = None,
        clean: bool = True,
    ) -> Garment:
        """A photo to start from.

        Args:
            source: The photo's bytes, or its path.
            slot: The piece to cut out. A photo without it gives the piece that it does show.
            crop: Its left, top, right and bottom edge, from 0 to 1.
            clean: Whether to remove the backdrop.
        """
        raise GarmrecError(
            "Only a trained model can read a photo. This method has lists for the catalog's tops."
        )

    def ranked_by(self, changes: dict[str, Any]) -> Self:
        """The same method under other ranking settings, such as `{"ranking.outfits": "fhn"}`."""
        if changes:
            raise GarmrecError("Only a model that was trained on photos has ranking settings.")
        return self

    def prepare(self) -> None:  # noqa: B027
        """Build now what the first answer from each slot would have to."""

    def why_not_scored(self, split: str) -> str | None:
        """Why the method cannot be scored on that split, if it cannot."""
        if split not in ("valid", "test"):
            return f"A model is scored on the valid or the test split, not on {split!r}."
        if self.fingerprint != self.catalog.fingerprint:
            return (
                f"This run was made on other outfits than those of {self.catalog.name!r}, so "
                "nothing is known to be held out. Make a run on this catalog to evaluate it."
            )
        if split in self.learned_splits:
            return f"This run was trained on the {split} split too. Score it on test."
        return None


def check_k(k: int) -> None:
    """Refuse a length that lists cannot have."""
    if not 1 <= k <= MAX_K:
        raise GarmrecError(f"k must be from 1 to {MAX_K}.")
