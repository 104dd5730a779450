"""Read a table as people save it. Every importer's tables come through here."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from garmrec.errors import GarmrecError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 1024**3
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_END = "\uffff"
_ALIASES = {"color": "colour"}

#: A row's number as a spreadsheet shows it, and its cells by column name.
Row = tuple[int, dict[str, str]]


def find(folder: Path, stem: str) -> Path | None:
    """The table of that name in a folder, in any letter case and any format read here."""
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.stem.casefold() == stem and path.suffix.casefold() in SUFFIXES
    ]
    if len(found) > 1:
        raise GarmrecError(f"Both {found[0].name} and {found[1].name} are there. Keep one of them.")
    return inside(found[0], folder) if found else None


def inside(path: Path, root: Path) -> Path:
    """The path, unless it is a link to something outside the source."""
    if not path.resolve().is_relative_to(root.resolve()):
        raise GarmrecError(f"{path.name} is a link to a file outside the source, and is not read.")
    return path


def read(path: Path, required: tuple[str, ...], *, encoding: str | None = None) -> Iterator[Row]:
    """The rows under the first header that has the required columns. Empty rows are passed over."""
    for rows in _readings(path, encoding):
        for _, cells in (row for _, row in zip(range(_HEADER_WITHIN), rows, strict=False)):
            header = [_ALIASES.get(name, name) for name in map(keyword, cells)]
            if set(required) <= set(header):
                yield from _body(path, header, rows)
                return
    raise GarmrecError(
        f"{path.name}: none of the first {_HEADER_WITHIN} rows is a header with the columns "
        f"{', '.join(required)}."
    )


def read_plain(path: Path, *, encoding: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """The rows of a table of bare numbers."""
    lines = unicodedata.normalize("NFKC", text_of(path, encoding)).splitlines()
    for number, line in enumerate(lines, 1):
        if cells := [cell.removesuffix(".0") for cell in re.split(r'[,;|"\s]+', line) if cell]:
            yield number, cells


def text_of(path: Path, encoding: str | None) -> str:
    """A text file in UTF-8, UTF-16 or Windows-1252, or else in the given encoding."""
    from charset_normalizer import from_bytes

    data = _bytes(path)
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise GarmrecError(f"{path.name} cannot be read as {encoding}: {error}") from error
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if best is None:
        raise GarmrecError(
            f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding "
            "(--encoding)."
        )
    return str(best).removeprefix("\ufeff")


def _bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise GarmrecError(f"{path.name} is larger than {MAX_BYTES // 1024**3} GB.")
    return path.read_bytes()


def _readings(path: Path, encoding: str | None) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Each way to read the file as rows: a sheet at a time, or a separator at a time."""
    if path.suffix.casefold() == ".xlsx":
        from garmrec.catalog.importers import spreadsheets

        yield from spreadsheets.sheets(path.name, _bytes(path))
    else:
        text = text_of(path, encoding)
        for separator in _SEPARATORS:
            yield _csv_rows(path, text, separator)


def _csv_rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    # A quote that never closes takes the rest of the file into one cell, the end mark included.
    lines = io.StringIO(f"{text}\n{_END}", newline="")
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
        ):
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise GarmrecError(f"{path.name}, row {number}: a quotation mark is never closed.")
            yield number, cells
    except csv.Error as error:
        raise GarmrecError(f"{path.name}, row {number + 1}: {error}.") from error


def keyword(cell: str) -> str:
    """A column's name or a fixed word, however it was typed: capitals, full width, a full stop."""
    return unicodedata.normalize("NFKC", cell).strip(" \t.:*").casefold()


def _body(path: Path, header: list[str], rows: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    twice = {name for name in header if name and header.count(name) > 1}
    if twice:
        raise GarmrecError(f"{path.name}: the column {min(twice)!r} is there twice.")
    for number, raw in rows:
        cells = [cell.replace("\xa0", " ").strip().strip("\0") for cell in raw]
        if any(cells[len(header) :]):
            raise GarmrecError(
                f"{path.name}, row {number}: it has more cells than the header. Put quotation "
                "marks around text that holds the separator."
            )
        if any(cells) and list(map(keyword, cells)) != header:
            yield number, dict(zip(header, cells + [""] * len(header), strict=False))
