"""Read a table as people save it. Every importer's tables come through here."""

import csv
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from garmrec.catalog.draft import Report
from garmrec.catalog.importers import encodings, spreadsheets
from garmrec.catalog.importers.spreadsheets import Cells, Sheet
from garmrec.errors import GarmrecError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
#: What people keep tables in, whether or not it is read here.
ANY_TABLE = (*SUFFIXES, ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".parquet")
#: A table within both limits imports in 4 GB of memory.
MAX_BYTES = 200 * 1000**2
MAX_ROWS = 1_000_000
_MAX_COLUMNS = 16_384
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_END = "\uffff"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
#: Other names of a column, without their spaces, hyphens and underscores.
_ALIASES = {
    "colour": "color",
    "user": "userid",
    "outfit": "outfitid",
    "item": "itemid",
    "id": "itemid",
    "top": "topid",
    "bottom": "bottomid",
    "shoes": "shoesid",
}

#: Where a row is, as a spreadsheet shows it, and its cells by column name.
Row = tuple[str, dict[str, str]]
Columns = tuple[str, ...]


class Table:
    """A CSV file or a workbook. It tells the report what was read of it, and what was not."""

    def __init__(self, path: Path, report: Report, encoding: str | None = None) -> None:
        self.name, self._report, self._sheets_read = path.name, report, set[str]()
        self._is_workbook = path.suffix.casefold() == ".xlsx"
        if self._is_workbook:
            self._sheets, self._read_as = spreadsheets.sheets(path.name, _bytes(path)), ""
        else:
            text, encoding = _text(path, encoding)
            # Each separator gives one way to read the file; the one that shows the header is right.
            self._sheets = [
                Sheet("", partial(_csv_rows, path, text, separator)) for separator in _SEPARATORS
            ]
            self._read_as = f" as {encoding}"

    def has(self, required: Columns) -> bool:
        """Whether a sheet that has not been read yet has these columns."""
        return any(
            _find_header(sheet.rows(), required, ())
            for sheet in self._sheets
            if not sheet.hidden and sheet.title not in self._sheets_read
        )

    def first_rows(self) -> Iterator[list[str]]:
        """The rows that may be a header, of each sheet or under each separator."""
        for sheet in self._sheets:
            if not sheet.hidden:
                # Under a wrong separator, quotation marks need not pair up.
                with suppress(GarmrecError):
                    for _, cells in islice(sheet.rows(), _HEADER_WITHIN):
                        yield [_tidy(cell) for cell in cells]

    def rows(self, required: Columns, optional: Columns | None = None) -> Iterator[Row]:
        """The rows of every sheet that has the required columns. Empty rows are passed over.

        Given the `optional` columns, any others are reported as unused.
        """
        count, found = 0, False
        for sheet in self._sheets:
            if sheet.hidden or sheet.title in self._sheets_read:
                continue
            rows = sheet.rows()
            if header := _find_header(rows, required, optional or ()):
                found = True
                self._sheets_read.add(sheet.title)
                several = self._is_workbook and len(self._sheets) > 1
                place = f"{self.name}, sheet {sheet.title}" if several else self.name
                for row in self._body(place, header, rows, required, optional):
                    if (count := count + 1) > MAX_ROWS:
                        raise _too_long(self.name)
                    yield row
        if not found:
            raise GarmrecError(
                f"{self.name}: none of the first {_HEADER_WITHIN} rows is a header with the "
                f"columns {', '.join(required)}."
            )

    def report_unread_sheets(self) -> None:
        for sheet in self._sheets:
            if sheet.title not in self._sheets_read and any(any(c) for _, c in sheet.rows()):
                why = "are hidden" if sheet.hidden else "lack the required columns"
                self._report.skip(f"sheets that {why}", f"{self.name}: {sheet.title}")

    def _body(
        self,
        place: str,
        header: _Header,
        rows: Cells,
        required: Columns,
        optional: Columns | None,
    ) -> Iterator[Row]:
        names, count = header.names, 0
        if twice := [name for name, times in Counter(names).items() if name and times > 1]:
            raise GarmrecError(f"{place}: the column {twice[0]!r} is there twice.")
        known = names if optional is None else (*required, *optional)
        unused = {column for column, name in enumerate(names) if name not in known}
        unfilled = set(unused)
        for number, raw in rows:
            cells = [_tidy(cell) for cell in raw]
            if any(cells[len(names) :]):
                raise GarmrecError(
                    f"{place}, row {number}: it has more cells than the header. Put quotation "
                    "marks around text that holds the separator."
                )
            if any(cells) and not header.is_repeated_by(cells):
                cells += [""] * (len(names) - len(cells))
                unfilled -= {column for column in unfilled if cells[column]}
                count += 1
                yield f"{place}, row {number}", dict(zip(names, cells, strict=False))
        self._report.notes.append(f"Read {count:,} rows of {place}{self._read_as}.")
        if ignored := [names[c] or f"column {c + 1}" for c in sorted(unused - unfilled)]:
            self._report.notes.append(
                f"These columns of {place} are not used: {', '.join(ignored)}. "
                f"It may have: {', '.join(known)}."
            )


class _Header(NamedTuple):
    typed: list[str]
    #: What each column is taken for.
    names: list[str]

    def is_repeated_by(self, cells: list[str]) -> bool:
        """Tables that were pasted together repeat their header."""
        return keyword(cells[0]) == self.typed[0] and list(map(keyword, cells)) == self.typed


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


def read(
    path: Path, required: Columns, report: Report, *, encoding: str | None = None
) -> Iterator[Row]:
    """The rows of a file that holds one table."""
    table = Table(path, report, encoding)
    yield from table.rows(required)
    table.report_unread_sheets()


def read_plain(path: Path, *, encoding: str | None = None) -> Cells:
    """The rows of a table of bare numbers."""
    for number, line in enumerate(_LINE.finditer(text_of(path, encoding)), 1):
        cells = re.split(
            r'[,;|"\s]+', unicodedata.normalize("NFKC", line[0]), maxsplit=_MAX_COLUMNS
        )
        # Ids repeat from row to row, and are held once.
        if numbers := [sys.intern(cell.removesuffix(".0")) for cell in cells if cell]:
            yield number, numbers


def text_of(path: Path, encoding: str | None) -> str:
    """A text file, in the given encoding or else the detected one."""
    return _text(path, encoding)[0]


def keyword(cell: str) -> str:
    """A column's name or a fixed word, however it was typed: capitals, full width, a full stop."""
    return unicodedata.normalize("NFKC", cell).strip(" \t.:*").casefold()


def check_size(path: Path) -> None:
    """Refuse a table that is too large, without reading it."""
    if path.stat().st_size > MAX_BYTES:
        raise GarmrecError(f"{path.name} is larger than {MAX_BYTES // 1000**2} MB.")


def refuse_rounded(item_id: str, where: str) -> None:
    """Stop at an id that a spreadsheet has taken for a number, and cut short."""
    if re.fullmatch(r"\d[.,]\d+E\+\d+", item_id):
        raise GarmrecError(
            f"{where}: a spreadsheet has rounded the id to {item_id}. Save the column as text."
        )


def column_names(header: Iterable[str], known: Iterable[str]) -> list[str]:
    """What each column is taken for. Another name counts only if the usual one is not there."""
    typed = [keyword(cell) for cell in header]
    aliases = {_ALIASES[name]: name for name in known if name in _ALIASES and name not in typed}
    return [aliases.get(re.sub(r"[ _-]", "", name), name) for name in typed]


def _tidy(cell: str) -> str:
    """Without stray spaces, and with each accent in one form, whichever system typed it."""
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip().strip("\0"))


def _text(path: Path, encoding: str | None) -> tuple[str, str]:
    text, encoding = encodings.decoded(path.name, _bytes(path), encoding)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + _HEADER_WITHIN:
        raise _too_long(path.name)
    return text, encoding


def _bytes(path: Path) -> bytes:
    check_size(path)
    return path.read_bytes()


def _too_long(name: str) -> GarmrecError:
    return GarmrecError(f"{name} has more than {MAX_ROWS:,} rows.")


def _find_header(rows: Cells, required: Columns, optional: Columns) -> _Header | None:
    """Read on to the first row that has the required columns."""
    for _, cells in islice(rows, _HEADER_WITHIN):
        typed = [keyword(cell) for cell in cells]
        names = column_names(cells, (*required, *optional))
        if set(required) <= set(names):
            return _Header(typed, names)
    return None


def _csv_rows(path: Path, text: str, separator: str) -> Cells:
    # A quote that never closes takes the rest of the file into one cell, the end mark included.
    lines = chain((line[0] for line in _LINE.finditer(text)), [_END])
    number = 0
    csv.field_size_limit(max(MAX_BYTES, csv.field_size_limit()))  # descriptions can hold pictures
    try:
        for number, cells in enumerate(
            csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
        ):
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise GarmrecError(f"{path.name}, row {number}: a quotation mark is never closed.")
            if len(cells) > _MAX_COLUMNS:
                raise GarmrecError(f"{path.name}, row {number}: over {_MAX_COLUMNS:,} columns.")
            yield number, cells
    except csv.Error as error:
        raise GarmrecError(f"{path.name}, row {number + 1}: {error}.") from error
