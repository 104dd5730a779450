"""The outfits that a method is judged on."""

import copy
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.catalog import overlap, records
from garmrec.errors import GarmrecError
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.recommender import baselines, wear
from garmrec.recommender.baselines import Baseline
from garmrec.recommender.method import Scorer
from garmrec.slots import PIECES

#: A search reads the whole catalog. Outfits are listed for as many pairs as take this many reads
#: of an item in all, and for no fewer than the least.
_READS, _LEAST_SAMPLE = 50_000_000, 500
#: In a large catalog, how many pairs can be scored while a page opens, and while a command runs.
_GLIMPSE, _BRIEF = 40, 5000


class NothingHeldOutError(GarmrecError):
    """A split without an outfit that could be scored."""


class Shod(NamedTuple):
    """A case for each pair and shoes that were worn together."""

    #: Places in `HeldOut.pairs`.
    pairs: np.ndarray
    shoes: np.ndarray


class HeldOut:
    """One split that a method has not seen. All methods of a catalog get the same cases.

    Attributes:
        outfits: The split's distinct outfits, as records.
        personal: Whether the users are real. Simulated ones are no evidence, so quality is
            reported without them.
        wear: What the method learned from, which is all that a baseline beside it may know.
        whole: The whole split, which is this one unless it is a sample.
    """

    def __init__(self, method: Scorer, split: str = "test") -> None:
        self.catalog, self.split, self._learned_splits = (
            method.catalog,
            split,
            method.learned_splits,
        )
        self.check(method)
        self.personal = self.catalog.has_real_users
        kept, self._left_out = overlap.held_out(self.catalog, split)
        if kept.empty:
            cause = " that do not overlap training" * (not self._left_out.empty)
            raise NothingHeldOutError(
                f"The catalog {self.catalog.name!r} has no {split} outfits{cause}."
            )
        self.outfits = records.distinct(records.of_table(kept), *records.COLUMNS)
        self.wear, self.whole = wear.of(self.catalog, method.learned_splits), self

    def check(self, method: Scorer) -> None:
        """Refuse a method for which these outfits are not held out."""
        if refusal := method.why_not_scored(self.split):
            raise GarmrecError(refusal)

    @cached_property
    def baselines(self) -> list[Baseline]:
        return baselines.beside(self.catalog, self._learned_splits)

    @cached_property
    def pairs(self) -> np.ndarray:
        """An outfit for each top and bottom (per user, where users are real)."""
        return self._distinct(self.outfits, "top", "bottom")

    @cached_property
    def resampler(self) -> Resampler:
        """For figures with a value for each of `pairs`."""
        return Resampler(self.units(self.pairs))

    @cached_property
    def shod(self) -> Shod:
        outfits = self._distinct(records.having(self.outfits, "shoes"), "top", "bottom", "shoes")
        pairs, own = (
            pd.MultiIndex.from_arrays(records.columns(self.asked(rows), "top", "bottom", "user").T)
            for rows in (self.pairs, outfits)
        )
        return Shod(pairs.get_indexer(own), outfits["shoes"])

    @cached_property
    def complete(self) -> np.ndarray:
        """The outfits with shoes, if most have them: a pair's score is not on their scale."""
        outfits = self._distinct(self.outfits, *PIECES)
        shod = records.having(outfits, "shoes")
        return shod if 2 * len(shod) >= len(outfits) else records.without(outfits, "shoes")

    @cached_property
    def sample(self) -> HeldOut:
        """The cases that outfits are searched for. In a large catalog, those of random tops."""
        searched = len(self.catalog.rows("bottom")) + len(self.catalog.rows("shoes"))
        return self._drawn(max(_LEAST_SAMPLE, _READS // searched), lambda own: own["top"])

    @property
    def is_large(self) -> bool:
        """Whether the split is too large to search outfits for all of its pairs."""
        return self.catalog.manifest.has_photos and self.whole.sample is not self.whole

    @cached_property
    def glimpse(self) -> HeldOut:
        """In a large catalog, a few tops of the sample."""
        return self._drawn(_GLIMPSE, lambda own: own["top"]) if self.is_large else self

    @cached_property
    def brief(self) -> HeldOut:
        """In a large catalog, all the cases of random units, as NDCG needs whole lists."""
        return self._drawn(_BRIEF, self.units) if self.is_large else self

    @cached_property
    def left_out(self) -> int:
        """How many pairs of the split overlap training, and are in no figure."""
        return len(self._distinct(records.of_table(self._left_out), "top", "bottom"))

    def overlap(self) -> Score:
        """The same, as a share of all the split's pairs."""
        total = self.whole.left_out + len(self.whole.pairs)
        return Score("garmrec", "overlap", self.whole.left_out / total, None, None, total)

    def described(self) -> str:
        """Which cases of the split are left out, in a sentence or two."""
        left_out, kept = self.whole.left_out, len(self.whole.pairs)
        text = (
            f"Of the {left_out + kept:,} {self.split} pairs, {left_out:,} overlap training and are "
            "left out."
        )
        if self.catalog.sources is None:
            text += (
                " That counts copies only: whether others share a source outfit with training is "
                "unknown until the catalog is imported again."
            )
        return text

    def units(self, outfits: np.ndarray) -> np.ndarray:
        """What is resampled: users where they are real, or else top models."""
        return outfits["user"] if self.personal else self._models[outfits["top"]]

    def asked(self, outfits: np.ndarray) -> np.ndarray:
        """The outfits as a method is asked about them: with their users only if those are real."""
        return outfits if self.personal else records.without(outfits, "user")

    def with_other_profile(self, outfits: np.ndarray) -> np.ndarray:
        """The other way round: without real users, or with simulated ones."""
        return records.without(outfits, "user") if self.personal else outfits

    @property
    def other_profile(self) -> str:
        """What to call a method when it is asked that other way."""
        return "no-profile" if self.personal else "simulated-profile"

    def official(self, question_type: str) -> np.ndarray:
        """The outfits of the source's own questions of one type, the true one first in each."""
        questions = self.catalog.questions
        own = questions[(questions["kind"] == question_type) & (questions["split"] == self.split)]
        overlaps = own["true"] & np.isin(overlap.pair_keys(own), overlap.pair_keys(self._left_out))
        own = own[~own["number"].isin(own["number"][overlaps])]
        ordered = own.sort_values(["number", "true"], ascending=[True, False], kind="stable")
        return records.of_table(ordered)

    @cached_property
    def _models(self) -> np.ndarray:
        return pd.factorize(self.catalog.items["model"])[0]

    def _drawn(self, pairs: int, key: Callable[[np.ndarray], np.ndarray]) -> HeldOut:
        """About so many pairs: the outfits that have one of some random keys, always the same."""
        share = pairs / len(self.pairs)
        if share >= 1:
            return self
        keys = np.random.default_rng(0).permutation(np.unique(key(self.pairs)))
        chosen = keys[: int(share * len(keys)) + 1]
        drawn = copy.copy(self)
        for derived in ("pairs", "resampler", "shod", "complete"):
            vars(drawn).pop(derived, None)
        drawn.outfits = self.outfits[np.isin(key(self.outfits), chosen)]
        drawn.sample = drawn
        return drawn

    def _distinct(self, outfits: np.ndarray, *pieces: str) -> np.ndarray:
        """The first outfit with each combination of these pieces and, where they are real, user."""
        return records.distinct(outfits, *pieces, *(["user"] if self.personal else []))


@lru_cache(8)
def of(method: Scorer, split: str) -> HeldOut:
    """The same, made once, for pages that ask again on every click."""
    return HeldOut(method, split)
