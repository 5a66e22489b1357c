import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from classifier.constants import Fold
from classifier.dataset import Augment, Target, Texts
from classifier.encoders.hardware import precision
from classifier.encoders.hub import MINILM
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.recipes.published import Longformer, Roberta
from classifier.recipes.routed import Routed
from classifier.recipes.settings import configure
from classifier.recipes.shared import Shared
from tests.encoders.tiny import CONTEXT, accuracy, tiny_funds

FAST = {"epochs": 6, "rate": 5e-3}
GENTLE = {**FAST, "head_rate": 2e-2, "drop_tokens": 0, "drop_names": 0}


def asset_only(data):
    return replace(data, targets={"asset": data.targets["asset"]})


@pytest.fixture(params=[False, True], ids=["fp32", "bf16"])
def either_precision(request, monkeypatch):
    """Whatever this processor has. One without bf16 emulates it."""
    for feature in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        monkeypatch.setattr(f"torch.cpu.{feature}", lambda: request.param)
    precision.cache_clear()
    yield
    precision.cache_clear()


@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert", "longformer"])
def test_one_encoder_of_any_kind_learns_every_taxonomy(encoders, kind, either_precision, tmp_path):
    data, recipe = tiny_funds(), Shared(encoder=encoders[kind], batch=8, **GENTLE)
    outcome = recipe.fit(data, Workspace())
    assert accuracy(data, outcome, "asset") > 0.9
    assert accuracy(data, outcome, "area") > 0.9
    assert np.isnan(outcome.held_out["asset"][data.within(Fold.TRAIN)]).all()

    outcome.model.save(tmp_path)
    test = np.flatnonzero(data.within(Fold.TEST))
    reloaded = recipe.load(tmp_path, tmp_path).predict(data.texts.take(test), Workspace())
    np.testing.assert_allclose(reloaded["asset"], outcome.held_out["asset"][test], atol=0.02)


def test_a_pretrained_encoder_knows_words_that_no_label_had():
    data = asset_only(tiny_funds(48))
    model = Shared(encoder=MINILM, epochs=4, batch=8).fit(data, Workspace()).model
    unseen = Texts(["the fund"] * 2, ["invest mainly in stocks", "invest mainly in bond"], ["", ""])
    predicted = model.predict(unseen, Workspace())["asset"].argmax(axis=1)
    assert [model.classes["asset"][i] for i in predicted] == ["Equity", "Bond"]


def test_a_clue_past_the_window_is_read_unless_the_recipe_is_published(encoders):
    data = asset_only(tiny_funds(preamble=CONTEXT))
    windowed = Shared(encoder=encoders["roberta"], batch=4, **GENTLE).fit(data, Workspace())
    cut = Roberta(encoder=encoders["roberta"], **FAST).fit(data, Workspace())
    assert accuracy(data, windowed, "asset") > 0.9 > 0.7 > accuracy(data, cut, "asset")
    assert (windowed.details["texts_cut"], windowed.details["texts_windowed"]) == (0, 120)
    assert (cut.details["texts_cut"], cut.details["texts_windowed"]) == (120, 0)


@pytest.mark.parametrize(("recipe", "kind"), [(Roberta, "roberta"), (Longformer, "longformer")])
def test_published_recipes_fit_a_model_per_taxonomy(encoders, recipe, kind, tmp_path):
    data = tiny_funds()
    recipe = recipe(encoder=encoders[kind], epochs=6, rate=1e-2, batch=4, accumulate=2)
    outcome = recipe.fit(data, Workspace())
    assert min(accuracy(data, outcome, taxonomy) for taxonomy in data.targets) > 0.9
    outcome.model.save(tmp_path)
    saved = recipe.load(tmp_path, tmp_path)
    assert [list(encoder.classes) for encoder in saved.encoders] == [["asset"], ["area"]]


def test_a_sweep_tries_five_rates_and_then_takes_in_the_validation_houses(encoders):
    data, shown = asset_only(tiny_funds()), []
    recipe = Roberta(encoder=encoders["roberta"], epochs=2, sweep=True)
    outcome = recipe.fit(data, Workspace(publish=lambda details: shown.append(json.dumps(details))))
    *trials, final = outcome.details["curves"]
    assert [len(trial["validation"]) for trial in trials] == [2] * 5
    assert final["validation"] == []
    assert outcome.details["sweep"]["asset"] in (1e-6, 5e-6, 1e-5, 5e-5, 1e-4)
    assert len(json.loads(shown[-1])["curves"]) == 6
    (head,) = outcome.model.encoders[0].card.heads.values()
    assert sum(head.sizes) > data.within(Fold.TRAIN).sum()
    assert not np.isnan(outcome.held_out["asset"][~data.within(Fold.TRAIN)]).any()


def test_routing_sends_long_and_doubtful_texts_to_the_long_encoder(encoders, tmp_path):
    short, long = asset_only(tiny_funds()), tiny_funds(preamble=CONTEXT)
    policies = [(long if row % 4 == 0 else short).texts.policies[row] for row in range(120)]
    data = replace(short, texts=replace(short.texts, policies=policies))
    recipe = Routed(
        encoder=encoders["bert"],
        long_encoder=encoders["longformer"],
        threshold=0,
        epochs=10,
        rate=1e-2,
    )
    outcome = recipe.fit(data, Workspace())
    assert accuracy(data, outcome, "asset") > 0.9
    assert outcome.details["routes"] == {"asset": {"short": 30, "long": 10}}
    assert outcome.details["seconds"]["long"] > 0

    outcome.model.save(tmp_path)
    doubting = replace(recipe, threshold=0.9).load(tmp_path, tmp_path)
    doubting.predict(
        Texts(["", ""], ["the fund seeks", short.texts.policies[1]], ["", ""]), Workspace()
    )
    assert doubting.traffic.routes == {"asset": {"short": 1, "long": 1}}


def test_a_suppressed_term_is_hidden_from_its_own_taxonomy_alone(encoders):
    data = tiny_funds()
    hidden = replace(data.targets["asset"], suppressed=("european", "asian", "shares", "bonds"))
    data = replace(data, targets={**data.targets, "asset": hidden})
    model = Shared(encoder=encoders["bert"], batch=8, **GENTLE).fit(data, Workspace()).model
    pair = Texts(["the fund"] * 2, ["a range shares european", "a range bonds asian"], ["", ""])
    predicted = model.predict(pair, Workspace())
    np.testing.assert_allclose(*predicted["asset"], atol=1e-3)
    assert [model.classes["area"][i] for i in predicted["area"].argmax(axis=1)] == [
        "Europe",
        "Asia",
    ]


def test_only_augments_of_training_funds_are_learned(encoders):
    data = asset_only(tiny_funds())
    target, test = data.targets["asset"], int(np.flatnonzero(data.within(Fold.TEST))[0])
    augments = (Augment("growth over time", 0, (0,)), Augment("a range", 0, (0, test)))
    data = replace(data, targets={"asset": replace(target, augments=augments)})
    training, validation = Shared.examples(data)
    assert (len(training), len(validation)) == (81, 20)
    assert training.texts.policies[-1] == "growth over time"


def test_mixup_changes_the_fit_and_still_learns(encoders):
    data, recipe = tiny_funds(), Shared(encoder=encoders["bert"], batch=8, **GENTLE)
    plain, mixed = (replace(recipe, mixup=mixup).fit(data, Workspace()) for mixup in (False, True))
    assert accuracy(data, mixed, "asset") > 0.9
    # Mixed labels cannot be predicted with certainty, so the loss has a floor.
    assert mixed.details["curves"][0]["training"][-1] > plain.details["curves"][0]["training"][-1]


def test_a_class_with_too_few_labels_is_never_suggested(encoders):
    data = tiny_funds()
    names = [data.targets["asset"].classes[label] for label in data.targets["asset"].labels]
    data = replace(
        data, targets={"asset": Target.of(["Rare", *names[1:]]), "empty": Target.of([""] * 120)}
    )
    model = Shared(encoder=encoders["bert"], epochs=1).fit(data, Workspace()).model
    predicted = model.predict(data.texts, Workspace())
    assert list(predicted) == ["asset"]
    assert not predicted["asset"][:, model.classes["asset"].index("Rare")].any()
    assert model.predict(data.texts.take([]), Workspace())["asset"].shape == (0, 4)


@pytest.mark.parametrize("recipe", [Shared, Roberta, Routed])
def test_too_few_labels_are_explained(recipe):
    with pytest.raises(CannotTrain, match="enough labels"):
        recipe().fit(tiny_funds(5), Workspace())


@pytest.mark.parametrize(
    "setting",
    [
        {"epochs": 0},
        {"rate": float("nan")},
        {"window": 3},
        {"seed": -1},
        {"encoder": "a\0"},
        {"epochs": None},
        {"sweep": True},
    ],
)
def test_senseless_settings_are_refused(setting):
    with pytest.raises(CannotTrain, match=next(iter(setting))):
        configure("shared", setting)


def test_the_recipes_import_without_torch():
    modules = "classifier.encoders.embedding, classifier.recipes.registry"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
