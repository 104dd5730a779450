"""One importer a file. Each has `detect(root)` and `read(root, options)`.

A table of products is known by its columns and not by its name, so `products` is tried apart.
"""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from garmrec.catalog.draft import Draft
from garmrec.catalog.importers import (
    gpbpr,
    iqon,
    mango,
    maryland,
    own_tables,
    photo_folder,
    polyvore_outfits,
    polyvore_u,
    products,
    tables,
)
from garmrec.catalog.importers.options import Options, folders, visible
from garmrec.catalog.importers.products import exports, roles
from garmrec.catalog.importers.products.exports import SHOPS
from garmrec.errors import GarmrecError

#: In the order in which they are tried.
LAYOUTS: dict[str, ModuleType] = {
    "tables": own_tables,
    "mango": mango,
    "polyvore-u": polyvore_u,
    "polyvore-outfits": polyvore_outfits,
    "maryland": maryland,
    "iqon3000": iqon,
    "gpbpr": gpbpr,
    "photos": photo_folder,
}


def read(options: Options, layout: str | None = None) -> tuple[str, Draft]:
    """Find the layout, in the source's folder or up to two levels inside it, and read it."""
    name, draft = _read(options, layout)
    slots = {tables.keyword(kind): slot for kind, slot in options.slots.items()}
    given = {"site": options.site, "columns": roles.checked(options.columns), "slots": slots}
    draft.choices = {choice: value for choice, value in given.items() if value}
    site = "" if options.site else options.remembered.site
    if site and any(item.offer.link for item in draft.items.values()):
        draft.report.notes.append(f"The shop's address is as before: {site}")
    return name, draft


def _read(options: Options, layout: str | None) -> tuple[str, Draft]:
    if layout is not None and layout not in (*LAYOUTS, *SHOPS):
        known = ", ".join([*LAYOUTS, *SHOPS])
        raise GarmrecError(f"There is no format {layout!r}. There are: {known}.")
    name, source = layout or "its", options.source.folder.resolve()
    try:
        if not options.source.table:
            _refuse_a_pack(source)
        if options.source.table and layout not in LAYOUTS:
            return products.read([options.source.table], options, layout)
        located = None if layout in SHOPS else _locate(source, layout)
        if not located and layout not in LAYOUTS and (paths := _export(source, options)):
            name, draft = products.read(paths, options, layout)
        else:
            name, root = located or _as_photos(source, layout)
            if name != "tables" and (options.columns or options.slots):
                raise GarmrecError(
                    "Columns and slots can be chosen for a table of products, but the source is "
                    f"in the {name} layout. Give the path of the table itself."
                )
            draft = LAYOUTS[name].read(root, options)
        _report_surroundings(draft, source)
        return name, draft
    except (KeyError, TypeError, AttributeError) as error:
        raise GarmrecError(f"The source does not follow the {name} layout: {error!r}.") from error
    except OSError as error:
        file = Path(error.filename or source).name
        raise GarmrecError(f"{file} cannot be read: {error.strerror}.") from error


def _refuse_a_pack(source: Path) -> None:
    """It would pass for a folder of photos, because it holds the previews of its trainings."""
    for label in (root / "pack.json" for level in _levels(source) for root in level):
        if label.is_file() and b'"checksums"' in label.read_bytes():
            raise GarmrecError(
                "The source is a pack, so use unpack: `garmrec unpack FILE`, or Move on the Data "
                "page."
            )


def _report_surroundings(draft: Draft, source: Path) -> None:
    """What lies in the source, but outside the folder in which the layout was found."""
    way_in = [draft.root, *draft.root.parents]
    for folder in way_in[1 : way_in.index(source) + 1]:
        for path in visible(source, folder.iterdir()):
            if path not in way_in:
                cause = "files and folders outside the folder that holds the catalog"
                draft.report.skip(cause, str(path.relative_to(source)))


def _levels(source: Path) -> Iterator[list[Path]]:
    """The source, the folders in it, and the folders in those."""
    level = [source]
    for _ in range(3):
        yield level
        level = [Path(entry.path) for parent in level[:20] for entry in folders(parent)][:100]


def _locate(source: Path, layout: str | None) -> tuple[str, Path] | None:
    for level in _levels(source):
        for name in [layout] if layout else [n for n in LAYOUTS if n != "photos"]:
            if roots := [root for root in level if LAYOUTS[name].detect(root)]:
                _refuse_several(roots)
                return name, roots[0]
    return None


def _export(source: Path, options: Options) -> list[Path]:
    for level in _levels(source):
        if found := [paths for root in level if (paths := exports.in_folder(root, options))]:
            _refuse_several([paths[0].parent for paths in found])
            return found[0]
    return []


def _refuse_several(roots: list[Path]) -> None:
    if len(roots) > 1:
        both = " and ".join(root.name for root in roots[:2])
        raise GarmrecError(f"The source holds several catalogs ({both}). Import one.")


def _as_photos(source: Path, layout: str | None) -> tuple[str, Path]:
    """What is left when no other layout fits."""
    if layout is None and tables.find(source, "outfits"):
        raise GarmrecError("The source has an outfits table, but no items.csv or items.xlsx.")
    if layout is None and photo_folder.detect(source):
        return "photos", source
    raise GarmrecError(
        f"The source is not in the {layout} layout."
        if layout
        else "The source has neither photos nor a known layout. Give a shop's export, or put "
        "items.csv (id, slot, image) and outfits.csv (outfit, item) beside the photos."
    )
