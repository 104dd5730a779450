"""Score outfits, and find the best ones of the whole catalog.

An outfit's score is a log chance of being worn, up to a constant of the question. It is the FHN's
match of each two pieces, plus terms of each piece alone beside the garment that the question starts
from. Each term is rounded to a whole number of steps, so every path breaks ties alike.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from garmrec.arrays import ABSENT, chunks
from garmrec.fhn import products
from garmrec.model.encoded import Encoded
from garmrec.model.item_index import ItemIndex
from garmrec.model.network import UNIT
from garmrec.progress import Progress, silent
from garmrec.recommender.answer import Lists
from garmrec.recommender.limits import Limits
from garmrec.recommender.search import OUT, Duplicates, OutfitSearch, Side, Variety, best_alone
from garmrec.settings import RankingSettings
from garmrec.slots import SLOTS, Slot
from garmrec.terms.signals import Pieces, Signaller, Signals
from garmrec.terms.weights import STEPS, Weights, terms

#: A term's name and the slots that it is about.
Part = tuple[str, tuple[Slot, ...]]
#: Of two free slots, the one that comes first here is never repeated in a list.
_ROWS_FIRST: tuple[Slot, ...] = ("bottom", "top", "shoes")
#: A batch of questions has at most this many pairs of question and item.
_SIGNALS_A_BATCH = 500_000


class Candidates(NamedTuple):
    """The signals of every item of the free slots, for one question or a batch of them."""

    start: Slot
    questions: int
    signals: dict[Slot, Signals]
    #: Each pinned slot's match with the items of the free one.
    pinned: dict[Slot, np.ndarray]


class Outfitter:
    """Completes an outfit from whichever of its pieces are fixed."""

    def __init__(self, index: ItemIndex, kinds: np.ndarray) -> None:
        self.index, self.catalog, self._kinds = index, index.catalog, kinds
        self.signaller = Signaller(index.model)
        self.bits = self.signaller.bits
        #: The score that one whole number stands for.
        self.step = self.bits.unit / STEPS
        #: By row, a bottom's place in the order of their ids, which `variety` names it by.
        self.bottom_places = np.full(len(self.catalog.items), -1)
        self.bottom_places[self.catalog.rows("bottom")] = np.arange(
            len(self.catalog.rows("bottom"))
        )
        self._search, self._pieces = cache(self._new_search), cache(self._new_pieces)
        self._bottoms, self._duplicates = cache(self._new_bottoms), cache(self._new_duplicates)

    def weights(self, ranking: RankingSettings) -> Weights:
        if ranking.outfits == "fhn":
            return Weights.fhn_alone(3 if len(self.catalog.rows("shoes")) else 2)
        return Weights.fitted(self.index.model, ranking)

    def field(
        self, start: Slot, garments: Encoded, users: np.ndarray, pins: dict[Slot, int]
    ) -> Candidates:
        """What `best` weighs, for garments and their users' codes, under any ranking settings."""
        field = Candidates(start, len(users), {}, {})
        for slot in self._free(start, *pins):
            pieces = self._pieces(slot)
            field.signals[slot] = self._signals(start, garments, slot, pieces, users)
            for pin, row in pins.items():
                field.pinned[pin] = self.signaller.match(self.index.hashes(np.array([row])), pieces)
        return field

    def item_scores(
        self, field: Candidates, masks: dict[Slot, np.ndarray], ranking: RankingSettings
    ) -> dict[Slot, np.ndarray]:
        """In steps, (questions, items) of what each item adds by itself. Masks allow items."""
        weights, own = self.weights(ranking), {}
        for slot, signals in field.signals.items():
            weighed = [*terms(signals, weights.of(slot, field.start)).values()]
            weighed += [weights.match(pin, slot) * match for pin, match in field.pinned.items()]
            total = np.zeros((field.questions, len(self.catalog.rows(slot))))
            for values in weighed:
                total += self._steps(values)
            own[slot] = total.astype(np.int64)
            if slot in masks:
                own[slot][:, ~masks[slot]] = OUT
        return own

    def best(
        self,
        field: Candidates,
        k: int,
        masks: dict[Slot, np.ndarray],
        ranking: RankingSettings,
        *,
        mix_audiences: bool = False,
        rejected: Sequence[dict[Slot, int]] = (),
    ) -> list[list[dict[Slot, int]]]:
        """For each question, the free slots' rows of its k best outfits that are not `rejected`."""
        own = self.item_scores(field, masks, ranking)
        if not own:
            return [[{}] for _ in range(field.questions)]
        first, *others = own
        variety = self.variety(ranking) if first == "bottom" else Variety()
        rows = self.catalog.rows(first)
        if not others:
            found = (rows[best_alone(values, k, variety)] for values in own[first])
            return [[{first: row} for row in listed.tolist()] for listed in found]
        (second,) = others
        columns, search = self.catalog.rows(second), self._search(first, second)
        weight = round(STEPS * self.weights(ranking).match(first, second))
        repeats = ranking.shoe_repeats if second == "shoes" else 1
        banned = [
            (np.argmax(rows == pair[first]), np.argmax(columns == pair[second]))
            for pair in rejected
            if pair.keys() == {first, second}
        ]
        pairs = (
            search.best(
                a,
                b,
                weight,
                k,
                column_repeats=repeats,
                variety=variety,
                mix_audiences=mix_audiences,
                banned=np.array(banned, int).reshape(-1, 2),
            )
            for a, b in zip(own[first], own[second], strict=True)
        )
        return [
            [{first: int(rows[row]), second: int(columns[column])} for row, column, _ in listed]
            for listed in pairs
        ]

    def lists(
        self,
        tops: Encoded,
        users: np.ndarray,
        limits: Limits,
        rankings: Sequence[RankingSettings],
        progress: Progress = silent,
        *,
        rows: np.ndarray | None = None,
    ) -> list[Lists]:
        """Under each ranking, the best outfits for many tops and their users' codes.

        `rows` are the tops' rows in the catalog. Without them the tops are photos, for anyone.
        """
        rows = np.full(len(users), ABSENT) if rows is None else rows
        pins, k, done = limits.pins, limits.query.k, 0
        found = [Lists.empty(len(users), k) for _ in rankings]
        size = int(np.clip(_SIGNALS_A_BATCH // len(self.catalog.items), 1, 64))
        for places in limits.alike(rows):
            given = [rows[places[0]], *pins.values()]
            masks, rejected = limits.allowed(given), limits.rejected(given)
            for batch in chunks(places, size):
                own, codes = tops.take(batch), users[batch]
                field = self.field("top", own, codes, pins)
                for lists, ranking in zip(found, rankings, strict=True):
                    outfits = lists.outfits[batch]
                    bests = self.best(
                        field,
                        k,
                        masks,
                        ranking,
                        mix_audiences=limits.query.mix_audiences,
                        rejected=rejected,
                    )
                    for listed, best in zip(outfits, bests, strict=True):
                        for slot in (*pins, *field.signals):
                            listed[slot][: len(best)] = [(pins | free)[slot] for free in best]
                    lists.outfits[batch] = outfits
                    lists.scores[batch] = self._scores(own, codes, outfits, ranking)
                done += len(batch)
                progress("Finding outfits", done, len(users))
        return found

    def parts(
        self,
        start: Slot,
        garments: Encoded,
        rows: dict[Slot, np.ndarray],
        users: np.ndarray,
        ranking: RankingSettings,
    ) -> dict[Part, np.ndarray]:
        """Everything that adds up to the scores of n outfits.

        `garments` and the codes of `users` are one for all, or one each. `rows` holds the other
        slots' items; -1 is an absent one.
        """
        weights, found = self.weights(ranking), {}
        pieces = {slot: Pieces.of(self.index, own[:, None]) for slot, own in rows.items()}
        for slot, own in pieces.items():
            signals = self._signals(start, garments, slot, own, users)
            for term, values in terms(signals, weights.of(slot, start)).items():
                alone = term in ("popularity", "taste")
                about = (slot,) if alone else tuple(s for s in SLOTS if s in (start, slot))
                found[term, about] = values[:, 0] * (rows[slot] >= 0)
        for one, other in combinations(sorted(rows, key=SLOTS.index), 2):
            match = self.signaller.match(self.index.hashes(rows[one]), pieces[other])
            found["match", (one, other)] = weights.match(one, other) * match[:, 0]
        if users.any():
            liking = self.bits.liking(garments.hashes, users) * self.bits.unit
            found["taste", (start,)] = weights.of(start, start)["taste"] * liking
        count = len(next(iter(rows.values())))
        return {
            part: np.broadcast_to(self._steps(values) * self.step, count)
            for part, values in found.items()
        }

    def variety(self, ranking: RankingSettings) -> Variety:
        """Which bottoms may stand in one list."""
        kinds, appearance = self._bottoms()
        return Variety(
            kinds if ranking.kind_repeats < 100 else None,
            ranking.kind_repeats,
            appearance if ranking.alike < 1 else None,
            ranking.alike * UNIT**2,
        )

    def prepare(self, start: Slot) -> None:
        """Lay out what a search from that slot reads, which the first search would have to."""
        free = self._free(start)
        if len(free) == 2:
            self._search(*free)

    def _scores(
        self, tops: Encoded, users: np.ndarray, outfits: np.ndarray, ranking: RankingSettings
    ) -> np.ndarray:
        """The scores of (tops, k) outfits."""
        scores = np.full(outfits.shape, np.nan)
        top, rank = np.nonzero(outfits["bottom"] != ABSENT)
        if len(top):
            rows = {slot: outfits[slot][top, rank] for slot in self._free("top")}
            parts = self.parts("top", tops.take(top), rows, users[top], ranking)
            scores[top, rank] = np.sum([*parts.values()], 0)
        return scores

    def _free(self, *fixed: Slot) -> list[Slot]:
        return [slot for slot in _ROWS_FIRST if slot not in fixed and len(self.catalog.rows(slot))]

    def _signals(
        self, start: Slot, garments: Encoded, slot: Slot, pieces: Pieces, users: np.ndarray
    ) -> Signals:
        signals = self.signaller.between(garments, pieces, cloth="shoes" not in (start, slot))
        if users.any():
            signals["taste"] = self.signaller.liking(users, pieces)
        return signals

    def _steps(self, values: np.ndarray) -> np.ndarray:
        return np.rint(values / self.step)

    def _new_pieces(self, slot: Slot) -> Pieces:
        return Pieces.of(self.index, self.catalog.rows(slot), products.operand)

    def _new_bottoms(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self.catalog.rows("bottom")
        return self._kinds[rows], self.index.part("appearance", rows)

    def _new_search(self, first: Slot, second: Slot) -> OutfitSearch:
        best = self.index.bounds(first, second)

        def side(slot: Slot) -> Side:
            rows = self.catalog.rows(slot)
            hashes, whom = self._pieces(slot).hashes, self.catalog.audiences[rows]
            return Side(hashes, best[rows], self._duplicates(slot), whom)

        return OutfitSearch(side(first), side(second), self.bits.match)

    def _new_duplicates(self, slot: Slot) -> Duplicates:
        rows = self.catalog.rows(slot)
        traits = [self.index.part("bits", rows), self.catalog.audiences[rows]]
        # Variety also tells bottoms apart by their kind and their appearance.
        return Duplicates(*traits, *(self._bottoms() if slot == "bottom" else ()))
