"""Tables that take long to compute, kept for each run and state of its catalog."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from garmrec import workspace
from garmrec.recommender.method import Method
from garmrec.workspace import atomic, formats


def path(method: Method, name: str) -> Path:
    """Where such a table is kept. Deleting the run removes it."""
    key = formats.digest(method.token, method.catalog.manifest.files)
    return workspace.home() / "cache" / name / f"{method.run_id}-{key}.parquet"


def kept(method: Method, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The stored table, or else the computed one, which is stored if the disk allows."""
    with suppress(OSError, ValueError):
        return pd.read_parquet(path(method, name))
    table = compute()
    with suppress(OSError), atomic.replacing(path(method, name)) as draft:
        table.to_parquet(draft)
    return table
