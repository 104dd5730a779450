"""Unpack zip, tar and gzip files, within limits and never outside their folder."""

import gzip
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple

from garmrec.errors import GarmrecError
from garmrec.progress import Progress
from garmrec.workspace import atomic

#: The most that is downloaded, and the most that an archive may unpack to.
MAX_GIGABYTES = 50.0
MAX_FILES = 5_000_000
_GZIP = b"\x1f\x8b"
#: How a zip, and a tar under gzip, bzip2, xz or Zstandard, begins.
_SIGNATURES = (b"PK\x03\x04", _GZIP, b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_ENCRYPTED = 0x1
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    OSError,
)


class DamagedArchiveError(GarmrecError):
    """An archive that cannot be read to its end."""


class Room:
    """How much may be written: the user's limit, or less if the disk has less."""

    def __init__(self, max_gigabytes: float, folder: Path) -> None:
        self._limit, self._free = max_gigabytes, shutil.disk_usage(folder).free * 0.9 / 1024**3

    def check(self, size: int) -> None:
        if size / 1024**3 > self._limit:
            raise GarmrecError(
                f"The source is larger than the limit of {self._limit:g} GB (--max-gb)."
            )
        if size / 1024**3 > self._free:
            raise GarmrecError(
                f"The disk is too full for this source: it has room for {self._free:.3g} GB."
            )


class _Member(NamedTuple):
    name: str
    size: int
    content: IO[bytes]
    #: How much of the archive has been gone through, from 0 to 1.
    share: float


def is_archive(path: Path) -> bool:
    """Whether a file is an archive, or the start of one, whatever its name."""
    start = _start(path)
    if start.startswith(_SIGNATURES) or start.endswith(b"ustar"):
        return True
    with _explained():
        return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def unpack(archive: Path, target: Path, room: Room, progress: Progress) -> None:
    """Write the plain files of a zip or tar archive into a folder."""
    written = 0
    with _explained():
        for count, member in enumerate(_members(archive, room)):
            written += member.size
            room.check(written)
            if count >= MAX_FILES:
                raise GarmrecError(f"The archive holds more than {MAX_FILES:,} files.")
            _write(member.name, member.content, target)
            progress("Unpacking", member.share, 1)


def is_one_gzipped_file(path: Path) -> bool:
    """Whether a file is compressed by gzip, and is no tar archive."""
    with _explained():
        return _start(path).startswith(_GZIP) and not tarfile.is_tarfile(path)


def gunzip(packed: Path, target: Path, room: Room) -> None:
    """Write out the one file that gzip has compressed."""
    with _explained(), gzip.open(packed) as content, target.open("wb") as copy:
        while chunk := content.read(1 << 20):
            room.check(copy.tell() + len(chunk))
            copy.write(chunk)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise GarmrecError(
            f"The archive is packed in a way that cannot be read ({error}). Unpack it, and import "
            "the folder."
        ) from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno in atomic.DISK_FULL:
            raise
        if isinstance(error, OSError) and error.filename:
            cause = f"{Path(error.filename).name!r} cannot be unpacked: {error.strerror}."
            raise GarmrecError(cause) from error
        raise DamagedArchiveError(
            "The archive is cut off or damaged, or is no zip or tar."
        ) from error


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(262)


def _write(name: str, member: IO[bytes], target: Path) -> None:
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or PureWindowsPath(name).drive:
        raise GarmrecError(f"The archive would write outside its folder: {name!r}.")
    (target / relative).parent.mkdir(parents=True, exist_ok=True)
    with member, (target / relative).open("wb") as copy:
        shutil.copyfileobj(member, copy)


def _members(archive: Path, room: Room) -> Iterator[_Member]:
    """Each plain file. No links."""
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with _open_zip(archive) as zipped:
            total = sum(member.file_size for member in zipped.filelist)
            room.check(total)
            for done, member in enumerate(zipped.filelist, 1):
                if member.flag_bits & _ENCRYPTED:
                    raise GarmrecError(
                        "The archive is locked with a password. Unpack it, and import the folder."
                    )
                folder = member.filename.endswith(("/", "\\"))
                if not folder and not stat.S_ISLNK(member.external_attr >> 16):
                    share = done / len(zipped.filelist)
                    yield _Member(member.filename, member.file_size, zipped.open(member), share)
    else:
        size = archive.stat().st_size
        with archive.open("rb") as packed, tarfile.open(fileobj=packed) as tarred:
            for entry in tarred:
                if entry.isfile() and (file := tarred.extractfile(entry)):
                    yield _Member(entry.name, entry.size, file, packed.tell() / size)
            # tarfile takes a garbled header for the end. A checksum comes only after the last byte.
            while tarred.fileobj.read(1 << 20):
                room.check(tarred.fileobj.tell())


def _open_zip(archive: Path) -> zipfile.ZipFile:
    """`zip` and macOS write names in UTF-8 without saying so; Windows writes the format's own."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)
