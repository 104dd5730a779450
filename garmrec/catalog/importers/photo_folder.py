"""A folder of photos. A folder named tops, bottoms or shoes gives the slot; else it is guessed."""

import re
from pathlib import Path

from garmrec.catalog.draft import Draft, Item
from garmrec.catalog.importers.options import SLOT_WORDS, Options
from garmrec.errors import GarmrecError, PhotoError


def detect(root: Path) -> bool:
    return bool(_photos(root))


def read(root: Path, options: Options) -> Draft:
    from garmrec.vision import decode

    draft = Draft(root)
    paths = _photos(root)
    for done, path in enumerate(paths):
        options.progress("Looking at photos", done + 1, len(paths))
        relative = path.relative_to(root)
        named = (SLOT_WORDS.get(part.casefold()) for part in (root.name, *relative.parent.parts))
        slot = [None, *filter(None, named)][-1]
        try:
            if slot is None and options.guess_slot:
                slot = options.guess_slot(decode.read_file(path))
        except PhotoError as error:
            draft.report.skip(f"items with an unusable photo: {error}", str(relative))
            continue
        if slot is None:
            draft.report.skip("photos that seem to show no garment", str(relative))
            continue
        item_id = relative.with_suffix("").as_posix()
        item_id = relative.as_posix() if (slot, item_id) in draft.items else item_id
        draft.add(Item(slot, item_id, str(path), re.sub(r"[_\s-]+", " ", path.stem)))
    if not paths:
        raise GarmrecError("The source has no photos.")
    return draft


def _photos(root: Path) -> list[Path]:
    from garmrec.vision.decode import SUFFIXES

    return [
        path
        for path in sorted(root.rglob("*"))
        if path.suffix[1:].casefold() in SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
        and path.is_file()
        and not path.is_symlink()
    ]
