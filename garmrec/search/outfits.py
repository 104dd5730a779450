"""The exact best outfits, without scoring every pair.

For one fixed garment and one user, a pair (r, c) of the two free slots scores
`a[r] + b[c] + pair(r, c)`. Each item's best pair term is known, which bounds what it can reach.
A small block of promising items gives a score to beat, and the bounds rule out nearly all others.
"""

from collections import Counter

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import chunks
from garmrec.search import products

_OUT = -(2**29)
_SEED = 192
_BLOCK = 1 << 19


class Side:
    """One slot's codes, in the order of their ids, and each item's best pair term.

    A search mostly waits for memory. So the bits from `shared` on, which a top's query does not
    weigh, are held apart, and are read only when they count.
    """

    def __init__(self, codes: np.ndarray, best: np.ndarray, shared: int) -> None:
        self.parts = [products.operand(part) for part in np.hsplit(codes, [shared]) if part.size]
        self.best = best
        packed = np.packbits(codes > 0, axis=1)
        _, kind, sizes = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True, return_counts=True
        )
        twins = np.flatnonzero(sizes[kind] > 1)
        self._twins = twins[np.argsort(kind[twins], kind="stable")]
        self._first_twin = np.searchsorted(kind[self._twins], kind[self._twins])

    def own(self, query: np.ndarray, allowed: np.ndarray | None, keep: int) -> np.ndarray:
        """Each item's own term. Of items with one code, only the first `keep` can ever be shown."""
        shared = self.parts[0].shape[1]
        scores = products.linear(self.parts[0], query[:shared])
        if query[shared:].any():
            scores += products.linear(self.parts[1], query[shared:])
        if allowed is not None:
            scores[~allowed] = _OUT
        there = scores[self._twins] > _OUT
        before: np.ndarray = np.cumsum(there) - there
        scores[self._twins[before - before[self._first_twin] >= keep]] = _OUT
        return scores


class OutfitSearch:
    """Rows are shown once, columns at most twice; with too few results, columns are not limited."""

    def __init__(self, rows: Side, columns: Side, weights: np.ndarray) -> None:
        self.rows, self.columns = rows, columns
        self._weights = products.operand(weights[None])

    def best(
        self,
        query: np.ndarray,
        k: int,
        *,
        rows: np.ndarray | None = None,
        columns: np.ndarray | None = None,
    ) -> np.ndarray:
        """(row, column, score) of up to k outfits, best first, ties by id. Masks allow items."""
        a, b = self.rows.own(query, rows, k), self.columns.own(query, columns, (k + 1) // 2)
        live = [int(np.count_nonzero(own > _OUT)) for own in (a, b)]
        if not all(live):
            return np.zeros((0, 3), np.int64)
        limit = 2 if min(live[0], 2 * live[1]) >= k else k
        reach_a, reach_b = a + self.rows.best, b + self.columns.best
        seed = [_highest(reach_a, live[0]), _highest(reach_b, live[1])]
        found = _walk(self._candidates(seed[0], seed[1], a, b, _OUT, k, limit), k, limit)
        if max(live) <= _SEED:
            return found
        # A rectangle of rows × columns can only do worse than the whole, so this is safe to beat.
        bar = found[-1, 2] if len(found) == k else _OUT // 2
        rest = np.flatnonzero(reach_a >= bar - b.max())
        open_ = np.flatnonzero(reach_b >= bar - a.max())
        rest = rest[np.argsort(-reach_a[rest], kind="stable")]
        kept = np.zeros((0, 3), np.int64)
        while len(rest):
            # Rows come in falling order of reach, so fewer and fewer columns stay open.
            fits = (b[open_] >= bar - reach_a[rest[0]]) & (reach_b[open_] >= bar - a[rest].max())
            open_ = open_[fits]
            if not len(open_):
                break
            block, rest = np.split(rest, [max(64, _BLOCK // len(open_))])
            new = np.concatenate(
                [
                    self._candidates(block, part, a, b, bar, k, limit)
                    for part in chunks(open_, max(1, _BLOCK // len(block)))
                ]
            )
            if len(new):
                kept = np.concatenate([kept[kept[:, 2] >= bar], new])
                found = _walk(kept, k, limit)
                bar = max(bar, found[-1, 2]) if len(found) == k else bar
        return found

    def _candidates(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        a: np.ndarray,
        b: np.ndarray,
        bar: int,
        k: int,
        limit: int,
    ) -> np.ndarray:
        """The pairs of a block that reach the bar and that the walk could take."""
        scores = products.product(
            _take(self.rows, rows) * self._weights, _take(self.columns, columns)
        )
        scores += torch.from_numpy(b[columns])
        good = scores.amax(1).numpy() + a[rows] >= bar
        rows, block = rows[good], scores.numpy()[good]
        # Before the k-th outfit, at most (k - 1) // limit columns are used up.
        each, turns = np.arange(len(rows)), min(len(columns), (k - 1) // limit + 1)
        pairs = np.empty((3, turns, len(rows)), np.int64)
        for turn in range(turns):
            at = block.argmax(1)
            pairs[1:, turn] = columns[at], block[each, at]
            block[each, at] = _OUT
        pairs[0] = rows
        pairs[2] += a[rows]
        found = pairs.reshape(3, -1).T
        return found[found[:, 2] >= bar]


def _take(side: Side, places: np.ndarray) -> Tensor:
    return torch.cat([part.index_select(0, torch.from_numpy(places)) for part in side.parts], 1)


def _highest(reach: np.ndarray, live: int) -> np.ndarray:
    """The places of the items that reach highest. Those that are out lie far below the rest."""
    count = min(live, _SEED)
    # The best of each of many strips give a floor, which spares partitioning the whole.
    strips = np.maximum.reduceat(reach, np.arange(0, len(reach), max(1, len(reach) // 1024)))
    above = np.flatnonzero(reach >= np.partition(strips, -count)[-count])
    return np.sort(above[np.argpartition(reach[above], -count)[-count:]])


def _walk(pairs: np.ndarray, k: int, limit: int) -> np.ndarray:
    """Go down the ranking; skip a row that was shown, or a column shown `limit` times."""
    pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0], -pairs[:, 2]))]
    taken: dict[int, list[int]] = {}
    shown: Counter[int] = Counter()
    for row, column, score in (pair for part in chunks(pairs, 64) for pair in part.tolist()):
        if row not in taken and shown[column] < limit:
            taken[row] = [row, column, score]
            shown[column] += 1
            if len(taken) == k:
                break
    return np.array(list(taken.values()), np.int64).reshape(-1, 3)
