from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from classifier.constants import Fold
from classifier.dataset import Target, Texts
from classifier.encoders.examples import Examples
from classifier.encoders.hub import MINILM
from classifier.encoders.network import Network
from classifier.encoders.schedule import Schedule
from classifier.encoders.tuning import Tuning
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.recipes.published import Roberta
from classifier.recipes.shared import Shared
from tests.encoders.tiny import tiny_funds


class Crash(Exception):
    pass


@pytest.mark.parametrize("recipe", [Shared, Roberta])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(encoders, recipe, tmp_path):
    data, recipe = tiny_funds(48), recipe(encoder=encoders["roberta"], epochs=3, rate=1e-2)
    unbroken = recipe.fit(data, Workspace())

    def crash(share, step):
        if "epoch 3" in step and share > 0.84:
            raise Crash

    with pytest.raises(Crash):
        recipe.fit(data, Workspace(progress=crash, checkpoints=tmp_path))
    steps = []
    resumed = recipe.fit(data, Workspace(lambda _, step: steps.append(step), checkpoints=tmp_path))
    assert {step[-6:] for step in steps if "epoch" in step} == {"3 of 3"}
    np.testing.assert_array_equal(resumed.held_out["area"], unbroken.held_out["area"])

    other = replace(recipe, seed=1).fit(data, Workspace())
    assert not np.array_equal(other.held_out["area"], unbroken.held_out["area"], equal_nan=True)


def test_before_any_training_a_class_stands_for_what_its_name_means():
    policies = ["It buys government debt.", "It buys company shares.", "It buys gold and oil."]
    names = {"a": "Bond", "b": "Equity", "c": "Commodity"}
    target = replace(Target.of(list(names)), names=names)
    texts = Texts([""] * 3, policies, [""] * 3)
    examples = Examples(texts, target.labels[:, None], {"asset": target})
    schedule = Schedule(epochs=1, rate=1e-3, head_rate=1e-3, batch=1)
    trainer = Tuning(encoder=MINILM, schedule=schedule, from_names=True).trainer(examples)
    logits = trainer.network.score(trainer.tokenizer, trainer.read(examples).tokenized_texts, print)
    assert logits.argmax(dim=1).tolist() == [0, 1, 2]


def test_test_houses_feed_nothing(encoders):
    data, recipe = tiny_funds(48), Shared(encoder=encoders["bert"], epochs=2)
    test = data.within(Fold.TEST)
    flipped = {
        t: replace(target, labels=np.where(test, 0, target.labels))
        for t, target in data.targets.items()
    }
    first, second = (recipe.fit(d, Workspace()) for d in (data, replace(data, targets=flipped)))
    np.testing.assert_array_equal(first.held_out["asset"], second.held_out["asset"])


def test_early_stopping_goes_back_to_the_lowest_loss(encoders, tmp_path):
    training, validation = Shared.examples(tiny_funds(48))
    contrary = replace(validation, labels=np.where(validation.labels == 0, 1, 0))
    schedule = Schedule(epochs=20, rate=1e-2, head_rate=1e-2, batch=4, patience=3)
    trainer = Tuning(encoder=encoders["bert"], schedule=schedule).trainer(training)
    sets = trainer.read(training), trainer.read(contrary)
    curve = trainer.fit(*sets, name="", checkpoint=tmp_path / "last", report=lambda *_: None)
    assert len(curve.validation) == np.argmin(curve.validation) + 4 < 20
    assert trainer.validate(sets[1], lambda _: None) == pytest.approx(min(curve.validation))


def first_gradients(encoder, **settings):
    training, _ = Shared.examples(tiny_funds(24))
    schedule = Schedule(epochs=1, rate=1e-3, head_rate=1e-3, **settings)
    trainer = Tuning(encoder=encoder, schedule=schedule).trainer(training)
    trainer.step(trainer.read(training), 0.5, np.random.default_rng(0))
    return torch.cat([weight.grad.flatten() for weight in trainer.weights.values()])


def test_accumulated_batches_learn_as_one_large_batch(encoders):
    whole = first_gradients(encoders["bert"], batch=16)
    pieces = first_gradients(encoders["bert"], batch=2, accumulate=8)
    torch.testing.assert_close(pieces, whole, atol=3e-3, rtol=0.05)


def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(encoders, monkeypatch):
    whole, summarise, most = first_gradients(encoders["bert"], batch=16), Network.summarise, 8

    def cramped(network, batch):
        if len(batch.owners) > most:
            raise torch.OutOfMemoryError
        return summarise(network, batch)

    monkeypatch.setattr(Network, "summarise", cramped)
    torch.testing.assert_close(
        first_gradients(encoders["bert"], batch=16), whole, atol=3e-3, rtol=0.05
    )
    most = 0
    with pytest.raises(CannotTrain, match="too little memory"):
        first_gradients(encoders["bert"], batch=16)


def test_the_rate_warms_up_for_a_tenth_and_decays_as_a_cosine():
    factor = Schedule(epochs=1, rate=1, head_rate=1, batch=1).rate_factor
    assert [factor(done) for done in (0, 0.05, 0.1, 0.55, 1)] == pytest.approx([0, 0.5, 1, 0.5, 0])


def test_running_out_of_memory_in_the_optimiser_is_survived(encoders, monkeypatch):
    whole, zeros_like, calls = first_gradients(encoders["bert"], batch=16), torch.zeros_like, []

    def cramped(*args, **kwargs):
        calls.append(kwargs.get("memory_format"))
        if calls[-1] and sum(map(bool, calls)) == 2:  # The second moment of the first weight.
            raise torch.OutOfMemoryError
        return zeros_like(*args, **kwargs)

    monkeypatch.setattr(torch, "zeros_like", cramped)
    torch.testing.assert_close(first_gradients(encoders["bert"], batch=16), whole)
    assert sum(map(bool, calls)) > 2


def test_running_out_of_memory_in_scoring_halves_the_batch(encoders, monkeypatch):
    training, _ = Shared.examples(tiny_funds(24))
    schedule = Schedule(epochs=1, rate=1e-3, head_rate=1e-3, batch=4)
    trainer = Tuning(encoder=encoders["bert"], schedule=schedule).trainer(training)
    score = partial(
        trainer.network.score, trainer.tokenizer, trainer.read(training).tokenized_texts, print
    )
    whole, summarise, most = score(), Network.summarise, 3

    def cramped(network, batch):
        if len(batch.owners) > most:
            raise torch.OutOfMemoryError
        return summarise(network, batch)

    monkeypatch.setattr(Network, "summarise", cramped)
    torch.testing.assert_close(score(), whole, atol=0.02, rtol=0)
    most = 0
    with pytest.raises(CannotTrain, match="too little memory"):
        score()


@pytest.mark.parametrize(
    ("rate", "advice"),
    [
        (0.5, "0.5 is high for this encoder. Train again with about 0.00015"),
        (1e-5, "this bert encoder fails with torch"),
    ],
)
def test_lost_gradients_stop_the_run_and_name_the_likely_cause(encoders, rate, advice):
    training, _ = Shared.examples(tiny_funds(24))
    schedule = Schedule(epochs=1, rate=rate, head_rate=rate, batch=4)
    trainer = Tuning(encoder=encoders["bert"], schedule=schedule).trainer(training)
    next(iter(trainer.weights.values())).register_hook(lambda gradient: gradient * np.nan)
    with pytest.raises(CannotTrain, match=advice):
        trainer.step(trainer.read(training), 0.5, np.random.default_rng(0))
