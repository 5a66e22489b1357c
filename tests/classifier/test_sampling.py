from dataclasses import replace

import numpy as np
import pytest

from benchmarks.reference import as_dataset
from classifier import sampling
from classifier.constants import Fold
from classifier.dataset import Augment, Dataset, Target, Texts
from classifier.recipes import quick
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from classifier.sampling import training_sample
from tests.builders import demo_rows

ASSET = "Asset class"


def corpus_of(target):
    funds = len(target.labels)
    texts = Texts([""] * funds, [f"{row:050}" for row in range(funds)], ["en"] * funds)
    rows = np.arange(funds)
    return Dataset(rows, texts, rows, np.full(funds, Fold.TRAIN.value), {ASSET: target})


@pytest.fixture
def room_for_100(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_LETTERS", 100 * (50 + sampling.LETTERS_PER_NAME))


def test_a_corpus_that_fits_is_learned_whole(room_for_100):
    data = corpus_of(Target.of(["Bond", None] * 50))
    assert training_sample(data, seed=0).tolist() == list(range(100))


def test_a_sample_keeps_small_classes_whole_and_cuts_large_ones_to_one_size(room_for_100):
    target = Target.of([None] * 300 + ["Bond"] * 200 + ["Equity"] * 900 + ["Gold"] * 6)
    sample = corpus_of(target).take(training_sample(corpus_of(target), seed=0))
    assert sample.targets[ASSET].sizes().tolist() == [47, 47, 6]


def test_a_sample_keeps_the_funds_behind_augments_and_those_marked_as_unstated(room_for_100):
    target = Target.of(["Bond", "Equity"] * 500 + [None] * 500)
    data = corpus_of(replace(target, augments=(Augment("new", 0, (10, 998)),), unstated=(1400,)))
    sample = data.take(training_sample(data, seed=0))
    [augment], [unstated] = sample.targets[ASSET].augments, sample.targets[ASSET].unstated
    assert sample.ids[[*augment.sources, unstated]].tolist() == [10, 998, 1400]


def test_funds_outside_the_sample_are_predicted_by_fits_that_never_saw_their_house(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_LETTERS", 60_000)
    monkeypatch.setattr(quick, "BATCH", 20)
    data = as_dataset(demo_rows(), [ASSET])
    target, sample = data.targets[ASSET], training_sample(data, seed=0)
    outside = np.setdiff1d(np.flatnonzero(target.labelled), sample)
    assert len(outside) > 50

    # A copy of a sampled fund, in the same house, must get exactly that fund's prediction.
    twins = [
        (row, own) for row in outside for own in sample if data.groups[row] == data.groups[own]
    ]
    rows = np.arange(len(data))
    rows[[row for row, _ in twins]] = [own for _, own in twins]
    monkeypatch.setattr(quick, "training_sample", lambda data, seed: sample)
    copied = replace(data, texts=data.texts.take(rows))
    held_out = Quick().fit(copied, Workspace()).held_out[ASSET]
    assert twins
    assert not np.isnan(held_out[target.labelled]).any()
    assert np.allclose(held_out[outside], held_out[rows[outside]], atol=1e-4)
