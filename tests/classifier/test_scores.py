import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from classifier.dataset import adjacency
from classifier.scores import ErrorKind, Scores, calibration_error, error_kinds, reliability, score

seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@st.composite
def predictions(draw):
    classes = draw(st.integers(2, 6))
    pairs = st.tuples(st.integers(0, classes - 1), st.integers(0, classes - 1))
    truth, predicted = np.array(draw(st.lists(pairs, min_size=1, max_size=40))).T
    return truth, predicted, adjacency(range(classes), draw(st.lists(pairs, max_size=4)))


def by_scikit_learn(truth, predicted, classes):
    def averaged(average, labels):
        return metrics.precision_recall_fscore_support(
            truth, predicted, labels=labels, average=average, zero_division=0
        )[:3]

    names = {
        ("precision", "recall", "f1"): averaged(None, range(classes)),
        ("macro_precision", "balanced_accuracy", "macro_f1"): averaged("macro", np.unique(truth)),
        ("weighted_precision", "accuracy", "weighted_f1"): averaged("weighted", range(classes)),
    }
    return {name: value for row in names.items() for name, value in zip(*row, strict=True)}


@seeded
@given(predictions())
def test_hard_scores_agree_with_scikit_learn(case):
    truth, predicted, adjacent = case
    scores = score(*case)
    for name, expected in by_scikit_learn(truth, predicted, len(adjacent)).items():
        assert getattr(scores, name) == pytest.approx(expected), name
    assert scores.accuracy == pytest.approx(metrics.f1_score(truth, predicted, average="micro"))
    confusion = metrics.confusion_matrix(truth, predicted, labels=range(len(adjacent)))
    assert scores.confusion == confusion.tolist()


@seeded
@given(predictions())
def test_soft_scores_are_scikit_learns_once_near_misses_count_as_right(case):
    truth, predicted, adjacent = case
    forgiven = [t if adjacent[t][p] else p for t, p in zip(truth, predicted, strict=True)]
    scores = score(*case)
    for name, expected in by_scikit_learn(truth, forgiven, len(adjacent)).items():
        assert getattr(scores, f"soft_{name}") == pytest.approx(expected), name
    assert scores.accuracy + scores.near_miss_rate + scores.far_error_rate == pytest.approx(1)


def test_links_do_not_chain():
    style = adjacency(["Growth", "Blend", "Value"], [("Growth", "Blend"), ("Blend", "Value")])
    kinds = error_kinds(np.array([0, 0, 0]), np.array([0, 1, 2]), style)
    assert kinds.tolist() == [ErrorKind.RIGHT, ErrorKind.NEAR, ErrorKind.FAR]


def test_a_class_that_is_only_predicted_stays_out_of_the_macro_average():
    scores = score(np.array([0, 0, 1, 1]), np.array([0, 2, 1, 1]), np.zeros((3, 3), bool))
    assert scores.macro_f1 == pytest.approx((2 / 3 + 1) / 2)


def test_scores_survive_json_even_with_no_funds():
    scores = score(np.array([], int), np.array([], int), np.zeros((2, 2), bool))
    assert Scores.from_dict(json.loads(json.dumps(scores.as_dict(), allow_nan=False))) == scores


def test_the_reliability_curve_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    confidence = np.append(random.uniform(0.25, 1, 300), [0.5, 1.0])
    correct = random.random(len(confidence)) < confidence**2
    accuracy, mean_confidence = calibration_curve(correct, confidence, n_bins=10)
    bins = reliability(confidence, correct)
    assert [b.accuracy for b in bins] == pytest.approx(accuracy)
    assert [b.confidence for b in bins] == pytest.approx(mean_confidence)


def test_calibration_error_weighs_each_gap_by_its_funds():
    confidence = np.array([0.95, 0.95, 0.95, 0.55])
    correct = np.array([True, True, True, False])
    assert calibration_error(confidence, correct) == pytest.approx((3 * 0.05 + 0.55) / 4)
