"""A sweep's table: series, x, seed, method, metric, value, low, high, cases."""

from pathlib import Path
from typing import Any

import pandas as pd

from garmrec.evaluation.sweeps.experiments import REFERENCE_BACKBONE
from garmrec.workspace import atomic, formats, migrations, runs
from garmrec.workspace.catalogs import Manifest

FILE = "results.parquet"
COLUMNS = ["series", "x", "seed", "method", "metric", "value", "low", "high", "cases"]


def write(run: runs.Run, rows: list[dict[str, Any]]) -> None:
    with atomic.replacing(_path(run)) as draft:
        table = pd.DataFrame(rows, columns=COLUMNS).astype({"low": float, "high": float})
        table.to_parquet(draft, compression="zstd")


def read(run: runs.Run) -> pd.DataFrame:
    """What has been measured so far. NaN is no interval, or no count of the cases."""
    try:
        return migrations.sweep_results(pd.read_parquet(_path(run)))
    except FileNotFoundError:
        return pd.DataFrame(columns=COLUMNS)
    except (OSError, ValueError) as error:
        raise formats.DamagedError(_path(run), "Run the sweep again.") from error


def sweeps(catalog: Manifest, name: str) -> list[runs.Run]:
    """The sweeps of one experiment on the catalog's present data, newest first."""
    own = (run for run in runs.listed(catalog) if run.sweep == name)
    return [run for run in own if runs.is_current(run, catalog)]


def over_seeds(sweep: str, table: pd.DataFrame) -> pd.DataFrame:
    """The mean of each figure and of its interval; the least and most of any seed or fold."""
    table = table.assign(x=0) if sweep == "folds" else table
    grouped = table.groupby(["series", "x", "method", "metric"], sort=False)
    return grouped.agg(
        value=("value", "mean"),
        low=("low", "mean"),
        high=("high", "mean"),
        least=("value", "min"),
        most=("value", "max"),
        seeds=("value", "size"),
        cases=("cases", "sum" if sweep == "folds" else "max"),
    ).reset_index()


def for_terminal(run: runs.Run) -> list[dict[str, Any]]:
    """Rows named by variant. Folds are averaged."""
    table = over_seeds(run.sweep, read(run))
    several = table["series"].nunique() > 1 or table["x"].nunique() > 1
    if several and run.sweep != "likes":
        table = table[table["method"].isin(["garmrec", "difference"])]
        lead = "Lead over random"
        if run.sweep == "backbones":
            lead = table["series"] + f" less {REFERENCE_BACKBONE}"
        table = table.assign(series=table["series"].mask(table["method"] == "difference", lead))
    place = table["x"].map(lambda x: f" {x:g}" if x else "")
    names = table["series"] + place if several else table["method"]
    return records(table.assign(method=names))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as JSON values, with None for what is absent."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _path(run: runs.Run) -> Path:
    return run.folder / FILE
