"""A team's own tables: items and outfits, as CSV or .xlsx."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import SLOT_WORDS, Options, split_name, visible
from garmrec.catalog.importers.tables import Table
from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS

#: The required and the optional columns.
_ITEMS = ("id", "slot", "image"), ("text", "category", "colour", "group", "model")
_OUTFITS = ("outfit", "item"), ("user", "split", "slot")


def detect(root: Path) -> bool:
    return tables.find(root, "items") is not None


def read(root: Path, options: Options) -> Draft:
    items_path, outfits_path = tables.find(root, "items"), tables.find(root, "outfits")
    if items_path is None:
        raise GarmrecError("The source has no items.csv or items.xlsx.")
    draft = Draft(root)
    items = Table(items_path, draft.report, options.encoding)
    others = _read_items(draft, items)
    if outfits_path:
        outfits = Table(outfits_path, draft.report, options.encoding)
        _read_outfits(draft, outfits, others)
        outfits.report_unread_sheets()
    elif items.has(_OUTFITS[0]):  # one workbook can hold both tables
        _read_outfits(draft, items, others)
    else:
        draft.report.notes.append("There is no outfits table, so there is nothing to train on.")
    items.report_unread_sheets()
    _report_unused_files(draft, {items_path, outfits_path})
    return draft


def _read_items(draft: Draft, table: Table) -> set[str]:
    """Add the items, and return the ids of those in other slots."""
    others: set[str] = set()
    other_slots: Counter[str] = Counter()
    first_rows: dict[Key, str] = {}
    spellings: dict[tuple[str, str], str] = {}
    listing = cache(_listing)
    for where, row in table.rows(*_ITEMS):
        slot = SLOT_WORDS.get(tables.keyword(row["slot"]))
        if not row["id"]:
            draft.report.skip("items without an id", where)
            continue
        if slot is None:
            others.add(row["id"])
            other_slots[row["slot"]] += 1
            case = f"{where}: {row['id']} has the slot {row['slot']!r}"
            draft.report.skip("items whose slot is not top, bottom or shoes", case)
            continue
        _refuse_mangled(row["id"], where)
        # Red, RED and red are one colour, under the spelling that comes first.
        category, colour, group, model = (
            spellings.setdefault((name, row.get(name, "").casefold()), row.get(name, ""))
            for name in ("category", "colour", "group", "model")
        )
        photo = _photo_path(draft.root, row["image"], listing)
        item = Item(slot, row["id"], photo, row.get("text", ""), category, colour, group, model)
        key = draft.add(item)
        if draft.items[key] != item:
            first = first_rows[key].partition(", ")[2]
            raise GarmrecError(f"{where}: the id {item.id!r} is in {first} too, with other values.")
        if first_rows.setdefault(key, where) != where:
            draft.report.skip("items that repeat an earlier row", f"{where}: {item.id}")
    if other_slots:
        found = ", ".join(f"{slot!r} ({count:,})" for slot, count in other_slots.most_common(12))
        draft.report.notes.append(f"A slot is top, bottom or shoes. These are not: {found}.")
    return others


def _read_outfits(draft: Draft, table: Table, others: set[str]) -> None:
    pieces: dict[str, list[Key]] = defaultdict(list)
    given: dict[str, dict[str, str]] = {"user": {}, "split": {}}
    unpadded = {item_id.lstrip("0"): item_id for _, item_id in draft.items}
    for where, row in table.rows(*_OUTFITS):
        name = unicodedata.normalize("NFKC", row["outfit"])
        if not row["item"]:
            draft.report.skip("outfit rows without an item", where)
            continue
        if not name:
            raise GarmrecError(f"{where}: the outfit is not named. Fill it in on every row.")
        values = {"user": row.get("user", ""), "split": split_name(row.get("split", ""), where)}
        for column, value in values.items():
            if value and given[column].setdefault(name, value) != value:
                raise GarmrecError(
                    f"{where}: the outfit {name!r} has the {column} {value!r} here and "
                    f"{given[column][name]!r} above."
                )
        pieces[name] += _piece(draft, where, row, others, unpadded)
    for name, worn in pieces.items():
        draft.wear(name, worn, user=given["user"].get(name, ""), split=given["split"].get(name, ""))


def _piece(
    draft: Draft, where: str, row: dict[str, str], others: set[str], unpadded: dict[str, str]
) -> list[Key]:
    """The item that a row of an outfit names, or none, with the reason reported."""
    item_id, slot = row["item"], row.get("slot", "")
    keys = [(one, item_id) for one in SLOTS if (one, item_id) in draft.items]
    if not slot and len(keys) + (item_id in others) > 1:
        raise GarmrecError(
            f"{where}: the id {item_id!r} is in two slots. Add a slot column to this table."
        )
    if found := [key for key in keys if not slot or key[0] == SLOT_WORDS.get(tables.keyword(slot))]:
        return found
    if item_id in others:
        cause = "outfit rows whose item is not a top, bottom or shoes"
        draft.report.skip(cause, f"{where}: {item_id}")
    elif keys:
        case = f"{where}: {item_id} has the slot {keys[0][0]!r}, not {slot!r}"
        draft.report.skip("outfit rows that give an item another slot than its own", case)
    else:
        _refuse_mangled(item_id, where)
        if item_id.isdigit() and item_id.lstrip("0") in unpadded:
            raise GarmrecError(
                f"{where}: the item {item_id!r} is unknown, but {unpadded[item_id.lstrip('0')]!r} "
                "exists. A spreadsheet may have dropped leading zeros; save the column as text."
            )
        draft.report.skip("outfit rows with an unknown id", f"{where}: {item_id}")
    return []


def _photo_path(root: Path, cell: str, listing: Callable[[Path], dict[str, str]]) -> str:
    """The file that a cell names, in whatever letter case and with either kind of slash."""
    if not cell:
        return ""
    anchor = Path(cell).anchor if Path(cell).is_absolute() else ""
    path = root / anchor
    for part in re.split(r"[\\/]", cell[len(anchor) :]):
        path /= part if os.path.lexists(path / part) else listing(path).get(_folded(part), part)
    return str(path)


def _report_unused_files(draft: Draft, read: set[Path | None]) -> None:
    """Other tables beside these two, and photos that lie among the items' but are not theirs."""
    from garmrec.vision.decode import SUFFIXES

    for path in visible(draft.root, draft.root.iterdir()):
        if path.suffix.casefold() in tables.ANY_TABLE and path not in read:
            draft.report.skip("tables that are not items or outfits in CSV or .xlsx", path.name)
    named = {os.path.normpath(str(item.photo)) for item in draft.items.values() if item.photo}
    for folder in sorted({Path(photo).parent for photo in named}):
        if folder.is_relative_to(draft.root):
            for path in visible(draft.root, map(folder.joinpath, _listing(folder).values())):
                if path.suffix[1:].casefold() in SUFFIXES and str(path) not in named:
                    relative = path.relative_to(draft.root).as_posix()
                    draft.report.skip("photos that belong to no top, bottom or shoes", relative)


def _refuse_mangled(item_id: str, where: str) -> None:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", item_id):
        raise GarmrecError(
            f"{where}: a spreadsheet has rounded the id to {item_id}. Save the column as text."
        )


def _listing(folder: Path) -> dict[str, str]:
    """Names by how Windows and macOS match them, for a table that was written there."""
    try:
        return {_folded(path.name): path.name for path in folder.iterdir()}
    except (OSError, ValueError):
        return {}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
