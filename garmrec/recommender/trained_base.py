"""What every method with a trained model has."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from garmrec.model.item_index import ItemIndex
from garmrec.model.item_reader import rows_of
from garmrec.model.model import Model
from garmrec.model.tastes import Tastes
from garmrec.recommender.method import Method


class Trained(Method):
    """One catalog under one model."""

    def __init__(self, index: ItemIndex, *, run_id: str = "", token: str = "") -> None:
        self.index, self.tastes = index, Tastes(index)
        self.model: Model = index.model
        fingerprint = self.model.metadata.fingerprint
        super().__init__(index.catalog, run_id=run_id, token=token, fingerprint=fingerprint)
        if self.model.settings.fit_valid:
            self.learned_splits = ("train", "valid")

    @abstractmethod
    def score_pairs(self, outfits: np.ndarray) -> np.ndarray:
        """How well each outfit's bottom suits its user and its top."""

    @cached_property
    def top_rows(self) -> np.ndarray:
        """The catalog rows of the model's training tops."""
        return rows_of(self.catalog, "top", self.model.metadata.tops)
