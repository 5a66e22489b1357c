"""What classes are understood to mean, and how funds match them with no labels or a few."""

from dataclasses import replace

import numpy as np
import pytest

from classifier.dataset import UNKNOWN, Dataset, Target, Texts
from classifier.linear import LinearModel
from classifier.prior.descriptions import describe
from classifier.prior.guesses import decided_together, guess_beside
from classifier.prior.matching import match_classes
from classifier.prior.profiles import Profiles
from classifier.prior.understanding import ClassWording, understand
from classifier.reading.gazetteer import Gazetteer
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick


def understood(classes, **options):
    """`classes` are names that semicolons join, or wordings by name."""
    if isinstance(classes, str):
        classes = {name: ClassWording([name]) for name in classes.split("; ")}
    return understand(classes, Gazetteer.shipped(), **options)


def unnamed(*policies):
    return Texts([""] * len(policies), list(policies), [""] * len(policies))


def best(meanings, policy):
    texts = unnamed(policy)
    profiles = Profiles.read(texts, Gazetteer.shipped())
    return list(meanings)[match_classes(list(meanings.values()), profiles, texts).argmax()]


@pytest.mark.parametrize(
    ("classes", "policy", "expected"),
    [
        ("Renten; Aktien; Mischfonds", "Investit en actions et en obligations.", "Mischfonds"),
        ("Renten; Aktien; Mischfonds", "Mainly equities, and up to 10% in bonds.", "Aktien"),
        (
            "Equity; Absolute return (equity)",
            "Long and short equities, market neutral.",
            "Absolute return (equity)",
        ),
        ("Asia; Japan; World", "It buys Japanese shares.", "Japan"),
        ("Asia; Japan; World", "It buys Korean shares.", "Asia"),
        ("Asia; Asia ex Japan", "It buys shares in Asia, excluding Japan.", "Asia ex Japan"),
        ("Asia; Asia ex Japan", "It buys shares in Asia.", "Asia"),
        ("Europe; Euro area; Global", "It buys French shares.", "Euro area"),
        ("Europe; Emerging markets; Global", "It buys Indian shares.", "Emerging markets"),
        ("Europe; Japan; Global", "It buys shares in Europe and Japan.", "Global"),
        ("Europe; Japan; Other", "It buys shares in Brazil.", "Other"),
        ("Technology; Diversified", "It buys shares.", "Diversified"),
        ("Sector fund; Generalist", "Mainly health care and biotechnology shares.", "Sector fund"),
        ("Equity Europe; Equity US; Bond Europe", "It buys German bonds.", "Bond Europe"),
        (
            "Government; Corporate; Corporate & government",
            "Corporate and sovereign bonds.",
            "Corporate & government",
        ),
        (
            "Under 1 year; 1 to 3 years; 3+ years",
            "Its duration is about two years.",
            "1 to 3 years",
        ),
        ("Under 1 year; 1 to 3 years; 3+ years", "Sensibilité supérieure à 7 ans.", "3+ years"),
        ("Short; Medium; Long", "The average maturity does not exceed 18 months.", "Short"),
        (
            "Defensive (0-35% equity); Balanced (35-65% equity)",
            "Entre 40 % et 60 % en actions.",
            "Balanced (35-65% equity)",
        ),
        ("Bond; Sukuk", "It buys sukuk.", "Sukuk"),
    ],
)
def test_a_fund_gets_the_narrowest_class_that_it_fits(classes, policy, expected):
    assert best(understood(classes), policy) == expected


def test_a_class_is_understood_from_a_translation_a_definition_a_keyword_or_its_parent():
    meanings = understood(
        {
            "b": ClassWording(["Kotimaa", "Finlande"]),
            "c": ClassWording(["Far"], "Invests in Asia, excluding Japan."),
            "d": ClassWording(["D"], keywords=["Bovespa"]),
            "e": ClassWording(["Other"], parents=["Europe"]),
            "f": ClassWording(["Zeta"]),
        }
    )
    assert describe(meanings["b"]) == ["Region: Finland"]
    assert describe(meanings["c"]) == ["Region: Asia-Pacific, but not Japan"]
    assert describe(meanings["d"]) == ["Region: Brazil"]
    assert describe(meanings["e"]) == ["Region: Europe"]
    assert not meanings["f"].is_understood


def test_a_silent_text_gets_the_catch_all_that_a_definition_or_an_expert_names():
    silent, sizes = "It buys shares.", "Large cap; Small cap; All cap"
    assert best(understood(sizes), silent) == "Large cap"
    assert best(understood(sizes, catch_all="All cap"), silent) == "All cap"
    classes = {name: ClassWording([name]) for name in sizes.split("; ")}
    classes["All cap"] = ClassWording(["All cap"], "The text does not say what size it buys.")
    assert best(understood(classes), silent) == "All cap"


def test_a_plain_class_of_a_dependent_taxonomy_tips_the_ruling_one():
    ruling, applies = np.array([[0.5, 0.45], [0.5, 0.45]]), np.array([False, True])
    together = decided_together(ruling, [(applies, np.array([[0.9], [0]]))])
    assert together.argmax(axis=1).tolist() == [1, 0]


def test_beside_a_model_a_class_that_it_lacks_takes_only_the_funds_that_plainly_match():
    matches = np.array([[0.4, 0.1, 0.5], [0.1, 0, 0.9]])
    guesses = guess_beside(matches, np.array([900, 400, 2]), np.array([[0.1, 0.9, 0]] * 2))
    assert guesses.by_definition.tolist() == [False, True]
    assert guesses.probabilities.argmax(axis=1).tolist() == [1, 2]


def labelled(funds):
    """Each fund is of a house of its own."""
    policies, labels = zip(*funds, strict=True)
    meanings = understood("Europe; Asia; Latin America")
    target = replace(Target.of(labels, also=meanings), meanings=meanings)
    rows = np.arange(len(funds))
    return Dataset(rows, unnamed(*policies), rows, np.full(len(funds), "train"), {"t": target})


def predicted(model, *policies):
    found = model.predict(unnamed(*policies), Workspace())["t"].argmax(axis=1)
    return [model.classes["t"][column] for column in found]


FEW = [("It buys shares in France.", "Europe"), ("It buys shares in Japan.", "Asia")] * 6


def test_a_trained_model_still_suggests_a_class_with_no_label_and_does_so_once_stored(tmp_path):
    Quick().fit(labelled(FEW), Workspace()).model.save(tmp_path)
    texts = ("It buys shares in Brazil.", "It buys shares in Sweden.", "It buys shares in India.")
    assert predicted(LinearModel.load(tmp_path), *texts) == ["Latin America", "Europe", "Asia"]


def test_labels_that_contradict_the_prior_win():
    funds = FEW + [("It buys shares in Mexico.", "Europe")] * 12
    model = Quick().fit(labelled(funds), Workspace()).model
    assert predicted(model, "It buys shares in Mexico.") == ["Europe"]


def test_the_only_house_of_the_training_fold_is_held_out_too():
    data = labelled(FEW * 2)
    groups = np.repeat([0, 1, 2], [12, 2, 10])
    data = replace(data, groups=groups, folds=np.take(["train", "validation", "test"], groups))
    held_out = Quick().fit(data, Workspace()).held_out["t"]
    assert UNKNOWN not in data.targets["t"].labels
    assert (held_out.argmax(axis=1) == data.targets["t"].labels).all()
