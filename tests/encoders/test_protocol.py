from dataclasses import replace

import numpy as np
import pytest

from classifier.dataset import Augment, Target
from classifier.recipes.protocol import median_balanced, winning_rate
from tests.encoders.tiny import tiny_funds


@pytest.mark.parametrize(
    ("losses", "winner"),
    [
        pytest.param({1e-5: [2.0, 0.52], 1e-4: [0.6, 0.55, 0.5]}, 1e-4, id="lowest loss"),
        pytest.param({1e-5: [0.9, 0.7, 0.5], 1e-4: [0.9, 0.505]}, 1e-4, id="fastest of a tie"),
        pytest.param({1e-5: [9.0, 0.5], 1e-4: [0.505, 0.6]}, 1e-4, id="first epoch is infinite"),
        pytest.param({1e-4: [0.5, 0.6], 1e-5: [0.505, 0.7]}, 1e-5, id="then the smaller rate"),
    ],
)
def test_the_sweep_is_won_as_published(losses, winner):
    assert winning_rate(losses) == winner


def funds_with(sizes):
    labels = [name for name, size in sizes.items() for _ in range(size)]
    data = tiny_funds(len(labels))
    texts = replace(data.texts, policies=[f"policy {row}" for row in range(len(labels))])
    return replace(data, texts=texts), Target.of(labels)


def test_large_classes_are_sampled_down_to_the_median():
    data, target = funds_with({"a": 4, "b": 10, "c": 30, "d": 50, "rare": 3})
    choice = median_balanced(data, target, target.labelled, seed=0)
    assert target.sizes(choice.rows).tolist() == [4, 10, 30, 30, 0]


def test_small_classes_take_five_paraphrases_a_fund_and_then_edits():
    data, target = funds_with({"a": 4, "b": 30, "c": 50})
    augments = [Augment("", 0, (0,), paraphrase) for paraphrase in (True, False) for _ in range(40)]
    target = replace(target, augments=(*augments, Augment("", 1, (5,))))
    taken = median_balanced(data, target, target.labelled, seed=0).augments
    assert np.bincount([target.augments[i].paraphrase for i in taken]).tolist() == [6, 20]


def test_a_repeated_text_counts_once():
    data, target = funds_with({"a": 6, "b": 6})
    data.texts.policies[1] = data.texts.policies[0]
    assert target.sizes(median_balanced(data, target, target.labelled, 0).rows).tolist() == [5, 6]
