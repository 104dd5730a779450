"""A question to the recommender, and every stage's part of the answer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from garmrec.encoding.encoded import Encoded
from garmrec.profiles import Taste
from garmrec.slots import SLOTS, Slot

#: The row of the garment in a user's photo, which no catalog holds.
UPLOADED = -2


@dataclass(frozen=True)
class Garment:
    """What a question starts from: a catalog item, or a photo."""

    name: str
    slot: Slot
    row: int
    encoded: Encoded
    #: For a photo: the slot that it seems to show (None for no garment), and what the model saw.
    looks_like: Slot | None
    cutout: np.ndarray | None = None


@dataclass(frozen=True)
class Limits:
    """Pinned items by slot, and the categories and colours that a slot may have."""

    pins: dict[Slot, str] = field(default_factory=dict)
    categories: dict[Slot, list[str]] = field(default_factory=dict)
    colours: dict[Slot, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Bottom:
    """One bottom of the pool, with its whole trace. Ranks count from 1.

    One that joined the pool for its cloth has no entry, and no similarity or closeness.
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
    """An outfit's pieces by slot, and the terms that add up to its score."""

    ids: dict[Slot, str]
    rows: dict[Slot, int]
    terms: dict[str, float]

    @property
    def taste(self) -> float:
        return self.terms["taste"]

    @property
    def match(self) -> float:
        """All that does not depend on the profile."""
        return sum(value for name, value in self.terms.items() if name != "taste")

    @property
    def score(self) -> float:
        return self.taste + self.match


@dataclass(frozen=True)
class Answer:
    """`pool` is in the order of its sketches, with bottoms of the top's cloth at the end.

    It is empty unless the question starts from a top.
    """

    start: Garment
    taste: Taste
    limits: Limits
    k: int
    pool: list[Bottom]
    outfits: list[Outfit]

    @property
    def nearest(self) -> list[Bottom]:
        return [bottom for bottom in self.pool[: self.k] if bottom.entry is not None]

    @property
    def ranked(self) -> list[Bottom]:
        return sorted(self.pool, key=lambda bottom: bottom.rank)[: self.k]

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
                    "score": b.score,
                    "pool_rank": b.pool_rank,
                    "entry": b.entry,
                    "terms": b.terms,
                }
                for b in self.ranked
            ],
            "outfits": [
                {
                    **{s: o.ids.get(s) for s in SLOTS},
                    "score": o.score,
                    "taste": o.taste,
                    "match": o.match,
                    "terms": o.terms,
                }
                for o in self.outfits
            ],
        }
