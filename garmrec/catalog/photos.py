"""A catalog's photos, packed end to end in a few large files."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.catalog.draft import Draft, Item, Offer
from garmrec.errors import PhotoError
from garmrec.progress import Progress
from garmrec.workspace import catalogs, formats
lazy from garmrec.vision import cleaning, decode

#: A file up to this size is kept byte for byte; a larger one is stored at working size.
_KEEP_BYTES = 120_000
_BROWSER_FORMATS = (b"\xff\xd8", b"\x89P", b"RI")
_LABELS = ["slot", "id", "text", "category", "colour", "shade", "group", "model"]
_PLACES = ["digest", "offset", "length", "thumbnail_length"]


class Packed(NamedTuple):
    """A photo ready to be stored. An empty thumbnail means that the photo is small enough."""

    digest: str
    photo: bytes
    thumbnail: bytes


def prepare(data: bytes) -> Packed:
    """Check a photo file by decoding it, and make its thumbnail."""
    photo = decode.decode(data)
    if len(data) > _KEEP_BYTES:
        data = decode.encode(photo, quality=95)
    tiny = max(photo.size) <= (256 if photo.mode == "RGBA" else 100) and data.startswith(
        _BROWSER_FORMATS
    )
    thumbnail = b"" if tiny else decode.encode(cleaning.thumbnail(photo), quality=80)
    return Packed(hashlib.sha256(data).hexdigest()[:24], data, thumbnail)


def read(pack: Path, offset: int, length: int) -> bytes:
    """One stored picture."""
    with pack.open("rb") as file:
        file.seek(offset)
        picture = file.read(length)
    if len(picture) < length:
        raise formats.DamagedError(pack, catalogs.REMEDY)
    return picture


def thumbnail(pack: Path, offset: int, length: int, thumbnail_length: int) -> bytes:
    """The picture for show: the thumbnail that follows a photo, or a small photo itself."""
    if thumbnail_length:
        return read(pack, offset + length, thumbnail_length)
    return read(pack, offset, length)


def pack_items(draft: Draft, pack: Path, progress: Progress) -> pd.DataFrame:
    """The item table. An item whose photo is missing or broken is reported and left out."""
    items = list(draft.items.values())
    if all(item.photo is None for item in items):
        kept, places = items, [("", 0, 0, 0)] * len(items)
    else:
        kept, places = [], []
        with pack.open("wb") as file:
            for done, (item, packed) in enumerate(_prepared(items, draft.root)):
                progress("Reading photos", done + 1, len(items))
                if isinstance(packed, str):
                    draft.report.skip(f"items with an unusable photo: {packed}", item.id)
                    continue
                kept.append(item)
                places.append(
                    (packed.digest, file.tell(), len(packed.photo), len(packed.thumbnail))
                )
                file.write(packed.photo + packed.thumbnail)
    table = pd.DataFrame(
        {name: [getattr(item, name) for item in kept] for name in _LABELS}, dtype=str
    )
    table["model"] = table["model"].where(table["model"] != "", table["id"])
    table["shade"] = table["shade"].where(table["shade"] != "", table["colour"])
    offers = pd.DataFrame([item.offer for item in kept], columns=Offer._fields)
    table = table.join(offers.astype(dict.fromkeys(Offer._fields, str) | {"price": float}))
    table[_PLACES] = pd.DataFrame(places, columns=_PLACES)
    return table.assign(pack=0, added=False, loose=np.array([item.loose for item in kept], bool))


def copy(items: pd.DataFrame, packs: list[Path], folder: Path) -> pd.DataFrame:
    """Write packs of the same names with these items' photos only. Returns the items there."""
    lengths = items["length"] + items["thumbnail_length"]
    for number, pack in enumerate(packs):
        with (folder / pack.name).open("wb") as file:
            own = items["pack"] == number
            for offset, length in zip(items["offset"][own], lengths[own], strict=True):
                file.write(read(pack, offset, length))
    return items.assign(offset=lengths.groupby(items["pack"]).cumsum() - lengths)


def _prepared(items: list[Item], root: Path) -> Iterator[tuple[Item, Packed | str]]:
    """Each item with its photo ready to store, or with the reason why it is not."""
    inside = os.path.join(root.resolve(), "")  # noqa: PTH118

    def read_and_prepare(item: Item) -> Packed | str:
        try:
            if isinstance(item.photo, bytes):
                return prepare(item.photo)
            if isinstance(item.photo, Path):
                return prepare(decode.read_file(item.photo))
            if not item.photo:
                return "No photo is named."
            path = os.path.realpath(item.photo)
            if not path.startswith(inside):
                return "The file lies outside the source folder."
            return prepare(decode.read_file(Path(path)))
        except (PhotoError, ValueError) as error:
            return str(error)

    with ThreadPoolExecutor(min(8, os.process_cpu_count() or 1)) as pool:
        for start in range(0, len(items), 512):
            groups = [items[i : i + 16] for i in range(start, min(start + 512, len(items)), 16)]
            results = pool.map(lambda group: [read_and_prepare(item) for item in group], groups)
            for group, packed in zip(groups, results, strict=True):
                yield from zip(group, packed, strict=True)
