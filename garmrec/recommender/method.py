"""A method, which is anything that ranks outfits for a catalog, and the answer that it gives.

A trained run, a baseline and a table of predictions are each one. Evaluation, the Errors and
Compare pages, votes, the export and the board know them only by this interface.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from garmrec.catalog import prices
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT, Photo, Piece, Profile, Query
from garmrec.recommender.answer import Bottom, Garment, Lists, Outfit
from garmrec.recommender.limits import Limits
from garmrec.slots import COMPLETING, SLOTS, Slot
from garmrec.workspace import runs
from garmrec.workspace.profiles import Profiles
lazy from garmrec.recommender.stages import Stages

_OUTFITS_IN_A_REPR = 3
#: Scores outfits, given as records, each for its own user.
type ScoreFunction = Callable[[np.ndarray], np.ndarray]


class Scorer:
    """What can be judged on held-out outfits: any method, or the model of a catalog of ids.

    It holds nothing of any question, so threads can share it.

    Attributes:
        catalog: The catalog that it answers for.
        run_id: Its run's id, or the name of a baseline.
        token: Changes whenever its answers could, so caches are keyed by it.
        fingerprint: That of the outfits which it learned from.
    """

    #: The splits that it has learned from. Baselines beside it may know as much.
    learned_splits: tuple[str, ...] = ("train",)
    #: Whether it is a `Method`.
    lists_outfits = False
    #: Whether `score` works. A table of predictions knows only the outfits that it lists.
    can_score = False
    #: What must be said wherever its figures are shown.
    caveat = ""

    def __init__(self, catalog: Catalog, *, run_id: str, token: str, fingerprint: str) -> None:
        self.catalog, self.run_id = catalog, run_id
        self.token, self.fingerprint = token, fingerprint

    @property
    def title(self) -> str:
        """What to call it in a list. A run that has been deleted has only its id."""
        try:
            return runs.as_stored(self.run_id).name
        except GarmrecError:
            return self.run_id

    @property
    def mention(self) -> str:
        """What to call it within a sentence."""
        title = self.title
        return f"run {title}" if title == self.run_id else f"run “{title}” ({self.run_id})"

    @property
    def settings(self) -> dict[str, Any]:
        """Those that it was trained with, by their dotted names."""
        return {}

    def as_method(self) -> Method:
        """Itself, for a caller that needs outfits."""
        raise NoPhotosError(self.catalog.name)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        """The score of any outfits, given as records, each for its own user."""
        raise NotImplementedError

    def has_list(self, tops: np.ndarray, users: np.ndarray) -> np.ndarray:
        """Which of these questions it answers at all."""
        return np.ones(len(tops), bool)

    def pair_scores(self) -> dict[str, ScoreFunction]:
        """How it scores a bottom for a user and a top, as `garmrec`, and how its parts do."""
        return {"garmrec": self.score} if self.can_score else {}

    def ranked_by(self, changes: Mapping[str, Any]) -> Self:
        """The same method under other ranking settings, such as `{"ranking.outfits": "fhn"}`."""
        if changes:
            raise GarmrecError("Only a model that was trained on photos has ranking settings.")
        return self

    def prepare(self) -> None:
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


class Method(Scorer, ABC):
    """It lists outfits."""

    lists_outfits = True
    #: The stages before the outfits, which only a trained model has.
    stages: Stages | None = None
    #: Where the lists come from, as a board without stages says it.
    origin = ""

    def as_method(self) -> Self:
        return self

    def answer(self, query: Query) -> Answer:
        """The outfits for one question, and whichever earlier stages the method has."""
        return self._answer_from(self.garment(query.start), query)

    def recommend(
        self, start: str | Garment, profile: str | Profile | None = None, **options: Any
    ) -> Answer:
        """The same for a top's id, an `item` or a `photo`, under further options of `Query.of`."""
        garment = self.item(start) if isinstance(start, str) else start
        return self._answer_from(garment, Query.of(user=profile, **options))

    def best_outfits(
        self,
        tops: np.ndarray,
        query: Query,
        *,
        users: np.ndarray | None = None,
        progress: Progress = silent,
    ) -> Lists:
        """The outfits that `answer` gives, for many tops at once.

        Args:
            tops: Rows of the catalog. Each takes the place of the question's start.
            query: All else of the question.
            users: A row of the user table for each top, in place of the question's profile.
            progress: Is told how many lists are done.
        """
        limits = Limits(self.catalog, self._with_its_profile(query))
        return self.ranked_by(query.ranking)._best_outfits(tops, limits, users, progress)

    def best_bottoms(
        self, tops: np.ndarray, users: np.ndarray, *, k: int = 10, progress: Progress = silent
    ) -> np.ndarray:
        """The (tops, k) rows of the board's second row, whatever is in stock.

        By default, they are the outfits' bottoms.
        """
        lists = self.best_outfits(tops, replace(HELD_OUT, k=k), users=users, progress=progress)
        return lists.outfits["bottom"]

    def garment(self, piece: Piece) -> Garment:
        """A piece to start from. An item is in its present slot, if that has been corrected."""
        if piece.photo:
            raise GarmrecError(
                "Only a trained model can read a photo. This method has lists for the catalog's "
                "tops."
            )
        row = self.catalog.row(piece.slot, piece.id)
        slot = self.catalog.slot_of(row)
        return Garment(Piece(slot, piece.id), row, looks_like=slot)

    def item(self, item_id: str, slot: Slot = "top") -> Garment:
        """A catalog item to start from."""
        return self.garment(Piece(slot, item_id))

    def photo(self, source: bytes | str | Path, slot: Slot = "top", **look: Any) -> Garment:
        """That piece of a photo, or else the piece that it does show. `look` is as in `Photo`."""
        return self.garment(Piece(slot, photo=replace(Photo.of(source), **look)))

    def within_reach(self, query: Query) -> Query:
        """A question that was put to another method, without settings that this one lacks."""
        return replace(query, ranking=frozendict())

    @abstractmethod
    def _answer(self, start: Garment, limits: Limits) -> tuple[list[Bottom], list[Outfit]]:
        """The pool and the outfits of an `Answer`."""

    @abstractmethod
    def _best_outfits(
        self, tops: np.ndarray, limits: Limits, users: np.ndarray | None, progress: Progress
    ) -> Lists: ...

    def _answer_from(self, start: Garment, query: Query) -> Answer:
        query = replace(self._with_its_profile(query), given=(start.piece, *query.given[1:]))
        method, limits = self.ranked_by(query.ranking), Limits(self.catalog, query)
        return Answer(method, query, start, limits, *method._answer(start, limits))

    def _with_its_profile(self, query: Query) -> Query:
        """A stored profile takes the place of its id, so that the answer has its likes."""
        profile = query.profile
        if isinstance(profile, str) and profile and profile not in self.catalog.user_names:
            profile = Profiles(self.catalog.manifest.uid).require(profile, self.catalog.name)
        if isinstance(profile, Profile):
            return replace(query, profile=replace(profile, earlier=[]))
        return query


@dataclass(frozen=True, repr=False)
class Answer:
    """Every stage's result for one question. A notebook shows it as a board.

    Attributes:
        method: The method that answered, under the question's ranking settings.
        query: The question. A profile that was built from likes is there as it was then.
        start: The garment that the question starts from.
        limits: What the question allowed.
        pool: The bottoms that were reordered, in the order of their sketches, with bottoms of the
            top's cloth at the end. It is empty unless the question starts from a top.
        outfits: The best outfits, best first.
    """

    #: What draws an answer in a notebook. The verbs set it, as boards are made a layer above.
    as_html: ClassVar[Callable[[Answer], str | None] | None] = None

    method: Method = field(compare=False)
    query: Query
    start: Garment = field(compare=False)
    limits: Limits = field(compare=False)
    pool: list[Bottom]
    outfits: list[Outfit]

    @property
    def nearest(self) -> list[Bottom]:
        """The real bottom that is closest to each of the first k sketches."""
        return [bottom for bottom in self.pool[: self.query.k] if bottom.entry is not None]

    @property
    def ranked(self) -> list[Bottom]:
        """The first k bottoms after reordering."""
        return sorted(self.pool, key=lambda bottom: bottom.rank)[: self.query.k]

    def price(self, outfit: Outfit) -> prices.Price | None:
        """What an outfit's pieces cost together, if that is known. An own photo costs nothing."""
        return prices.total(self.method.catalog, outfit.rows.values())

    def to_frame(self) -> pd.DataFrame:
        """A row for each outfit: its pieces' ids, its rank, its score and the score's terms.

        `garmrec.add_run` reads such a table.
        """
        rows = [
            {"rank": rank, **outfit.ids, "score": outfit.scores()["score"], **outfit.terms}
            for rank, outfit in enumerate(self.outfits, 1)
        ]
        terms = (name for outfit in self.outfits for name in outfit.terms)
        columns = dict.fromkeys(["top", "rank", *COMPLETING, "score", *terms])
        return pd.DataFrame(rows, columns=list(columns))

    def to_json(self) -> dict[str, Any]:
        """The object that `garmrec recommend --json` prints."""
        return {
            "query": self.start.name,
            "looks_like": self.start.looks_like,
            "sketches": [{"entry": b.entry, "similarity": b.similarity} for b in self.nearest],
            "nearest": [
                {
                    "id": b.id,
                    "score": b.closeness,
                    "sketch": b.pool_rank - 1,
                    "entry": b.entry,
                    "rank": b.rank,
                }
                for b in self.nearest
            ],
            "ranked": [
                {
                    "id": b.id,
                    "score": b.score if b.terms else None,
                    "pool_rank": b.pool_rank,
                    "entry": b.entry,
                    "terms": b.terms,
                }
                for b in self.ranked
            ],
            "outfits": [self._outfit_json(outfit) for outfit in self.outfits],
        }

    def _outfit_json(self, outfit: Outfit) -> dict[str, Any]:
        price = self.price(outfit)
        return {
            **{slot: outfit.ids.get(slot) for slot in SLOTS},
            **outfit.scores(),
            "terms": outfit.terms,
            "price": price.amount if price else None,
            "currency": (price.currency or None) if price else None,
        }

    def __repr__(self) -> str:
        lines = [f"Answer for {self.start.name!r} with {len(self.outfits)} outfits"]
        for rank, outfit in enumerate(self.outfits[:_OUTFITS_IN_A_REPR], 1):
            others = (item for slot, item in outfit.ids.items() if slot != self.start.slot)
            score = f", score {outfit.score:.2f}" if outfit.terms else ""
            lines.append(f"  {rank}. {' with '.join(others)}{score}")
        if len(self.outfits) > _OUTFITS_IN_A_REPR:
            lines.append("  ... to_frame() has them all")
        return "\n".join(lines)

    def _repr_html_(self) -> str | None:
        return Answer.as_html(self) if Answer.as_html else None
