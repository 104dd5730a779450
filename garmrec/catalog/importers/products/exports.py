"""A table of products: where it lies, its header, and which shop wrote it."""

import re
from dataclasses import dataclass
from pathlib import Path

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options, visible
from garmrec.catalog.importers.products import google, magento, roles, shopify, woocommerce
from garmrec.catalog.importers.products.shop import Shop
from garmrec.catalog.importers.tables import Row, Table
from garmrec.errors import GarmrecError

#: Any other table. Its rows are complete as they are, and its roles go by their usual headers.
ANY = Shop("products", marks=((),), unfold=lambda rows, _: rows)
#: In the order in which they are tried.
SHOPS = {
    shop.name: shop for shop in (shopify.SHOP, woocommerce.SHOP, magento.SHOP, google.SHOP, ANY)
}
#: A folder with more files of these kinds holds something else, such as a label for each photo.
_MOST_TABLES = 50


@dataclass(frozen=True)
class Export:
    """A table's headers by their keys, and its rows with cells by key."""

    headers: dict[str, str]
    rows: list[Row]

    @property
    def shop(self) -> Shop:
        return next(shop for shop in SHOPS.values() if shop.wrote(self.headers))


def read(path: Path, report: Report, options: Options) -> Export:
    """A CSV file, a workbook or an XML feed."""
    if path.suffix.casefold() == ".xml":
        rows = google.read_xml(path, report)
        typed = list(dict.fromkeys(name for _, cells in rows for name in cells))
    else:
        table = Table(path, report, options.encoding)
        typed = _header(table, options)
        if not typed:
            raise GarmrecError(f"{path.name} has no header that names its columns.")
        rows = list(table.rows(tuple(map(tables.keyword, typed))))
        table.report_unread_sheets()
    headers = {roles.key(header): header for header in typed}
    if len(headers) < len(typed):
        twice = next(header for header in typed if headers[roles.key(header)] != header)
        raise GarmrecError(f"{path.name}: the column {twice!r} is there twice.")
    for place, (where, cells) in enumerate(rows):
        rows[place] = where, {roles.key(name): _as_exported(cell) for name, cell in cells.items()}
    return Export(headers, rows)


def _as_exported(cell: str) -> str:
    """A program that took a column for numbers has written its ids and flags as 1.0."""
    return cell[:-2] if cell.endswith(".0") and re.fullmatch(r"-?\d+\.0", cell) else cell


def _header(table: Table, options: Options) -> list[str]:
    """The first row with the most headers that the user named, that are usual, or at all."""
    chosen = [*options.columns.values(), *options.remembered.columns.values()]
    named = {roles.key(header) for header in chosen if header}

    def evidence(cells: list[str]) -> tuple[int, int, int]:
        usual = {roles.usual_role(cell) for cell in cells} - {None}
        # One usual word may as well be a title or a value.
        return len(named & set(map(roles.key, cells))), max(1, len(usual)), len(cells)

    filled = ([cell for cell in cells if cell] for cells in table.first_rows())
    return max(filled, key=evidence, default=[])


def in_folder(folder: Path, options: Options) -> list[Path]:
    """The files of the folder's one export. A shop may split a large one into several."""
    paths = [
        tables.inside(path, folder)
        for path in visible(folder, folder.iterdir())
        if path.suffix.casefold() in (*tables.SUFFIXES, ".xml")
        and path.stem.casefold() != "outfits"
        and path.is_file()
    ]
    by_header: dict[frozenset[str], list[Path]] = {}
    from_a_shop = set()
    for path in paths if len(paths) <= _MOST_TABLES else ():
        if export := _if_of_products(path, options):
            by_header.setdefault(frozenset(export.headers), []).append(path)
            if export.shop is not ANY:
                from_a_shop.add(frozenset(export.headers))
    found = [own for header, own in by_header.items() if header in from_a_shop or not from_a_shop]
    if len(found) > 1:
        raise GarmrecError(
            f"The source holds several tables of products ({found[0][0].name} and "
            f"{found[1][0].name}). Import one of them by its path."
        )
    return found[0] if found else []


def _if_of_products(path: Path, options: Options) -> Export | None:
    """The table, if it is a shop's or has a column of photos."""
    try:
        export = read(path, Report(), options)
    except GarmrecError:
        if path.suffix.casefold() in (".csv", ".tsv") and path.stat().st_size:
            raise
        return None  # text and XML files are seldom meant as tables
    if export.shop is not ANY:
        return export
    if named := roles.checked(options.columns).get("image"):
        return export if roles.key(named) in export.headers else None
    if roles.key(options.remembered.columns.get("image", "")) in export.headers:
        return export
    columns = roles.assign(export.headers, export.rows, known={}, chosen={})
    return export if "image" in columns and len(export.headers) > 1 else None
