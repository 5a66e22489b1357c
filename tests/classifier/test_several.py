import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

from classifier.dataset import Dataset, Target, Texts
from classifier.held_out import HeldOut
from classifier.scores import Scores, score
from classifier.several import as_questions, combine


def dataset(labels):
    texts = Texts(*[[""] * len(labels)] * 3)
    target = Target.of(labels)
    target = Target(target.classes, target.labels, target.adjacent, multiple=True)
    rows = np.arange(len(labels))
    return Dataset(rows, texts, rows, np.array(["test"] * len(labels)), {"t": target})


def test_each_class_is_a_question_and_a_blank_answers_none_of_them():
    targets = as_questions(dataset(["a;b", "b", "(none)", None])).targets
    assert {name: target.labels.tolist() for name, target in targets.items()} == {
        "t a": [1, 0, 0, -1],
        "t b": [1, 1, 0, -1],
    }


def test_a_combination_that_no_fund_had_is_suggested_as_sure_as_all_its_answers():
    answers = {"t a": np.array([[0.1, 0.9]]), "t b": np.array([[0.2, 0.8]])}
    keys, [probabilities] = combine("t", answers, {"a": 5, "b": 4, "rare": 1})
    assert keys[probabilities.argmax()] == "a;b"
    assert probabilities.max() == pytest.approx(0.9 * 0.8 * (1 - 1 / 10))


def test_a_fund_is_right_if_all_its_classes_are_and_f1_goes_class_by_class():
    truth = ["a;b", "b", "(none)", "a", "b"]
    said = ["a", "b", "(none)", "a;b", "b"]
    data = dataset(truth)
    classes = data.targets["t"].classes
    held_out = HeldOut.of(data, "t", np.eye(4)[[classes.index(key) for key in said]])
    has = [[[c in key.split(";") for c in "ab"] for key in keys] for keys in (truth, said)]
    assert held_out.scores().accuracy == 3 / 5
    assert held_out.scores().macro_f1 == pytest.approx(f1_score(*has, average="macro"))
    assert held_out.intervals()["macro_f1"].value == pytest.approx(held_out.scores().macro_f1)
    assert held_out.intervals()["accuracy"].value == 3 / 5
    assert [held_out.class_scores()[c].f1 for c in "ab"] == pytest.approx(
        f1_score(*has, average=None)
    )


def test_the_scores_of_many_combinations_are_stored_small_and_come_back_whole():
    truth = np.arange(300)
    scores = score(truth, truth // 2, np.zeros((300, 300), dtype=bool))
    stored = json.dumps(scores.as_dict())
    assert len(stored) < 300 * 300
    assert Scores.from_dict(json.loads(stored)) == scores
