from math import log2

import numpy as np
import pytest

from garmrec.evaluation import metrics
from garmrec.evaluation.intervals import Resampler

RELEVANT = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [1, 0, 0, 0]], bool)


def test_hit():
    assert metrics.hit(RELEVANT, 1).tolist() == [0, 0, 1]
    assert metrics.hit(RELEVANT, 2).tolist() == [1, 0, 1]


def test_average_precision():
    assert metrics.average_precision(RELEVANT, 4).tolist() == [(1 / 2 + 2 / 4) / 2, 0, 1]
    assert metrics.average_precision(np.array([[1, 0, 1]], bool), 3) == pytest.approx(
        (1 + 2 / 3) / 2
    )


def test_auc_gives_ties_half():
    assert metrics.auc(np.array([3, 2, 0]), np.array([1, 2, 2, 4])).tolist() == [0.75, 0.5, 0]


def test_ndcg_is_the_mean_over_cutoffs():
    # Ranked: negative, positive, positive. The first two ranks are not discounted.
    expected = (0 / 1 + 1 / 2 + (1 + 1 / log2(3)) / 2) / 3
    assert metrics.ndcg(np.array([2, 1]), np.array([3])) == pytest.approx(expected)
    assert metrics.ndcg(np.array([5, 4]), np.array([1, 2])) == 1


def test_ndcg_shares_ties():
    assert metrics.ndcg(np.array([1]), np.array([1])) == pytest.approx((0.5 + 1) / 2)


def test_ndcg_of_a_random_ranking_is_the_papers():
    rng = np.random.default_rng(0)
    assert np.mean(
        [metrics.ndcg(rng.random(36), rng.random(360)) for _ in range(200)]
    ) == pytest.approx(0.28, abs=0.015)


def test_standing_first_wins_no_tie():
    candidates = np.array([[3, 1, 2, 0], [1, 1, 1, 1], [2, 2, 0, 0], [1, 2, 0, 0]])
    assert metrics.first_wins(candidates).tolist() == [1, 0.25, 0.5, 0]
    assert metrics.wins(np.array([2, 1, 0]), np.array([1, 1, 1])).tolist() == [1, 0.5, 0]


def test_intervals_resample_units_not_cases():
    values = np.repeat(np.arange(20) % 2, 50).astype(float)
    by_unit = Resampler(np.arange(1000) // 50).mean(values)
    by_case = Resampler(np.arange(1000)).mean(values)
    assert by_unit.value == by_case.value == 0.5
    assert by_case.high - by_case.low == pytest.approx(2 * 1.96 * 0.5 / 1000**0.5, rel=0.15)
    assert by_unit.high - by_unit.low == pytest.approx(2 * 1.96 * 0.5 / 20**0.5, rel=0.2)


def test_coverage_counts_distinct_items():
    assert Resampler(np.arange(2)).coverage(np.array([[1, 2], [2, -1]]), 8).value == 2 / 8
