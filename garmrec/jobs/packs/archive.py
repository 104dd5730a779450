"""The file that a pack is: a zip of JSON, tables, photos and tensors, with a checksum for each."""

import hashlib
import inspect
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from garmrec.catalog import archives, sources
from garmrec.errors import GarmrecError
from garmrec.progress import Progress
from garmrec.workspace import atomic, formats

SUFFIX = ".garmrec"
CATALOG, RUNS, BACKBONES = "catalog", "runs", "backbones"
_LABEL = "pack.json"
_NAME = r"\w([\w .-]*\w)?"
#: All that a pack may hold. None of these kinds of file is ever run or unpickled.
_ALLOWED = re.compile(
    rf"{CATALOG}/{_NAME}\.(json|parquet|bin|npy)"
    rf"|{BACKBONES}/{_NAME}/[^/]+\.(json|safetensors)"
    rf"|{RUNS}/{_NAME}/{_NAME}\.(json|parquet|safetensors)"
    rf"|{RUNS}/{_NAME}/previews/\d+\.webp"
    rf"|(profiles|cases|flags)/{_NAME}\.json"
)


class BadPackError(GarmrecError):
    """A pack whose contents are not what they should be."""

    def __init__(self, why: str) -> None:
        super().__init__(f"The pack is damaged: {why}. Nothing was unpacked. Pack it again.")


@dataclass(frozen=True)
class Label:
    """What a pack says of itself, and of the catalog that it was made from."""

    name: str
    uid: str
    #: The catalog's own fingerprint, which its current runs have.
    fingerprint: str
    #: The `identity.data_key` of the catalog.
    data: str
    #: Whether the catalog is in the pack. If not, there is one run.
    has_catalog: bool
    #: The id of the run to show the catalog with; empty for none.
    on_show: str = ""
    #: The SHA-256 of every other file, by its name in the pack.
    checksums: dict[str, str] = field(default_factory=dict)


def write(label: Label, folder: Path, out: Path, progress: Progress) -> None:
    """Make a pack of all the files in a folder. It appears whole or not at all."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    total, done, checksums = sum(path.stat().st_size for path in paths), 0, {}
    with atomic.replacing(out) as draft, zipfile.ZipFile(draft, "w") as pack:
        for path in paths:
            name, checksum = path.relative_to(folder).as_posix(), hashlib.sha256()
            member = zipfile.ZipInfo(name)
            # Photos, tables and weights would hardly shrink.
            member.compress_type = zipfile.ZIP_DEFLATED * (path.suffix == ".json")
            with path.open("rb") as file, pack.open(member, "w", force_zip64=True) as packed:
                while chunk := file.read(1 << 22):
                    checksum.update(chunk)
                    done += packed.write(chunk)
                    progress("Packing", done, total)
            checksums[name] = checksum.hexdigest()
        formats.write(folder / _LABEL, asdict(replace(label, checksums=checksums)))
        pack.write(folder / _LABEL, _LABEL, zipfile.ZIP_DEFLATED)


@contextmanager
def opened(file: Path, max_gigabytes: float, progress: Progress) -> Iterator[tuple[Label, Path]]:
    """A pack's label, and a passing folder with exactly the files that the label lists."""
    if not file.is_file():
        raise GarmrecError(f"There is no file {str(file)!r}.")
    if not is_pack(file):
        raise GarmrecError(
            "That file is not a pack, or it is cut off. An archive of photos and tables is "
            "imported, not unpacked."
        )
    with sources.writing(), atomic.scratch() as scratch:
        folder = scratch / "pack"
        folder.mkdir()
        archives.unpack(file, folder, archives.Room(max_gigabytes, scratch), progress)
        label = record(Label, folder / _LABEL)
        _check_files(label, folder, progress)
        yield label, folder


def record[Record](kind: type[Record], path: Path, **given: Any) -> Record:
    """A pack's JSON file as the dataclass that it stands for, with its fields' types checked."""
    try:
        content = formats.read(path) | given
        if unknown := content.keys() - inspect.signature(kind).parameters.keys():
            raise TypeError(f"{kind.__name__} has no field {unknown.pop()!r}")
        return formats.as_record(kind, content)
    except (formats.DamagedError, FileNotFoundError, TypeError, ValueError) as error:
        raise BadPackError(f"{path.parent.name}/{path.name} cannot be read") from error


def counted(counts: dict[str, int]) -> str:
    """Counts by their plural names in words, such as "2 runs and 1 case". Empty for none."""
    words = [
        f"{count:,} {plural if count > 1 else plural.removesuffix('s')}"
        for plural, count in counts.items()
        if count
    ]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def is_pack(file: Path) -> bool:
    """Whether a file is a zip with a pack's label. Nothing is unpacked."""
    try:
        with zipfile.ZipFile(file) as pack:
            return _LABEL in pack.namelist()
    except zipfile.BadZipFile, OSError, ValueError, NotImplementedError:
        return False


def _check_files(label: Label, folder: Path, progress: Progress) -> None:
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    found.remove(_LABEL)
    if missing := label.checksums.keys() - found:
        raise BadPackError(f"it lacks {min(missing)!r}")
    for done, name in enumerate(sorted(found), 1):
        if name not in label.checksums or not _ALLOWED.fullmatch(name):
            raise BadPackError(f"{name!r} does not belong in it")
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != label.checksums[name]:
                raise BadPackError(f"{name!r} does not match its checksum")
        atomic.flush(folder / name)  # it will be moved into the workspace as it is
        progress("Checking", done, len(found))
