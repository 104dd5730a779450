"""Outfits as NumPy records: a named column for each piece, and one for the user.

Each value is a row of the item table or the user table, or `ABSENT`. The columns follow from
`slots.PIECES`, and are read by name, as in `outfits["bottom"]`.
"""

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import structured_to_unstructured

from garmrec.arrays import ABSENT
from garmrec.slots import PIECES

COLUMNS = (*PIECES, "user")
OUTFIT = np.dtype([(name, np.int64) for name in COLUMNS])


def of_table(table: pd.DataFrame) -> np.ndarray:
    """The outfits of a catalog's `outfits` or `questions` table."""
    return of_columns(**{name: table[name].to_numpy() for name in COLUMNS})


def of_columns(**columns: np.ndarray | int) -> np.ndarray:
    """Outfits with these columns. The others are absent."""
    outfits = np.empty(np.broadcast_shapes(*map(np.shape, columns.values())), OUTFIT)
    for name in COLUMNS:
        outfits[name] = columns.get(name, ABSENT)
    return outfits


def columns(outfits: np.ndarray, *names: str) -> np.ndarray:
    """Some columns side by side, as a plain array."""
    return structured_to_unstructured(outfits[list(names)], copy=True)


def pieces(outfits: np.ndarray) -> np.ndarray:
    """The rows of each outfit's pieces, in the order of `PIECES`."""
    return columns(outfits, *PIECES)


def distinct(outfits: np.ndarray, *names: str) -> np.ndarray:
    """The first outfit with each combination of these columns, sorted by them."""
    ordered = outfits[np.lexsort([outfits[name] for name in reversed(names)])]
    keys = columns(ordered, *names)
    is_first = np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]).any(1)
    return ordered[is_first]


def without(outfits: np.ndarray, name: str) -> np.ndarray:
    """Copies of the outfits that lack this piece, or their user."""
    copies = outfits.copy()
    copies[name] = ABSENT
    return copies


def having(outfits: np.ndarray, name: str) -> np.ndarray:
    """The outfits that have this piece, or a user."""
    return outfits[outfits[name] != ABSENT]
