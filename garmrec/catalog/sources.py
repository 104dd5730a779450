"""Put whatever is imported on the disk: a folder, a table, an archive or a URL."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import urlsplit

from garmrec.catalog import archives
from garmrec.catalog.archives import MAX_GIGABYTES, Room
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Source
from garmrec.catalog.importers.photo_cells import ZIP_KEEPS_FOLDERS
from garmrec.catalog.links import is_web_address
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.workspace import atomic
lazy from garmrec.catalog import downloads, web

_TABLES = (*tables.ANY_TABLE, ".xml")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@contextmanager
def opened(
    source: str | Path, *, max_gigabytes: float = MAX_GIGABYTES, progress: Progress = silent
) -> Iterator[Source]:
    """The source on the disk. Whatever was downloaded or unpacked is removed afterwards."""
    is_url = str(source).casefold().startswith(("http://", "https://"))
    path = Path(source).expanduser()
    if not is_url and (not str(source) or not path.exists()):
        raise GarmrecError(f"There is no folder or file {str(source)!r}.")
    if not is_url and path.is_dir():
        yield Source(path)
    elif not is_url and path.suffix.casefold() in _TABLES:
        yield _of_table(path)
    else:
        with atomic.scratch() as scratch, writing():
            if is_url:
                yield _downloaded(str(source), scratch, max_gigabytes, progress)
            else:
                yield _of_file(path, path.name, scratch, max_gigabytes, progress)


def writing() -> AbstractContextManager[None]:
    """For a block that writes what is imported: tell a full disk for what it is."""
    return atomic.room("imported")


def gathered(files: list[tuple[str, bytes]], folder: Path) -> Path:
    """Write uploads into a folder. Returns the source: the folder, or a lone archive or table."""
    has_table = any(name.casefold().endswith(_TABLES) for name, _ in files)
    for number, (name, data) in enumerate(files):
        path = folder / (PureWindowsPath(name).name.strip(". ")[-120:] or "file")
        if path.exists() and has_table:
            raise GarmrecError(f"Several files are called {path.name!r}. {ZIP_KEEPS_FOLDERS}")
        path = path.with_stem(f"{path.stem}-{number}") if path.exists() else path
        path.write_bytes(data)
    return path if len(files) == 1 and (has_table or archives.is_archive(path)) else folder


def _of_table(path: Path) -> Source:
    """A table brings the photos that it names from its folder, and no others."""
    path = path.absolute()
    if path.suffix.casefold() not in (*tables.SUFFIXES, ".xml"):
        raise GarmrecError(
            f"{path.name} is a table of a kind that is not read. Save it as CSV or .xlsx."
        )
    if path.stem.casefold() not in ("items", "outfits"):
        return Source(path.parent, table=path)
    if tables.find(path.parent, "items") is None:
        raise GarmrecError(
            f"{path.name} is a table that cannot be imported alone. Put items.csv (id, slot, "
            "image) beside it, or name the shop's export."
        )
    return Source(path.parent)  # naming one of these two imports both


def _downloaded(url: str, scratch: Path, max_gigabytes: float, progress: Progress) -> Source:
    if not is_web_address(url.replace(" ", "%20")):
        raise GarmrecError(f"{url!r} is not a valid address.")
    file = scratch / "download"
    try:
        origin = downloads.download(url, file, Room(max_gigabytes, scratch), progress)
    except web.WebError as error:
        raise GarmrecError(f"The download failed. {error} Nothing was imported.") from error
    name = PurePosixPath(urlsplit(origin.url).path).name
    source = _of_file(file, name, scratch, max_gigabytes, progress)
    return replace(source, url=origin.url if source.table else "", trusted=origin.trusted)


def _of_file(
    file: Path, name: str, scratch: Path, max_gigabytes: float, progress: Progress
) -> Source:
    """An archive or a table, told by its content, as a folder inside `scratch`."""
    folder, room = scratch / "source", Room(max_gigabytes, scratch)
    folder.mkdir()
    if archives.is_one_gzipped_file(file):
        archives.gunzip(file, scratch / "unpacked", room)
        file = scratch / "unpacked"
    if archives.is_archive(file) and not _is_workbook(file):
        archives.unpack(file, folder, room, progress)
        return Source(folder)
    stem = re.sub(r"[^\w-]", "", name.partition(".")[0])[:60] or "feed"
    table = folder / f"{stem}{_table_suffix(file)}"
    atomic.link_or_copy(file, table)
    return Source(folder, table=table)


def _is_workbook(file: Path) -> bool:
    with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(file) as zipped:
        return "xl/workbook.xml" in zipped.namelist()
    return False


def _table_suffix(file: Path) -> str:
    """What kind of table a file holds. A feed's address seldom says."""
    if _is_workbook(file):
        return ".xlsx"
    with file.open("rb") as content:
        start = content.read(1024)
    if not start or (b"\0" in start and not start.startswith(_UTF16_MARKS)):
        raise GarmrecError(
            "The source is neither a folder nor a table, nor a zip or tar archive. Put photos and "
            "tables in a folder, and import that."
        )
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if text.startswith((b"<!doctype html", b"<html")):
        raise GarmrecError("The source is a web page. Give the address of the file itself.")
    return ".xml" if text.startswith(b"<") else ".csv"
