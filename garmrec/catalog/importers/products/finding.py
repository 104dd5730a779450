"""Find the table of products in a folder."""

from pathlib import Path

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options, visible
from garmrec.catalog.importers.products import exports, roles
from garmrec.errors import GarmrecError

#: A folder with more files of these kinds holds something else, such as a label for each photo.
_MOST_TABLES = 50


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
        if export := _export(path, options):
            by_header.setdefault(frozenset(export.headers), []).append(path)
            if export.shop is not exports.ANY:
                from_a_shop.add(frozenset(export.headers))
    found = [own for header, own in by_header.items() if header in from_a_shop or not from_a_shop]
    if len(found) > 1:
        raise GarmrecError(
            f"The source holds several tables of products ({found[0][0].name} and "
            f"{found[1][0].name}). Import one of them by its path."
        )
    return found[0] if found else []


def _export(path: Path, options: Options) -> exports.Export | None:
    """The table, if it is a shop's or has a column of photos."""
    try:
        export = exports.read(path, Report(), options)
    except GarmrecError:
        if path.suffix.casefold() in (".csv", ".tsv") and path.stat().st_size:
            raise
        return None  # text and XML files are seldom meant as tables
    if export.shop is not exports.ANY:
        return export
    if named := roles.checked(options.columns).get("image"):
        return export if roles.key(named) in export.headers else None
    columns = roles.assign(export.headers, export.rows, known={}, chosen={})
    return export if "image" in columns and len(export.headers) > 1 else None
