"""Maryland Polyvore (Han et al.)."""

import re
from pathlib import Path

from garmrec.catalog.catalog import SPLITS
from garmrec.catalog.draft import Draft, Item
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options, read_json
from garmrec.slots import Slot

# Ids of category_id.txt.
_CATEGORIES: dict[Slot, str] = {
    "top": "11 15 17 18 19 21 104 252 272 273 275 286 309 341 342 343 4454 4495 4496 4497 4498",
    "bottom": "7 8 9 10 27 28 29 237 238 239 240 241 253 254 255 278 279 280 287 288 310 332 4452 "
    "4458 4459",
    "shoes": "41 42 43 46 47 48 49 50 261 262 263 264 265 266 267 268 291 292 293 294 295 296 297 "
    "298 4464 4465 4522",
}
_SLOTS = {number: slot for slot, numbers in _CATEGORIES.items() for number in numbers.split()}


def detect(root: Path) -> bool:
    return any(_file(root, f"{split}_no_dup.json") for split in SPLITS)


def read(root: Path, options: Options) -> Draft:
    draft = Draft(root)
    listing = _file(root, "category_id.txt")
    lines = tables.text_of(listing, options.encoding).splitlines() if listing else []
    names = {number: name for number, _, name in (line.strip().partition(" ") for line in lines)}
    found = {split: path for split in SPLITS if (path := _file(root, f"{split}_no_dup.json"))}
    for split, path in found.items():
        for outfit in read_json(path, root):
            pieces = []
            for entry in outfit["items"]:
                place, category = f"{outfit['set_id']}/{entry['index']}", str(entry["categoryid"])
                if category not in _SLOTS:
                    draft.report.skip("outfit entries that are not a top, bottom or shoes", place)
                    continue
                thing = re.search(r"tid=(\d+)", entry.get("image", ""))
                photo = root / "images" / f"{place}.jpg"
                item = Item(
                    _SLOTS[category],
                    thing[1] if thing else place,
                    str(photo),
                    entry.get("name") or "",
                    names.get(category, category),
                )
                pieces.append(key := draft.add(item))
                if not Path(str(draft.items[key].photo)).exists():
                    draft.items[key] = item
            draft.wear(str(outfit["set_id"]), pieces, split=split if len(found) > 1 else "")
    return draft


def _file(root: Path, name: str) -> Path | None:
    places = (root / name, root / "label" / name)
    return next((tables.inside(path, root) for path in places if path.exists()), None)
