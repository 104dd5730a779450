"""The outfits that a method is judged on."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.catalog import overlap, records
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.recommender import baselines, wear
from garmrec.recommender.baselines import Baseline
from garmrec.recommender.method import Scorer
from garmrec.slots import PIECES

#: A search reads the whole catalog. Outfits are listed for as many pairs as take this many reads
#: of an item in all, and for no fewer than the least.
_READS, _LEAST_SAMPLE = 50_000_000, 500


class NothingHeldOutError(GarmrecError):
    """A split without an outfit that could be scored."""


class WithShoes(NamedTuple):
    """A case for each pair and shoes that were worn together."""

    #: Places in `Cases.pairs`.
    pairs: np.ndarray
    shoes: np.ndarray


@dataclass(frozen=True)
class Cases:
    """One split that a method has not seen, or a sample of it. All methods get the same cases.

    Attributes:
        learned_splits: What the method learned from, which is all that a baseline may know.
        drawn_from: For a sample, the whole split.
        size: For a sample, about how many pairs it has.
        whole_units: Whether a sample is of random units, and not of random tops.
    """

    catalog: Catalog
    split: str
    learned_splits: tuple[str, ...]
    drawn_from: Cases | None = None
    size: int = 0
    whole_units: bool = False

    @property
    def whole(self) -> Cases:
        return self.drawn_from or self

    @property
    def is_sample(self) -> bool:
        return self.drawn_from is not None

    def sample(self, size: int, *, whole_units: bool = False) -> Cases:
        """About so many pairs of the split, always the same. A larger sample holds a smaller."""
        return _sample(self.whole, size, whole_units)

    @property
    def searched(self) -> Cases:
        """Those that outfits are searched for, which in a large catalog are not all."""
        items = len(self.catalog.rows("bottom")) + len(self.catalog.rows("shoes"))
        return self if self.is_sample else self.sample(max(_LEAST_SAMPLE, _READS // items))

    @property
    def is_large(self) -> bool:
        """Whether the split is too large to search outfits for all of its pairs."""
        return self.catalog.manifest.has_photos and self.whole.searched.is_sample

    def check(self, method: Scorer) -> None:
        """Refuse a method for which these outfits are not held out."""
        if refusal := method.why_not_scored(self.split):
            raise GarmrecError(refusal)

    @cached_property
    def outfits(self) -> np.ndarray:
        """The distinct outfits, as records."""
        if (whole := self.drawn_from) is None:
            return records.distinct(records.of_table(self._parted[0]), *records.COLUMNS)
        key = self.units if self.whole_units else itemgetter("top")
        keys = np.random.default_rng(0).permutation(np.unique(key(whole.pairs)))
        chosen = keys[: int(self.size / len(whole.pairs) * len(keys)) + 1]
        return whole.outfits[np.isin(key(whole.outfits), chosen)]

    @cached_property
    def personal(self) -> bool:
        """Whether the users are real. Simulated ones are no evidence, so figures go without."""
        return self.catalog.has_real_users

    @property
    def wear(self) -> wear.Wear:
        return wear.of(self.catalog, self.learned_splits)

    @cached_property
    def baselines(self) -> list[Baseline]:
        return baselines.beside(self.catalog, self.learned_splits)

    @cached_property
    def pairs(self) -> np.ndarray:
        """An outfit for each top and bottom (per user, where users are real)."""
        return self._distinct(self.outfits, "top", "bottom")

    @cached_property
    def resampler(self) -> Resampler:
        """For figures with a value for each of `pairs`."""
        return Resampler(self.units(self.pairs))

    @cached_property
    def with_shoes(self) -> WithShoes:
        outfits = self._distinct(records.having(self.outfits, "shoes"), "top", "bottom", "shoes")
        pairs, own = (
            pd.MultiIndex.from_arrays(records.columns(self.asked(rows), "top", "bottom", "user").T)
            for rows in (self.pairs, outfits)
        )
        return WithShoes(pairs.get_indexer(own), outfits["shoes"])

    @cached_property
    def complete(self) -> np.ndarray:
        """The outfits with shoes, if most have them: a pair's score is not on their scale."""
        outfits = self._distinct(self.outfits, *PIECES)
        shod = records.having(outfits, "shoes")
        return shod if 2 * len(shod) >= len(outfits) else records.without(outfits, "shoes")

    @cached_property
    def left_out(self) -> int:
        """How many pairs of the split overlap training, and are in no figure."""
        return len(self._distinct(records.of_table(self.whole._parted[1]), "top", "bottom"))

    def overlap(self) -> Score:
        """The same, as a share of all the split's pairs."""
        total = self.left_out + len(self.whole.pairs)
        return Score("garmrec", "overlap", self.left_out / total, None, None, total)

    def described(self) -> str:
        """Which cases of the split are left out, in a sentence or two."""
        left_out, kept = self.left_out, len(self.whole.pairs)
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
        return outfits["user"] if self.personal else self.whole._models[outfits["top"]]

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
        overlaps = own["true"] & np.isin(
            overlap.pair_keys(own), overlap.pair_keys(self.whole._parted[1])
        )
        own = own[~own["number"].isin(own["number"][overlaps])]
        ordered = own.sort_values(["number", "true"], ascending=[True, False], kind="stable")
        return records.of_table(ordered)

    @cached_property
    def _models(self) -> np.ndarray:
        return pd.factorize(self.catalog.items["model"])[0]

    @cached_property
    def _parted(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The split's outfits that are scored, and those that overlap training."""
        return overlap.held_out(self.catalog, self.split)

    def _distinct(self, outfits: np.ndarray, *pieces: str) -> np.ndarray:
        """The first outfit with each combination of these pieces and, where they are real, user."""
        return records.distinct(outfits, *pieces, *(["user"] if self.personal else []))


def of(method: Scorer, split: str = "test") -> Cases:
    """The cases that a method has not seen. They are made once, as pages ask on every click."""
    cases = _whole(method.catalog, split, method.learned_splits)
    cases.check(method)
    if not len(cases.outfits):
        cause = " that do not overlap training" if cases.left_out else ""
        raise NothingHeldOutError(
            f"The catalog {method.catalog.name!r} has no {split} outfits{cause}."
        )
    return cases


@lru_cache(4)
def _whole(catalog: Catalog, split: str, learned_splits: tuple[str, ...]) -> Cases:
    return Cases(catalog, split, learned_splits)


@lru_cache(12)
def _sample(whole: Cases, size: int, whole_units: bool) -> Cases:
    if size >= len(whole.pairs):
        return whole
    return replace(whole, drawn_from=whole, size=size, whole_units=whole_units)
