"""A team's own tables: items and outfits, as CSV or .xlsx."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import SLOT_WORDS, Options, split_name
from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS


def detect(root: Path) -> bool:
    return tables.find(root, "items") is not None


def read(root: Path, options: Options) -> Draft:
    items, outfits = tables.find(root, "items"), tables.find(root, "outfits")
    if items is None:
        raise GarmrecError("The source has no items.csv or items.xlsx.")
    draft = Draft(root)
    others = _read_items(draft, items, options)
    if outfits is None:
        draft.report.notes.append("There is no outfits table, so this catalog cannot be trained.")
    else:
        _read_outfits(draft, outfits, options, others)
    return draft


def _read_items(draft: Draft, path: Path, options: Options) -> set[str]:
    """Add the items, and return the ids of those in other slots."""
    others: set[str] = set()
    first_rows: dict[Key, int] = {}
    spellings: dict[tuple[str, str], str] = {}
    listing = cache(_listing)
    for number, row in tables.read(path, ("id", "slot", "image"), encoding=options.encoding):
        where, slot = f"{path.name}, row {number}", SLOT_WORDS.get(tables.keyword(row["slot"]))
        if slot is None or not row["id"]:
            others.add(row["id"])
            cause = "whose slot is not top, bottom or shoes" if row["id"] else "without an id"
            draft.report.skip(f"items {cause}", f"{where}: {row['id']} ({row['slot']})")
            continue
        _refuse_mangled(row["id"], where)
        # Red, RED and red are one colour, under the spelling that comes first.
        category, colour, group = (
            spellings.setdefault((name, row.get(name, "").casefold()), row.get(name, ""))
            for name in ("category", "colour", "group")
        )
        photo = draft.root
        for part in re.split(r"[\\/]", row["image"]):
            photo /= (
                listing(photo).get(_folded(part), part) if not (photo / part).exists() else part
            )
        absolute = Path(row["image"]).is_absolute()
        image = row["image"] and str(row["image"] if absolute else photo)
        item = Item(slot, row["id"], image, row.get("text", ""), category, colour, group)
        key = draft.add(item)
        if draft.items[key] != item:
            raise GarmrecError(
                f"{where}: the id {item.id!r} is in row {first_rows[key]} too, with other values."
            )
        first_rows.setdefault(key, number)
    return others


def _read_outfits(draft: Draft, path: Path, options: Options, others: set[str]) -> None:
    pieces: dict[str, list[Key]] = defaultdict(list)
    facts: dict[str, dict[str, str]] = defaultdict(dict)
    unpadded = {item_id.lstrip("0"): item_id for _, item_id in draft.items}
    for number, row in tables.read(path, ("outfit", "item"), encoding=options.encoding):
        where, name, item_id = f"{path.name}, row {number}", row["outfit"], row["item"]
        if not item_id:
            draft.report.skip("outfit rows without an item", where)
            continue
        if not name:
            raise GarmrecError(f"{where}: the outfit is not named. Fill it in on every row.")
        given = {"user": row.get("user", ""), "split": split_name(row.get("split", ""), where)}
        for column, value in given.items():
            if value and facts[name].setdefault(column, value) != value:
                raise GarmrecError(
                    f"{where}: the outfit {name!r} has the {column} {value!r} here and "
                    f"{facts[name][column]!r} above."
                )
        keys = [(slot, item_id) for slot in SLOTS if (slot, item_id) in draft.items]
        if len(keys) > 1:
            keys = [
                key for key in keys if key[0] == SLOT_WORDS.get(tables.keyword(row.get("slot", "")))
            ]
            if not keys:
                raise GarmrecError(
                    f"{where}: the id {item_id!r} is in two slots. Add a slot column to this table."
                )
        if not keys and item_id not in others:
            _refuse_mangled(item_id, where)
            if item_id.isdigit() and item_id.lstrip("0") in unpadded:
                raise GarmrecError(
                    f"{where}: the item {item_id!r} is unknown, but "
                    f"{unpadded[item_id.lstrip('0')]!r} "
                    "exists. A spreadsheet may have dropped leading zeros; save the column as text."
                )
            draft.report.skip("outfit rows with an unknown id", f"{where}: {item_id}")
        pieces[name] += keys
    for name, worn in pieces.items():
        draft.wear(name, worn, **facts[name])


def _refuse_mangled(item_id: str, where: str) -> None:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", item_id):
        raise GarmrecError(
            f"{where}: a spreadsheet has rounded the id to {item_id}. Save the column as text."
        )


def _listing(folder: Path) -> dict[str, str]:
    """Names by how Windows and macOS match them, for a table that was written there."""
    return {_folded(name): name for name in (os.listdir(folder) if folder.is_dir() else ())}  # noqa: PTH208


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
