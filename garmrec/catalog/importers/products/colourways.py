"""Collapse the rows of a table of products into colourways: one product in one colour."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from garmrec.catalog.draft import Offer, Report
from garmrec.catalog.importers import garment_words, tables
from garmrec.catalog.importers.products import roles


@dataclass(frozen=True)
class Variant:
    """One row: where it is, its cells by role, and its offer."""

    where: str
    cells: dict[str, str]
    offer: Offer

    def __getitem__(self, role: str) -> str:
        return self.cells.get(role, "")


@dataclass(frozen=True)
class Colourway:
    """What becomes one item, and the rows of its sizes."""

    id: str
    model: str
    sizes: list[Variant]

    def __getitem__(self, role: str) -> str:
        """The first value that any of its rows has."""
        return _first(variant[role] for variant in self.sizes)

    @property
    def photo(self) -> str:
        return roles.first_photo(self["image"] or self["other_image"])

    @property
    def name(self) -> str:
        """Without the size that a feed puts at the end, as in Linen shirt - M."""
        size = re.escape(self.sizes[0]["size"])
        ending = rf"(\s*[-–,/|(]\s*|\s+size\s+)(size:?\s*)?{size}\)?$"
        name = " ".join(self["text"].split())
        return re.sub(ending, "", name, flags=re.IGNORECASE) if size else name

    @property
    def offer(self) -> Offer:
        """It is in stock if any size is, and costs what the cheapest of those does."""
        offers = [variant.offer for variant in self.sizes]
        sold = [offer for offer in offers if offer.stock != "out"] or offers
        cheapest = min(sold, key=lambda offer: offer.price or float("inf"))
        audience = (
            _first(offer.audience for offer in offers)
            or garment_words.audience_of(self["category"], stated=False)
            or garment_words.audience_of(self["text"], stated=False)
        )
        return cheapest._replace(
            link=_first(offer.link for offer in (cheapest, *offers)),
            stock=_first(offer.stock for offer in sold),
            audience=audience,
        )


def collapse(variants: list[Variant], report: Report) -> list[Colourway]:
    """The colourways, in the order of their first rows. Every other row is reported."""
    uses = Counter(variant["id"] for variant in variants)
    groups: dict[tuple[str, ...], list[Variant]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for variant in variants:
        for role in ("id", "model"):
            tables.refuse_rounded(variant[role], variant.where)
        # An id that several rows have is their product's.
        model = variant["model"] or (variant["id"] if uses[variant["id"]] > 1 else "")
        model = spellings.setdefault(tables.keyword(model), model)
        likeness = () if model else _likeness(variant)
        groups[model, tables.keyword(variant["colour"]), *likeness].append(variant)
    found: dict[str, Colourway] = {}
    takers: Counter[str] = Counter()
    for (model, *_), group in groups.items():
        for sizes in _by_photo(group):
            item_id = wanted = _id(model, sizes)
            while item_id in found:
                takers[wanted] += 1
                item_id = f"{wanted}-{takers[wanted] + 1}"
            found[item_id] = Colourway(item_id, model, sizes)
            for variant in sizes[1:]:
                cause = "rows that are another size of an item, and are merged into it"
                report.skip(cause, f"{variant.where}: {item_id}")
    return list(found.values())


def _likeness(variant: Variant) -> tuple[str, ...]:
    """Where no product is named, the sizes of an item are told by having one photo."""
    if not variant["image"] or not (variant["size"] or variant["text"]):
        return (variant.where,)
    return variant["image"], "" if variant["size"] else variant["text"]


def _by_photo(group: list[Variant]) -> list[list[Variant]]:
    """Rows of one size with different photos differ in something else, such as their print."""
    pictured = [variant for variant in group if variant["image"]]
    sizes = {variant["size"] for variant in pictured}
    if len(sizes) == len({(variant["size"], variant["image"]) for variant in pictured}):
        return [group]
    apart = defaultdict(list)
    for variant in group:
        apart[variant["image"] or pictured[0]["image"]].append(variant)
    return list(apart.values())


def _id(model: str, sizes: list[Variant]) -> str:
    """An id that stays the same when sizes come and go."""
    first = sizes[0]
    if model and (first["size"] or len(sizes) > 1 or not first["id"]):
        return f"{model}-{first['colour']}" if first["colour"] else model
    photo = PurePosixPath(roles.first_photo(first["image"]).partition("?")[0].replace("\\", "/"))
    return first["id"] or photo.stem or first["text"] or first.where


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")
