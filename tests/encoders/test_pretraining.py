from dataclasses import replace

import numpy as np
import pytest

from classifier.constants import Fold
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.recipes.shared import Shared
from tests.encoders.tiny import accuracy, tiny_encoder, tiny_funds


class Crash(Exception):
    pass


@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert"])
def test_an_encoder_learns_to_fill_in_words_and_then_to_classify(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("classifier.encoders.tuning.PRETRAINING", quick_pretraining())
    encoder, shown = tiny_encoder(kind, tmp_path, fills_words=True), {}

    def publish(details):
        shown.update({curve["name"]: curve for curve in details["curves"]})

    data = tiny_funds()
    recipe = Shared(encoder=encoder, pretrain=4, epochs=6, rate=5e-3, head_rate=2e-2, batch=8)
    outcome = recipe.fit(data, Workspace(publish=publish))
    first, *_, last = shown["pretraining"]["training"]
    assert last < 0.8 * first
    assert accuracy(data, outcome, "asset") > 0.9


def quick_pretraining():
    from classifier.encoders.tuning import PRETRAINING

    return replace(PRETRAINING, rate=1e-2, head_rate=1e-2, batch=8)


def test_pretraining_resumes_after_a_crash_and_reads_no_test_house(tmp_path):
    data = tiny_funds(48)
    encoder = tiny_encoder("roberta", tmp_path / "encoder", fills_words=True)
    recipe = Shared(encoder=encoder, pretrain=2, epochs=1)
    unbroken = recipe.fit(data, Workspace())

    def crash(share, step):
        if step == "Pretraining on the texts: epoch 2 of 2":
            raise Crash

    test = data.within(Fold.TEST)
    policies = np.where(test, "growth over time", data.texts.policies).tolist()
    other = replace(data, texts=replace(data.texts, policies=policies))
    with pytest.raises(Crash):
        recipe.fit(other, Workspace(progress=crash, checkpoints=tmp_path))
    resumed = recipe.fit(other, Workspace(checkpoints=tmp_path))
    np.testing.assert_array_equal(*(fit.held_out["asset"][~test] for fit in (resumed, unbroken)))


def test_a_sentence_model_cannot_be_pretrained(encoders):
    with pytest.raises(CannotTrain, match="not published as a masked-language model"):
        Shared(encoder=encoders["bert"], pretrain=1).fit(tiny_funds(48), Workspace())
