"""The rule that makes a list of a ranking: walk down it, and skip what would repeat too much."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from garmrec.arrays import chunks
from garmrec.search import products


@dataclass(frozen=True)
class Variety:
    """Which rows may stand in one list. By default, any that differ."""

    #: Each row's kind, and how many rows of one kind may be shown.
    kinds: np.ndarray | None = None
    kind_repeats: int = 0
    #: Whole numbers for each row. Two rows whose product is above `alike` are not both shown.
    appearance: np.ndarray | None = None
    alike: float = 0

    def crowded(self, rows: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """Which rows are of a kind that has had its turns."""
        if self.kinds is None:
            return np.zeros(len(rows), bool)
        return (self.kinds[rows, None] == self.kinds[shown]).sum(1) >= self.kind_repeats

    def resemble(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(rows, others): which are near-identical."""
        if self.appearance is None or not (len(rows) and len(others)):
            return np.zeros((len(rows), len(others)), bool)
        first, second = (products.operand(self.appearance[own]) for own in (rows, others))
        return products.product(first, second).numpy() > self.alike

    def barred(self, rows: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """Which rows cannot follow the shown ones."""
        again = (rows[:, None] == shown).any(1)
        return again | self.crowded(rows, shown) | self.resemble(rows, shown).any(1)


def in_order(pairs: np.ndarray) -> np.ndarray:
    """(row, column, score) with the best first, and ties by place."""
    rows, columns, scores = pairs.T
    return pairs[np.lexsort((columns, rows, -scores))]


def walk(
    pairs: np.ndarray, k: int, column_repeats: int, variety: Variety, shown: np.ndarray
) -> np.ndarray:
    """Extend the shown (row, column, score) to k, from these pairs: best first, ties by place."""
    taken = shown.tolist()
    columns = Counter(shown[:, 1].tolist())
    for chunk in chunks(in_order(pairs), 256):
        rows, places = np.unique(chunk[:, 0], return_inverse=True)
        listed = [row for row, _, _ in taken]
        closed = variety.barred(rows, np.array(listed, int))
        resemble = variety.resemble(rows, rows)
        for place, (row, column, score) in zip(places.tolist(), chunk.tolist(), strict=True):
            if closed[place] or columns[column] >= column_repeats:
                continue
            taken.append([row, column, score])
            if len(taken) == k:
                return np.array(taken, np.int64)
            listed.append(row)
            columns[column] += 1
            closed |= resemble[place] | variety.crowded(rows, np.array(listed))
            closed[place] = True
    return np.array(taken, np.int64).reshape(-1, 3)
