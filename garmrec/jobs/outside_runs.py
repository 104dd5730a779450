"""Make a run of another recommender's predictions."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from garmrec import workspace
from garmrec.catalog import draft, overlap, records
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Report
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.recommender import prediction_tables, predictions
from garmrec.recommender.prediction_tables import Function
from garmrec.workspace import atomic, runs
from garmrec.workspace.runs import Run

type Source = str | Path | pd.DataFrame | Function


def add(
    catalog_name: str,
    source: Source,
    *,
    name: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> Run:
    """Check and store the predictions. They go on show if the catalog has nothing else."""
    began, catalog, report = time.monotonic(), Catalog.open(catalog_name), Report()
    name = runs.checked_name((name or "").strip() or _default_name(source))
    given = _read(source, catalog, report, encoding, progress)
    table = prediction_tables.checked(given, catalog, report)
    run = Run(
        id=workspace.new_id(),
        name=name,
        catalog=catalog.manifest.uid,
        preset="",
        settings={},
        device="",
        fingerprint=catalog.fingerprint,
        state="done",
        progress=1.0,
    )
    with atomic.replacing(predictions.path(run)) as draft:
        table.to_parquet(draft, compression="zstd")
    summary = {"rows": len(given), "kept": len(table)}
    summary |= _coverage(predictions.Predictions(catalog, run), table) | report.to_json()
    with atomic.lock("records"):
        run = runs.save(replace(run, predictions=summary, seconds=time.monotonic() - began))
        if runs.active_id(catalog.manifest) is None:
            runs.activate(run.id)
    return run


def described(run: Run) -> list[str]:
    """What was kept of a run's predictions, and what they lack, in sentences."""
    summary = run.predictions or {}
    said = ["Kept {kept:,} of {rows:,} rows, with lists for {tops:,} tops.".format(**summary)]
    if missing := summary["missing_tops"]:
        examples = ", ".join(summary["missing_examples"])
        said.append(f"{missing:,} tops of the catalog have no list (such as {examples}).")
    for split, (missed, total) in summary["missing_cases"].items():
        if missed:
            said.append(
                f"{missed:,} of the {total:,} {split} pairs have no list, and count as misses."
            )
    return said + draft.told(summary)


def _read(
    source: Source, catalog: Catalog, report: Report, encoding: str | None, progress: Progress
) -> pd.DataFrame:
    if isinstance(source, str | Path):
        return prediction_tables.from_file(Path(source).expanduser(), report, encoding)
    if isinstance(source, pd.DataFrame):
        return prediction_tables.from_frame(source, report)
    if callable(source):
        return prediction_tables.from_function(source, catalog, report, progress)
    if isinstance(source, list | dict):
        return prediction_tables.from_frame(pd.DataFrame(source), report)
    raise GarmrecError("Predictions are a file's path, a pandas data frame or a function.")


def _default_name(source: Source) -> str:
    if isinstance(source, str | Path):
        return Path(source).stem[: runs.MAX_NAME].strip() or "Predictions"
    function_name = getattr(source, "__name__", "")
    return function_name[: runs.MAX_NAME] if function_name.isidentifier() else "Predictions"


def _coverage(method: predictions.Predictions, table: pd.DataFrame) -> dict[str, Any]:
    """The tops without a list, and for each split how many of its pairs that leaves unanswered."""
    catalog, listed = method.catalog, table["top"].unique()
    tops = pd.Index(catalog.ids[catalog.rows("top")])
    missing, cases = tops[~tops.isin(listed)], {}
    for split in ("valid", "test"):
        outfits = records.of_table(overlap.held_out(catalog, split).outfits)
        asked = outfits if catalog.has_real_users else records.without(outfits, "user")
        pairs = records.distinct(asked, "top", "bottom", "user")
        answered = int(np.sum(method.has_list(pairs["top"], pairs["user"])))
        cases[split] = [len(pairs) - answered, len(pairs)]
    return {
        "tops": len(listed),
        "missing_tops": len(missing),
        "missing_examples": missing[:3].tolist(),
        "missing_cases": cases,
    }
