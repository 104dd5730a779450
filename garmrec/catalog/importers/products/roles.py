"""Which column of a table of products is what: a proposal, and the user's corrections to it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from garmrec.catalog.importers.tables import Row, keyword
from garmrec.errors import GarmrecError

#: What each role means, and its usual headers without spaces and signs, the likeliest first.
_ROLES = {
    "image": (
        "The photo, as a path or an address",
        "image imageurl imagelink imagesrc images mainimage photo photourl photos picture "
        "pictureurl img imgurl imagefile imagepath filename bild bilder foto imagen immagine",
    ),
    "id": (
        "The row's own id",
        "id sku variantsku variantid itemid productid articleid articlenumber itemnumber itemno "
        "productcode code ref reference artikelnummer artnr referencia référence ean gtin",
    ),
    "text": (
        "The name",
        "text name title productname producttitle productdisplayname itemname bezeichnung "
        "artikelname produktname titel nom nombre nome naam",
    ),
    "category": (
        "The product type",
        "articletype producttype type subcategory category categories productcategory kind "
        "kategorie warengruppe catégorie categoría categoria tipo",
    ),
    "slot": (
        "A broader type that tells the slot",
        "slot subcategory category categories productcategory mastercategory",
    ),
    "colour": (
        "The colour",
        "colour color colourname colorname basecolour colourway colorway colours colors farbe "
        "couleur colore kleur cor",
    ),
    "size": ("The size", "size sizes shoesize größe grösse groesse taille talla taglia maat"),
    "model": (
        "The product that its colours and sizes share",
        "model itemgroupid parent parentid parentsku handle styleid stylecode stylenumber "
        "modelid modell modèle modelo",
    ),
    "price": (
        "The price",
        "price regularprice retailprice unitprice preis prix precio prezzo prijs",
    ),
    "sale_price": ("A reduced price", "saleprice specialprice discountedprice"),
    "currency": ("The currency", "currency currencycode währung devise moneda"),
    "link": ("The product's page", "link url producturl productlink permalink pageurl lien enlace"),
    "stock": (
        "A quantity, or whether it is in stock",
        "availability instock stockstatus stock available quantity qty inventory stockquantity "
        "bestand lagerbestand existencias voorraad",
    ),
    "audience": ("Women, men, kids or unisex", "audience gender sex geschlecht género department"),
    "age": ("The age group", "agegroup age"),
    "group": ("A season or photo shoot", "group season saison temporada"),
    "other_image": ("The photo for a row that has none", ""),
}
MEANINGS = {role: meaning for role, (meaning, _) in _ROLES.items()}
_USUAL = {role: headers.casefold().split() for role, (_, headers) in _ROLES.items()}
_PHOTO = re.compile(r"\.(jpe?g|png|webp|avif|heic|tiff?|bmp|gif)($|[?#,;| ])", re.IGNORECASE)
_LOOKED_AT = 200


@lru_cache(1024)
def key(header: str) -> str:
    """A header however it is typed: Image Link, image_link and g:image_link are one."""
    return re.sub(r"[\s_-]", "", keyword(header).removeprefix("g:"))


@lru_cache(1024)
def usual_role(header: str) -> str | None:
    """The role that a header usually has."""
    bare = _bare(header)
    return next((role for role, usual in _USUAL.items() if bare in usual), None)


def checked(columns: dict[str, str]) -> dict[str, str]:
    """The user's headers by role. A role may go by a usual header of its own, such as `name`."""
    found = {}
    for name, header in columns.items():
        role = next((role for role in _ROLES if key(role) == key(name)), None) or usual_role(name)
        if role is None:
            raise GarmrecError(f"There is no role {name!r}. There are: {', '.join(_ROLES)}.")
        found[role] = header
    return found


def assign(
    headers: dict[str, str],
    rows: Sequence[Row],
    *,
    known: dict[str, tuple[str, ...]],
    chosen: dict[str, str],
) -> dict[str, str]:
    """The key of each role's column.

    Args:
        headers: The table's headers by their keys.
        rows: Its rows, with cells by key.
        known: The headers that the shop's format has for a role. They replace the usual ones.
        chosen: The user's headers by role. An empty one leaves the role without a column.
    """
    columns = {}
    for role, header in chosen.items():
        if header and key(header) not in headers:
            raise GarmrecError(
                f"The table has no column {header!r}. It has: {', '.join(headers.values())}."
            )
        if header:
            columns[role] = key(header)
    filled = [column for column in headers if any(row.get(column) for _, row in rows)]
    for role in _ROLES:
        if role in chosen:
            continue
        if role in known:
            fitting = [key(header) for header in known[role] if key(header) in filled]
        else:
            free = [column for column in filled if column not in columns.values()]
            fitting = [c for usual in _USUAL[role] for c in free if _bare(headers[c]) == usual]
            if role == "image":
                fitting += [column for column in free if _names_photos(column, rows)]
        if fitting:
            columns[role] = fitting[0]
    return {role: columns[role] for role in _ROLES if role in columns}


def first_photo(cell: str) -> str:
    """The first of the photos that a cell lists. A lone comma may be part of an address."""
    next_address = r"\s*[,;|\s]\s*(?=https?://)"
    after_a_file = r"(?:(?<=\.jpg|\.png|\.gif)|(?<=\.jpeg|\.webp))\s*[,;|]"
    return re.split(f"{next_address}|{after_a_file}", cell, maxsplit=1, flags=re.IGNORECASE)[0]


def _bare(header: str) -> str:
    """Without a unit or a first number, as in Price (EUR) and Image 1."""
    return re.sub(r"[\W_]", "", re.sub(r"\(.*\)|\[.*\]", "", key(header))).removesuffix("1")


def _names_photos(column: str, rows: Sequence[Row]) -> bool:
    cells = [row[column] for _, row in rows[:_LOOKED_AT] if row.get(column)]
    return sum(bool(_PHOTO.search(cell)) for cell in cells) > len(cells) / 2
