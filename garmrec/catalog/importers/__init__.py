"""One importer a file. Each has `detect(root)` and `read(root, options)`."""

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
    tables,
)
from garmrec.catalog.importers.options import Options, folders, visible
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


def read(source: Path, options: Options, layout: str | None = None) -> tuple[str, Draft]:
    """Find the layout, in the folder or up to two levels inside it, and read it."""
    if layout is not None and layout not in LAYOUTS:
        raise GarmrecError(f"There is no format {layout!r}. There are: {', '.join(LAYOUTS)}.")
    name, source = layout or "its", source.resolve()
    try:
        name, root = _locate(source, layout)
        draft = LAYOUTS[name].read(root, options)
        _report_surroundings(draft, source)
        return name, draft
    except (KeyError, TypeError, AttributeError) as error:
        raise GarmrecError(f"The source does not follow the {name} layout: {error!r}.") from error
    except OSError as error:
        file = Path(error.filename or source).name
        raise GarmrecError(f"{file} cannot be read: {error.strerror}.") from error


def _report_surroundings(draft: Draft, source: Path) -> None:
    """What lies in the source, but outside the folder in which the layout was found."""
    way_in = [draft.root, *draft.root.parents]
    for folder in way_in[1 : way_in.index(source) + 1]:
        for path in visible(source, folder.iterdir()):
            if path not in way_in:
                cause = "files and folders outside the folder that holds the catalog"
                draft.report.skip(cause, str(path.relative_to(source)))


def _locate(source: Path, layout: str | None) -> tuple[str, Path]:
    level = [source]
    for _ in range(3):
        for name in [layout] if layout else [n for n in LAYOUTS if n != "photos"]:
            roots = [root for root in level if LAYOUTS[name].detect(root)]
            if len(roots) > 1:
                both = " and ".join(root.name for root in roots[:2])
                raise GarmrecError(f"The source holds several catalogs ({both}). Import one.")
            if roots:
                return name, roots[0]
        level = [Path(entry.path) for parent in level[:20] for entry in folders(parent)][:100]
    if layout is None and tables.find(source, "outfits"):
        raise GarmrecError("The source has an outfits table, but no items.csv or items.xlsx.")
    if layout is None and photo_folder.detect(source):
        return "photos", source
    raise GarmrecError(
        f"The source is not in the {layout} layout."
        if layout
        else "The source has neither photos nor a known layout. For your own data, put items.csv "
        "(id, slot, image) and outfits.csv (outfit, item) beside the photos."
    )
