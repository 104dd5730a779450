"""Give each colourway its slot."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import cast

from garmrec.catalog.importers import garment_words
from garmrec.catalog.importers.garment_words import Kind
from garmrec.catalog.importers.options import SLOT_WORDS, Options
from garmrec.catalog.importers.products.colourways import Colourway
from garmrec.catalog.importers.tables import keyword
from garmrec.errors import GarmrecError, PhotoError
from garmrec.slots import SLOTS
lazy from garmrec.vision import decode

#: What a product type can be told to be. With `photo`, each item's photo decides.
CHOICES = (*SLOTS, "none", "photo")
NO_TYPE = "(no type)"


def type_of(colourway: Colourway) -> str:
    """The product type, under which the user sees and corrects its slot."""
    return garment_words.product_type(colourway["category"] or colourway["slot"])[0] or NO_TYPE


def checked(slots: dict[str, str], types: Iterable[str]) -> dict[str, str]:
    """The user's choices by the keyword of their type."""
    known = {keyword(name): name for name in types}
    chosen = {}
    for name, choice in slots.items():
        if keyword(name) not in known:
            some = ", ".join(sorted(known.values())[:40])
            raise GarmrecError(f"The table has no product type {name!r}. It has: {some}.")
        slot = keyword(choice) if keyword(choice) in CHOICES else garment_words.kind_of(choice)
        if slot is None:
            raise GarmrecError(f"A type's slot is one of {', '.join(CHOICES)}, not {choice!r}.")
        chosen[keyword(name)] = slot
    return chosen


def by_words(colourway: Colourway, chosen: dict[str, str]) -> Kind | None:
    """By the user's choice, or else its types, its photo's folder or its name.

    None leaves it to the photo.
    """
    if choice := chosen.get(keyword(type_of(colourway))):
        return None if choice == "photo" else cast(Kind, choice)
    folder = PureWindowsPath(colourway.photo).parent.name  # it splits at either kind of slash
    return (
        garment_words.product_type(colourway["slot"])[1]
        or garment_words.product_type(colourway["category"])[1]
        or SLOT_WORDS.get(folder.casefold())
        or garment_words.kind_of(colourway.name)
    )


def by_photo(photo: str | Path, root: Path, options: Options) -> Kind:
    """What the photo seems to show. One that cannot be used raises `PhotoError`."""
    if not photo:
        raise PhotoError("No photo is named.")
    if isinstance(photo, str) and not Path(photo).resolve().is_relative_to(root.resolve()):
        raise PhotoError("The file lies outside the source folder.")
    guess = options.guess_slot(decode.read_file(Path(photo))) if options.guess_slot else None
    return guess or "none"
