"""The model of a catalog that has ids but no photos. It scores given pairs, and lists nothing."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import torch

from garmrec.arrays import Vocabulary
from garmrec.errors import NoPhotosError
from garmrec.recommender.trained_base import Trained


class PairScorer(Trained):
    """Matrix factorization, blended with what each user has worn before."""

    def score_pairs(self, outfits: np.ndarray) -> np.ndarray:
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

    def why_not_scored(self, split: str) -> str | None:
        if split == "valid" and "history" in self.model:
            return "This run's blend was fitted on the valid split. Score it on test."
        return super().why_not_scored(split)

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NoPhotosError(self.catalog.name)

    _best_outfits = _answer = garment = _refuse

    @cached_property
    def _known_tops(self) -> Vocabulary:
        return Vocabulary(self.top_rows)
