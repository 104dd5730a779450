"""What an answer is made of."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from garmrec.catalog import records
from garmrec.query import Piece
from garmrec.slots import Slot

if TYPE_CHECKING:  # it loads torch, which a simple rule does without
    from garmrec.model.encoded import Encoded

#: The row of the garment in a user's photo, which no catalog holds.
UPLOADED = -2


@dataclass(frozen=True)
class Garment:
    """What a question starts from: a catalog item, or a photo."""

    piece: Piece
    row: int
    #: The slot that it seems to show; None for a photo that seems to show no garment.
    looks_like: Slot | None
    #: For a photo: the picture that the model saw, and what the model made of it.
    cutout: np.ndarray | None = field(default=None, repr=False)
    encoded: Encoded | None = field(default=None, repr=False)
    #: For a photo: the mask of each piece in it, at the size that `decode` gives, after any crop.
    pieces: dict[Slot, np.ndarray] = field(default_factory=dict, repr=False)

    @property
    def slot(self) -> Slot:
        return self.piece.slot

    @property
    def name(self) -> str:
        """Its id, or what its photo is called."""
        return self.piece.photo.name if self.piece.photo else self.piece.id


@dataclass(frozen=True)
class Bottom:
    """One bottom of the pool, with its whole trace. Ranks count from 1.

    One that memory did not bring has no entry, and no similarity or closeness.
    """

    id: str
    row: int
    entry: int | None
    similarity: float
    closeness: float
    pool_rank: int
    rank: int
    terms: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.terms.values())


@dataclass(frozen=True)
class Outfit:
    """An outfit's pieces by slot, and the terms that add up to its score.

    A method that gives no scores leaves the terms empty.
    """

    ids: dict[Slot, str]
    rows: dict[Slot, int] = field(repr=False)
    terms: dict[str, float]

    @property
    def taste(self) -> float:
        return self.terms.get("taste", 0.0)

    @property
    def match(self) -> float:
        """All that does not depend on the profile."""
        return sum(value for name, value in self.terms.items() if name != "taste")

    @property
    def score(self) -> float:
        return self.taste + self.match

    def scores(self) -> dict[str, float | None]:
        """Its score and the two parts of it; None if the method gives no scores."""
        scores = {"score": self.score, "taste": self.taste, "match": self.match}
        return {name: value if self.terms else None for name, value in scores.items()}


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
