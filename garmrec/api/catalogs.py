"""Making, changing and moving catalogs."""

from __future__ import annotations

from pathlib import Path

from garmrec.progress import Progress, silent
lazy from garmrec.catalog.importers.options import Choices
lazy from garmrec.jobs import catalogs as importing
lazy from garmrec.jobs import undoing
lazy from garmrec.jobs.packs import arrival, departure
lazy from garmrec.jobs.packs.arrival import Unpacked
lazy from garmrec.jobs.packs.departure import Packed
lazy from garmrec.workspace import catalogs


def import_catalog(
    source: str | Path,
    name: str,
    *,
    format: str | None = None,
    replace: bool = False,
    add: bool = False,
    borrow: str | None = None,
    encoding: str | None = None,
    variant: str | None = None,
    columns: dict[str, str] | None = None,
    slots: dict[str, str] | None = None,
    site: str = "",
    max_gb: float = 50,
    dry_run: bool = False,
    progress: Progress = silent,
) -> catalogs.Manifest:
    """Make a catalog of a folder, a table, an archive or a URL.

    Args:
        source: Its path or address.
        name: What to call the catalog.
        format: tables, shopify, woocommerce, magento, google, products, photos, mango, iqon3000,
            gpbpr, polyvore-u, polyvore-outfits or maryland. By default it is detected.
        replace: Put the source in the place of the catalog of that name.
        add: Add the source's items to the catalog of that name, or correct them.
        borrow: The catalog whose model to show it with. By default, a source without outfits
            borrows the newest model that was trained on photos.
        encoding: That of the tables. By default it is detected.
        variant: 630, 53, 519 or 32 of Polyvore-U; disjoint or nondisjoint of Polyvore Outfits.
        columns: Headers by role for a table of products, such as `{"image": "Foto"}`.
        slots: Slots by product type, such as `{"Overshirts": "top", "Capes": "none"}`.
        site: The shop's address, from which the links of its products are made.
        max_gb: The most to download or unpack.
        dry_run: Report, but store nothing.
        progress: Is called with a label, the work done and the total.

    Returns:
        The manifest. Its `counts` say what was kept, and its `report` what was skipped or changed.
    """
    target = importing.Target(name, replace, add, borrow)
    target.check()
    choices = Choices(
        format=format,
        encoding=encoding,
        variant=variant,
        columns=columns or {},
        slots=slots or {},
        site=site,
        max_gigabytes=max_gb,
    )
    with importing.staged(source, choices, progress) as contents:
        return importing.foresee(contents, target) if dry_run else importing.store(contents, target)


def delete_catalog(name: str) -> None:
    """Remove a catalog with its runs and profiles. `undo` brings the last one back."""
    undoing.delete_catalog(name)


def undo(catalog: str | None = None) -> catalogs.Manifest:
    """Take back the last replace or delete of a catalog, or of any.

    Returns:
        The catalog as it is now.
    """
    return undoing.undo(undoing.latest(catalog))


def pack(
    catalog: str, *, out: str | Path, run: str | None = None, progress: Progress = silent
) -> Packed:
    """Write a catalog with its finished runs, profiles, cases and flags as one file.

    Args:
        catalog: The catalog's name.
        out: The file to write. An earlier pack is written over, and any other file is not.
        run: The id of a run to pack alone, without the catalog.
        progress: Is called with a label, the work done and the total.

    Returns:
        What went into the pack. Its `notes` say what stayed behind.
    """
    return departure.pack(catalog, Path(out).expanduser(), run_id=run, progress=progress)


def unpack(
    file: str | Path, *, name: str | None = None, max_gb: float = 50, progress: Progress = silent
) -> Unpacked:
    """Add what this workspace lacks of a pack. Nothing is overwritten.

    Args:
        file: What `pack` wrote.
        name: What to call the pack's catalog or, for a run alone, the catalog that it joins. By
            default, the name in the pack, or the catalog that has the same data.
        max_gb: The most that the pack may unpack to.
        progress: Is called with a label, the work done and the total.

    Returns:
        The catalog's name, the ids that the pack's runs have here, and what was added.
    """
    path = Path(file).expanduser()
    return arrival.unpack(path, name=name, max_gigabytes=max_gb, progress=progress)
