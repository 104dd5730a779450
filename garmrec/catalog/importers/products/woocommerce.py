"""WooCommerce's product CSV, with its English headers.

A variation names its variable product under Parent, by SKU or as id:123, and takes from it
whatever it leaves empty.
"""

from itertools import count, takewhile

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import garment_words
from garmrec.catalog.importers.products import shop
from garmrec.catalog.importers.products.shop import Cells, Shop
from garmrec.catalog.importers.tables import Row

_ID = "(SKU or ID)"
_SALE = ("Sale price", "Date sale price starts", "Date sale price ends")
#: Private and draft. The exporter puts an apostrophe before a minus sign.
_UNPUBLISHED = ("0", "-1", "'-1", "false")


def _unfold(rows: list[Row], report: Report) -> list[Row]:
    table = [Cells(row) for row in rows]
    products = {name: cells for cells in table for name in _names(cells)}
    parents = {name for cells in table if (name := cells["Parent"])}
    sold = []
    for cells in table:
        case = f"{cells.where}: {cells['SKU', 'ID', 'Name']}"
        product = products.get(cells["Parent"], cells)
        if "grouped" in cells["Type"].casefold():
            report.skip("rows that only group other products", case)
        elif parents.intersection(_names(cells)):
            report.skip(shop.PARENT_ROWS, case)
        elif any(own["Published"].casefold() in _UNPUBLISHED for own in (cells, product)):
            report.skip(shop.UNPUBLISHED_ROWS, case)
        else:
            sold.append(_completed(cells, product))
    return sold


def _names(cells: Cells) -> list[str]:
    """What another row may call this one."""
    names = [cells["SKU"], cells["ID"] and f"id:{cells['ID']}"]
    return [name for name in names if name]


def _completed(cells: Cells, product: Cells) -> Row:
    # The attributes are numbered for each row anew, so they are read before any cell is inherited.
    for own in (product, cells):
        for number in takewhile(lambda n: cells.has((f"Attribute {n} name",)), count(1)):
            value = own[f"Attribute {number} value(s)"]
            if "," not in value:  # a list is the choice that a variable product offers
                cells.set_option(own[f"Attribute {number} name"], value)
    cells[_ID] = cells["SKU", "ID"]
    cells[shop.PRODUCT] = product["Parent", "SKU", "ID"]
    cells[shop.PRODUCT_PHOTO] = product["Images"]
    cells[shop.SALE_PRICE] = shop.on_sale(*(cells[header] for header in _SALE))
    cells[shop.PAGE] = f"?p={product['ID']}" if product["ID"] else ""
    cells["Name"] = product["Name"] or cells["Name"]
    cells.inherit(product, but=("Images", "Stock", *_SALE))
    cells[shop.ORDERABLE] = cells["In stock?", "Stock"]
    stated = cells["(option: gender)", "Tags"]
    cells[shop.AUDIENCE] = garment_words.audience_of(stated, stated=False)
    return cells.row


SHOP = Shop(
    "woocommerce",
    marks=(("Type", "Regular price", "Images"), ("Name", "In stock?", "Images")),
    unfold=_unfold,
    columns={
        "id": (_ID,),
        "model": (shop.PRODUCT,),
        "category": ("Categories",),
        "slot": (),
        "colour": (shop.COLOUR,),
        "size": (shop.SIZE,),
        "image": ("Images", shop.PRODUCT_PHOTO),
        "other_image": (shop.PRODUCT_PHOTO,),
        "sale_price": (shop.SALE_PRICE,),
        "link": ("External URL",),
        "stock": (shop.ORDERABLE,),
        "audience": (shop.AUDIENCE,),
    },
)
