"""A run that is made of another recommender's predictions."""

from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, Vocabulary
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.recommender.answer import Lists
from garmrec.recommender.listed import Listed
from garmrec.slots import COMPLETING
from garmrec.workspace import formats
from garmrec.workspace.runs import Run

#: A table of predictions. Pieces and users are ids, and an empty one is none.
REQUIRED = ("top", "rank", "bottom")
OPTIONAL = ("shoes", "score", "user")


def path(run: Run) -> Path:
    """Where a run keeps its predictions."""
    return run.folder / "predictions.parquet"


class Predictions(Listed):
    """A user gets their own list for a top if there is one, and else the list for anyone.

    A rank whose bottom the catalog lacks stays empty, so no later outfit moves up.
    """

    origin = "Outside predictions"
    caveat = "The figures of outside predictions hold only if their maker never saw these outfits."

    def __init__(self, catalog: Catalog, run: Run) -> None:
        super().__init__(catalog, run_id=run.id, token=run.id, fingerprint=run.fingerprint)
        try:
            table = pd.read_parquet(path(run))
        except (OSError, ValueError) as error:
            raise formats.DamagedError(path(run), "Add the predictions again.") from error
        outfits = records.of_columns(
            user=catalog.user_ids.rows(table["user"]),
            **{slot: catalog.item_rows(slot, table[slot]) for slot in ("top", *COMPLETING)},
        )
        known = (outfits["top"] != ABSENT) & (outfits["bottom"] != ABSENT)
        known &= (outfits["user"] != ABSENT) | (table["user"] == "").to_numpy()
        keys = _keys(outfits["top"], outfits["user"])[known]
        order = np.argsort(keys, kind="stable")
        distinct, self._starts, self._lengths = np.unique(
            keys[order], return_index=True, return_counts=True
        )
        self._lists, self._outfits = Vocabulary(distinct), outfits[known][order]
        self._ranks = table["rank"].to_numpy()[known][order] - 1
        self._scores = table["score"].to_numpy()[known][order]

    def has_list(self, tops: np.ndarray, users: np.ndarray) -> np.ndarray:
        return self._list_numbers(tops, users) != ABSENT

    def lists(self, tops: np.ndarray, users: np.ndarray, k: int) -> Lists:
        found, numbers = Lists.empty(len(tops), k), self._list_numbers(tops, users)
        for place in range(k):
            asked = np.flatnonzero(numbers != ABSENT)
            asked = asked[self._lengths[numbers[asked]] > place]
            lines = self._starts[numbers[asked]] + place
            asked, lines = asked[self._ranks[lines] < k], lines[self._ranks[lines] < k]
            found.outfits[asked, self._ranks[lines]] = self._outfits[lines]
            found.scores[asked, self._ranks[lines]] = self._scores[lines]
        return found

    def _list_numbers(self, tops: np.ndarray, users: np.ndarray) -> np.ndarray:
        own = self._lists.rows(_keys(tops, users))
        return np.where(own != ABSENT, own, self._lists.rows(_keys(tops, ABSENT)))


def _keys(tops: np.ndarray, users: np.ndarray | int) -> np.ndarray:
    return (tops.astype(np.int64) << 32) + users - ABSENT
