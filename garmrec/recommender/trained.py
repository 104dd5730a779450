"""A trained model on a catalog. Only here do models with and without photos part ways."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import torch

from garmrec.arrays import Vocabulary
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.model import stored_model
from garmrec.model.item_index import ItemIndex
from garmrec.model.item_reader import rows_of
from garmrec.model.model import Model
from garmrec.model.tastes import Tastes
from garmrec.progress import Progress, silent
from garmrec.query import Piece, Query
from garmrec.recommender.answer import Bottom, Garment, Lists, Outfit
from garmrec.recommender.limits import Limits
from garmrec.recommender.method import Answer, Method, ScoreFunction, Scorer
from garmrec.recommender.stages import Stages
from garmrec.settings import RankingSettings
from garmrec.workspace import formats
from garmrec.workspace.runs import Run


class Trained(Scorer):
    """What a model has with or without photos."""

    def __init__(self, index: ItemIndex, *, run_id: str = "", token: str = "") -> None:
        self.index, self.tastes = index, Tastes(index)
        self.model: Model = index.model
        fingerprint = self.model.metadata.fingerprint
        super().__init__(index.catalog, run_id=run_id, token=token, fingerprint=fingerprint)
        if self.model.settings.fit_valid:
            self.learned_splits = ("train", "valid")

    @property
    def settings(self) -> dict[str, Any]:
        return self.model.settings.flat()

    def _beside_mf_alone(self, score: ScoreFunction) -> dict[str, ScoreFunction]:
        def factors_alone(outfits: np.ndarray) -> np.ndarray:
            tastes = self.tastes.of_users(outfits["user"]).vector
            return (tastes * self.tastes.factors(outfits["bottom"])).sum(1)

        return {"garmrec": score, "mf-only": factors_alone} if "mf" in self.model else {}


class PairScorer(Trained):
    """The model of a catalog of ids: matrix factorization, blended with what each user has worn."""

    def pair_scores(self) -> dict[str, ScoreFunction]:
        return self._beside_mf_alone(self._blended)

    def why_not_scored(self, split: str) -> str | None:
        if split == "valid" and "history" in self.model:
            return "This run's blend was fitted on the valid split. Score it on test."
        return super().why_not_scored(split)

    def _blended(self, outfits: np.ndarray) -> np.ndarray:
        history, users = self.model.history, outfits["user"]
        signals = history.signals(
            torch.from_numpy(self.tastes.places(users)),
            torch.from_numpy(self._known_tops.rows(outfits["top"])),
            torch.from_numpy(self.index.known[outfits["bottom"]]),
            tastes=torch.from_numpy(self.tastes.of_users(users).vector),
            factors=self.model.mf.bottoms,
            worn=self.model.worn,
        )
        return (signals @ history.weights).numpy()

    @cached_property
    def _known_tops(self) -> Vocabulary:
        return Vocabulary(rows_of(self.catalog, "top", self.model.metadata.tops))


class Recommender(Trained, Method):
    """Memory recalls bottoms, MF reorders them, and an exact search finds the best outfits."""

    can_score = True
    stages: Stages

    def __init__(self, index: ItemIndex, *, run_id: str = "", token: str = "") -> None:
        super().__init__(index, run_id=run_id, token=token)
        self.stages = Stages(index, self.tastes)
        #: A photo is not looked at again for as long as anyone holds its garment.
        self._photos: WeakValueDictionary[Piece, Garment] = WeakValueDictionary()

    @property
    def ranking(self) -> RankingSettings:
        return self.stages.ranking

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
        other.stages = self.stages.ranked_by(ranking)
        other.token = formats.digest(self.token, ranking.model_dump())
        return other

    def within_reach(self, query: Query) -> Query:
        return query

    def garment(self, piece: Piece) -> Garment:
        if piece.photo is None:
            return super().garment(piece)
        if (seen := self._photos.get(piece)) is None:
            seen = self._photos[piece] = self.stages.look_at(piece, piece.photo)
        return seen

    def best_bottoms(
        self, tops: np.ndarray, users: np.ndarray, *, k: int = 10, progress: Progress = silent
    ) -> np.ndarray:
        batches = self.stages.pools(self.index.encoded(tops), progress, rows=tops)
        return np.concatenate(
            [self.stages.reordered(own, pool, users[batch], k) for batch, own, pool in batches]
        )

    def sketches(self, answer: Answer) -> np.ndarray:
        """As RGBA bytes, the sketches of an answer's nearest bottoms."""
        return self.stages.sketches(answer.start, answer.nearest)

    def score(self, outfits: np.ndarray) -> np.ndarray:
        return self.stages.score(outfits)

    def pair_scores(self) -> dict[str, ScoreFunction]:
        return self._beside_mf_alone(self.stages.score_pairs)

    def prepare(self) -> None:
        if len(self.catalog.rows("bottom")):
            self.stages.prepare()

    def _answer(self, start: Garment, limits: Limits) -> tuple[list[Bottom], list[Outfit]]:
        self.catalog.require_photos()
        taste = self.tastes.of(limits.query.profile)
        pool = self.stages.pool(start, taste, limits) if start.slot == "top" else []
        return pool, self.stages.complete(start, taste, limits.pins, limits.query.k, limits)

    def _best_outfits(
        self, tops: np.ndarray, limits: Limits, users: np.ndarray | None, progress: Progress
    ) -> Lists:
        self.catalog.require_photos()
        taste = (
            self.tastes.of(limits.query.profile) if users is None else self.tastes.of_users(users)
        )
        return self.stages.lists(tops, taste, limits, [self.ranking], progress)[0]


def read(catalog: Catalog, run: Run, progress: Progress = silent) -> Trained:
    """The method of a run's stored model."""
    model, token = stored_model.read(run.folder)
    return of_model(catalog, model, run=run, token=token, progress=progress)


def of_model(
    catalog: Catalog,
    model: Model,
    *,
    run: Run | None = None,
    token: str = "",
    progress: Progress = silent,
) -> Trained:
    """Encode the catalog on the model's device, and answer on the CPU.

    Args:
        catalog: The catalog to answer for.
        model: A trained model.
        run: The run that stores the model, if one does. The items' codes are then cached.
        token: What `stored_model` gave for it.
        progress: Is told how far the encoding has come.
    """
    index, run_id = ItemIndex(catalog, model), run.id if run else ""
    if not model.metadata.has_photos:
        model.cpu()
        return PairScorer(index, run_id=run_id, token=token)
    if run:
        index.load(run.folder, token, progress)
    else:
        index.update(progress)
    model.cpu()
    return Recommender(index, run_id=run_id, token=token)
