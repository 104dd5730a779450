"""The product export of Magento 2 and Adobe Commerce.

A configurable product lists its simple ones, with their options, under configurable_variations.
Attributes such as the colour share the cell additional_attributes.
"""

import re
from urllib.parse import quote

from garmrec.catalog.draft import Report
from garmrec.catalog.importers.products import shop
from garmrec.catalog.importers.products.shop import Cells, Shop
from garmrec.catalog.importers.tables import Row

_SALE = ("special_price", "special_price_from_date", "special_price_to_date")
_DISABLED = ("2", "0")


def _unfold(rows: list[Row], report: Report) -> list[Row]:
    table = [Cells(row) for row in rows]
    in_default_view = {cells["sku"] for cells in table if not cells["store_view_code"]}
    parents: dict[str, tuple[Cells, dict[str, str]]] = {}
    for cells in table:
        for variation in filter(None, cells["configurable_variations"].split("|")):
            options = _pairs(variation)
            parents.setdefault(options.pop("sku", ""), (cells, options))
    with_variants = {parents[cells["sku"]][0]["sku"] for cells in table if cells["sku"] in parents}
    sold = []
    for cells in table:
        case = f"{cells.where}: {cells['sku']}"
        product, options = parents.get(cells["sku"], (cells, {}))
        if cells["store_view_code"] and cells["sku"] in in_default_view:
            report.skip("rows that repeat a product for another store view", case)
        elif cells["product_type"].casefold() in ("grouped", "bundle"):
            report.skip("rows that only group other products", case)
        elif cells["sku"] in with_variants:
            report.skip(shop.PARENT_ROWS, case)
        elif any(own["product_online"] in _DISABLED for own in (cells, product)):
            report.skip(shop.UNPUBLISHED_ROWS, case)
        else:
            sold.append(_completed(cells, product, options))
    return sold


def _completed(cells: Cells, product: Cells, options: dict[str, str]) -> Row:
    attributes = _pairs(product["additional_attributes"]) | _pairs(cells["additional_attributes"])
    for name, value in (attributes | options).items():
        cells.set_option(name, value)
    for own, header in ((cells, "base_image"), (product, shop.PRODUCT_PHOTO)):
        cells[header] = own["base_image", "small_image"].replace("no_selection", "")
    cells[shop.PRODUCT] = product["sku"]
    cells[shop.SALE_PRICE] = shop.on_sale(*(cells[header] for header in _SALE))
    cells[shop.ORDERABLE] = "0" if product["is_in_stock"] == "0" else cells["is_in_stock", "qty"]
    cells[shop.PAGE] = f"{quote(_url_key(product))}.html"
    cells["name"] = product["name"] or cells["name"]
    cells.inherit(product, but=("base_image", *_SALE))
    return cells.row


def _url_key(product: Cells) -> str:
    """Magento makes a missing key of the name."""
    return product["url_key"] or re.sub(r"[\W_]+", "-", product["name"].casefold()).strip("-")


def _pairs(cell: str) -> dict[str, str]:
    """The values of size=XS,color=Black by name. A value may hold commas, or be quoted."""
    pairs = (pair.partition("=") for pair in re.split(r",\s*(?=\w+=)", cell))
    return {name.strip().casefold(): value.strip('" ') for name, _, value in pairs if value}


SHOP = Shop(
    "magento",
    marks=(("sku", "attribute_set_code"), ("sku", "product_type", "base_image")),
    unfold=_unfold,
    columns={
        "id": ("sku",),
        "model": (shop.PRODUCT,),
        "category": ("categories", "attribute_set_code"),
        "slot": ("attribute_set_code",),
        "colour": (shop.COLOUR, "color"),
        "size": (shop.SIZE, "size"),
        "image": ("base_image", shop.PRODUCT_PHOTO),
        "other_image": (shop.PRODUCT_PHOTO,),
        "sale_price": (shop.SALE_PRICE,),
        "stock": (shop.ORDERABLE,),
        "audience": ("(option: gender)", "gender"),
    },
)
