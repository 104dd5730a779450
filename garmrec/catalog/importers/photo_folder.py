"""A folder of photos. A folder named tops, bottoms or shoes gives the slot; else it is guessed."""

import re
import unicodedata
from pathlib import Path

from garmrec.catalog.draft import Draft, Item, printable
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import SLOT_WORDS, Options, visible
from garmrec.errors import GarmrecError, PhotoError
lazy from garmrec.vision import decode
lazy from garmrec.vision.decode import SUFFIXES


def detect(root: Path) -> bool:
    return any(_is_photo(path) for path in _files(root))


def read(root: Path, options: Options) -> Draft:
    if not detect(root):
        raise GarmrecError("The source has no photos.")
    draft = Draft(root)
    paths = _files(root)
    for done, path in enumerate(paths):
        options.progress("Looking at photos", done + 1, len(paths))
        if _is_photo(path):
            _add(draft, path, options)
        elif path.is_symlink():
            draft.report.skip("links, which are not followed", str(path.relative_to(root)))
        elif path.suffix.casefold() in tables.ANY_TABLE:
            cause = "tables that are not items.csv or outfits.csv, and seem to name no photos"
            draft.report.skip(cause, str(path.relative_to(root)))
        else:
            draft.report.skip("files that are not photos", str(path.relative_to(root)))
    return draft


def _add(draft: Draft, path: Path, options: Options) -> None:
    relative = path.relative_to(draft.root)
    folders = (draft.root.name, *relative.parent.parts)
    slot = [None, *filter(None, (SLOT_WORDS.get(name.casefold()) for name in folders))][-1]
    try:
        if slot is None and options.guess_slot:
            slot = options.guess_slot(decode.read_file(path))
    except PhotoError as error:
        draft.report.skip(f"items with an unusable photo: {error}", str(relative))
        return
    if slot is None:
        draft.report.skip("photos that seem to show no garment", str(relative))
        return
    names = (_as_typed(relative.with_suffix("").as_posix()), _as_typed(relative.as_posix()))
    item_id = next((name for name in names if (slot, name) not in draft.items), None)
    if item_id is None:
        draft.report.skip("photos whose name differs from another's in its bytes alone", names[1])
        return
    caption = re.sub(r"[_\s-]+", " ", _as_typed(path.stem))
    draft.add(Item(slot, item_id, str(path), caption, loose=True))


def _as_typed(name: str) -> str:
    """macOS stores an accent apart from its letter, which no keyboard does."""
    return unicodedata.normalize("NFC", printable(name))


def _files(root: Path) -> list[Path]:
    return [path for path in visible(root, root.rglob("*")) if path.is_symlink() or path.is_file()]


def _is_photo(path: Path) -> bool:
    return path.suffix[1:].casefold() in SUFFIXES and not path.is_symlink()
