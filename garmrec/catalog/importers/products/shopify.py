"""Shopify's product CSV, under its older headers (Handle) and its newer ones (URL handle).

A product's rows share a handle. Only the first has its title, type and the names of its options.
Further rows are variants, or hold nothing but another photo.
"""

from urllib.parse import quote

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import garment_words
from garmrec.catalog.importers.products import shop
from garmrec.catalog.importers.products.shop import Cells, Shop
from garmrec.catalog.importers.tables import Row

_HANDLE = ("Handle", "URL handle")
_SKU = ("Variant SKU", "SKU")
_PRICE = ("Variant Price", "Price")
_QUANTITY = ("Variant Inventory Qty", "Inventory quantity")
_TRACKER = ("Variant Inventory Tracker", "Inventory tracker")
_POLICY = ("Variant Inventory Policy", "Continue selling when out of stock")
_VARIANT_PHOTO = ("Variant Image", "Variant image URL")
_PHOTO = ("Image Src", "Product image URL")
_OPTION_VALUES = ("Option1 Value", "Option2 Value", "Option3 Value")
_CATEGORY = ("Product Category", "Google Shopping / Google Product Category")
_GENDER = ("Google Shopping / Gender", "Target gender (product.metafields.shopify.target-gender)")
_AGE = ("Google Shopping / Age Group", "Age group (product.metafields.shopify.age-group)")
_OF_A_VARIANT = (*_SKU, *_PRICE, *_QUANTITY, *_TRACKER, *_POLICY, *_VARIANT_PHOTO, *_OPTION_VALUES)


def _unfold(rows: list[Row], report: Report) -> list[Row]:
    products: dict[str, list[Cells]] = {}
    for cells in map(Cells, rows):
        products.setdefault(cells[_HANDLE] or cells["Title"] or cells.where, []).append(cells)
    variants = []
    for handle, own in products.items():
        titled = next((cells for cells in own if cells["Title"]), own[0])
        product = Cells((titled.where, dict(titled.by_key)))
        with_photo = [cells for cells in own if cells[_PHOTO]]
        first = [cells for cells in with_photo if cells["Image Position"] == "1"] or with_photo
        for cells in own:
            if product["Status"].casefold() in ("draft", "archived"):
                report.skip(shop.UNPUBLISHED_ROWS, f"{cells.where}: {handle}")
            elif cells is not titled and not cells[(*_OPTION_VALUES, *_SKU, *_PRICE)]:
                report.skip("rows that only add a photo", f"{cells.where}: {handle}")
            else:
                cells[shop.PRODUCT] = handle
                cells[shop.PRODUCT_PHOTO] = first[0][_PHOTO] if first else ""
                variants.append(_completed(cells, product))
    return variants


def _completed(cells: Cells, product: Cells) -> Row:
    cells.inherit(product, but=_OF_A_VARIANT)
    for number in (1, 2, 3):
        if cells[f"Option{number} Value"] != "Default Title":
            cells.set_option(cells[f"Option{number} Name"], cells[f"Option{number} Value"])
    # A shop with several locations exports no quantities, and so leaves the stock unknown.
    untracked = cells.has(_TRACKER) and not cells[_TRACKER]
    always_sold = untracked or cells[_POLICY].casefold() in ("continue", "true")
    cells[shop.ORDERABLE] = "yes" if always_sold else cells[_QUANTITY]
    cells[shop.AUDIENCE] = garment_words.audience_of(cells[_GENDER] or cells["Tags"], stated=False)
    cells[shop.PAGE] = f"products/{quote(cells[_HANDLE])}" if cells[_HANDLE] else ""
    return cells.row


SHOP = Shop(
    "shopify",
    marks=(("Handle", "Image Src"), ("Handle", "Variant Price"), ("URL handle",)),
    unfold=_unfold,
    columns={
        "id": _SKU,
        "model": (shop.PRODUCT,),
        "text": ("Title",),
        "category": ("Type", *_CATEGORY),
        "slot": _CATEGORY,
        "colour": (shop.COLOUR, "Color (product.metafields.shopify.color-pattern)"),
        "size": (shop.SIZE,),
        "image": (*_VARIANT_PHOTO, shop.PRODUCT_PHOTO),
        "other_image": (shop.PRODUCT_PHOTO,),
        "price": _PRICE,
        "stock": (shop.ORDERABLE,),
        "audience": (shop.AUDIENCE,),
        "age": _AGE,
    },
)
