"""Polyvore Outfits (Vasileva et al.), disjoint or nondisjoint."""

from collections.abc import Iterator
from pathlib import Path

lazy from pyarrow import ArrowException
lazy from pyarrow.parquet import ParquetFile

from garmrec.catalog import archives
from garmrec.catalog.catalog import SPLITS
from garmrec.catalog.draft import Draft, Item
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import SLOT_WORDS, Options, read_json
from garmrec.errors import GarmrecError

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
    if not (root / "images").is_dir():
        _unpack_photos(draft, root / "data" / variant, options)
    return draft


def _unpack_photos(draft: Draft, folder: Path, options: Options) -> None:
    """Give the items their photos from the Parquet files in which the set is published."""
    paths = [tables.inside(path, draft.root) for path in sorted(folder.glob("*.parquet"))]
    if not paths:
        raise GarmrecError(
            f"The source has no photos. They belong in data/{folder.name}/*.parquet, or in images/."
        )
    waiting = {item.id: key for key, item in draft.items.items()}
    room, written = archives.Room(options.max_gigabytes, options.scratch), 0
    for path in paths:
        for item_id, photo in _photos_in(path):
            if photo and (key := waiting.pop(item_id, None)):
                written += len(photo)
                room.check(written)
                file = options.scratch / str(len(waiting))
                file.write_bytes(photo)
                draft.items[key] = draft.items[key]._replace(photo=file)
                done = len(draft.items) - len(waiting)
                options.progress("Unpacking", done, len(draft.items))


def _photos_in(path: Path) -> Iterator[tuple[str, bytes | None]]:
    """Each row's id and photo. The photo is bytes, or a record that has them under `bytes`."""
    try:
        with ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=256, columns=["item_id", "image"]):
                for row in batch.to_pylist():
                    photo = row["image"]
                    yield str(row["item_id"]), photo["bytes"] if isinstance(photo, dict) else photo
    except (ArrowException, KeyError, OSError) as error:
        raise GarmrecError(
            f"{path.name} is not a whole Parquet file with the columns item_id and image. A clone "
            "without Git LFS holds only pointers to the files."
        ) from error
