from dataclasses import replace

import numpy as np
import pytest

from benchmarks.reference import as_dataset
from classifier.calibration import fit_temperature, probabilities
from classifier.constants import Fold
from classifier.dataset import Augment, Target, Texts
from classifier.highlights import Highlighter
from classifier.languages import covered_languages, hedge
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from tests.builders import demo_rows

ASSET = "Asset class"


@pytest.fixture(scope="module")
def data():
    return as_dataset(demo_rows(), [ASSET])


@pytest.fixture(scope="module")
def outcome(data):
    return Quick().fit(data, Workspace())


def fit_with(data, **changes):
    target = replace(data.targets[ASSET], **changes)
    return Quick().fit(replace(data, targets={ASSET: target}), Workspace())


def test_it_beats_the_commonest_class_on_houses_that_it_never_saw(data, outcome):
    target = data.targets[ASSET]
    right = outcome.held_out[ASSET].argmax(axis=1) == target.labels
    commonest = target.sizes().max() / target.labelled.sum()
    assert right[target.labelled].mean() > commonest + 0.2


def test_test_houses_feed_nothing_in_the_fit_that_is_scored(data, outcome):
    test = data.within(Fold.TEST)
    labels = data.targets[ASSET].labels.copy()
    labels[test] = labels[test][::-1]
    assert np.array_equal(fit_with(data, labels=labels).held_out[ASSET], outcome.held_out[ASSET])

    policies = [p + " bonds" * int(t) for p, t in zip(data.texts.policies, test, strict=True)]
    rewritten = replace(data, texts=replace(data.texts, policies=policies))
    held_out = Quick().fit(rewritten, Workspace()).held_out[ASSET]
    assert np.allclose(held_out[~test], outcome.held_out[ASSET][~test], atol=1e-5)


def test_a_funds_augments_are_held_out_with_it(data, outcome):
    target = data.targets[ASSET]
    row = int(np.flatnonzero(data.within(Fold.TRAIN) & target.labelled)[0])
    wrong = int((outcome.held_out[ASSET][row].argmax() + 1) % len(target.classes))
    copies = (Augment(data.texts.policies[row], wrong, (row,)),) * 30
    held_out = fit_with(data, augments=copies).held_out[ASSET]
    assert held_out[row].argmax() == outcome.held_out[ASSET][row].argmax()


def test_the_serving_model_learns_from_test_houses_too(data):
    names = np.where(data.within(Fold.TEST), "Only in test", "Elsewhere").tolist()
    model = Quick().fit(replace(data, targets={"t": Target.of(names)}), Workspace()).model
    predicted = model.predict(data.texts, Workspace())["t"].argmax(axis=1)
    assert np.mean(np.array(model.classes["t"])[predicted] == names) > 0.95


@pytest.mark.parametrize(("rare", "learned"), [(3, False), (4, True)])
def test_a_class_needs_four_funds(data, rare, learned):
    target = Target.of(["Rare"] * rare + ["Common"] * (len(data) - rare))
    model = Quick().fit(replace(data, targets={"t": target}), Workspace()).model
    assert ("t" in model.classes) is learned


def test_a_saved_model_predicts_the_same(data, outcome, tmp_path):
    outcome.model.save(tmp_path)
    loaded = Quick().load(tmp_path, tmp_path)
    before, after = (m.predict(data.texts, Workspace())[ASSET] for m in (outcome.model, loaded))
    assert np.array_equal(before, after)


def test_the_words_weights_add_up_to_the_models_score(data, outcome):
    head, fund = outcome.model.heads[ASSET], data.texts.take([7])
    among_others = Highlighter(outcome.model, data.texts.take([3, 7, 9]))
    _, weights = among_others.weights(1, ASSET, head.classes[1])
    alone = Highlighter(outcome.model, fund).highlights(0, ASSET, head.classes[1])
    together = among_others.highlights(1, ASSET, head.classes[1])
    assert [(h.field, h.start) for h in together] == [(h.field, h.start) for h in alone] != []
    score = head.logits(head.vocabulary.features(outcome.model.reader.count(fund)))[0, 1]
    assert weights.sum() + head.bias[1] == pytest.approx(score, abs=1e-4)


def test_a_suppressed_word_is_neither_read_nor_highlighted(data, outcome):
    policy = "The fund buys bonds, and more BONDS."

    def marked(model):
        words = Highlighter(model, Texts([""], [policy], [""])).highlights(0, ASSET, "Bond")
        return {policy[h.start : h.end] for h in words}

    model = fit_with(data, suppressed=("bonds",)).model
    assert {"bonds", "BONDS"} <= marked(outcome.model)
    assert not {"bonds", "BONDS"} & marked(model)
    both = Texts(["", ""], [policy, "The fund buys, and more."], ["en", "en"])
    assert np.array_equal(*model.predict(both, Workspace())[ASSET])


def test_calibration_finds_the_temperature_that_made_the_labels():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, 4))
    truth = (logits / 0.4 + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(logits, truth) == pytest.approx(0.4, rel=0.05)


def test_a_handful_of_right_answers_does_not_make_a_model_certain():
    logits = np.array([[1.0, -1.0]] * 6)
    assert probabilities(logits, fit_temperature(logits, np.zeros(6, dtype=int))).max() < 0.9


def test_no_model_sounds_sure_in_a_language_that_its_labels_do_not_cover():
    covered = covered_languages(["en"] * 500 + ["it"] * 3)
    sure = np.array([[0.99, 0.01]] * 2, dtype=np.float32)
    english, italian = hedge(sure, ["en", "it"], covered)
    assert english[0] == sure[0, 0]
    assert 0.5 < italian[0] < 0.7
