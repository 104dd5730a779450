"""The recommender that the app, the command line and the evaluation all ask."""

import copy
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from garmrec.catalog.catalog import Catalog, Label
from garmrec.encoding.encoded import as_items, encode
from garmrec.encoding.item_index import ItemIndex
from garmrec.encoding.item_reader import rows_of
from garmrec.encoding.tastes import Tastes
from garmrec.errors import GarmrecError, NoPhotosError
from garmrec.models.model import Model
from garmrec.profiles import Taste
from garmrec.progress import Progress, silent
from garmrec.recommender import stored_model
from garmrec.recommender.answer import UPLOADED, Answer, Bottom, Garment, Limits, Outfit
from garmrec.recommender.outfitter import Outfitter, Part
from garmrec.recommender.recall import Recall
from garmrec.recommender.reranking import Reranker
from garmrec.recommender.stages import Stages
from garmrec.slots import SLOTS, Slot
from garmrec.store import formats, runs
from garmrec.store.profiles import Profile
from garmrec.store.workspace import SAMPLE
from garmrec.vision import decode, looks

MAX_K = 100
#: What an outfit calls its terms. Its `match` is all of them but taste, so the FHN's is `fhn`.
OUTFIT_TERMS = {"match": "fhn"} | {name: name for name in ("popularity", "group", "cloth", "taste")}


class Recommender:
    """One catalog under one model. It holds nothing of any question, so threads can share it."""

    def __init__(self, index: ItemIndex, *, run_id: str = "", token: str = "") -> None:
        self.index, self.catalog, self.run_id, self.token = index, index.catalog, run_id, token
        self.model: Model = index.model
        self.ranking = self.model.settings.ranking
        self.tastes, self._stages = Tastes(index), Stages(index)

    @classmethod
    def open(
        cls, catalog: str = SAMPLE, *, run: str | None = None, progress: Progress = silent
    ) -> "Recommender":
        """A catalog with its active model, or with that of another of its runs."""
        opened = Catalog.open(catalog)
        record = runs.with_model(opened.manifest, run)
        model, token = stored_model.read(record.folder)
        index = ItemIndex(opened, model)
        if model.facts.has_photos:
            index.load(record.folder, token, progress)
        return cls(index, run_id=record.id, token=token)

    def ranked_by(self, changes: dict[str, Any]) -> "Recommender":
        """The same model under other ranking settings, such as `{"ranking.outfits": "fhn"}`."""
        if trained := [name for name in changes if not name.startswith("ranking.")]:
            raise GarmrecError(
                f"Only ranking settings can change without training, not {trained[0]!r}."
            )
        settings = self.model.settings.model_copy(update={"ranking": self.ranking})
        ranking = settings.changed(changes).ranking
        if ranking == self.ranking:
            return self
        other = copy.copy(self)
        other.ranking, other.token = ranking, formats.digest(self.token, ranking.model_dump())
        return other

    def recommend(
        self,
        start: str | Garment,
        profile: str | Profile | None = None,
        *,
        k: int = 10,
        limits: Limits | None = None,
    ) -> Answer:
        """Every stage for a top's id, or for a garment from `item` or `photo`."""
        if not 1 <= k <= MAX_K:
            raise GarmrecError(f"k must be from 1 to {MAX_K}.")
        start = self.item(start) if isinstance(start, str) else start
        taste, limits = self.tastes.of(profile), limits or Limits()
        masks, pins = self.masks(limits), self.pinned(start, limits.pins)
        for slot in masks.keys() & pins.keys():
            if pins[slot] not in self.catalog.rows(slot)[masks[slot]]:
                raise GarmrecError(
                    f"The filter leaves out the pinned {slot} {limits.pins[slot]!r}. "
                    "Unpin it, or change the filter."
                )
        pool = self._pool(start, taste, masks.get("bottom")) if start.slot == "top" else []
        return Answer(start, taste, limits, k, pool, self.complete(start, taste, pins, k, masks))

    def item(self, item_id: str, slot: Slot = "top") -> Garment:
        """A catalog item to start from, in its present slot if that has been corrected."""
        self.require_photos()
        row = self.catalog.row(slot, item_id)
        slot = self.catalog.slot_of(row)
        return Garment(item_id, slot, row, self.index.encoded(np.array([row])), slot)

    def photo(
        self,
        source: bytes | str | Path,
        slot: Slot = "top",
        *,
        crop: Sequence[float] | None = None,
        clean: bool = True,
    ) -> Garment:
        """A photo to start from. `crop` is left, top, right and bottom, from 0 to 1."""
        self.require_photos()
        if self.model.settings.fhn.modality == "text":
            raise GarmrecError("This model reads text only, so it cannot score a photo.")
        photo = decode.decode(
            source if isinstance(source, bytes) else decode.read_file(Path(source))
        )
        settings = self.model.settings
        mirror = settings.mirror and slot == "top"
        look = looks.look_at(
            decode.cropped(photo, crop), settings.backbone, clean=clean, mirror=mirror
        )
        items = as_items(
            self.model, SLOTS.index(slot), look.features[None], None, look.cutout[None]
        )
        unknown = np.array([-1])
        encoded = encode(self.model, SLOTS.index(slot), items, unknown, unknown)
        name = "photo" if isinstance(source, bytes) else str(source)
        looks_like = None if look.slot is None else SLOTS[look.slot]
        return Garment(name, slot, UPLOADED, encoded, looks_like, look.cutout)

    def complete(
        self,
        start: Garment,
        taste: Taste,
        pins: dict[Slot, int],
        k: int,
        masks: dict[Slot, np.ndarray],
    ) -> list[Outfit]:
        """The best outfits that hold the start and the pinned rows."""
        field = self.outfitter.field(start.slot, start.encoded, taste.code, pins)
        found = [pins | free for free in self.outfitter.best(field, k, masks, self.ranking)]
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
        return self.outfitter.parts(start.slot, start.encoded, rows, taste.code[None], self.ranking)

    def pinned(self, start: Garment, ids: dict[Slot, str]) -> dict[Slot, int]:
        """The rows of these items, except in the slot that the start fills."""
        return {
            s: self.catalog.row(s, ids[s], follow=False)
            for s in SLOTS
            if s in ids and s != start.slot
        }

    def masks(self, limits: Limits) -> dict[Slot, np.ndarray]:
        """For each filtered slot, which of its items, in the order of their ids, are allowed."""
        masks: dict[Slot, np.ndarray] = {}
        labels: dict[Label, dict[Slot, list[str]]] = {
            "category": limits.categories,
            "colour": limits.colours,
        }
        for column, wanted in labels.items():
            for slot, values in wanted.items():
                if values:
                    mask = self.catalog.having(slot, column, values)
                    masks[slot] = mask & masks.get(slot, True)
        return masks

    def sketches(self, answer: Answer, bottoms: list[Bottom] | None = None) -> np.ndarray:
        """As RGBA bytes, the sketches of an answer's nearest bottoms, or of others with one."""
        entries = [bottom.entry for bottom in (answer.nearest if bottoms is None else bottoms)]
        if not entries:
            return np.zeros((0, 1, 1, 4), np.uint8)
        return self.recall.sketches(answer.start.encoded.codes[0], np.array(entries))

    def score_pairs(self, users: np.ndarray, tops: np.ndarray, bottoms: np.ndarray) -> np.ndarray:
        """How well each bottom suits its user and top: the re-ranking's score, without memory."""
        vectors = self.tastes.of_users(users).vector
        if self.model.facts.has_photos:
            asked = self.index.encoded(tops)
            return self.reranker.relevance(asked, vectors, bottoms[:, None], self.ranking)[:, 0]
        places = (self.tastes.places[users], self._known_tops[tops], self.index.known[bottoms])
        history, mf = self.model.history, self.model.mf
        signals = history.signals(
            *(torch.from_numpy(p) for p in places),
            tastes=torch.from_numpy(vectors),
            factors=mf.bottoms,
            worn=self.model.worn,
        )
        return (signals @ history.weights).numpy()

    def prepare(self, start: Slot = "top", progress: Progress = silent) -> None:
        """Build now what the first answer from that slot would have to, and tell of it."""
        if self.model.facts.has_photos and len(self.catalog.rows("bottom")):
            self.outfitter.prepare(start, progress)
            if start == "top":
                self.recall, self.reranker  # noqa: B018

    def require_photos(self) -> None:
        """Refuse what a catalog of ids cannot do."""
        if not self.model.facts.has_photos:
            raise NoPhotosError(
                f"The catalog {self.catalog.name!r} has ids but no photos, so it cannot show "
                "pictures or recommend outfits. "
                f"To score its model, run: garmrec evaluate {self.catalog.name}"
            )
        if not len(self.catalog.rows("bottom")):
            raise GarmrecError(f"The catalog {self.catalog.name!r} has no bottoms to recommend.")

    @property
    def recall(self) -> Recall:
        return self._stages.recall

    @property
    def reranker(self) -> Reranker:
        return self._stages.reranker

    @property
    def outfitter(self) -> Outfitter:
        return self._stages.outfitter

    @cached_property
    def top_rows(self) -> np.ndarray:
        """The catalog rows of the model's training tops."""
        return rows_of(self.catalog, 0, self.model.facts.tops)

    @cached_property
    def _known_tops(self) -> np.ndarray:
        known = np.full(len(self.catalog.items) + 1, -1)
        known[self.top_rows] = np.arange(len(self.top_rows))
        return known

    def _pool(self, top: Garment, taste: Taste, allowed: np.ndarray | None) -> list[Bottom]:
        pool = self.recall.pools(top.encoded, self.ranking, allowed)
        size = pool.rows.shape[1]
        ranking = self.reranker.rank(top.encoded, taste.vector[None], pool, self.ranking, size)
        ranks = {place: rank for rank, place in enumerate(ranking.order[0].tolist(), 1)}
        terms = {name: values[0].tolist() for name, values in ranking.terms.items()}
        return [
            Bottom(
                self.catalog.ids[row],
                row,
                entry if entry >= 0 else None,
                similarity,
                closeness,
                place + 1,
                ranks[place],
                {n: v[place] for n, v in terms.items()},
            )
            for place, (entry, similarity, row, closeness) in enumerate(
                zip(*(part[0].tolist() for part in pool), strict=True)
            )
            if row >= 0
        ]
