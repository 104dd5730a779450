"""Small array routines that several layers need."""

from collections.abc import Iterator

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
