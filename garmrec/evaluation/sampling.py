"""Figures from larger and larger samples, so that nobody waits for a large catalog's."""

from collections.abc import Sequence
from typing import NamedTuple

from garmrec.evaluation import cases
from garmrec.evaluation.held_out import HeldOut
from garmrec.progress import Progress
from garmrec.recommender.method import Method


class Scoring(NamedTuple):
    """Some methods and the baselines, to be scored on one split in these rows of the board."""

    methods: Sequence[Method]
    whole: HeldOut
    rows: Sequence[cases.Row] = cases.ROWS

    def so_far(self) -> HeldOut:
        """The largest sample that has been scored; or else the smallest, which is quick."""
        scored = [held for held in self._samples() if self.is_stored(held)]
        return scored[-1] if scored else self.whole.glimpse

    def after(self, held: HeldOut) -> HeldOut | None:
        """The sample to score next, unless this one has all the cases that these rows are given."""
        samples = self._samples()
        return next(iter(samples[samples.index(held) + 1 :]), None)

    def score(self, held: HeldOut, progress: Progress) -> None:
        """Store every table of a sample. If `progress` raises, the next call goes on from there."""
        for row in self.rows:
            for method in (*self.methods, *held.baselines):
                cases.table(method, held, row, progress)

    def is_stored(self, held: HeldOut) -> bool:
        """Whether nothing of a sample is left to score."""
        methods = (*self.methods, *held.baselines)
        return all(cases.is_stored(method, held, row) for method in methods for row in self.rows)

    def _samples(self) -> list[HeldOut]:
        whole = self.whole
        if not whole.is_large:
            return [whole]
        growing = [whole.glimpse, whole.sample, *([whole] if "bottoms" in self.rows else [])]
        return list(dict.fromkeys(growing))
