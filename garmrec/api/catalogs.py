"""Making, changing and moving catalogs."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from garmrec.progress import Progress, silent
lazy from garmrec.catalog import editing, history
lazy from garmrec.catalog.catalog import Catalog
lazy from garmrec.catalog.importers.options import Choices
lazy from garmrec.jobs import catalogs as importing
lazy from garmrec.jobs import undoing
lazy from garmrec.jobs.packs import arrival, departure
lazy from garmrec.jobs.packs.arrival import Unpacked
lazy from garmrec.jobs.packs.departure import Packed
lazy from garmrec.workspace import catalogs

#: Is given what would be lost for good, in sentences, before it is. It raises to prevent that.
type Confirm = Callable[[list[str]], object]


def _log(lost: list[str]) -> None:
    logging.getLogger("garmrec").warning("This will be lost for good: %s", " ".join(lost))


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
    confirm: Confirm = _log,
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
        site: The shop's address, from which the links of its products are made. A catalog
            remembers this, its columns and its slots for the next add or replace.
        max_gb: The most to download or unpack.
        dry_run: Report, but store nothing.
        confirm: Is first told what would be lost for good, and may raise. The default logs.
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
    with importing.staged(source, choices, progress, target.remembered()) as contents:
        if dry_run:
            return importing.foresee(contents, target)
        return _confirmed(partial(importing.store, contents, target), confirm)


def remove(
    catalog: str, ids: str | Sequence[str], *, dry_run: bool = False, confirm: Confirm = _log
) -> catalogs.Manifest:
    """Take items out of a catalog. An outfit goes with its top or its bottom.

    Args:
        catalog: The catalog's name.
        ids: Each is ID, or SLOT:ID if several slots have it.
        dry_run: Report, but remove nothing.
        confirm: As for `import_catalog`.

    Returns:
        The manifest. Its `report` has the `changes`.
    """
    opened = Catalog(catalogs.editable(catalog))
    edit = editing.removal(opened, [ids] if isinstance(ids, str) else [str(one) for one in ids])
    return edit.foreseen() if dry_run else _confirmed(edit.commit, confirm)


def delete_catalog(name: str, *, confirm: Confirm = _log) -> None:
    """Remove a catalog with its runs and profiles. `undo` brings back the last three."""
    _confirmed(partial(undoing.delete_catalog, name), confirm)


def undo(
    catalog: str | None = None, *, discard: bool = False, confirm: Confirm = _log
) -> catalogs.Manifest:
    """Take back a catalog's last change or its deletion. Again, it goes a step further back.

    Args:
        catalog: Its name. By default, the catalog that was changed last.
        discard: Instead, remove its history, or all of a deleted catalog, for good.
        confirm: As for `import_catalog`.

    Returns:
        The catalog as it is now. Its `report` has the `action` and the `changes` that were undone.
    """
    kept = undoing.latest(catalog, to_undo=not discard)
    if not discard:
        return undoing.undo(kept)
    confirm(lost := kept.lost_by_discarding())
    return undoing.discard(kept).reporting(action="discard", lost=lost)


def redo(catalog: str) -> catalogs.Manifest:
    """Make the change to a catalog again that was undone last.

    Args:
        catalog: Its name.

    Returns:
        The catalog as it is now. Its `report` has the `action` and the `changes`.
    """
    return undoing.redo(undoing.Kept(catalogs.editable(catalog)))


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


def _confirmed[Result](change: Callable[[list[str]], Result], confirm: Confirm) -> Result:
    """Make a change that is given the losses which are agreed to. No lock is held while asking."""
    try:
        return change([])
    except history.LossError as error:
        lost = error.lost
    confirm(lost)
    return change(lost)
