"""The outfits that a model is judged on."""

import copy
from functools import cached_property

import numpy as np
import pandas as pd

from garmrec.catalog import overlap
from garmrec.catalog.catalog import as_array
from garmrec.errors import GarmrecError
from garmrec.evaluation.intervals import Score
from garmrec.recommender.recommender import Recommender

#: A search reads the whole catalog. Outfits are listed for as many pairs as take this many reads
#: of an item in all, and for no fewer than the least.
_READS, _LEAST_SAMPLE = 50_000_000, 500


class NothingHeldOutError(GarmrecError):
    """A split without an outfit that could be scored."""


class HeldOut:
    """One split that the model has not seen. Outfit arrays are top, top2, bottom, shoes, user."""

    def __init__(self, recommender: Recommender, split: str = "test") -> None:
        self.catalog, self.split = recommender.catalog, split
        catalog, model = self.catalog, recommender.model
        if refusal := refused(recommender, split):
            raise GarmrecError(refusal)
        #: Simulated users are no evidence, so quality is reported without them.
        self.personal = catalog.has_real_users
        kept, self._left_out = overlap.held_out(catalog, split)
        if kept.empty:
            cause = " that do not overlap training" * (not self._left_out.empty)
            raise NothingHeldOutError(
                f"The catalog {catalog.name!r} has no {split} outfits{cause}."
            )
        self.outfits = np.unique(as_array(kept), axis=0)
        #: What the model learned from, which is all that a baseline may know.
        learned = ("train", "valid") if model.settings.fit_valid else ("train",)
        self.training = as_array(catalog.split(*learned))

    @cached_property
    def worn(self) -> np.ndarray:
        """By row, how many of training's tops and users wore an item. The last is for -1."""
        wears = [np.unique(self.training[:, [0, piece, 4]], axis=0)[:, 1] for piece in (2, 3)]
        rows = np.concatenate(wears)
        return np.bincount(rows[rows >= 0], minlength=len(self.catalog.items) + 1)

    @cached_property
    def pairs(self) -> np.ndarray:
        """An outfit for each top and bottom (per user, where users are real)."""
        return self._distinct(self.outfits, [0, 2])

    @cached_property
    def shod(self) -> tuple[np.ndarray, np.ndarray]:
        """A case for each pair and shoes worn together: its place in `pairs`, and the shoes."""
        outfits = self._distinct(self.outfits[self.outfits[:, 3] >= 0], [0, 2, 3])
        pairs, own = (
            pd.MultiIndex.from_arrays([rows[:, 0], rows[:, 2], self.users(rows)])
            for rows in (self.pairs, outfits)
        )
        return pairs.get_indexer(own), outfits[:, 3]

    @cached_property
    def complete(self) -> np.ndarray:
        """The outfits with shoes, if most have them: a pair's score is not on their scale."""
        outfits = self._distinct(self.outfits, [0, 1, 2, 3])
        shod = outfits[:, 3] >= 0
        return outfits[shod] if shod.mean() >= 0.5 else np.where(np.arange(5) == 3, -1, outfits)

    @cached_property
    def sample(self) -> "HeldOut":
        """The cases that outfits are searched for. In a large catalog, those of random tops."""
        searched = len(self.catalog.rows("bottom")) + len(self.catalog.rows("shoes"))
        share = max(_LEAST_SAMPLE, _READS // searched) / len(self.pairs)
        if share >= 1:
            return self
        tops = np.random.default_rng(0).permutation(np.unique(self.pairs[:, 0]))
        sample = copy.copy(self)
        for derived in ("pairs", "shod", "complete"):
            vars(sample).pop(derived, None)
        sample.outfits = self.outfits[
            np.isin(self.outfits[:, 0], tops[: int(share * len(tops)) + 1])
        ]
        return sample

    @cached_property
    def left_out(self) -> int:
        """How many pairs of the split overlap training, and are in no figure."""
        return len(self._distinct(as_array(self._left_out), [0, 2]))

    def overlap(self) -> Score:
        """The same, as a share of all the split's pairs."""
        total = self.left_out + len(self.pairs)
        return Score("garmrec", "overlap", self.left_out / total, None, None, total)

    def described(self) -> str:
        """Which cases are scored and which are left out, in a sentence or two."""
        text = (
            f"Of the {self.left_out + len(self.pairs):,} {self.split} pairs, {self.left_out:,} "
            "overlap training and are left out."
        )
        if self.catalog.sources is None:
            text += (
                " That counts copies only: whether others share a source outfit with training is "
                "unknown until the catalog is imported again."
            )
        return text

    @property
    def other_profile(self) -> str:
        """What to call the product when it is scored with the profiles that it otherwise is not."""
        return "no-profile" if self.personal else "simulated-profile"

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
        overlaps = own["true"] & np.isin(overlap.pair_keys(own), overlap.pair_keys(self._left_out))
        own = own[~own["number"].isin(own["number"][overlaps])]
        return own.sort_values(["number", "true"], ascending=[True, False], kind="stable")

    @cached_property
    def _models(self) -> np.ndarray:
        return pd.factorize(self.catalog.items["model"])[0]

    def _distinct(self, outfits: np.ndarray, pieces: list[int]) -> np.ndarray:
        """The first outfit with each combination of these pieces and, where they are real, user."""
        keys = np.c_[outfits[:, pieces], self.users(outfits)]
        return outfits[np.unique(keys, axis=0, return_index=True)[1]]


def refused(recommender: Recommender, split: str) -> str | None:
    """Why the model cannot be scored on that split, if it cannot."""
    catalog, model = recommender.catalog, recommender.model
    if split not in ("valid", "test"):
        return f"A model is scored on the valid or the test split, not on {split!r}."
    if model.facts.fingerprint != catalog.fingerprint:
        return (
            f"This model was trained on other outfits than those of {catalog.name!r}, so "
            "nothing is known to be held out. Train on this catalog to evaluate it."
        )
    if split == "valid" and model.settings.fit_valid:
        return "This run was trained on the valid split too. Score it on test."
    if split == "valid" and "history" in model:
        return "This run's blend was fitted on the valid split. Score it on test."
    return None
