import numpy as np
import pytest

from classifier.dataset import adjacency
from classifier.intervals import Interval, intervals, paired_intervals
from classifier.scores import score

LINKS = adjacency("abc", ["ab"])


def houses_of_uneven_quality(random, houses=30, funds=20):
    """The model is right 80% of the time on average, but far more often in some houses."""
    groups = np.repeat(np.arange(houses), funds)
    truth = random.integers(3, size=len(groups))
    right = random.random(len(groups)) < random.beta(2, 0.5, houses)[groups]
    return truth, np.where(right, truth, (truth + 1) % 3), groups


def test_each_interval_surrounds_the_plain_score():
    truth, predicted, groups = houses_of_uneven_quality(np.random.default_rng(0))
    scores = score(truth, predicted, LINKS)
    for name, found in intervals(truth, predicted, LINKS, groups).items():
        assert found.value == pytest.approx(getattr(scores, name))
        assert found.low < found.value < found.high


def test_resampling_houses_covers_the_true_accuracy_where_resampling_funds_would_not():
    random = np.random.default_rng(0)
    by_house = by_fund = 0
    for _ in range(300):
        truth, predicted, groups = houses_of_uneven_quality(random)
        found = intervals(truth, predicted, LINKS, groups)["accuracy"]
        by_house += found.low <= 0.8 <= found.high
        by_fund += abs(found.value - 0.8) <= 1.96 * np.sqrt(0.8 * 0.2 / len(truth))
    assert by_house / 300 > 0.9
    assert by_fund / 300 < 0.7


def test_pairing_sees_a_small_gain_that_every_house_shares():
    truth, baseline, groups = houses_of_uneven_quality(np.random.default_rng(1))
    baseline[::20] = (truth[::20] + 1) % 3
    candidate = baseline.copy()
    candidate[::20] = truth[::20]
    gain = paired_intervals(truth, baseline, candidate, LINKS, groups)["accuracy"]
    assert gain.value == pytest.approx(0.05)
    assert not gain.within_noise
    before, after = (intervals(truth, p, LINKS, groups)["accuracy"] for p in (baseline, candidate))
    assert after.low < before.high


def test_a_gain_in_one_house_is_within_noise():
    truth, baseline, groups = houses_of_uneven_quality(np.random.default_rng(2))
    baseline[:20] = (truth[:20] + 1) % 3
    candidate = np.where(groups == 0, truth, baseline)
    assert paired_intervals(truth, baseline, candidate, LINKS, groups)["accuracy"].within_noise


def test_one_house_says_nothing_about_others():
    truth = np.array([0, 1, 2])
    assert intervals(truth, truth, LINKS, np.zeros(3))["macro_f1"] == Interval(1.0, 0.0, 1.0)


def test_a_gain_in_both_of_only_two_houses_is_within_noise():
    truth, groups = np.zeros(20, dtype=int), np.repeat([0, 1], 10)
    baseline = np.where(np.isin(np.arange(20), [0, 10, 11, 12]), 2, truth)
    assert paired_intervals(truth, baseline, truth, LINKS, groups)["accuracy"].within_noise
