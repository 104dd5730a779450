"""A question to a method, and every stage's part of the answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from garmrec.catalog.catalog import Catalog, Label
from garmrec.errors import GarmrecError
from garmrec.slots import COMPLETING, SLOTS, Slot

if TYPE_CHECKING:
    from garmrec.encoding.encoded import Encoded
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


@dataclass(frozen=True)
class Limits:
    """Pinned items by slot, and the categories and colours that a slot may have."""

    pins: dict[Slot, str] = field(default_factory=dict)
    categories: dict[Slot, list[str]] = field(default_factory=dict)
    colours: dict[Slot, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        pin_bottom: str | None,
        pin_shoes: str | None,
        category: str | Sequence[str],
        colour: str | Sequence[str],
    ) -> Limits:
        """From the options of `garmrec recommend`, whose filters are on the bottom."""
        pins: dict[Slot, str | None] = {"bottom": pin_bottom, "shoes": pin_shoes}
        categories, colours = ([v] if isinstance(v, str) else list(v) for v in (category, colour))
        given = {slot: str(item) for slot, item in pins.items() if item}
        return cls(given, {"bottom": categories}, {"bottom": colours})

    def masks(self, catalog: Catalog) -> dict[Slot, np.ndarray]:
        """For each filtered slot, which of its items, in the order of their ids, are allowed."""
        masks: dict[Slot, np.ndarray] = {}
        labels: dict[Label, dict[Slot, list[str]]] = {
            "category": self.categories,
            "colour": self.colours,
        }
        for column, wanted in labels.items():
            for slot, values in wanted.items():
                if values:
                    masks[slot] = catalog.having(slot, column, values) & masks.get(slot, True)
        return masks

    def pinned(self, catalog: Catalog, start: Slot) -> dict[Slot, int]:
        """The rows of the pinned items, except in the slot that the question starts from."""
        slots = [slot for slot in SLOTS if slot in self.pins and slot != start]
        rows = {slot: catalog.row(slot, self.pins[slot], follow=False) for slot in slots}
        for slot, allowed in self.masks(catalog).items() if rows else ():
            if slot in rows and rows[slot] not in catalog.rows(slot)[allowed]:
                raise GarmrecError(
                    f"The filter leaves out the pinned {slot} {self.pins[slot]!r}. "
                    "Unpin it, or change the filter."
                )
        return rows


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
            "outfits": [
                {**{slot: o.ids.get(slot) for slot in SLOTS}, **o.scores(), "terms": o.terms}
                for o in self.outfits
            ],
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
        from garmrec.report import export

        return export.for_notebook(self)
