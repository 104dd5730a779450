"""The sheets of an .xlsx file as rows of text, the way they are shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from garmrec.errors import GarmrecError

_MAX_UNPACKED = 2 * 1024**3


def sheets(name: str, data: bytes) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Each sheet's numbered rows."""
    import openpyxl

    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist)
            > _MAX_UNPACKED
        ):
            raise GarmrecError(f"{name} unpacks to more than {_MAX_UNPACKED // 1024**3} GB.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise GarmrecError(f"{name} is not an .xlsx workbook, or is damaged.") from error
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
        yield enumerate(([_text(cell) for cell in row] for row in sheet.rows), 1)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # how Excel keeps leading zeros
        return str(int(value)).zfill(len(padded[0]) if padded else 1)
    return "" if value is None else str(value)
