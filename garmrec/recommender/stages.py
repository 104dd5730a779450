"""The stages of a model that was trained on photos: memory, reordering and the outfit search."""

import copy
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Self

import numpy as np

from garmrec.arrays import ABSENT, chunks, few, slices
from garmrec.errors import GarmrecError
from garmrec.mann.recall import Pool, Recall
from garmrec.model.encoded import Encoded, as_items, encode
from garmrec.model.item_index import ItemIndex
from garmrec.model.item_reader import rows_of
from garmrec.model.tastes import Taste, Tastes
from garmrec.progress import Progress, silent
from garmrec.query import Photo, Piece
from garmrec.recommender.answer import UPLOADED, Bottom, Garment, Lists, Outfit
from garmrec.recommender.limits import Limits
from garmrec.recommender.outfitter import Outfitter, Part
from garmrec.recommender.reranking import Reranker
from garmrec.settings import RankingSettings
from garmrec.slots import COMPLETING, PIECES, SLOTS, Slot
from garmrec.vision import decode, looks

#: What an outfit calls its terms. Its `match` is all of them but taste, so the FHN's is `fhn`.
OUTFIT_TERMS = {"match": "fhn"} | {name: name for name in ("popularity", "group", "cloth", "taste")}
_TOPS_A_BATCH = 128


class Stages:
    """One model on one catalog, under some ranking settings.

    Each stage is built when it is first needed, and is shared with those that `ranked_by` makes.
    """

    def __init__(self, index: ItemIndex, tastes: Tastes) -> None:
        self.index, self.tastes = index, tastes
        self.model, self.catalog = index.model, index.catalog
        self.ranking: RankingSettings = self.model.settings.ranking
        kinds = cache(lambda: _kinds(index))
        self._recall = cache(lambda: Recall(index, kinds()))
        self._reranker = cache(lambda: Reranker(index, kinds()))
        self._outfitter = cache(lambda: Outfitter(index, kinds()))
        self._top_rows = cache(lambda: rows_of(index.catalog, "top", index.model.metadata.tops))

    @property
    def recall(self) -> Recall:
        return self._recall()

    @property
    def reranker(self) -> Reranker:
        return self._reranker()

    @property
    def outfitter(self) -> Outfitter:
        return self._outfitter()

    @property
    def top_rows(self) -> np.ndarray:
        """The catalog rows of the model's training tops."""
        return self._top_rows()

    def ranked_by(self, ranking: RankingSettings) -> Self:
        other = copy.copy(self)
        other.ranking = ranking
        return other

    def prepare(self) -> None:
        """Build now what the first answer from each slot would have to."""
        for start in SLOTS:
            self.outfitter.prepare(start)
        self._recall()
        self._reranker()

    def look_at(self, piece: Piece, photo: Photo) -> Garment:
        """Cut a piece out of a photo, and encode it."""
        settings, slot = self.model.settings, piece.slot
        if settings.fhn.modality == "text":
            raise GarmrecError("This model reads text only, so it cannot score a photo.")
        picture = decode.cropped(decode.decode(photo.data), photo.crop)
        mirror = settings.mirror and slot == "top"
        look = looks.look_at(picture, slot, self.model.backbone, clean=photo.clean, mirror=mirror)
        items = as_items(self.model, slot, look.features[None], None, look.cutout[None])
        unknown = np.array([ABSENT])
        encoded = encode(self.model, slot, items, unknown, unknown)
        return Garment(piece, UPLOADED, look.subject, look.cutout, encoded, look.pieces)

    def encoded(self, garment: Garment) -> Encoded:
        """What the model makes of a photo or a catalog item."""
        return garment.encoded or self.index.encoded(np.array([garment.row]))

    def pool(self, top: Garment, taste: Taste, limits: Limits) -> list[Bottom]:
        """The bottoms that memory gives one top, with their ranks after reordering."""
        encoded, allowed = self.encoded(top), limits.allowed([top.row]).get("bottom")
        pools = self.recall.pools(encoded, self.ranking, allowed)
        size = pools.rows.shape[1]
        ranking = self.reranker.rank(encoded, taste.vector[None], pools, self.ranking, size)
        ranks = {place: rank for rank, place in enumerate(ranking.order[0].tolist(), 1)}
        terms = {name: values[0].tolist() for name, values in ranking.terms.items()}
        entries, similarity, rows, closeness = (column[0].tolist() for column in pools)
        return [
            Bottom(
                id=self.catalog.ids[row],
                row=row,
                entry=None if entries[place] == ABSENT else entries[place],
                similarity=similarity[place],
                closeness=closeness[place],
                pool_rank=place + 1,
                rank=ranks[place],
                terms={name: values[place] for name, values in terms.items()},
            )
            for place, row in enumerate(rows)
            if row != ABSENT
        ]

    def pools(
        self, tops: Encoded, progress: Progress = silent, *, rows: np.ndarray | None = None
    ) -> Iterator[tuple[slice, Encoded, Pool]]:
        """Batches of the tops, with the pools of bottoms that memory gives them.

        Given the tops' `rows` in the catalog, each pool suits its top's audience.
        """
        total = len(tops.hashes)
        for batch in slices(total, _TOPS_A_BATCH):
            own = tops.take(np.r_[batch])
            if rows is None:
                yield batch, own, self.recall.pools(own, self.ranking)
            else:
                yield batch, own, self.recall.suitable_pools(own, rows[batch], self.ranking)
            progress("Recalling bottoms", batch.stop, total)

    def reordered(
        self,
        tops: Encoded,
        pool: Pool,
        users: np.ndarray,
        k: int,
        ranking: RankingSettings | None = None,
    ) -> np.ndarray:
        """The rows of the first k bottoms of each pool, under this ranking or the method's own."""
        tastes = self.tastes.of_users(users).vector
        rows = self.reranker.rank(tops, tastes, pool, ranking or self.ranking, k).rows(pool)
        return np.pad(rows, ((0, 0), (0, k - rows.shape[1])), constant_values=ABSENT)

    def complete(
        self,
        start: Garment,
        taste: Taste,
        pins: dict[Slot, int],
        k: int,
        limits: Limits,
    ) -> list[Outfit]:
        """The best outfits that hold the start and these rows, in place of the limits' pins."""
        garment, codes = self.encoded(start), taste.code[None]
        field = self.outfitter.field(start.slot, garment, codes, pins)
        given = [start.row, *pins.values()]
        (best,) = self.outfitter.best(
            field,
            k,
            limits.allowed(given),
            self.ranking,
            mix_audiences=limits.query.mix_audiences,
            rejected=limits.rejected(given),
        )
        found = [pins | free for free in best]
        if not found:
            return []
        terms = {name: np.zeros(len(found)) for name in OUTFIT_TERMS.values()}
        for (term, _), values in self.parts(start, taste, found).items():
            terms[OUTFIT_TERMS[term]] += values
        outfits = []
        for place, others in enumerate(found):
            pieces = others | {start.slot: start.row}
            rows = {slot: pieces[slot] for slot in SLOTS if slot in pieces}
            ids = {
                s: start.name if s == start.slot else self.catalog.ids[r] for s, r in rows.items()
            }
            outfits.append(Outfit(ids, rows, {n: float(v[place]) for n, v in terms.items()}))
        return outfits

    def lists(
        self,
        tops: np.ndarray,
        taste: Taste,
        limits: Limits,
        rankings: Sequence[RankingSettings],
        progress: Progress = silent,
    ) -> list[Lists]:
        """Under each ranking, the outfits for these rows. There is one taste, or one for each."""
        codes = np.broadcast_to(taste.code, (len(tops), taste.code.shape[-1]))
        encoded = self.index.encoded(tops)
        return self.outfitter.lists(encoded, codes, limits, rankings, progress, rows=tops)

    def parts(
        self, start: Garment, taste: Taste, outfits: list[dict[Slot, int]]
    ) -> dict[Part, np.ndarray]:
        """What adds up to each outfit's score, by term and slot. Outfits are given as rows."""
        rows = {
            slot: np.array([outfit[slot] for outfit in outfits])
            for slot in SLOTS
            if slot in outfits[0] and slot != start.slot
        }
        garment, codes = self.encoded(start), taste.code[None]
        return self.outfitter.parts(start.slot, garment, rows, codes, self.ranking)

    def sketches(self, start: Garment, bottoms: list[Bottom]) -> np.ndarray:
        """As RGBA bytes, the sketches that brought these bottoms."""
        if not bottoms:
            return np.zeros((0, 1, 1, 4), np.uint8)
        entries = np.array([bottom.entry for bottom in bottoms])
        return self.recall.sketches(self.encoded(start).codes[0], entries)

    def remembered(self, entry: int) -> list[int]:
        """The catalog rows of a memory entry's top and bottom; -1 under a borrowed model."""
        top = int(self.model.memory.outfits[entry, 0])
        return [int(self.top_rows[top]), int(self.recall.remembered[entry])]

    def memory_reads(self, progress: Progress = silent) -> tuple[np.ndarray, int]:
        """For each entry, how many tops take it into their pool; and how many tops were asked."""
        tops, done = few(self.catalog.rows("top"), 3000), 0
        counts = np.zeros(len(self.model.memory), int)
        for part in chunks(tops, 256):
            for entries, _ in self.recall.read(self.index.encoded(part), self.ranking):
                counts[entries] += 1
            progress("Reading the memory for every top", done := done + len(part), len(tops))
        return counts, len(tops)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        """The score that an answer gives. Only the FHN's own knows of a second top."""
        if self.ranking.outfits == "fhn":
            return self.fhn_score(outfits)
        tops, tastes = self.index.encoded(outfits["top"]), self.tastes.of_users(outfits["user"])
        rows = {slot: outfits[slot] for slot in COMPLETING}
        parts = self.outfitter.parts("top", tops, rows, tastes.code, self.ranking)
        return np.sum([*parts.values()], 0)

    def fhn_score(self, outfits: np.ndarray, *, without: str = "") -> np.ndarray:
        """The paper's score, or that score without `match` or `taste`."""
        weights = self.outfitter.bits.without(without) if without else self.outfitter.bits
        codes = [self.index.hashes(outfits[piece]) for piece in PIECES]
        taste, match = weights.score(codes, self.tastes.of_users(outfits["user"]).code)
        return taste + match

    def score_pairs(self, outfits: np.ndarray) -> np.ndarray:
        """The reordering's score, without memory."""
        tops, tastes = self.index.encoded(outfits["top"]), self.tastes.of_users(outfits["user"])
        bottoms = outfits["bottom"][:, None]
        return self.reranker.relevance(tops, tastes.vector, bottoms, self.ranking)[:, 0]


def _kinds(index: ItemIndex) -> np.ndarray:
    """What variety goes by: category and colour, and looks for whatever of those is missing."""
    classes = index.catalog.classes
    looks = np.where(classes["both"] < 0, index.arrays["looks"], 0)
    label = (classes["category"] + 1) * (classes["colour"].max() + 2) + classes["colour"] + 1
    return np.unique(label * 32 + looks, return_inverse=True)[1]
