import numpy as np
import pytest

from classifier.comparison import Comparison, Delta, WinLoss, minority_classes
from classifier.constants import Fold
from classifier.dataset import Dataset, Target, Texts, adjacency
from classifier.held_out import HeldOut
from classifier.intervals import Interval


def held_out(classes, truth, probabilities, ids=None):
    """Classes are letters, so that `truth` can be a word."""
    count = len(truth)
    return HeldOut(
        classes=tuple(classes),
        adjacent=adjacency(classes, []),
        ids=np.array(ids or range(count)),
        truth=np.array([classes.index(name) for name in truth]),
        probabilities=np.array(probabilities, dtype=np.float32),
        groups=np.arange(count),
        folds=np.full(count, "test"),
        lengths=np.full(count, 100),
        languages=np.full(count, "en"),
    )


def test_the_published_win_loss_check():
    baseline = np.repeat([True, False, True, False], [1000, 146, 9, 50])
    candidate = np.repeat([True, True, False, False], [1000, 146, 9, 50])
    table = WinLoss.of(baseline, candidate)
    assert table == WinLoss(both_right=1000, wins=146, losses=9, both_wrong=50)
    assert table.net_wins == 137
    assert f"{table.help_share:.1%}" == "94.2%"


def test_the_three_deltas():
    delta = Delta(baseline=0.8, candidate=0.9, change=Interval(0.1, 0.05, 0.15))
    assert (delta.relative, delta.of_headroom) == pytest.approx((0.125, 0.5))


def test_a_ratio_with_nothing_below_it_is_missing():
    assert Delta(1.0, 1.0, Interval(0, 0, 0)).of_headroom is None
    assert WinLoss(5, 0, 0, 1).help_share is None


def test_runs_meet_only_on_the_funds_and_classes_that_they_share():
    old = held_out(
        "abx",
        "abxab",
        [[0.3, 0.1, 0.6], [0.9, 0.1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]],
        ids=[1, 2, 3, 4, 5],
    )
    new = held_out("ba", "bbaaa", [[1, 0], [1, 0], [0, 1], [0, 1], [0, 1]], ids=[4, 2, 1, 3, 9])
    comparison = Comparison.of(old, new)
    assert comparison.candidate.ids.tolist() == [1, 2]
    assert comparison.win_loss() == WinLoss(both_right=1, wins=1, losses=0, both_wrong=0)
    assert comparison.deltas()["accuracy"].change.value == 0.5


def test_runs_with_no_class_in_common_share_no_fund():
    sure = [[1, 0], [0, 1]]
    assert len(Comparison.of(held_out("ab", "ab", sure), held_out("xy", "xy", sure))) == 0


def test_minority_classes_are_below_the_median_size():
    assert minority_classes({"a": 50, "b": 40, "c": 30, "d": 9, "e": 4}) == ["e", "d"]


def test_held_out_keeps_labelled_and_scored_funds_through_a_file(tmp_path):
    texts = Texts(["A"] * 4, ["word " * n for n in (182, 1, 1, 183)], ["en", "en", "en", "it"])
    folds = np.array(["train", "test", "test", "test"])
    target = Target.of(["x", None, "y", "y"])
    data = Dataset(np.array([7, 8, 9, 10]), texts, np.arange(4), folds, {"t": target})
    chances = np.array([[1, 0], [1, 0], [np.nan, np.nan], [0.2, 0.8]], dtype=np.float32)
    HeldOut.of(data, "t", chances).save(tmp_path / "held-out")

    loaded = HeldOut.load(tmp_path / "held-out")
    assert (loaded.classes, loaded.ids.tolist()) == (("x", "y"), [7, 10])
    assert loaded.length_bands.tolist() == [0, 1]
    assert loaded.within(Fold.TEST).languages.tolist() == ["it"]
