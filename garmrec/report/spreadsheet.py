"""Tables to take away, which are safe to open in a spreadsheet."""

from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.query import Query
from garmrec.recommender.method import Method
from garmrec.workspace import atomic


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


def of_all_tops(method: Method, query: Query, progress: Progress = silent) -> pd.DataFrame:
    """A row for each top and rank, with the outfits that `recommend` would give one by one."""
    catalog, tops = method.catalog, method.catalog.rows("top")
    lists = method.best_outfits(tops, query, progress=progress)
    top, rank = np.nonzero(lists.outfits["bottom"] != ABSENT)
    outfits = lists.outfits[top, rank]
    found = pd.DataFrame(
        {
            "top": catalog.ids[tops[top]],
            "rank": rank + 1,
            "bottom": catalog.ids[outfits["bottom"]],
            "shoes": gather(catalog.ids, outfits["shoes"], None),
            "score": lists.scores[top, rank],
        }
    )
    # A profile that was built from likes is no user of the catalog, so its lists are for anyone.
    user = query.profile_id
    return found.assign(user=user) if user in catalog.user_names else found


def check_path(path: Path) -> None:
    """Refuse a file that `write` could not make, before the work is done."""
    if path.suffix.casefold() not in (".csv", ".parquet"):
        raise GarmrecError(f"The file to write must end in .csv or .parquet, unlike {path.name!r}.")


def write(outfits: pd.DataFrame, path: Path) -> None:
    """Write CSV or Parquet, by the file's ending."""
    check_path(path)
    with atomic.replacing(path) as draft:
        if path.suffix.casefold() == ".csv":
            defused(outfits).to_csv(draft, index=False)
        else:
            outfits.to_parquet(draft, index=False)
