"""Polyvore Outfits (Vasileva et al.), disjoint or nondisjoint."""

from pathlib import Path

from garmrec.catalog.catalog import SPLITS
from garmrec.catalog.draft import Draft, Item
from garmrec.catalog.importers.options import SLOT_WORDS, Options, read_json

_METADATA = "polyvore_item_metadata.json"


def detect(root: Path) -> bool:
    return (root / _METADATA).exists()


def read(root: Path, options: Options) -> Draft:
    variant = options.choose([v for v in ("disjoint", "nondisjoint") if (root / v).is_dir()])
    metadata = read_json(root / _METADATA, root)
    draft = Draft(root)
    draft.report.notes.append(f"These are the {variant} splits; --variant chooses the others.")
    for split in SPLITS:
        for outfit in read_json(root / variant / f"{split}.json", root):
            pieces = []
            for item_id in (str(entry["item_id"]) for entry in outfit["items"]):
                about = metadata.get(item_id)
                slot = SLOT_WORDS.get(about.get("semantic_category")) if about else None
                if about is None:
                    draft.report.skip("outfit entries with an unknown id", item_id)
                elif slot is None:
                    draft.report.skip("outfit entries that are not a top, bottom or shoes", item_id)
                else:
                    text = about.get("title") or about.get("url_name") or ""
                    photo = str(root / "images" / f"{item_id}.jpg")
                    category = str(about.get("category_id", ""))
                    pieces.append(draft.add(Item(slot, item_id, photo, text, category)))
            draft.wear(str(outfit["set_id"]), pieces, split=split)
    return draft
