"""Make a folder of whatever is imported: a folder, an archive or a URL."""

import errno
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from garmrec.catalog.importers import tables
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.store import atomic

#: The most that is downloaded, and the most that an archive may unpack to.
MAX_GIGABYTES = 50.0
MAX_FILES = 5_000_000
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz2", ".xz", ".txz")
#: How a zip, and a tar under gzip, bzip2 or xz, begins.
_SIGNATURES = (b"PK", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_ENCRYPTED = 0x1
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError)


@contextmanager
def opened(
    source: str | Path, *, max_gigabytes: float = MAX_GIGABYTES, progress: Progress = silent
) -> Iterator[Path]:
    """The source as a folder. Whatever was downloaded or unpacked is removed afterwards."""
    is_url = str(source).casefold().startswith(("http://", "https://"))
    path = Path(source).expanduser()
    if not is_url and (not str(source) or not path.exists()):
        raise GarmrecError(f"There is no folder or file {str(source)!r}.")
    if not is_url and path.is_dir():
        yield path
    elif not is_url and path.suffix.casefold() in tables.ANY_TABLE:
        yield _folder_of_table(path)
    else:
        with atomic.scratch() as scratch, writing():
            if is_url:
                room = _Room(max_gigabytes, scratch)
                path = _download(str(source), scratch / "download", room, progress)
            (scratch / "source").mkdir()
            _unpack(path, scratch / "source", _Room(max_gigabytes, scratch), progress)
            yield scratch / "source"


@contextmanager
def writing() -> Iterator[None]:
    """Tell a full disk for what it is."""
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise GarmrecError(
            "The disk is full, so nothing was imported. Free some space, or set GARMREC_HOME to a "
            "folder on another disk."
        ) from error


def gathered(files: list[tuple[str, bytes]], folder: Path) -> Path:
    """Write uploaded files into a folder. Returns the source: the folder, or a lone archive."""
    for number, (name, data) in enumerate(files):
        path = folder / (PureWindowsPath(name).name.strip(". ")[-120:] or "file")
        path = path.with_stem(f"{path.stem}-{number}") if path.exists() else path
        path.write_bytes(data)
    lone = len(files) == 1 and path.suffix.casefold() in _ARCHIVES
    return path if lone else folder


def _folder_of_table(path: Path) -> Path:
    """Naming one of the two tables imports both, with the photos that they name and no others."""
    folder = path.absolute().parent
    items = tables.find(folder, "items")
    if items is None or path.absolute() not in (items, tables.find(folder, "outfits")):
        raise GarmrecError(
            f"{path.name} is a table, which cannot be imported alone. Put items.csv (id, slot, "
            "image) and outfits.csv (outfit, item) beside the photos, and import that folder."
        )
    return folder


class _Room:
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


def _download(url: str, target: Path, room: _Room, progress: Progress) -> Path:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
            if response.is_error:
                raise GarmrecError(f"The server answered {response.status_code} for that URL.")
            total = int(response.headers.get("content-length", 0))
            with target.open("wb") as file:
                for chunk in response.iter_bytes(1 << 20):
                    room.check(max(total, file.tell() + len(chunk)))
                    file.write(chunk)
                    progress("Downloading", file.tell(), max(total, file.tell()))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise GarmrecError(
            f"The download failed or broke off ({error}). Nothing was imported."
        ) from error
    return target


def _unpack(archive: Path, target: Path, room: _Room, progress: Progress) -> None:
    with archive.open("rb") as file:
        start = file.read(262)
    if not (start.startswith(_SIGNATURES) or start.endswith(b"ustar") or _opens(archive)):
        raise GarmrecError(
            "The source is neither a folder nor a zip or tar archive. Put photos and tables in a "
            "folder, and import that."
        )
    written = 0
    try:
        for count, (name, size, total, member) in enumerate(_members(archive)):
            written += size
            room.check(max(written, total))
            if count >= MAX_FILES:
                raise GarmrecError(f"The archive holds more than {MAX_FILES:,} files.")
            _write(name, member, target)
            progress("Unpacking", written, max(total, written))
    except NotImplementedError as error:
        raise GarmrecError(
            f"The archive is packed in a way that cannot be read ({error}). Unpack it, and import "
            "the folder."
        ) from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            raise
        if isinstance(error, OSError) and error.filename:
            cause = f"{Path(error.filename).name!r} cannot be unpacked: {error.strerror}."
            raise GarmrecError(cause) from error
        raise GarmrecError("The archive is cut off or damaged, or is no zip or tar.") from error


def _opens(archive: Path) -> bool:
    return zipfile.is_zipfile(archive) or tarfile.is_tarfile(archive)


def _write(name: str, member: IO[bytes], target: Path) -> None:
    relative = PurePosixPath(name.replace("\\", "/"))
    if relative.is_absolute() or ".." in relative.parts or PureWindowsPath(name).drive:
        raise GarmrecError(f"The archive would write outside its folder: {name!r}.")
    (target / relative).parent.mkdir(parents=True, exist_ok=True)
    with member, (target / relative).open("wb") as copy:
        shutil.copyfileobj(member, copy)


def _members(archive: Path) -> Iterator[tuple[str, int, int, IO[bytes]]]:
    """Name, size, the size of all (0 if unknown) and content of each plain file. No links."""
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with _open_zip(archive) as zipped:
            total = sum(member.file_size for member in zipped.filelist)
            for member in zipped.filelist:
                if member.flag_bits & _ENCRYPTED:
                    raise GarmrecError(
                        "The archive is locked with a password. Unpack it, and import the folder."
                    )
                folder = member.filename.endswith(("/", "\\"))
                if not folder and not stat.S_ISLNK(member.external_attr >> 16):
                    yield member.filename, member.file_size, total, zipped.open(member)
    else:
        with tarfile.open(archive) as tarred:
            for entry in tarred:
                if entry.isfile() and (file := tarred.extractfile(entry)):
                    yield entry.name, entry.size, 0, file


def _open_zip(archive: Path) -> zipfile.ZipFile:
    """`zip` and macOS write names in UTF-8 without saying so; Windows writes the format's own."""
    try:
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)
