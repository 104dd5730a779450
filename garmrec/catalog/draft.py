"""What an importer hands over, before it is checked and stored."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS, Slot

#: An id alone does not name an item: one can be both a top and a bottom.
Key = tuple[Slot, str]
_EXAMPLES = 1000
#: The most outfits that an import may hold, counting each combination. More would not fit in 4 GB.
MAX_OUTFITS = 3_000_000


def printable(name: str) -> str:
    """A file's name as text that can be stored. Bytes that are not UTF-8 become escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


class Offer(NamedTuple):
    """How a shop sells an item. Each default stands for unknown."""

    price: float | None = None
    currency: str = ""
    #: The product's page, which is always an http or https address.
    link: str = ""
    #: `in` or `out`.
    stock: str = ""
    #: `women`, `men`, `kids` or `unisex`.
    audience: str = ""


class Item(NamedTuple):
    """One garment. Items that share a `model` (one cut in several colours) share a split."""

    slot: Slot
    id: str
    #: Text is a path that the source names. A `Path` is a file that the import fetched or unpacked.
    photo: str | Path | bytes | None = None
    text: str = ""
    category: str = ""
    colour: str = ""
    group: str = ""
    model: str = ""
    #: The colour to show and filter by, where it is finer than `colour`.
    shade: str = ""
    #: Whether the id is only the name of a photo's file, and not one that a table gave.
    loose: bool = False
    offer: Offer = Offer()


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
    #: For a table of products: the `columns` that were used, and the slots of its `types`.
    mapping: dict[str, Any] = field(default_factory=dict)

    def skip(self, cause: str, what: str) -> None:
        self.counts[cause] += 1
        if self.counts[cause] <= _EXAMPLES:
            self.cases[cause].append(printable(what))

    def main_causes(self) -> str:
        """The commonest causes, each with a case, for the message of a refusal."""
        return " ".join(
            f"Skipped {count:,} {cause.rstrip('.')} (such as {self.cases[cause][0]})."
            for cause, count in self._items_first()[:2]
        )

    def _items_first(self) -> list[tuple[str, int]]:
        """Items that are left out take their outfits with them, so they are the deeper cause."""
        return sorted(self.counts.most_common(), key=lambda found: not found[0].startswith("item"))

    def to_json(self) -> dict[str, Any]:
        skipped = [
            {"cause": cause, "count": count, "cases": self.cases[cause]}
            for cause, count in self.counts.most_common()
        ]
        return {"skipped": skipped, "notes": self.notes, **self.mapping}


@dataclass
class Draft:
    """A catalog in the making. The photos that the source names must lie inside `root`."""

    root: Path
    items: dict[Key, Item] = field(default_factory=dict)
    outfits: list[Outfit] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    text_vectors: dict[Key, np.ndarray] = field(default_factory=dict)
    #: Names for the users, if they are simulated.
    simulated: dict[str, str] = field(default_factory=dict)
    report: Report = field(default_factory=Report)
    #: How many outfits the source lists, usable or not.
    listed_outfits: int = 0
    #: The cache's copies of the photos that were given as addresses.
    fetched: list[Path] = field(default_factory=list)
    #: The `site`, `columns` and `slots` that the user gave, for the catalog to remember.
    choices: dict[str, Any] = field(default_factory=dict)

    def add(self, item: Item) -> Key:
        """Add an item unless it is there already."""
        return self.items.setdefault((item.slot, item.id), item)[:2]

    def wear(self, name: str, pieces: list[Key], *, user: str = "", split: str = "") -> None:
        """Add every top, bottom and shoes combination of one source outfit."""
        self.listed_outfits += 1
        ids = {
            slot: list(dict.fromkeys(item for its_slot, item in pieces if its_slot == slot))
            for slot in SLOTS
        }
        for key, times in Counter(pieces).items():
            for _ in range(times - 1):
                self.report.skip("outfit rows that repeat an item", f"{name}: {key[1]}")
        if len(self.outfits) > MAX_OUTFITS:
            raise GarmrecError(f"The source has more than {MAX_OUTFITS:,} outfits.")
        if not (ids["top"] and ids["bottom"]):
            self.report.skip("outfits without both a top and a bottom", name)
        elif len(ids["top"]) * len(ids["bottom"]) * max(1, len(ids["shoes"])) > 200:
            self.report.skip("outfits with over 200 ways to combine their pieces", name)
        else:
            for top, bottom, shoes in product(ids["top"], ids["bottom"], ids["shoes"] or [""]):
                self.outfits.append(Outfit(user, top, "", bottom, shoes, split, name))


def told(report: dict[str, Any]) -> list[str]:
    """A stored report in sentences: each cause of skipping with a few cases, then the notes."""
    said = []
    for group in report["skipped"]:
        cases = group["cases"][: 20 if group["count"] <= 20 else 3]
        more = ", …" if group["count"] > len(cases) else ""
        cause = group["cause"].rstrip(".")
        said.append(f"Skipped {group['count']:,} {cause} ({', '.join(cases)}{more}).")
    return said + report["notes"]
