"""The sheets of an .xlsx file as rows of text, the way they are shown."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

lazy import openpyxl

from garmrec.errors import GarmrecError

_MAX_UNPACKED = 500 * 1000**2
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, OSError, SyntaxError)

#: Each row's number and cells.
Cells = Iterator[tuple[int, list[str]]]


class Sheet(NamedTuple):
    title: str
    #: Starts reading from the top.
    rows: Callable[[], Cells]
    hidden: bool = False


def sheets(name: str, data: bytes) -> list[Sheet]:
    """The sheets of the workbook `name`."""
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist)
        if unpacked > _MAX_UNPACKED:
            raise GarmrecError(f"{name} unpacks to more than {_MAX_UNPACKED // 1000**2} MB.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except _DAMAGE as error:
        raise _damaged(name) from error
    return [
        Sheet(sheet.title, partial(_rows, name, sheet), sheet.sheet_state != "visible")
        for sheet in book.worksheets
    ]


def _rows(name: str, sheet: Any) -> Cells:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    try:
        yield from enumerate(([_text(cell) for cell in row] for row in sheet.rows), 1)
    except _DAMAGE as error:
        raise _damaged(name) from error


def _damaged(name: str) -> GarmrecError:
    return GarmrecError(
        f"{name} is not an .xlsx workbook, or is damaged or locked with a password."
    )


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # how Excel keeps leading zeros
        return str(int(value)).zfill(len(padded[0]) if padded else 1)
    return "" if value is None else str(value)
