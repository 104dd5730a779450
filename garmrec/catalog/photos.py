"""A catalog's photos, packed end to end in a few large files."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from garmrec.workspace import catalogs, formats
lazy from garmrec.vision import cleaning, decode

#: A file up to this size is kept byte for byte; a larger one is stored at working size.
_KEEP_BYTES = 120_000
_BROWSER_FORMATS = (b"\xff\xd8", b"\x89P", b"RI")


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
