"""A Google Merchant Center feed: a text table, or XML as RSS or Atom.

Each row is complete in itself. The variants of a product share an item_group_id.
"""

import unicodedata
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

lazy from defusedxml import DefusedXmlException, ElementTree

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.products import shop
from garmrec.catalog.importers.products.shop import Cells, Shop
from garmrec.catalog.importers.tables import Row
from garmrec.errors import GarmrecError

#: A feed may give Google's category by its number. These are the ones that decide a slot.
_CATEGORIES = {
    "166": "Apparel & Accessories",
    "167": "Accessories",
    "187": "Shoes",
    "188": "Jewelry",
    "203": "Outerwear",
    "204": "Pants",
    "207": "Shorts",
    "212": "Shirts & Tops",
    "213": "Underwear & Socks",
    "1581": "Skirts",
    "1604": "Clothing",
    "2271": "Dresses",
    "3032": "Handbags",
    "5598": "Coats & Jackets",
}
_TYPE = "(type)"


def read_xml(path: Path, report: Report) -> list[Row]:
    """The products of an XML feed, as rows with a cell for each attribute."""
    tables.check_size(path)
    rows: list[Row] = []
    try:
        for _, element in ElementTree.iterparse(path):
            if _name(element) in ("item", "entry"):
                rows.append((f"{path.name}, item {len(rows) + 1}", _cells(element)))
                element.clear()
            if len(rows) > tables.MAX_ROWS:
                raise GarmrecError(f"{path.name} has more than {tables.MAX_ROWS:,} products.")
    except DefusedXmlException as error:
        raise GarmrecError(f"{path.name} declares XML entities, which are not read.") from error
    except (ParseError, ValueError, LookupError) as error:
        raise GarmrecError(f"{path.name} cannot be read as XML: {error}.") from error
    report.notes.append(f"Read {len(rows):,} rows of {path.name}.")
    return rows


def _cells(product: Element) -> dict[str, str]:
    """Google's own attributes count before those of RSS or Atom, and the first of several."""
    cells: dict[str, str] = {}
    for child in sorted(product, key=lambda child: "base.google.com" not in child.tag):
        value = (child.text or "").strip() or child.get("href", "")
        if value:
            cells.setdefault(_name(child), unicodedata.normalize("NFC", value))
    return cells


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _unfold(rows: list[Row], report: Report) -> list[Row]:
    for cells in map(Cells, rows):
        category = cells["google_product_category"]
        cells["google_product_category"] = _CATEGORIES.get(category, category)
        cells[_TYPE] = cells["product_type", "google_product_category"]
        start, _, end = cells["sale_price_effective_date"].partition("/")
        cells[shop.SALE_PRICE] = shop.on_sale(cells["sale_price"], start.strip(), end.strip())
    return rows


SHOP = Shop(
    "google",
    marks=(("id", "title", "image_link"),),
    unfold=_unfold,
    columns={
        "category": (_TYPE,),
        "slot": ("google_product_category",),
        "sale_price": (shop.SALE_PRICE,),
    },
)
