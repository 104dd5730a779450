"""A question to a method, and every stage's part of the answer."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from garmrec.catalog import prices
from garmrec.recommender.limits import Limits
from garmrec.slots import COMPLETING, SLOTS, Slot
lazy from garmrec.report import export

if TYPE_CHECKING:
    from garmrec.model.encoded import Encoded
    from garmrec.recommender.method import Method, Who

#: The row of the garment in a user's photo, which no catalog holds.
UPLOADED = -2
_OUTFITS_IN_A_REPR = 3


@dataclass(frozen=True)
class Garment:
    """What a question starts from: a catalog item, or a photo."""

    name: str
    slot: Slot
    row: int
    #: The slot that it seems to show; None for a photo that seems to show no garment.
    looks_like: Slot | None
    #: For a photo: the picture that the model saw, and what the model made of it.
    cutout: np.ndarray | None = field(default=None, repr=False)
    encoded: Encoded | None = field(default=None, repr=False)
    #: For a photo: the mask of each piece in it, at the size that `decode` gives, after any crop.
    pieces: dict[Slot, np.ndarray] = field(default_factory=dict, repr=False)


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


@dataclass(frozen=True, repr=False)
class Answer:
    """Every stage's result for one question. A notebook shows it as a board.

    Attributes:
        method: The method that answered.
        start: The garment that was asked about.
        profile: Whose taste was asked for.
        limits: The pins and filters.
        k: How long each list was asked to be.
        pool: The bottoms that were reordered, in the order of their sketches, with bottoms of the
            top's cloth at the end. It is empty unless the question starts from a top.
        outfits: The best outfits, best first.
    """

    method: Method = field(compare=False)
    start: Garment
    profile: Who
    limits: Limits
    k: int
    pool: list[Bottom]
    outfits: list[Outfit]

    @property
    def nearest(self) -> list[Bottom]:
        """The real bottom that is closest to each of the first k sketches."""
        return [bottom for bottom in self.pool[: self.k] if bottom.entry is not None]

    @property
    def ranked(self) -> list[Bottom]:
        """The first k bottoms after reordering."""
        return sorted(self.pool, key=lambda bottom: bottom.rank)[: self.k]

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
        return export.for_notebook(self)
