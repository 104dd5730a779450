"""The question that a method is asked.

The commands, the Python verbs, a page's address, a saved case and a flag all hold this one type.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, cast

from garmrec.errors import GarmrecError, PhotoError
from garmrec.slots import SLOTS, Slot

MAX_K = 100
MAX_PHOTO_BYTES = 200 * 1024**2
#: The ranking setting that scores outfits as the FHN paper does.
FHN_ALONE = frozendict({"ranking.outfits": "fhn"})

Label = Literal["category", "colour", "group"]
#: By the name of its option, the label that a filter goes by, and whether it leaves its values out.
LABEL_FILTERS: frozendict[str, tuple[Label, bool]] = frozendict(
    category=("category", False),
    not_category=("category", True),
    colour=("colour", False),
    not_colour=("colour", True),
    group=("group", False),
    not_group=("group", True),
)
PRICE_FILTERS = ("min_price", "max_price")
Values = str | Sequence[str]


@dataclass(frozen=True)
class Photo:
    """A photo that is not in the catalog."""

    __pydantic_config__ = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}

    data: bytes = field(repr=False)
    name: str = "photo"
    #: Its left, top, right and bottom edge, from 0 to 1.
    crop: tuple[float, ...] | None = None
    #: Whether to remove the backdrop.
    clean: bool = True

    @classmethod
    def of(cls, source: bytes | str | Path) -> Self:
        """From a file's bytes or its path. A file that is too large is refused unread."""
        if isinstance(source, bytes):
            return cls(source)
        try:
            check_photo_size(Path(source).stat().st_size)
            return cls(Path(source).read_bytes(), str(source))
        except OSError as error:
            raise PhotoError(f"The file cannot be read: {error.strerror}.") from error


@dataclass(frozen=True)
class Piece:
    """An item by its id, or the part of a photo that is of this slot.

    With neither, it stands for each top that a batch is asked about.
    """

    slot: Slot = "top"
    id: str = ""
    photo: Photo | None = None


@dataclass(frozen=True)
class Filter:
    """One value of one of `LABEL_FILTERS` or `PRICE_FILTERS`."""

    name: str
    value: str | float
    #: None is every piece that is recommended.
    slot: Slot | None = None


@dataclass(frozen=True)
class Profile:
    """A taste that is built from likes. It holds ids, not vectors, so it outlives a model."""

    id: str
    catalog: str
    name: str
    #: Each is `{"pieces": {slot: id}, "liked": bool}`, of one garment or of an outfit.
    opinions: list[dict[str, Any]] = field(default_factory=list, hash=False)
    #: Earlier names and opinions, the latest last.
    earlier: list[dict[str, Any]] = field(default_factory=list, compare=False)

    def opinion_of(self, pieces: dict[str, str]) -> bool | None:
        return next((o["liked"] for o in self.opinions if o["pieces"] == pieces), None)


@dataclass(frozen=True)
class Query:
    """What to wear with some pieces. `Query.of` makes one, and describes each choice.

    Attributes:
        given: The pieces that every outfit holds. The question starts from the first, and the
            others are pinned. The rules for stock and audience do not apply to them.
        profile: A user's id, a stored profile's id, or a profile. Empty is nobody.
        ranking: Ranking settings that differ from the method's.
    """

    given: tuple[Piece, ...] = (Piece(),)
    profile: str | Profile = ""
    filters: tuple[Filter, ...] = ()
    currency: str = ""
    audience: str = ""
    out_of_stock: bool = False
    mix_audiences: bool = False
    k: int = 10
    ranking: frozendict[str, Any] = frozendict()

    def __post_init__(self) -> None:
        if not isinstance(self.k, Integral) or not 1 <= self.k <= MAX_K:
            raise GarmrecError(f"k must be a whole number from 1 to {MAX_K}.")
        slot = self.start.slot
        if slot in self.pins:
            raise GarmrecError(f"The question starts from its {slot}, so no other can be pinned.")
        if unused := [one.name for one in self.filters if one.slot == slot]:
            other = next(other for other in SLOTS if other != slot)
            raise GarmrecError(
                f"The filter {unused[0]} is for the {slot}, which the question starts from. Name "
                f"another slot before its value, as in {other}:VALUE."
            )

    @classmethod
    def of(
        cls,
        *,
        top: str | None = None,
        image: bytes | str | Path | None = None,
        bottom: str | None = None,
        shoes: str | None = None,
        user: str | Profile | None = None,
        k: int = 10,
        pin_bottom: str | None = None,
        pin_shoes: str | None = None,
        category: Values = (),
        colour: Values = (),
        group: Values = (),
        not_category: Values = (),
        not_colour: Values = (),
        not_group: Values = (),
        min_price: float | Values | None = None,
        max_price: float | Values | None = None,
        currency: str | None = None,
        audience: str | None = None,
        out_of_stock: bool = False,
        mix_audiences: bool = False,
        settings: dict[str, Any] | None = None,
    ) -> Self:
        """A question starts from one of `top`, `image`, `bottom` and `shoes`.

        A filter's value may name the one slot that it is for, as in `shoes:Boots` or `shoes:80`.

        Args:
            top: The id of a top to start from.
            image: A photo of a top, as bytes or a path.
            bottom: The id of a bottom to start from.
            shoes: The id of shoes to start from.
            user: The id of a user or of a profile. By default, nobody's taste is followed.
            k: The length of each list, up to 100.
            pin_bottom: The id of a bottom that every outfit must have.
            pin_shoes: The id of shoes that every outfit must have.
            category: Allow only bottoms of this category. `shoes:Boots` names another slot.
            colour: Allow only bottoms of this colour, or of these.
            group: Allow only pieces of this group, or of these.
            not_category: Allow no piece of this category, or of these.
            not_colour: Allow no piece of this colour, or of these.
            not_group: Allow no piece of this group, or of these.
            min_price: The least that each recommended piece may cost.
            max_price: The most. A piece without a price fails either limit.
            currency: Allow only pieces priced in it. Where there are several, a limit needs it.
            audience: Allow only pieces that suit `women`, `men` or `kids`.
            out_of_stock: Allow what is out of stock.
            mix_audiences: Allow pieces for different audiences in one outfit.
            settings: Ranking settings for this question, such as `{"ranking.popularity": 0.5}`.
        """
        starts = _items({"top": top, "bottom": bottom, "shoes": shoes})
        if image is not None:
            starts.append(Piece("top", photo=Photo.of(image)))
        if len(starts) > 1:
            raise GarmrecError("Give exactly one of top, image, bottom and shoes.")
        pins = _items({"bottom": pin_bottom or None, "shoes": pin_shoes or None})
        return cls(
            given=(*(starts or [Piece()]), *pins),
            profile=user if isinstance(user, Profile) else "" if user is None else str(user),
            filters=(
                *_filters("category", category, "bottom"),
                *_filters("colour", colour, "bottom"),
                *_filters("group", group),
                *_filters("not_category", not_category),
                *_filters("not_colour", not_colour),
                *_filters("not_group", not_group),
                *_filters("min_price", min_price),
                *_filters("max_price", max_price),
            ),
            currency=(currency or "").strip(),
            audience=(audience or "").strip().casefold(),
            out_of_stock=out_of_stock,
            mix_audiences=mix_audiences,
            k=k,
            ranking=frozendict(settings or {}),
        )

    @property
    def start(self) -> Piece:
        return self.given[0]

    @property
    def has_start(self) -> bool:
        """Whether it names its start, and is not about each of many tops."""
        return bool(self.start.id or self.start.photo)

    @property
    def pins(self) -> dict[Slot, str]:
        """The ids of the other given pieces."""
        return {piece.slot: piece.id for piece in self.given[1:]}

    @property
    def profile_id(self) -> str:
        return self.profile.id if isinstance(self.profile, Profile) else self.profile

    def values(self, slot: Slot, name: str) -> list[Any]:
        """What the filters of one name say about a slot."""
        return [one.value for one in self.filters if one.name == name and one.slot in (slot, None)]

    def starting_from(self, start: Piece) -> Self:
        """The same question from another piece. Its slot's pin and filters go."""
        pins = (piece for piece in self.given[1:] if piece.slot != start.slot)
        filters = tuple(one for one in self.filters if one.slot != start.slot)
        return replace(self, given=(start, *pins), filters=filters)

    def pinning(self, ids: Mapping[Slot, str | None]) -> Self:
        """With these items pinned, and the slots that are None unpinned. The start stays."""
        pins = {
            slot: item for slot, item in {**self.pins, **ids}.items() if slot != self.start.slot
        }
        return replace(self, given=(self.start, *_items(pins)))

    def filtered(self, slot: Slot, name: str, values: Iterable[str | float]) -> Self:
        """With these values in place of those that the slot has under that name."""
        others = (one for one in self.filters if (one.slot, one.name) != (slot, name))
        return replace(self, filters=(*others, *(Filter(name, value, slot) for value in values)))


#: How a held-out outfit is asked for. It was worn, whatever is in stock today.
HELD_OUT = Query(out_of_stock=True)


def check_photo_size(size: int) -> None:
    if size > MAX_PHOTO_BYTES:
        raise PhotoError(
            f"The file is larger than {MAX_PHOTO_BYTES // 1024**2} MB. Make it smaller."
        )


def amount_of(text: str) -> float:
    """A price that is given as a limit."""
    try:
        amount = float(text)
    except ValueError:
        amount = inf
    if not 0 <= amount < inf:
        raise GarmrecError(f"A limit on the price is a number such as 49.90, not {text!r}.")
    return amount


def _items(ids: Mapping[Slot, str | None]) -> list[Piece]:
    return [Piece(slot, str(ids[slot])) for slot in SLOTS if ids.get(slot) is not None]


def _filters(name: str, given: Any, usual_slot: Slot | None = None) -> list[Filter]:
    """From one value or several, each of which may name its slot."""
    if given is None:
        return []
    found = []
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    for text in map(str, [given] if is_one else given):
        first, colon, rest = text.partition(":")
        slot, value = (cast(Slot, first), rest) if colon and first in SLOTS else (usual_slot, text)
        found.append(Filter(name, amount_of(value) if name in PRICE_FILTERS else value, slot))
    return found
