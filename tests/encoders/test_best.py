import shutil
from dataclasses import replace

import numpy as np
import pytest

from classifier import blending
from classifier.blending import Blend
from classifier.constants import Fold
from classifier.dataset import Target, Texts
from classifier.encoders import hub
from classifier.encoders.pace import Pace
from classifier.highlights import Highlighter
from classifier.linear import LinearModel
from classifier.recipes import budget
from classifier.recipes.base import Workspace
from classifier.recipes.best import Best
from classifier.recipes.quick import Quick
from classifier.recipes.shared import Shared
from classifier.recipes.trained_encoder import TrainedEncoder
from tests.encoders.tiny import accuracy, tiny_funds


@pytest.fixture(scope="module", autouse=True)
def few_funds_can_prove_the_encoder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blending, "FEWEST_TO_PROVE", 4)
        yield


@pytest.fixture(scope="module")
def fitted(encoders, tmp_path_factory):
    data, recipe = tiny_funds(), Best(encoder=encoders["bert"], rate=1e-2)
    origin, work = (
        tmp_path_factory.mktemp("best"),
        Workspace(cache=tmp_path_factory.mktemp("cache")),
    )
    outcome = recipe.fit(data, work)
    outcome.model.save(origin)
    return data, recipe, origin, work, outcome


def relabelled(data, change):
    target = data.targets["asset"]
    names = [change(row, target.classes[label]) for row, label in enumerate(target.labels)]
    return replace(data, targets={"asset": Target.of(names)})


def suggested(model, data, work):
    return [
        model.classes["asset"][i] for i in model.predict(data.texts, work)["asset"].argmax(axis=1)
    ]


def test_best_blends_both_parts_and_holds_out_every_fund(fitted):
    data, _, _, _, outcome = fitted
    assert accuracy(data, outcome, "asset") == 1
    assert 0 < outcome.details["blend"]["asset"] < 1
    train, linear = data.within(Fold.TRAIN), Quick().fit(data, Workspace()).held_out["asset"]
    np.testing.assert_array_equal(outcome.held_out["asset"][train], linear[train])
    assert not np.allclose(outcome.held_out["asset"][~train], linear[~train])


def test_evidence_comes_from_the_linear_part(fitted):
    model, policy = LinearModel.load(fitted[2]), "the fund seeks bonds"
    words = Highlighter(model, Texts([""], [policy], [""])).highlights(0, "asset", "Bond")
    strongest = max(words, key=lambda word: word.strength)
    assert policy[strongest.start : strongest.end] == "bonds"


def test_a_refit_follows_corrections_without_opening_the_encoder(fitted, tmp_path):
    data, recipe, origin, work, outcome = fitted
    outcome.model.predict(data.texts, work)
    origin = shutil.copytree(origin, tmp_path / "origin")
    (origin / "encoder" / "model.safetensors").unlink()

    def european_bonds(row, name):
        return "Eurobond" if data.texts.policies[row].endswith("bonds european") else name

    corrected = relabelled(data, european_bonds)
    recipe.refit(corrected, origin, work).model.save(tmp_path)
    assert not (tmp_path / "encoder").exists()
    target = corrected.targets["asset"]
    assert suggested(recipe.load(tmp_path, origin), data, work) == [
        target.classes[i] for i in target.labels
    ]


def test_the_encoder_follows_merges_renames_and_drops(fitted):
    data, recipe, origin, work, _ = fitted
    assert data.targets["asset"].classes == ("Bond", "Cash", "Equity")
    for rules, expected in [
        ({"Bond": "Rates", "Cash": "Rates"}, [1, 1, 0]),
        ({"Cash": "", "Bond": "Obligations"}, [1, -1, 0]),
    ]:
        changed = relabelled(data, lambda row, name, rules=rules: rules.get(name, name))
        refit = recipe.refit(changed, origin, work)
        assert refit.model.blends["asset"].successors == expected
        assert accuracy(changed, refit, "asset") == 1


def test_the_encoder_is_not_graded_on_houses_that_became_test_houses(fitted):
    data, recipe, origin, work, _ = fitted
    moved = replace(data, folds=np.where(data.groups == 0, "test", data.folds))
    blended, linear = recipe.refit(moved, origin, work), Quick().fit(moved, work)
    np.testing.assert_array_equal(blended.held_out["asset"][:4], linear.held_out["asset"][:4])


def test_the_serving_encoder_learns_wording_that_only_the_test_houses_use(encoders):
    data = tiny_funds(480)
    tested = data.within(Fold.TEST)
    reworded = [
        policy.replace("deposits", "time " * 5).replace("bonds", "range " * 5)
        for policy in data.texts.policies
    ]
    policies = np.where(tested, reworded, data.texts.policies).tolist()
    data = relabelled(replace(data, texts=replace(data.texts, policies=policies)), lambda _, c: c)
    recipe = Best(encoder=encoders["bert"], rate=1e-2, epochs=4)
    trained, target = recipe.fit(data, Workspace()).model.trained, data.targets["asset"]

    rows = np.flatnonzero(tested & (target.labels != target.classes.index("Equity")))
    served = trained.encoder.predict(data.texts.take(rows), Workspace())["asset"]
    graded = trained.held_out(data, Workspace())["asset"][rows]
    right = [np.mean(each.argmax(axis=1) == target.labels[rows]) for each in (served, graded)]
    assert right[0] > right[1] + 0.2


def test_a_refit_grades_the_encoder_by_what_it_said_before_it_learned_a_house(fitted):
    data, recipe, origin, work, outcome = fitted
    refit = recipe.refit(data, origin, work)
    np.testing.assert_array_equal(refit.held_out["asset"], outcome.held_out["asset"])


def test_an_earlier_score_is_not_used_for_a_new_text_or_a_house_that_joined_another(fitted):
    data, _, origin, work, _ = fitted
    validation, test = 2, 5
    policies = list(data.texts.policies)
    policies[4 * validation] = "the fund seeks shares"
    changed = replace(
        data,
        texts=replace(data.texts, policies=policies),
        groups=np.where(data.groups == test, 0, data.groups),
    )
    scores = [TrainedEncoder.load(origin).held_out(d, work)["asset"] for d in (data, changed)]
    lost = np.flatnonzero(np.isnan(scores[1][:, 0]) & ~np.isnan(scores[0][:, 0]))
    assert lost.tolist() == [4 * validation, *range(4 * test, 4 * test + 4)]


def test_a_house_that_came_after_the_training_is_graded_by_the_serving_encoder(fitted):
    data, _, origin, work, outcome = fitted
    new = data.groups == 5
    later = replace(data, ids=data.ids + 1000 * new)
    served = outcome.model.encoder.predict(data.texts, work)["asset"]
    held_out = TrainedEncoder.load(origin).held_out(later, work)["asset"]
    np.testing.assert_allclose(held_out[new], served[new], atol=1e-6)


def test_the_blend_leans_on_the_part_that_knows():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=500)
    knowing, guessing = np.eye(3)[truth] * 0.7 + 0.1, random.dirichlet([1, 1, 1], 500)
    assert Blend([0, 1, 2]).fitted_share(knowing, guessing, truth) > 0.75
    assert Blend([0, 1, 2]).fitted_share(guessing, knowing, truth) < 0.2


def test_best_is_quick_where_too_few_funds_could_prove_the_encoder(fitted, monkeypatch):
    data, recipe, origin, work, _ = fitted
    monkeypatch.setattr(blending, "FEWEST_TO_PROVE", 100)
    best, quick = recipe.refit(data, origin, work), Quick().fit(data, work)
    np.testing.assert_array_equal(best.held_out["asset"], quick.held_out["asset"])
    assert np.array_equal(*(o.model.predict(data.texts, work)["asset"] for o in (best, quick)))
    assert "only the linear model is used" in best.details["notes"][-1]


def test_best_is_quick_on_texts_unlike_those_that_proved_the_encoder(fitted):
    data, _, _, work, outcome = fitted
    usual = data.texts.policies[0]
    texts = Texts([""] * 3, [usual, f"{usual} " * 20, usual], ["en", "en", "sv"])
    best, quick = (m.predict(texts, work)["asset"] for m in (outcome.model, outcome.model.linear))
    assert (best == quick).all(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize(("linear_is_sure", "least", "most"), [(0.55, 0, 0), (0.8, 0.13, 0.23)])
def test_an_encoder_that_costs_right_answers_gets_only_a_share_that_costs_none(
    linear_is_sure, least, most
):
    truth = np.arange(200) % 2
    linear = np.where(np.eye(2, dtype=bool)[truth], linear_is_sure, 1 - linear_is_sure)
    encoder = np.where(np.eye(2, dtype=bool)[truth ^ (np.arange(200) < 2)], 0.99, 0.01)
    texts = Texts([""] * 200, ["a text"] * 200, ["en"] * 200)
    assert Blend([0, 1]).fitted_share(encoder, linear, truth) > 0.3
    blend = Blend([0, 1]).proven(encoder, linear, truth, texts)
    assert least <= blend.share <= most
    assert np.array_equal(blend.predict(encoder, linear).argmax(axis=1), truth)


def test_an_estimate_comes_from_a_trial_and_grows_with_the_work(encoders):
    data, recipe = tiny_funds(), Shared(encoder=encoders["bert"])
    one, many = (
        replace(recipe, epochs=epochs).estimate(data, Workspace()) for epochs in (1, 10_000)
    )
    assert 0 < one.seconds < many.seconds
    assert "1 epoch" in one.plan


def test_the_estimate_warns_when_too_few_funds_could_prove_the_encoder(encoders):
    recipe = Best(encoder=encoders["bert"], epochs=1)
    few, many = (recipe.estimate(tiny_funds(count), Workspace()) for count in (120, 720))
    assert "will not be used yet" in few.warning
    assert not many.warning


@pytest.mark.parametrize(
    ("language", "minutes", "encoder", "epochs", "pretrain"),
    [
        ("en", 1000, hub.ROBERTA, 6, 15),
        ("en", 300, hub.ROBERTA, 6, 5),
        ("en", 180, hub.ROBERTA, 6, 0),
        ("en", 100, hub.DEEP_MINILM, 6, 0),
        ("en", 35, hub.DEEP_MINILM, 4, 0),
        ("en", 25, hub.MINILM, 6, 0),
        ("en", 9, hub.MINILM, 2, 0),
        ("en", 0.1, hub.MINILM, 1, 0),
        ("it", 30, hub.MULTILINGUAL_MINILM, 6, 0),
    ],
)
def test_the_plan_fits_the_budget_and_the_languages(
    monkeypatch, language, minutes, encoder, epochs, pretrain
):
    # At 20 texts a second, an epoch of the 2,400 training funds takes 120 s, and one of pretraining
    # 150 s. Learning the validation and test houses takes 320 s, or 160 s under four epochs.
    monkeypatch.setattr(Shared, "pace", lambda *_: Pace(0.05, 0, "a slow machine"))
    monkeypatch.setattr(budget, "_is_available", lambda encoder: True)
    monkeypatch.setattr(hub, "fills_words", lambda encoder: encoder == hub.ROBERTA)
    data = tiny_funds(3600)
    data.texts.languages[:400] = [language] * 400
    plan = Best(minutes=minutes).plan(data, Workspace())
    assert (plan.encoder, plan.epochs, plan.pretrain) == (encoder, epochs, pretrain)


def test_the_same_run_keeps_its_plan_when_the_machine_is_busier(monkeypatch, tmp_path):
    plans = []
    for seconds in (0.001, 1000):
        monkeypatch.setattr(Shared, "pace", lambda *_, seconds=seconds: Pace(seconds, 0, ""))
        plans.append(Best().plan(tiny_funds(), Workspace(cache=tmp_path)))
    assert plans[0] == plans[1] != Best().plan(tiny_funds(), Workspace())
