"""Tables that are safe to open in a spreadsheet."""

import pandas as pd


def defused(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_defused)
    )
    return safe.rename(columns=_defused)


def csv(table: pd.DataFrame) -> bytes:
    """A file for people. Its byte order mark makes Excel read it as UTF-8."""
    return defused(table).to_csv(index=False).encode("utf-8-sig")


def _defused(cell: object) -> object:
    risky = isinstance(cell, str) and (
        cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if risky else cell
