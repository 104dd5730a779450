"""Tables that take long to compute, kept for each run and state of its catalog."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from garmrec.recommender.recommender import Recommender
from garmrec.store import atomic, formats, workspace


def path(recommender: Recommender, kind: str) -> Path:
    """Where such a table is kept. Deleting the run removes it."""
    key = formats.digest(recommender.token, recommender.catalog.manifest.files)
    return workspace.home() / "cache" / kind / f"{recommender.run_id}-{key}.parquet"


def kept(recommender: Recommender, kind: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The stored table, or else the computed one, which is stored if the disk allows."""
    with suppress(OSError, ValueError):
        return pd.read_parquet(path(recommender, kind))
    table = compute()
    with suppress(OSError), atomic.replacing(path(recommender, kind)) as draft:
        table.to_parquet(draft)
    return table
