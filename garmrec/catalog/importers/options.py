"""What every importer is given, and the words that they share."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
class Options:
    """The user's choices for one import."""

    encoding: str | None = None
    #: Which part of a source that has several, such as 630 of Polyvore-U.
    variant: str | None = None
    progress: Progress = silent
    #: Says what a photo shows, or None if it shows no garment.
    guess_slot: Callable[[bytes], Slot | None] | None = None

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
