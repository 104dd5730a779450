"""The stages of one model on one catalog. Each is built when it is first needed."""

from functools import cached_property

import numpy as np

from garmrec.mann.recall import Recall
from garmrec.model.item_index import ItemIndex
from garmrec.recommender.outfitter import Outfitter
from garmrec.recommender.reranking import Reranker


class Stages:
    """They hold no ranking settings, so recommenders that differ in those share them."""

    def __init__(self, index: ItemIndex) -> None:
        self.index = index

    def prepare_second_row(self) -> tuple[Recall, Reranker]:
        """Build its stages now, so that the first answer need not."""
        return self.recall, self.reranker

    @cached_property
    def recall(self) -> Recall:
        return Recall(self.index, self._kinds)

    @cached_property
    def reranker(self) -> Reranker:
        return Reranker(self.index, self._kinds)

    @cached_property
    def outfitter(self) -> Outfitter:
        return Outfitter(self.index, self._kinds)

    @cached_property
    def _kinds(self) -> np.ndarray:
        """What variety goes by: category and colour, and looks for whatever of those is missing."""
        classes = self.index.catalog.classes
        looks = np.where(classes["both"] < 0, self.index.arrays["looks"], 0)
        label = (classes["category"] + 1) * (classes["colour"].max() + 2) + classes["colour"] + 1
        return np.unique(label * 32 + looks, return_inverse=True)[1]
