"""What every importer is given, and the words that they share."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from garmrec.catalog.archives import MAX_GIGABYTES
from garmrec.catalog.importers import tables
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.slots import Slot

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "val", "validation", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
    "": "",
}
SLOT_WORDS: dict[str, Slot] = {
    "top": "top",
    "tops": "top",
    "bottom": "bottom",
    "bottoms": "bottom",
    "shoe": "shoes",
    "shoes": "shoes",
}


@dataclass(frozen=True)
class Source:
    """What is imported, once it is on the disk."""

    folder: Path
    #: The table in that folder, if the user named one.
    table: Path | None = None
    #: The address of a downloaded table. Its photos' paths are relative to that.
    url: str = ""
    #: Whether it may name private addresses. What came from a public address may not.
    trusted: bool = True


@dataclass
class Findings:
    """What a table of products was taken to say. It outlasts a failed reading, to correct that."""

    #: Each column that has values, by its header, with one of them.
    examples: dict[str, str] = field(default_factory=dict)
    #: The header that each role was read from.
    columns: dict[str, str] = field(default_factory=dict)
    #: For each product type, how many items went to each slot or to `none`.
    types: dict[str, dict[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Choices:
    """How a source is to be read. The fields are options of `garmrec import`."""

    format: str | None = None
    encoding: str | None = None
    #: Which part of a source that has several, such as 630 of Polyvore-U.
    variant: str | None = None
    #: For a table of products: headers by role, and slots by product type.
    columns: dict[str, str] = field(default_factory=dict)
    slots: dict[str, str] = field(default_factory=dict)
    #: The shop's address, which links that are only paths are relative to.
    site: str = ""
    max_gigabytes: float = MAX_GIGABYTES


@dataclass(frozen=True, kw_only=True)
class Options(Choices):
    """The user's choices for one import, and what an importer works with."""

    source: Source
    #: An empty folder for what has to be unpacked. It lasts until the photos are packed.
    scratch: Path
    #: How the catalog that this goes into was read. That holds as far as the source fits it.
    remembered: Choices = field(default_factory=Choices)
    findings: Findings = field(default_factory=Findings)
    progress: Progress = silent
    #: Says what a photo shows, or None if it shows no garment.
    guess_slot: Callable[[bytes], Slot | None] | None = None

    @property
    def shop_address(self) -> str:
        return self.site or self.remembered.site

    def choose(self, found: list[str]) -> str:
        """The wanted variant. `found` starts with the one to take when none is named."""
        if not found or (self.variant or found[0]) not in found:
            raise GarmrecError(
                f"The source has no variant {self.variant!r}. It has: {', '.join(found) or 'none'}."
            )
        return self.variant or found[0]


def split_name(text: str, where: str) -> str:
    """train, valid, test or nothing, from the usual spellings."""
    if tables.keyword(text) not in _SPLITS:
        raise GarmrecError(f"{where}: the split {text!r} is not train, valid or test.")
    return _SPLITS[tables.keyword(text)]


def read_json(path: Path, root: Path) -> Any:
    """A JSON file that the layout cannot do without."""
    try:
        return json.loads(tables.inside(path, root).read_bytes())
    except (OSError, ValueError) as error:
        raise GarmrecError(f"{path.name} is missing or is not valid JSON.") from error


def visible(root: Path, paths: Iterable[Path]) -> list[Path]:
    """The paths in order, without the hidden files that systems leave in folders and archives."""

    def is_hidden(part: str) -> bool:
        return part.startswith((".", "~$", "__MACOSX")) or part in ("Thumbs.db", "desktop.ini")

    return sorted(path for path in paths if not any(map(is_hidden, path.relative_to(root).parts)))


def folders(parent: Path | str) -> Iterator[os.DirEntry[str]]:
    """The visible folders in a folder, by name. Links are not followed."""
    with os.scandir(parent) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "__MACOSX")):
                yield entry
