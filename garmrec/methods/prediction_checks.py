"""Check a table of predictions against a catalog. Every row is kept, or reported with its cause."""

import numpy as np
import pandas as pd

from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Report
from garmrec.errors import GarmrecError
from garmrec.recommender.method import MAX_K
from garmrec.rows import ABSENT
from garmrec.slots import SLOTS, Slot

_NO_SCORE = ["", "nan", "na", "n/a", "null", "none"]
_KEY = ["top", "user", "rank"]
#: What a spreadsheet takes for a formula, behind the apostrophe that an export puts before it.
_DEFUSED = r"^'(?=[=+\-@])"


def checked(table: pd.DataFrame, catalog: Catalog, report: Report) -> pd.DataFrame:
    """The rows that can be used, with ranks and scores as numbers."""
    if table.empty:
        raise GarmrecError("The predictions have no rows.")
    table = table.assign(rank=_ranks(table["rank"]), score=_scores(table["score"]))
    for column in (*SLOTS, "user"):
        table[column] = _ids(table[column], catalog, column)
    table = _without(table, table.duplicated(), "rows that repeat an earlier row", "top", report)
    _refuse_shared_ranks(table)
    table = _without(
        table, table["rank"] > MAX_K, f"rows with a rank above {MAX_K}", "rank", report
    )
    for column in ("top", "bottom", "user"):
        unknown = _is_unknown(table[column], catalog, column)
        if column == "user":
            unknown &= table["user"] != ""
        table = _without(table, unknown, f"rows with an unknown {column}", column, report)
    unknown = _is_unknown(table["shoes"], catalog, "shoes") & (table["shoes"] != "")
    _tell(table["shoes"][unknown], "unknown shoes, whose rows are kept without them", report)
    if table.empty:
        raise GarmrecError(
            f"No row names a top and a bottom of the catalog {catalog.name!r}. "
            + report.main_causes()
        )
    return table.assign(shoes=table["shoes"].mask(unknown, "")).sort_values(_KEY, ignore_index=True)


def _ranks(cells: pd.Series) -> pd.Series:
    ranks = _numbers(cells)
    wrong = cells[~((ranks >= 1) & (ranks % 1 == 0))]
    if len(wrong):
        raise GarmrecError(
            f"{wrong.index[0]}: the rank is {wrong.iloc[0]!r}. Ranks are whole numbers, and start "
            "at 1."
        )
    return ranks.clip(upper=np.iinfo(np.int32).max).astype(np.int32)


def _scores(cells: pd.Series) -> pd.Series:
    scores = _numbers(cells)
    wrong = cells[~np.isfinite(scores) & ~cells.str.casefold().isin(_NO_SCORE)]
    if len(wrong):
        raise GarmrecError(f"{wrong.index[0]}: the score {wrong.iloc[0]!r} is not a number.")
    return scores


def _numbers(cells: pd.Series) -> pd.Series:
    """NaN for what is no number. The decimal mark is a comma only if no cell has a point as one."""
    plain = cells.str.normalize("NFKC").str.replace("−", "-")
    has_decimal_point = plain.str.contains(r"\.\d*$").any()
    grouping = "," if has_decimal_point else "."
    plain = plain.str.replace(rf"(\d)[{grouping} ](\d{{3}})\b", r"\1\2", regex=True)
    if not has_decimal_point:
        plain = plain.str.replace(",", ".")
    return pd.to_numeric(plain, errors="coerce").astype(float)


def _ids(cells: pd.Series, catalog: Catalog, column: str) -> pd.Series:
    """The ids as the catalog has them."""
    unknown = _is_unknown(cells, catalog, column)
    cells = cells.mask(unknown, cells.str.replace(_DEFUSED, "", regex=True))
    known = catalog.users["id"] if column == "user" else catalog.ids[catalog.rows(_slot(column))]
    padded = {item.lstrip("0"): item for item in known if item.startswith("0")}
    shortened = cells[unknown & cells.str.isdigit() & cells.isin(padded)]
    if len(shortened):
        raise GarmrecError(
            f"{shortened.index[0]}: the {column} {shortened.iloc[0]!r} is unknown, but "
            f"{padded[shortened.iloc[0]]!r} exists. Its leading zeros may have been dropped; "
            "save the column as text."
        )
    return cells


def _is_unknown(ids: pd.Series, catalog: Catalog, column: str) -> np.ndarray:
    if column == "user":
        return catalog.user_ids.rows(ids) == ABSENT
    return catalog.item_rows(_slot(column), ids) == ABSENT


def _slot(column: str) -> Slot:
    return next(slot for slot in SLOTS if slot == column)


def _refuse_shared_ranks(table: pd.DataFrame) -> None:
    clashing = table[table.duplicated(_KEY) & (table["top"] != "")]
    if len(clashing):
        top, user, rank = clashing[_KEY].iloc[0]
        whose = f" for the user {user!r}" if user else ""
        raise GarmrecError(
            f"{clashing.index[0]}: the top {top!r} has two different outfits of rank {rank}"
            f"{whose}. Give each rank once, or say in a user column whose list each is."
        )


def _without(
    table: pd.DataFrame, unwanted: np.ndarray, cause: str, column: str, report: Report
) -> pd.DataFrame:
    _tell(table[column][unwanted], cause, report)
    return table[~unwanted]


def _tell(cells: pd.Series, cause: str, report: Report) -> None:
    for where, cell in cells.items():
        report.skip(cause, f"{where}: {cell or 'empty'}")
