"""A team's table of outfits, which has a row for each item of an outfit."""

import unicodedata
from collections import defaultdict

from garmrec.catalog.draft import Draft, Key
from garmrec.catalog.importers import garment_words, tables
from garmrec.catalog.importers.options import split_name
from garmrec.catalog.importers.tables import Table
from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS

REQUIRED = ("outfit", "item")
_OPTIONAL = ("user", "split", "slot")


def read(draft: Draft, table: Table, others: set[str], aliases: dict[str, str]) -> None:
    """Add the table's outfits to a draft that has its items.

    Args:
        draft: The catalog in the making.
        table: The table of outfits.
        others: The ids of what was left out for being no top, bottom or shoes.
        aliases: Items' ids by other ids that stand for them, such as those of their sizes.
    """
    pieces: dict[str, list[Key]] = defaultdict(list)
    given: dict[str, dict[str, str]] = {"user": {}, "split": {}}
    unpadded = {item_id.lstrip("0"): item_id for _, item_id in draft.items}
    for where, row in table.rows(REQUIRED, _OPTIONAL):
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
        row["item"] = aliases.get(row["item"], row["item"])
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
    if found := [key for key in keys if not slot or key[0] == garment_words.kind_of(slot)]:
        return found
    if item_id in others:
        cause = "outfit rows whose item is not a top, bottom or shoes"
        draft.report.skip(cause, f"{where}: {item_id}")
    elif keys:
        case = f"{where}: {item_id} has the slot {keys[0][0]!r}, not {slot!r}"
        draft.report.skip("outfit rows that give an item another slot than its own", case)
    else:
        tables.refuse_rounded(item_id, where)
        if item_id.isdigit() and item_id.lstrip("0") in unpadded:
            raise GarmrecError(
                f"{where}: the item {item_id!r} is unknown, but {unpadded[item_id.lstrip('0')]!r} "
                "exists. A spreadsheet may have dropped leading zeros; save the column as text."
            )
        draft.report.skip("outfit rows with an unknown id", f"{where}: {item_id}")
    return []
