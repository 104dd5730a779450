"""The interval of a vote, on simulated rooms whose true win rate is known."""

import numpy as np
import pytest
from scipy import special

from garmrec.evaluation.votes.win_rate import WinRate

#: A liking nearer to zero than this is a tie.
TIE = 0.4


def room(rng, *, voters, lead, by_voter, by_pair, pairs=60, each=25, uneven=False):
    """A liking is the sum of the true lead, the voter's leaning, the pair's own, and noise."""
    counts = rng.geometric(1 / each, voters).clip(max=pairs) if uneven else np.full(voters, each)
    voter = np.repeat(np.arange(voters), counts)
    pair = np.concatenate([rng.permutation(pairs)[:count] for count in counts])
    liking = lead + rng.normal(size=len(voter))
    liking += by_voter * rng.normal(size=voters)[voter] + by_pair * rng.normal(size=pairs)[pair]
    return WinRate(np.select([liking > TIE, liking < -TIE], [1.0, 0.0], 0.5), voter, pair)


def true_rate(*, lead, by_voter, by_pair, **sizes):
    spread = np.sqrt(1 + by_voter**2 + by_pair**2)
    return (special.ndtr((lead - TIE) / spread) + special.ndtr((lead + TIE) / spread)) / 2


@pytest.mark.parametrize(
    "kind",
    [
        {"voters": 5, "lead": 0.3, "by_voter": 0.8, "by_pair": 0.3},
        {"voters": 8, "lead": 0.0, "by_voter": 1.0, "by_pair": 1.0},
        {"voters": 8, "lead": 0.3, "by_voter": 0.5, "by_pair": 0.8, "uneven": True},
        {"voters": 20, "lead": 0.3, "by_voter": 0.3, "by_pair": 0.8, "pairs": 30, "each": 30},
        {"voters": 20, "lead": 2.0, "by_voter": 0.5, "by_pair": 0.5, "uneven": True},
        {"voters": 50, "lead": 0.0, "by_voter": 0.3, "by_pair": 0.3, "pairs": 200, "each": 10},
    ],
    ids=["few voters", "no lead", "uneven turnout", "all see every pair", "a landslide", "a hall"],
)
def test_the_interval_covers_the_truth_95_times_in_100(kind):
    rng, truth = np.random.default_rng(0), true_rate(**kind)
    intervals = [room(rng, **kind).interval for _ in range(1500)]
    coverage = np.mean([low <= truth <= high for low, high in filter(None, intervals)])
    assert 0.93 <= coverage <= 0.98


@pytest.mark.parametrize(("voters", "pairs"), [(1, 200), (4, 60), (40, 9)])
def test_too_few_voters_or_pairs_give_no_interval(voters, pairs):
    sizes = {"voters": voters, "pairs": pairs, "each": pairs}
    rate = room(np.random.default_rng(0), lead=2, by_voter=0, by_pair=0, **sizes)
    assert rate.interval is None
    assert rate.voters_needed(200) is None


def test_a_room_that_agrees_on_everything_still_has_a_margin():
    voters, pairs = np.divmod(np.arange(60), 12)
    low, high = WinRate(np.ones(60), voters, pairs).interval
    assert 0.5 < low < 0.95 and high == 1
    low, high = WinRate(np.full(60, 0.5), voters, pairs).interval
    assert low < 0.5 < high


def test_one_eager_voter_cannot_give_a_verdict():
    voters = np.r_[np.zeros(200), np.repeat(np.arange(1, 6), 4)]
    points = np.r_[np.ones(200), np.tile([0.0, 1.0], 10)]
    rate = WinRate(points, voters, np.arange(220) % 200)
    assert rate.value > 0.95 and not rate.interval.is_decisive


def test_the_voters_said_to_be_needed_give_a_verdict_about_half_the_time():
    """That is what "if the split stays as it is" comes to: the interval's end lands on even."""
    rng = np.random.default_rng(0)
    kind = {"lead": 0.2, "by_voter": 0.5, "by_pair": 0.2, "pairs": 200}
    early = [room(rng, voters=8, **kind) for _ in range(300)]
    typical = [rate for rate in early if abs(rate.value - true_rate(**kind)) < 0.01]
    needed = int(np.median([rate.voters_needed(200) or 200 for rate in typical]))
    verdicts = [room(rng, voters=needed, **kind).interval.is_decisive for _ in range(300)]
    assert needed > 8 and 0.35 < np.mean(verdicts) < 0.7
