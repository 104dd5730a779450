"""The method of a model that was trained on photos: every stage of the board."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from garmrec.arrays import ABSENT, slices
from garmrec.errors import GarmrecError
from garmrec.mann.recall import Pool, Recall
from garmrec.model.encoded import Encoded, as_items, encode
from garmrec.model.item_index import ItemIndex
from garmrec.model.tastes import Taste
from garmrec.progress import Progress, silent
from garmrec.query import Photo, Piece, Query
from garmrec.recommender.answer import UPLOADED, Bottom, Garment, Lists, Outfit
from garmrec.recommender.limits import Limits
from garmrec.recommender.method import Answer
from garmrec.recommender.outfitter import Outfitter, Part
from garmrec.recommender.reranking import Reranker
from garmrec.recommender.stages import Stages
from garmrec.recommender.trained_base import Trained
from garmrec.settings import RankingSettings
from garmrec.slots import COMPLETING, PIECES, SLOTS, Slot
from garmrec.vision import decode, looks
from garmrec.workspace import formats

#: What an outfit calls its terms. Its `match` is all of them but taste, so the FHN's is `fhn`.
OUTFIT_TERMS = {"match": "fhn"} | {name: name for name in ("popularity", "group", "cloth", "taste")}
_TOPS_A_BATCH = 128


class Recommender(Trained):
    """Memory recalls bottoms, MF reorders them, and an exact search finds the best outfits."""

    can_score = True

    def __init__(self, index: ItemIndex, *, run_id: str = "", token: str = "") -> None:
        super().__init__(index, run_id=run_id, token=token)
        self.ranking, self._stages = self.model.settings.ranking, Stages(index)
        #: A photo is not looked at again for as long as anyone holds its garment.
        self._photos: WeakValueDictionary[Piece, Garment] = WeakValueDictionary()

    def ranked_by(self, changes: Mapping[str, Any]) -> Self:
        if not changes:
            return self
        if trained := [name for name in changes if not name.startswith("ranking.")]:
            raise GarmrecError(
                f"Only ranking settings can change without training, not {trained[0]!r}."
            )
        settings = self.model.settings.model_copy(update={"ranking": self.ranking})
        ranking = settings.changed(dict(changes)).ranking
        if ranking == self.ranking:
            return self
        other = copy.copy(self)
        other.ranking, other.token = ranking, formats.digest(self.token, ranking.model_dump())
        return other

    def within_reach(self, query: Query) -> Query:
        return query

    def _answer(self, start: Garment, limits: Limits) -> tuple[list[Bottom], list[Outfit]]:
        self.catalog.require_photos()
        taste = self.tastes.of(limits.query.profile)
        pool = self._pool(start, taste, limits) if start.slot == "top" else []
        return pool, self.complete(start, taste, limits.pins, limits.query.k, limits)

    def _best_outfits(
        self, tops: np.ndarray, limits: Limits, users: np.ndarray | None, progress: Progress
    ) -> Lists:
        self.catalog.require_photos()
        taste = (
            self.tastes.of(limits.query.profile) if users is None else self.tastes.of_users(users)
        )
        codes = np.broadcast_to(taste.code, (len(tops), taste.code.shape[-1]))
        encoded = self.index.encoded(tops)
        (lists,) = self.outfitter.lists(encoded, codes, limits, [self.ranking], progress, rows=tops)
        return lists

    def best_bottoms(
        self, tops: np.ndarray, users: np.ndarray, *, k: int = 10, progress: Progress = silent
    ) -> np.ndarray:
        batches = self.pools(self.index.encoded(tops), progress, rows=tops)
        return np.concatenate(
            [self.reordered(own, pool, users[batch], k) for batch, own, pool in batches]
        )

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

    def garment(self, piece: Piece) -> Garment:
        if piece.photo is None:
            return super().garment(piece)
        if (seen := self._photos.get(piece)) is None:
            seen = self._photos[piece] = self._look_at(piece, piece.photo)
        return seen

    def _look_at(self, piece: Piece, photo: Photo) -> Garment:
        self.catalog.require_photos()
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
        masks = limits.allowed([start.row, *pins.values()])
        (best,) = self.outfitter.best(
            field, k, masks, self.ranking, mix_audiences=limits.query.mix_audiences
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

    def sketches(self, answer: Answer, bottoms: list[Bottom] | None = None) -> np.ndarray:
        """As RGBA bytes, the sketches of an answer's nearest bottoms, or of others with one."""
        entries = [bottom.entry for bottom in (answer.nearest if bottoms is None else bottoms)]
        if not entries:
            return np.zeros((0, 1, 1, 4), np.uint8)
        return self.recall.sketches(self.encoded(answer.start).codes[0], np.array(entries))

    def score(self, outfits: np.ndarray) -> np.ndarray:
        """The score that `recommend` gives. Only the FHN's own knows of a second top."""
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

    def prepare(self) -> None:
        if len(self.catalog.rows("bottom")):
            for start in SLOTS:
                self.outfitter.prepare(start)
            self._stages.prepare_second_row()

    @property
    def recall(self) -> Recall:
        return self._stages.recall

    @property
    def reranker(self) -> Reranker:
        return self._stages.reranker

    @property
    def outfitter(self) -> Outfitter:
        return self._stages.outfitter

    def _pool(self, top: Garment, taste: Taste, limits: Limits) -> list[Bottom]:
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
