"""The outfits that a model is judged on."""

from functools import cached_property

import numpy as np
import pandas as pd

from garmrec.catalog.catalog import as_array
from garmrec.errors import GarmrecError
from garmrec.recommender.recommender import Recommender


class HeldOut:
    """One split that the model has not seen. Outfit arrays are top, top2, bottom, shoes, user."""

    def __init__(self, recommender: Recommender, split: str = "test") -> None:
        self.catalog, self.split = recommender.catalog, split
        catalog, model = self.catalog, recommender.model
        if model.facts.fingerprint != catalog.fingerprint:
            raise GarmrecError(
                f"This model was trained on other outfits than those of {catalog.name!r}, so "
                "nothing is known to be held out. Train on this catalog to evaluate it."
            )
        if split == "valid" and model.settings.fit_valid:
            raise GarmrecError(
                "This run was trained on the valid split too. Train with --set fit_valid=false."
            )
        self.outfits = np.unique(self._of(split), axis=0)
        if not len(self.outfits):
            raise GarmrecError(f"The catalog {catalog.name!r} has no {split} outfits.")
        #: What the model learned from, which is all that a baseline may know.
        self.training = (
            self._of("train", "valid") if model.settings.fit_valid else self._of("train")
        )
        self.worn = recommender.index.worn
        #: Simulated users are no evidence, so quality is reported without them.
        self.personal = catalog.has_real_users

    @cached_property
    def pairs(self) -> np.ndarray:
        """Each top and bottom once (per user, where users are real), without shoes."""
        _, first = np.unique(
            self.outfits[:, [0, 2, 4] if self.personal else [0, 2]], axis=0, return_index=True
        )
        return self.outfits[first]

    @cached_property
    def complete(self) -> np.ndarray:
        """The outfits with shoes, if most have them: a pair's score is not on their scale."""
        outfits = self.outfits
        if not self.personal:
            outfits = outfits[np.unique(outfits[:, :4], axis=0, return_index=True)[1]]
        shod = outfits[:, 3] >= 0
        return outfits[shod] if shod.mean() >= 0.5 else np.where(np.arange(5) == 3, -1, outfits)

    def units(self, outfits: np.ndarray) -> np.ndarray:
        """What is resampled: users where they are real, or else top models."""
        return outfits[:, 4] if self.personal else self._models[outfits[:, 0]]

    def users(self, outfits: np.ndarray, *, personal: bool | None = None) -> np.ndarray:
        """The profile that each outfit is scored with."""
        wanted = self.personal if personal is None else personal
        return outfits[..., 4] if wanted else np.full(outfits.shape[:-1], -1)

    def official(self, kind: str) -> pd.DataFrame:
        """The source's own questions of one kind, the true candidate first in each."""
        questions = self.catalog.questions
        own = questions[(questions["kind"] == kind) & (questions["split"] == self.split)]
        return own.sort_values(["number", "true"], ascending=[True, False], kind="stable")

    @cached_property
    def _models(self) -> np.ndarray:
        return pd.factorize(self.catalog.items["model"])[0]

    def _of(self, *splits: str) -> np.ndarray:
        return as_array(self.catalog.split(*splits))
