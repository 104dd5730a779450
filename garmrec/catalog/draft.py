"""What an importer hands over, before it is checked and stored."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from garmrec.slots import SLOTS, Slot

#: An id alone does not name an item: one can be both a top and a bottom.
Key = tuple[Slot, str]
_EXAMPLES = 1000


class Item(NamedTuple):
    """One garment. Items that share a `model` (one cut in several colours) share a split."""

    slot: Slot
    id: str
    photo: str | bytes | None = None
    text: str = ""
    category: str = ""
    colour: str = ""
    group: str = ""
    model: str = ""


class Outfit(NamedTuple):
    """Ids worn together; an empty one is absent. An empty split is chosen on import."""

    user: str
    top: str
    top2: str
    bottom: str
    shoes: str
    split: str = ""
    #: The source's own outfit that this is one combination of.
    source: str = ""


class Question(NamedTuple):
    """One candidate of an official test. Candidates with the same kind and number compete."""

    kind: str  # pairwise, random, hard or fitb
    number: int
    true: bool
    outfit: Outfit


@dataclass
class Report:
    """What an import left out and why, with the first thousand cases of each cause."""

    counts: Counter[str] = field(default_factory=Counter)
    cases: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)

    def skip(self, cause: str, what: str) -> None:
        self.counts[cause] += 1
        if self.counts[cause] <= _EXAMPLES:
            self.cases[cause].append(what)

    def to_json(self) -> dict[str, Any]:
        skipped = [
            {"cause": cause, "count": count, "cases": self.cases[cause]}
            for cause, count in self.counts.most_common()
        ]
        return {"skipped": skipped, "notes": self.notes}


@dataclass
class Draft:
    """A catalog in the making. Photo paths must lie inside `root`."""

    root: Path
    items: dict[Key, Item] = field(default_factory=dict)
    outfits: list[Outfit] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    text_vectors: dict[Key, np.ndarray] = field(default_factory=dict)
    #: Names for the users, if they are simulated.
    simulated: dict[str, str] = field(default_factory=dict)
    report: Report = field(default_factory=Report)

    def add(self, item: Item) -> Key:
        """Add an item unless it is there already."""
        return self.items.setdefault((item.slot, item.id), item)[:2]

    def wear(self, name: str, pieces: list[Key], *, user: str = "", split: str = "") -> None:
        """Add every top, bottom and shoes combination of one source outfit."""
        ids = {
            slot: list(dict.fromkeys(item for its_slot, item in pieces if its_slot == slot))
            for slot in SLOTS
        }
        if not (ids["top"] and ids["bottom"]):
            self.report.skip("outfits without both a top and a bottom", name)
        elif len(ids["top"]) * len(ids["bottom"]) * max(1, len(ids["shoes"])) > 200:
            self.report.skip("outfits with over 200 ways to combine their pieces", name)
        else:
            for top, bottom, shoes in product(ids["top"], ids["bottom"], ids["shoes"] or [""]):
                self.outfits.append(Outfit(user, top, "", bottom, shoes, split, name))
