import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from classifier.agreement import agreement
from classifier.audit import AuditSample
from classifier.dataset import adjacency

SCALE = adjacency("abc", ["ab", "bc"])


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_is_the_exact_binomial_one(wrong, checked):
    sample = AuditSample(checked, min(wrong, checked))
    exact = binomtest(sample.right, checked).proportion_ci()
    assert (sample.low, sample.high) == pytest.approx(tuple(exact))


def test_one_error_never_pauses_and_a_run_of_them_does():
    assert not AuditSample(checked=1, wrong=1).breaks(0.98)
    assert not AuditSample(checked=200, wrong=6).breaks(0.98)
    assert AuditSample(checked=20, wrong=3).breaks(0.98)


@pytest.mark.parametrize(("precision", "least", "most"), [(0.99, 0, 0.03), (0.9, 0.97, 1)])
def test_looking_after_every_answer_catches_a_broken_promise_only(precision, least, most):
    errors = (np.random.default_rng(0).random((200, 150)) > precision).cumsum(axis=1)
    paused = [any(AuditSample(n, k).breaks(0.98) for n, k in enumerate(run, 1)) for run in errors]
    assert least <= np.mean(paused) <= most


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2))))
def test_kappa_agrees_with_scikit_learn(pairs):
    first, second = np.array([(0, 1), *pairs]).T
    found = agreement(first, second, SCALE)
    assert found.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert found.soft > found.hard


def test_readers_who_only_ever_give_one_class_have_no_kappa():
    same = np.zeros(5, dtype=int)
    assert agreement(same, same, SCALE).kappa is None
    assert agreement(same[:0], same[:0], SCALE) is None
