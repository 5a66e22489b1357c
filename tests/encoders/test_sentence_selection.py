from dataclasses import replace

import numpy as np
import pytest

from classifier.constants import Fold
from classifier.dataset import Texts
from classifier.recipes.base import Workspace
from classifier.recipes.shared import Shared
from tests.encoders.tiny import CLUES, FILLER, accuracy, tiny_funds

WORDS = 20


def long_funds():
    """Each clue has a sentence of its own, somewhere among twenty that say nothing."""
    data, random, policies = tiny_funds(), np.random.default_rng(0), []
    for policy in data.texts.policies:
        clues = [f"The fund seeks {clue} ." for clue in policy.split()[-2:]]
        filler = [f"The {' '.join(random.choice(FILLER, 5))} ." for _ in range(20)]
        policies.append(" ".join(random.permutation(clues + filler)))
    return replace(data, texts=replace(data.texts, policies=policies))


@pytest.fixture(scope="module")
def fitted(encoders):
    gentle = {"epochs": 8, "rate": 5e-3, "head_rate": 2e-2, "drop_tokens": 0, "batch": 8}
    data, recipe = long_funds(), Shared(encoder=encoders["bert"], words=WORDS, **gentle)
    return data, recipe, recipe.fit(data, Workspace())


def test_the_encoder_is_given_the_sentences_that_bear_on_each_taxonomy(fitted):
    data, _, outcome = fitted
    unseen = data.texts.take(np.flatnonzero(data.within(Fold.TEST))).policies
    clues = {word for own in CLUES.values() for word in own.values()}
    for policy, chosen in zip(unseen, outcome.model.selector.shorten(unseen), strict=True):
        assert clues & set(chosen.split()) == clues & set(policy.split())
        assert len(chosen.split()) <= WORDS
    assert min(accuracy(data, outcome, taxonomy) for taxonomy in CLUES) > 0.9
    assert outcome.details["texts_shortened"] == len(data)


def test_a_saved_encoder_chooses_the_same_sentences(fitted, tmp_path):
    data, recipe, outcome = fitted
    outcome.model.save(tmp_path)
    texts = data.texts.take(range(5)) + Texts([""], [""], [""])
    saved, trained = (
        m.predict(texts, Workspace()) for m in (recipe.load(tmp_path, tmp_path), outcome.model)
    )
    np.testing.assert_allclose(saved["asset"], trained["asset"], atol=1e-5)


def test_a_short_policy_stays_whole_and_a_policy_of_one_long_sentence_is_kept(fitted):
    policies = ["The fund. The range. The time.", "bonds " * 30 + "."]
    assert fitted[2].model.selector.shorten(policies) == policies


def test_labels_outside_the_training_houses_do_not_choose_sentences(fitted):
    data, recipe, outcome = fitted
    others = ~data.within(Fold.TRAIN)
    flipped = {
        t: replace(target, labels=np.where(others, 0, target.labels))
        for t, target in data.targets.items()
    }
    selector = (
        replace(recipe, epochs=1).fit(replace(data, targets=flipped), Workspace()).model.selector
    )
    policies = data.texts.policies
    assert selector.shorten(policies) == outcome.model.selector.shorten(policies)
