"""Items and users are addressed by row. These are the two ways to get from one list to another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

#: In place of a row: no shoes, no user, the end of a short list, or a key that is not known.
ABSENT = -1


class Vocabulary:
    """Distinct keys in a fixed order. A key is an id, or a row of another table."""

    def __init__(self, keys: Iterable[Any]) -> None:
        listed = pd.Series(keys if isinstance(keys, np.ndarray) else list(keys))
        present = listed[listed != ABSENT]
        self._keys, self._rows = pd.Index(present), present.index.to_numpy()
        # pandas builds its lookup table on first use, and threads must not race to do that.
        self._keys.get_indexer(self._keys[:1])

    def rows(self, keys: Any) -> np.ndarray:
        """The row of each key, in the shape that the keys have; `ABSENT` for an unknown one."""
        asked = np.asarray(keys)
        found = self._keys.get_indexer(asked.ravel())
        return gather(self._rows, found, ABSENT).reshape(asked.shape)


def gather(values: np.ndarray, rows: np.ndarray, default: Any = 0) -> np.ndarray:
    """`values[rows]`, with the default wherever a row is `ABSENT`."""
    rows = np.asarray(rows)
    present = rows != ABSENT
    if present.all():
        return np.asarray(values[rows])
    found = np.full((*rows.shape, *values.shape[1:]), default, values.dtype)
    found[present] = values[rows[present]]
    return found
