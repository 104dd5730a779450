"""Read predictions from a file, a data frame or a function, and check them against a catalog.

Every row is kept, or reported with its cause. Until it is checked, a table holds text, in the
columns of `predictions.REQUIRED` and `predictions.OPTIONAL`. Its index says where each row came
from, for messages.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from pyarrow.parquet import ParquetFile

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Report
from garmrec.catalog.importers import tables
from garmrec.errors import GarmrecError
from garmrec.progress import Progress
from garmrec.query import MAX_K
from garmrec.recommender.predictions import OPTIONAL, REQUIRED
from garmrec.slots import SLOTS, Slot

COLUMNS = [*REQUIRED, *OPTIONAL]
#: The most rows of a Parquet file or a data frame. Text tables have the limits of `tables`.
MAX_ROWS = 10_000_000
#: Given a top's id and, if it takes a second argument, a user's id or None. It returns outfits,
#: best first: each a bottom's id, a tuple (bottom, shoes), or a dict with those keys and `score`.
Function = Callable[..., Iterable[Any] | None]


def from_file(path: Path, report: Report, encoding: str | None = None) -> pd.DataFrame:
    """A CSV or TSV file, a workbook or a Parquet file."""
    if not path.is_file():
        raise GarmrecError(f"There is no file {str(path)!r}.")
    if path.suffix.casefold() == ".parquet":
        return from_frame(_parquet(path), report, path.name)
    if path.suffix.casefold() not in tables.SUFFIXES:
        raise GarmrecError(
            f"Predictions are read from CSV, TSV, .xlsx or Parquet, not {path.name}."
        )
    table = tables.Table(path, report, encoding)
    rows = {
        where: [cells.get(name, "") for name in COLUMNS]
        for where, cells in table.rows(REQUIRED, OPTIONAL)
    }
    table.report_unread_sheets()
    return pd.DataFrame(list(rows.values()), list(rows), COLUMNS, dtype=str)


def from_frame(frame: pd.DataFrame, report: Report, name: str = "The table") -> pd.DataFrame:
    """A data frame. Its ids may be numbers."""
    _check_length(name, len(frame))
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = tables.column_names(map(str, frame.columns), COLUMNS)
    if missing := [column for column in REQUIRED if column not in names]:
        raise GarmrecError(f"{name} lacks these columns: {', '.join(missing)}.")
    if twice := [column for column in COLUMNS if names.count(column) > 1]:
        raise GarmrecError(f"{name}: the column {twice[0]!r} is there twice.")
    if unused := [column for column in names if column not in COLUMNS]:
        report.notes.append(f"These columns are not used: {', '.join(unused)}.")
    frame = frame.set_axis(names, axis=1).reset_index(drop=True)
    text = {column: _as_text(frame[column]) if column in names else "" for column in COLUMNS}
    table = pd.DataFrame(text, frame.index, dtype=str)
    table.index = "row " + (table.index + 1).astype(str)
    return table[(table != "").any(axis=1)]


def from_function(
    function: Function, catalog: Catalog, report: Report, progress: Progress
) -> pd.DataFrame:
    """Ask about every top and, where users are real, about each user's held-out tops."""
    takes_user = _takes_user(function)
    questions = [(top, None) for top in catalog.ids[catalog.rows("top")]]
    if takes_user and catalog.has_real_users:
        questions += _held_out_questions(catalog)
    rows = []
    for done, (top, user) in enumerate(questions, 1):
        listed = function(top, user) if takes_user else function(top)
        if isinstance(listed, str | Mapping):
            raise GarmrecError(f"For the top {top!r}, the function gave {listed!r}, not a list.")
        if isinstance(listed, pd.DataFrame):
            listed = listed.to_dict("records")
        for rank, outfit in enumerate(islice(() if listed is None else listed, MAX_K), 1):
            rows.append(_pieces(outfit) | {"top": top, "user": user, "rank": rank})
        progress("Asking the function", done, len(questions))
    return from_frame(pd.DataFrame(rows, columns=COLUMNS, dtype=object), report)


def _parquet(path: Path) -> pd.DataFrame:
    try:
        file = ParquetFile(path)
        _check_length(path.name, file.metadata.num_rows)
        return file.read().to_pandas(types_mapper={pyarrow.int64(): pd.Int64Dtype()}.get)
    except (OSError, ValueError) as error:
        raise GarmrecError(f"{path.name} is not a Parquet file, or is damaged.") from error


def _check_length(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise GarmrecError(f"{name} has more than {MAX_ROWS:,} rows.")


def _as_text(column: pd.Series) -> pd.Series:
    """A gap turns a column of whole numbers into floats, so 12.0 is written as 12."""
    text = column.convert_dtypes().astype(str).fillna("")
    return text.str.strip().str.normalize("NFC")


def _takes_user(function: Function) -> bool:
    parameters = list(inspect.signature(function).parameters.values())[1:2]
    return any(own.name == "user" or own.default is own.empty for own in parameters)


def _held_out_questions(catalog: Catalog) -> list[tuple[str, Any]]:
    held_out = records.having(records.of_table(catalog.split("valid", "test")), "user")
    asked = records.distinct(held_out, "top", "user")
    users = catalog.users["id"].to_numpy(object)[asked["user"]]
    return list(zip(catalog.ids[asked["top"]], users, strict=True))


def _pieces(outfit: Any) -> dict[str, Any]:
    if isinstance(outfit, Mapping):
        return dict(outfit)
    if isinstance(outfit, tuple | list | np.ndarray):
        return dict(zip(("bottom", "shoes", "score"), outfit, strict=False))
    return {"bottom": outfit}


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
