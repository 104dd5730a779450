"""Small array routines, and the two ways to get from one list of rows to another."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd


def few(rows: np.ndarray, most: int) -> np.ndarray:
    """An even sample of at most that many rows."""
    return rows[:: max(1, -(-len(rows) // most))]


def chunks(rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """The rows in order, at most `size` at a time."""
    return (rows[start : start + size] for start in range(0, len(rows), size))


def slices(total: int, size: int) -> Iterator[slice]:
    """The places from 0 to `total`, at most `size` at a time."""
    return (slice(start, min(total, start + size)) for start in range(0, total, size))


def earlier_alike(values: np.ndarray) -> np.ndarray:
    """For each place, how many places before it hold the same value."""
    by_value = np.argsort(values, kind="stable")
    ordered = values[by_value]
    first_of_its_value = np.searchsorted(ordered, ordered)
    earlier = np.empty(len(values), int)
    earlier[by_value] = np.arange(len(values)) - first_of_its_value
    return earlier


def families(*traits: np.ndarray) -> np.ndarray:
    """A number for each row, from 0, which it shares with the rows that equal it in every array."""
    columns = [np.ascontiguousarray(np.c_[trait]).view(np.uint8) for trait in traits]
    joined = np.hstack(columns)
    as_bytes = joined.view(f"V{joined.shape[1]}").ravel().astype(object)
    return pd.factorize(as_bytes)[0]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1."""
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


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
