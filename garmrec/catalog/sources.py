"""Make a folder of whatever is imported: a folder, an archive or a URL."""

import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.store import atomic

#: The most that is downloaded, and the most that an archive may unpack to.
MAX_GIGABYTES = 50.0
MAX_FILES = 5_000_000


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
    elif not is_url and path.stem.casefold() in ("items", "outfits") and path.suffix != ".zip":
        yield path.resolve().parent
    else:
        with atomic.scratch() as scratch:
            limit = min(max_gigabytes * 1024**3, shutil.disk_usage(scratch).free * 0.9)
            if is_url:
                path = _download(str(source), scratch / "download", limit, progress)
            (scratch / "source").mkdir()
            _unpack(path, scratch / "source", limit, progress)
            yield scratch / "source"


def gathered(files: list[tuple[str, bytes]], folder: Path) -> Path:
    """Write uploaded files into a folder. Returns the source: the folder, or a lone archive."""
    for number, (name, data) in enumerate(files):
        path = folder / (PureWindowsPath(name).name.strip(". ")[-120:] or "file")
        path = path.with_stem(f"{path.stem}-{number}") if path.exists() else path
        path.write_bytes(data)
    lone = len(files) == 1 and path.suffix.casefold() in (
        ".zip",
        ".tar",
        ".gz",
        ".tgz",
        ".bz2",
        ".xz",
    )
    return path if lone else folder


def _too_large(limit: float) -> GarmrecError:
    return GarmrecError(
        f"The source is larger than {limit / 1024**3:.3g} GB, which is the limit (--max-gb) or "
        "the free disk space."
    )


def _download(url: str, target: Path, limit: float, progress: Progress) -> Path:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response:
            if response.is_error:
                raise GarmrecError(f"The server answered {response.status_code} for that URL.")
            total = int(response.headers.get("content-length", 0))
            with target.open("wb") as file:
                for chunk in response.iter_bytes(1 << 20):
                    if max(total, file.tell() + len(chunk)) > limit:
                        raise _too_large(limit)
                    file.write(chunk)
                    progress("Downloading", file.tell(), max(total, file.tell()))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise GarmrecError(
            f"The download failed or broke off ({error}). Nothing was imported."
        ) from error
    return target


def _unpack(archive: Path, target: Path, limit: float, progress: Progress) -> None:
    written = 0
    try:
        for count, (name, size, total, file) in enumerate(_members(archive)):
            written += size
            if max(written, total) > limit:
                raise _too_large(limit)
            if count >= MAX_FILES:
                raise GarmrecError(f"The archive holds more than {MAX_FILES:,} files.")
            relative = PurePosixPath(name.replace("\\", "/"))
            if relative.is_absolute() or ".." in relative.parts or PureWindowsPath(name).drive:
                raise GarmrecError(f"The archive would write outside its folder: {name!r}.")
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            with file, (target / relative).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            progress("Unpacking", written, max(total, written))
    except (
        zipfile.BadZipFile,
        tarfile.TarError,
        EOFError,
        zlib.error,
        RuntimeError,
        OSError,
    ) as error:
        raise GarmrecError(
            "The source is not a folder, nor a zip or tar archive that can be unpacked. It may be "
            "cut off, damaged or locked with a password."
        ) from error


def _members(archive: Path) -> Iterator[tuple[str, int, int, IO[bytes]]]:
    """Name, size, the size of all (0 if unknown) and content of each plain file. No links."""
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            total = sum(member.file_size for member in zipped.filelist)
            for member in zipped.filelist:
                folder = member.filename.endswith(("/", "\\"))
                if not folder and not stat.S_ISLNK(member.external_attr >> 16):
                    yield member.filename, member.file_size, total, zipped.open(member)
    else:
        with tarfile.open(archive) as tarred:
            for entry in tarred:
                if entry.isfile() and (file := tarred.extractfile(entry)):
                    yield entry.name, entry.size, 0, file
