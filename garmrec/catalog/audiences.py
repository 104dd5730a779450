"""Whom items are for, and which may share an outfit."""

import numpy as np

#: An item's audience is its place here, or `ANYONE` if it is unisex or not known.
AUDIENCES = ("women", "men", "kids")
ANYONE = -1


def clash(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where two items are for different audiences."""
    return (one != other) & (one != ANYONE) & (other != ANYONE)


def alike(audiences: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """For each audience among these rows of a catalog, their places. A photo has no row."""
    own = np.where(rows < 0, ANYONE, audiences[rows.clip(0)])
    return [np.flatnonzero(own == audience) for audience in np.unique(own)]


def suit(audiences: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which items go with at least one of the others."""
    return np.asarray(~clash(audiences[:, None], np.unique(others)).all(1))
