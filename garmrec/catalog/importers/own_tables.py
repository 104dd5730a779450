"""A team's own tables: items and outfits, as CSV or .xlsx."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import garment_words, outfit_table, products, tables
from garmrec.catalog.importers.offers import OfferReader
from garmrec.catalog.importers.options import Options, visible
from garmrec.catalog.importers.photo_cells import PhotoCells
from garmrec.catalog.importers.tables import Table
from garmrec.errors import GarmrecError
lazy from garmrec.vision.decode import SUFFIXES

_REQUIRED = ("id", "slot", "image")
_LABELS = ("category", "colour", "group", "model")
_OPTIONAL = ("text", *_LABELS, "price", "currency", "link", "stock", "audience")


def detect(root: Path) -> bool:
    return tables.find(root, "items") is not None


def read(root: Path, options: Options) -> Draft:
    items_path, outfits_path = tables.find(root, "items"), tables.find(root, "outfits")
    if items_path is None:
        raise GarmrecError("The source has no items.csv or items.xlsx.")
    draft = Draft(root)
    items = Table(items_path, draft.report, options.encoding)
    earlier = options.remembered
    was_mapped = earlier.format == "tables" and (earlier.columns or earlier.slots)
    if options.columns or options.slots or was_mapped or not items.has(_REQUIRED):
        return products.read([items_path], options)[1]
    others = _read_items(draft, items, options)
    if outfits_path:
        outfits = Table(outfits_path, draft.report, options.encoding)
        outfit_table.read(draft, outfits, others, aliases={})
        outfits.report_unread_sheets()
    elif items.has(outfit_table.REQUIRED):  # one workbook can hold both tables
        outfit_table.read(draft, items, others, aliases={})
    else:
        draft.report.notes.append("There is no outfits table, so there is nothing to train on.")
    items.report_unread_sheets()
    _report_unused_files(draft, {items_path, outfits_path})
    return draft


def _read_items(draft: Draft, table: Table, options: Options) -> set[str]:
    """Add the items, and return the ids of those in other slots."""
    others: set[str] = set()
    other_slots: Counter[str] = Counter()
    first_rows: dict[Key, str] = {}
    spellings: dict[tuple[str, str], str] = {}
    rows = list(table.rows(_REQUIRED, _OPTIONAL))
    offers = OfferReader(rows, draft.report, site=options.shop_address)
    for where, row in rows:
        slot = garment_words.kind_of(row["slot"])
        if not row["id"]:
            draft.report.skip("items without an id", where)
            continue
        if slot is None or slot == "none":
            others.add(row["id"])
            other_slots[row["slot"]] += 1
            case = f"{where}: {row['id']} has the slot {row['slot']!r}"
            draft.report.skip("items whose slot is not top, bottom or shoes", case)
            continue
        tables.refuse_rounded(row["id"], where)
        # Red, RED and red are one colour, under the spelling that comes first.
        category, colour, group, model = (
            spellings.setdefault((name, row.get(name, "").casefold()), row.get(name, ""))
            for name in _LABELS
        )
        item = Item(
            slot,
            row["id"],
            photo=row["image"],
            text=row.get("text", ""),
            category=category,
            colour=colour,
            group=group,
            model=model,
            offer=offers.read(where, row),
        )
        key = draft.add(item)
        if draft.items[key] != item:
            first = first_rows[key].partition(", ")[2]
            raise GarmrecError(f"{where}: the id {item.id!r} is in {first} too, with other values.")
        if first_rows.setdefault(key, where) != where:
            draft.report.skip("items that repeat an earlier row", f"{where}: {item.id}")
    if other_slots:
        found = ", ".join(f"{slot!r} ({count:,})" for slot, count in other_slots.most_common(12))
        draft.report.notes.append(f"A slot is top, bottom or shoes. These are not: {found}.")
    photos = PhotoCells(draft, options, [str(item.photo) for item in draft.items.values()])
    found_items = {
        key: item._replace(photo=photo)
        for key, item in draft.items.items()
        if (photo := photos.photo(str(item.photo), item.id)) is not None
    }
    draft.items = found_items
    return others


def _report_unused_files(draft: Draft, read: set[Path | None]) -> None:
    """Other tables beside these two, and photos that lie among the items' but are not theirs."""
    for path in visible(draft.root, draft.root.iterdir()):
        if path.suffix.casefold() in tables.ANY_TABLE and path not in read:
            draft.report.skip("tables that are not items or outfits in CSV or .xlsx", path.name)
    photos = (item.photo for item in draft.items.values())
    named = {os.path.normpath(photo) for photo in photos if photo and isinstance(photo, str)}
    for folder in sorted({Path(photo).parent for photo in named}):
        if folder.is_relative_to(draft.root):
            with suppress(OSError, ValueError):
                for path in visible(draft.root, folder.iterdir()):
                    if path.suffix[1:].casefold() in SUFFIXES and str(path) not in named:
                        relative = path.relative_to(draft.root).as_posix()
                        draft.report.skip("photos that belong to no top, bottom or shoes", relative)
