import random
from collections import Counter

import numpy as np
import pytest

from augment.facts import changed_figures, changes_negation, split_words
from augment.methods import Method
from augment.noise import make_noise
from augment.samples import Original
from augment.sta import WordRole, bare, correlations, find_roles

FACTS = [
    "Russell 2000 Growth Index",
    "at least 80% of",
    "S&P 500",
    "not invest",
    "rated BBB- or higher",
    "five years",
    "U.S.",
    "Dow Jones Oil and Gas Index",
    "non-government bonds",
    "doesn't use",
    "Baa3",
    "up to 7.5 per cent",
]
POLICY = (
    "Russell 2000 Growth Index is what the fund aims to track while it normally holds at least 80% "
    "of its assets in companies from the S&P 500 and it will not invest in bonds unless they are "
    "rated BBB- or higher and mature within five years in the U.S. market. The manager may select "
    "stocks in the Dow Jones Oil and Gas Index and also buy non-government bonds but it doesn't "
    "use swaps on Baa3 debt beyond a limit of up to 7.5 per cent in various countries."
)
OFFLINE = [method for method in Method if not method.paraphrases]


def noise(method, count=150, policy=POLICY, roles=None, seed=0):
    if roles is None:
        roles = {bare(word): list(WordRole)[i % 4] for i, word in enumerate(policy.split())}
    funds = [Original(1, policy, "Equity")]
    return list(make_noise(funds, {"Equity": count}, method, roles={"Equity": roles}, seed=seed))


@pytest.mark.parametrize("method", OFFLINE)
def test_no_figure_rating_index_or_negation_is_ever_altered(method):
    samples = noise(method)
    assert len({sample.text for sample in samples} - {POLICY}) == 150
    for sample in samples:
        places = [sample.text.index(fact) for fact in FACTS]
        assert places == sorted(places)
        assert not changed_figures(sample.text, [POLICY])
        assert not changes_negation(sample.text, [POLICY])


@pytest.mark.parametrize("method", OFFLINE)
def test_the_seed_alone_decides_the_samples(method):
    state = random.getstate()
    first = noise(method, 20)
    assert random.getstate() == state
    random.random()
    assert noise(method, 20) == first != noise(method, 20, seed=1)


def test_aeda_only_adds_from_one_mark_to_three_per_ten_words():
    words = "the fund buys shares of small firms in many places".split()
    added = set()
    for sample in noise(Method.AEDA, policy=" ".join(words)):
        assert [token for token in sample.text.split() if token not in ".,!?;:"] == words
        added.add(len(sample.text.split()) - len(words))
    assert added == {1, 2, 3}


def test_eda_deletes_a_twentieth_to_a_fifth_of_the_words():
    policy = " ".join(first + second for first in "abcdefghij" for second in "klmnopqrsu")
    samples = noise(Method.EDA, policy=policy)
    lengths = [len(sample.text.split()) for sample in samples if sample.operation == "delete"]
    assert 80 <= min(lengths) < max(lengths) <= 95


def test_the_mixes_take_each_half_about_as_often_and_limit_eda():
    samples = noise(Method.AEDA_EDA, 400)
    assert {sample.operation for sample in samples} == {"punctuate", "insert", "swap"}
    assert 160 < Counter(sample.method for sample in samples)[Method.AEDA] < 240
    assert {sample.method for sample in noise(Method.STA_AEDA)} == {Method.STA, Method.AEDA}


def test_sta_edits_each_word_only_as_its_role_allows():
    roles = {
        "stocks": WordRole.GOLD,
        "worldwide": WordRole.VENTURE,
        "criteria": WordRole.BONUS,
        "through": WordRole.TRIVIAL,
    }
    gone, new = {}, {}
    for sample in noise(Method.STA, policy=" ".join(roles), roles=roles):
        gone.setdefault(sample.operation, set()).update(roles.keys() - sample.text.split())
        new.setdefault(sample.operation, set()).update(set(sample.text.split()) - roles.keys())
    assert gone == {
        "replace": {"worldwide", "criteria"},
        "insert": set(),
        "swap": set(),
        "delete": {"through"},
        "positive selection": {"worldwide", "criteria", "through"},
    }
    assert new["insert"] == {"standards"}


def test_a_policy_that_cannot_be_edited_gives_no_sample():
    assert noise(Method.EDA, policy="S&P 500") == []


def test_funds_take_turns_as_sources():
    funds = [Original(i, f"{POLICY} It is fund {i}.", "Equity") for i in range(4)]
    samples = make_noise(funds, {"Equity": 12}, Method.AEDA, roles={}, seed=0)
    assert Counter(sample.sources[0].id for sample in samples) == dict.fromkeys(range(4), 3)


def test_a_negation_in_another_language_is_locked_too():
    locked = [word.text for word in split_words("il fondo non investe in azioni") if word.locked]
    assert locked == ["non investe"]


def test_correlation_is_the_weighted_log_likelihood_ratio():
    scores = correlations(Counter(gold=3, the=1), Counter(gold=1, the=7))
    assert scores == pytest.approx({"gold": 0.75 * np.log(6), "the": 0.25 * np.log(2 / 7)})


def test_the_two_medians_cut_words_into_four_roles():
    near = {"bullion", "metal"}

    def embed(texts):
        return np.array([[1.0, 0.0] if near & set(text.split()) else [0.0, 1.0] for text in texts])

    funds = [Original(1, "bullion zurich metal the", "Gold"), Original(2, "metal the", "Steel")]
    assert find_roles(funds, ["Gold"], embed)["Gold"] == {
        "bullion": WordRole.GOLD,
        "zurich": WordRole.VENTURE,
        "metal": WordRole.BONUS,
        "the": WordRole.TRIVIAL,
    }
