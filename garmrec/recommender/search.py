"""The exact best outfits, without scoring every pair.

A ranking becomes a list by a walk down it that skips what would repeat too much.

A pair (r, c) of the two free slots scores `a[r] + b[c] + weight * pair(r, c)`, in whole numbers.
Each item's best pair term is known, which bounds what it can reach. A small block of promising
items gives a score to beat, and the bounds rule out nearly all others. Walking down the pairs that
reach that score gives the true start of the list. If it falls short, the search goes on without
the items that can no longer be shown.

A pair that may not be shown together is given a score below all others. The bounds still hold,
and the list ends before the first such pair.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from garmrec.arrays import chunks, families
from garmrec.fhn import products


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


#: The own term of an item that may not be shown.
OUT = -(2**60)
#: What is added to a clashing pair's score. No other score comes near half of it.
_CLASH = -(2**56)
#: The own terms of items that may be shown lie well within half of this from zero.
_SPAN = 2**38
_SEED = 192
_BLOCK = 1 << 19
#: A round walks at most this many pairs. If most of them are skipped, it is quicker to rule out
#: their items and start another round.
_MOST_KEPT = 4096
_NOTHING, _NO_PAIRS = np.zeros((0, 3), np.int64), np.zeros((0, 2), np.int64)


class Duplicates:
    """The families of items that agree in all their traits, each an array with a row per item.

    The traits must hold all that the search goes by, other than the items' own terms: the code,
    the audience, and what variety looks at.
    """

    def __init__(self, *traits: np.ndarray) -> None:
        family = families(*traits)
        #: The items that have a duplicate, family after family, with their family and its size.
        self._members = np.argsort(family, kind="stable")
        sizes = np.bincount(family)[family[self._members]]
        self._members, self._sizes = self._members[sizes > 1], sizes[sizes > 1]
        self._family = family[self._members]

    def thinned(self, own: np.ndarray, keep: int) -> np.ndarray:
        """The own terms, with all but the best `keep` of each family ruled out."""
        crowded = self._sizes > keep
        duplicates, family = self._members[crowded], self._family[crowded]
        # One key sorts several times faster than two.
        by_family_then_best = family * _SPAN - own[duplicates].clip(min=-_SPAN // 2)
        duplicates = duplicates[np.argsort(by_family_then_best, kind="stable")]
        surplus = duplicates[keep:][family[keep:] == family[:-keep]]
        own = own.copy()
        own[surplus] = OUT
        return own


class Side:
    """One slot's codes, in the order of their ids, and each item's best pair term.

    An item's audience is a small number, or -1 for none; items of two audiences clash.
    """

    def __init__(
        self, codes: Tensor, best: np.ndarray, duplicates: Duplicates, audiences: np.ndarray
    ) -> None:
        self.codes, self.best, self.duplicates = codes, best.astype(np.int64), duplicates
        self.audiences = audiences.astype(np.int8)


@dataclass(frozen=True)
class _Round:
    """What one pass over the catalog works with."""

    a: np.ndarray
    b: np.ndarray
    weight: int
    k: int
    column_repeats: int
    variety: Variety
    shown: np.ndarray
    #: Whether items of two audiences are kept apart.
    apart: bool
    banned: np.ndarray

    def walk(self, pairs: np.ndarray) -> np.ndarray:
        return walk(pairs, self.k, self.column_repeats, self.variety, self.shown)


class OutfitSearch:
    """`bit_weights` are those of the pair term."""

    def __init__(self, rows: Side, columns: Side, bit_weights: np.ndarray) -> None:
        self.rows, self.columns = rows, columns
        self._bit_weights = products.operand(bit_weights[None])
        self._has_clashes = bool(
            _clash(np.unique(rows.audiences), np.unique(columns.audiences)).any()
        )

    def best(
        self,
        a: np.ndarray,
        b: np.ndarray,
        weight: int,
        k: int,
        *,
        column_repeats: int,
        variety: Variety,
        mix_audiences: bool = False,
        banned: np.ndarray = _NO_PAIRS,
    ) -> np.ndarray:
        """(row, column, score) of up to k outfits, best first, ties by id.

        Each row is shown once, and no (row, column) that is `banned`. Where the columns are too few
        for a full list, each may be shown as often as that takes. Where `variety` leaves too few
        rows, it is not applied.
        """
        apart = self._has_clashes and not mix_audiences
        a, b = (
            _with_partners(a, self.rows, b, self.columns, banned, apart),
            _with_partners(b, self.columns, a, self.rows, banned[:, ::-1], apart),
        )
        live_rows, live_columns = (int(np.count_nonzero(own > OUT)) for own in (a, b))
        if not (live_rows and live_columns):
            return _NOTHING
        k = min(k, live_rows)
        a = self.rows.duplicates.thinned(a, k + len(banned))
        # Not every column may stand with every row, so their number gives only the least repeats.
        least = min(k, max(column_repeats, -(-k // live_columns)))
        for repeats in range(least, k + 1):
            columns = self.columns.duplicates.thinned(b, -(-k // repeats) + len(banned))
            for rule in (variety, Variety()):
                found = self._list(
                    _Round(a, columns, weight, k, repeats, rule, _NOTHING, apart, banned)
                )
                if len(found) == k:
                    return found
        return found

    def _list(self, round_: _Round) -> np.ndarray:
        while True:
            shown = self._extended(round_)
            if shown[-1, 2] < _CLASH // 2:
                return shown[shown[:, 2] > _CLASH // 2]
            if len(shown) == round_.k:
                return shown
            a, b = round_.a.copy(), round_.b.copy()
            for rows in chunks(np.flatnonzero(a > OUT), 8192):
                a[rows[round_.variety.barred(rows, shown[:, 0])]] = OUT
            b[np.bincount(shown[:, 1], minlength=len(b)) >= round_.column_repeats] = OUT
            if a.max() == OUT:
                return shown
            round_ = replace(round_, a=a, b=b, shown=shown)

    def _extended(self, round_: _Round) -> np.ndarray:
        """The list so far, with at least one more outfit."""
        a, b = round_.a, round_.b
        reach_a, reach_b = a + round_.weight * self.rows.best, b + round_.weight * self.columns.best
        live = [int(np.count_nonzero(own > OUT)) for own in (a, b)]
        seed = _highest(reach_a, live[0]), _highest(reach_b, live[1])
        found = round_.walk(self._candidates(round_, *seed, OUT))
        if max(live) <= _SEED:
            return found
        bar = found[-1, 2]
        rest = np.flatnonzero(reach_a >= bar - b.max())
        open_ = np.flatnonzero(reach_b >= bar - a.max())
        rest = rest[np.argsort(-reach_a[rest], kind="stable")]
        kept = _NOTHING
        while len(rest):
            # Rows come in falling order of reach, so fewer and fewer columns stay open.
            fits = (b[open_] >= bar - reach_a[rest[0]]) & (reach_b[open_] >= bar - a[rest].max())
            open_ = open_[fits]
            if not len(open_):
                break
            block, rest = np.split(rest, [max(64, _BLOCK // len(open_))])
            new = [
                self._candidates(round_, block, columns, bar)
                for columns in chunks(open_, max(1, _BLOCK // len(block)))
            ]
            if any(map(len, new)):
                kept = in_order(np.concatenate([kept[kept[:, 2] >= bar], *new]))[:_MOST_KEPT]
                found = round_.walk(kept)
                if len(found) == round_.k:
                    bar = found[-1, 2]
                elif len(kept) == _MOST_KEPT:
                    bar = kept[-1, 2]
        return found

    def _candidates(
        self, round_: _Round, rows: np.ndarray, columns: np.ndarray, bar: int
    ) -> np.ndarray:
        """The pairs of a block that reach the bar and that the walk could take."""
        pair = products.product(
            _take(self.rows, rows) * self._bit_weights, _take(self.columns, columns)
        )
        scores = torch.add(torch.from_numpy(round_.b[columns]), pair, alpha=round_.weight)
        if round_.apart:
            clashing = _clash(self.rows.audiences[rows], self.columns.audiences[columns])
            scores.add_(torch.from_numpy(clashing), alpha=_CLASH)
        for row, column in round_.banned[np.isin(round_.banned[:, 0], rows)]:
            scores.numpy()[np.ix_(rows == row, columns == column)] += _CLASH
        good = scores.amax(1).numpy() + round_.a[rows] >= bar
        rows, block = rows[good], scores.numpy()[good]
        # Before the k-th outfit, at most (k - 1) // column_repeats columns are used up.
        each = np.arange(len(rows))
        turns = min(len(columns), (round_.k - 1) // round_.column_repeats + 1)
        pairs = np.empty((3, turns, len(rows)), np.int64)
        for turn in range(turns):
            at = block.argmax(1)
            pairs[1:, turn] = columns[at], block[each, at]
            block[each, at] = OUT
        pairs[0] = rows
        pairs[2] += round_.a[rows]
        found = pairs.reshape(3, -1).T
        return found[found[:, 2] >= bar]


def best_alone(own: np.ndarray, k: int, variety: Variety) -> np.ndarray:
    """The places of up to k items, by the same rule, when one slot alone is free."""
    live = np.flatnonzero(own > OUT)
    pairs, k = np.c_[live, live, own[live]], min(k, len(live))
    found = walk(pairs, k, 1, variety, _NOTHING)
    return (found if len(found) == k else walk(pairs, k, 1, Variety(), _NOTHING))[:, 0]


def _clash(row_audiences: np.ndarray, column_audiences: np.ndarray) -> np.ndarray:
    """(rows, columns): which pairs are of two audiences."""
    row_audiences = row_audiences[:, None]
    return (row_audiences != column_audiences) & (row_audiences >= 0) & (column_audiences >= 0)


def _with_partners(
    own: np.ndarray, side: Side, others: np.ndarray, other: Side, banned: np.ndarray, apart: bool
) -> np.ndarray:
    """The own terms, with those items ruled out that can stand with none of the other side."""
    if not (apart or len(banned)):
        return own
    is_live, is_alone = others > OUT, np.zeros(len(own), bool)
    if apart:
        is_alone = _clash(side.audiences, np.unique(other.audiences[is_live])).all(1)
    for place in np.unique(banned[:, 0]):
        partners = is_live & ~(apart & _clash(side.audiences[[place]], other.audiences)[0])
        partners[banned[banned[:, 0] == place, 1]] = False
        is_alone[place] = not partners.any()
    return np.where(is_alone, OUT, own)


def _take(side: Side, places: np.ndarray) -> Tensor:
    return side.codes.index_select(0, torch.from_numpy(places))


def _highest(reach: np.ndarray, live: int) -> np.ndarray:
    """The places of the items that reach highest. Those that are out lie far below the rest."""
    count = min(live, _SEED)
    # The best of each of many strips give a floor, which spares partitioning the whole.
    strips = np.maximum.reduceat(reach, np.arange(0, len(reach), max(1, len(reach) // 1024)))
    above = np.flatnonzero(reach >= np.partition(strips, -count)[-count])
    return np.sort(above[np.argpartition(reach[above], -count)[-count:]])
