"""The win rate of a vote, with a 95% interval.

Ballots are not independent: a voter has leanings, and a pair has a better side for everyone who
sees it. So the variance is clustered both ways, as the variance by voter, plus that by pair, less
that by ballot, which both of those hold. Each is a jackknife's. The interval is Wilson's, with
Student's quantile, for the number of independent ballots that would have that variance.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

#: With less than any of these, there is no interval.
LEAST_VOTERS, LEAST_PAIRS, LEAST_BALLOTS = 5, 10, 30
EVEN = 0.5


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def is_decisive(self) -> bool:
        return not self.low <= EVEN <= self.high


class WinRate:
    """The first contender's mean points: 1 for a win, 0 for a loss and a half for a tie.

    Args:
        points: The points of each ballot. There is at least one.
        voters: Who cast each.
        pairs: Which pair each is about.

    Attributes:
        interval: None if there are too few voters, pairs or ballots.
    """

    def __init__(self, points: np.ndarray, voters: np.ndarray, pairs: np.ndarray) -> None:
        self.value, self.ballots = float(points.mean()), len(points)
        self.voters, self.pairs = len(np.unique(voters)), len(np.unique(pairs))
        self.interval: Interval | None = None
        if self.voters < LEAST_VOTERS or self.pairs < LEAST_PAIRS or self.ballots < LEAST_BALLOTS:
            return
        by_voter, by_pair = _jackknife(points, voters), _jackknife(points, pairs)
        by_ballot = _jackknife(points, np.arange(self.ballots))
        # What ballots share is never taken to be negative, so it only ever widens the interval.
        self._from_voters = max(0.0, by_voter - by_ballot)
        self._from_pairs = max(0.0, by_pair - by_ballot)
        self._from_ballots = by_ballot
        self._even_voters, self._even_pairs = _even_count(voters), _even_count(pairs)
        self.interval = self._interval_with(self.voters)

    def voters_needed(self, most: int) -> int | None:
        """How many voters would give a verdict, if the later ones voted as these did.

        It is None if `most` voters would not, or if there is no interval to go by.
        """
        if self.interval is None:
            return None
        counts = range(self.voters, most + 1)
        return next((count for count in counts if self._interval_with(count).is_decisive), None)

    def _interval_with(self, voters: int) -> Interval:
        """More voters shrink the variance, but for the part that comes from the pairs drawn."""
        growth = voters / self.voters
        ballots = self.ballots * growth
        of_voters, of_ballots = self._from_voters / growth, self._from_ballots / growth
        # Half a win and half a loss more, so that a short unanimous run does not look certain.
        variance = of_voters + self._from_pairs + of_ballots + 1 / ballots**2
        shrunk = (self.value * ballots + 0.5) / (ballots + 1)
        independent_ballots = shrunk * (1 - shrunk) / variance

        # Satterthwaite's degrees of freedom: the fewer the clusters, the less sure the variance.
        voter_term = (of_voters + of_ballots) ** 2 / max(1.0, self._even_voters * growth - 1)
        pair_term = (self._from_pairs + of_ballots) ** 2 / max(1.0, self._even_pairs - 1)
        freedom = variance**2 / max(voter_term + pair_term, variance**2 / (ballots - 1))
        return _wilson(self.value, independent_ballots, float(special.stdtrit(freedom, 0.975)))


def _jackknife(points: np.ndarray, clusters: np.ndarray) -> float:
    """The variance of the mean, from leaving out each cluster in turn."""
    _, numbers = np.unique(clusters, return_inverse=True)
    sums, sizes = np.bincount(numbers, points), np.bincount(numbers)
    without_each = (sums.sum() - sums) / (sizes.sum() - sizes)
    return float((len(sizes) - 1) * without_each.var())


def _even_count(clusters: np.ndarray) -> float:
    """How many clusters of one size would weigh as these do (Kish's effective number)."""
    _, sizes = np.unique(clusters, return_counts=True)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def _wilson(rate: float, trials: float, quantile: float) -> Interval:
    pull = quantile**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    margin = float(np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)) / (1 + pull)
    return Interval(max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin)))
