"""The GP-BPR layout: users' top and bottom ids with fixed negatives, and no photos."""

from collections.abc import Iterator
from pathlib import Path

from garmrec.catalog.catalog import SPLITS
from garmrec.catalog.draft import Draft, Item, Outfit, Question
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options
from garmrec.errors import GarmrecError


def detect(root: Path) -> bool:
    return all(tables.find(root, split) for split in SPLITS)


def read(root: Path, options: Options) -> Draft:
    draft = Draft(root)
    add_official_rows(draft, root, options)
    for outfit in [*draft.outfits, *(question.outfit for question in draft.questions)]:
        draft.add(Item("top", outfit.top))
        draft.add(Item("bottom", outfit.bottom))
    draft.report.notes.append(
        "This source has no photos. It trains the id-based models alone and cannot show pictures."
    )
    return draft


def add_official_rows(draft: Draft, folder: Path, options: Options) -> None:
    """Add the three files' pairs as outfits, and their negatives as questions."""
    for split in SPLITS:
        for number, (user, top, bottom, *negative) in _rows(folder, split, options):
            outfit = Outfit(user, top, "", bottom, "", split)
            draft.outfits.append(outfit)
            if negative and split != "train":
                draft.questions.append(Question("pairwise", number, True, outfit))
                rival = outfit._replace(bottom=negative[0])
                draft.questions.append(Question("pairwise", number, False, rival))


def _rows(folder: Path, split: str, options: Options) -> Iterator[tuple[int, list[str]]]:
    path = tables.find(folder, split)
    if path is None:
        raise GarmrecError(f"The source has no {split}.csv.")
    count = width = 0
    for number, cells in tables.read_plain(path, encoding=options.encoding):
        numbers = sum(cell.isdigit() for cell in cells)
        if numbers == len(cells) and numbers in ((width,) if width else (3, 4)):
            yield count, cells
            count, width = count + 1, numbers
        # Before the first row of ids, a title or header does no harm. A broken row of ids does.
        elif count or number > 30 or numbers >= max(2, len(cells) - 2):
            raise GarmrecError(
                f"{path.name}, row {number}: expected the numbers user, top, bottom and, "
                "in every row or in none, a negative bottom."
            )
