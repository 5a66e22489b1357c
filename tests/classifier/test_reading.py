from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.dataset import Dataset, Target, Texts
from classifier.reading.cache import cached_counts
from classifier.reading.concepts import Named
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.house_names import house_words
from classifier.reading.passages import Passages
from classifier.reading.reader import TextFeaturizer
from classifier.reading.roles import MentionRole
from classifier.reading.salience import Salience
from classifier.reading.sentences import MOST_WORDS, sentences
from classifier.reading.tokens import Tokens
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick

PLACES = {
    "Europe": ["Europe", "France", "the euro zone", "Germany"],
    "Global": ["the world", "international markets", "global markets", "all countries"],
    "Asia": ["Japan", "China", "Asia", "Korea"],
}


def named(text, gazetteer=None):
    tokens = Tokens.of([text])
    found = Named.of(tokens, (gazetteer or Gazetteer.shipped()).mentions(tokens))
    return {
        found.concepts[i]: MentionRole(role) for i, role in zip(found.ids, found.roles, strict=True)
    }


def unnamed(*policies):
    return Texts([""] * len(policies), list(policies), [""] * len(policies))


@pytest.fixture(scope="module")
def regions():
    """English funds of twelve houses, of which Carmignac has only Asian ones."""
    funds = [
        (f"House{house} Fund", f"The fund buys shares in {place}.", region, house)
        for house in range(11)
        for region, places in PLACES.items()
        for place in places
    ]
    funds += [("Carmignac Fund", "The fund buys shares in Japan.", "Asia", 11)] * 20
    names, policies, labels, houses = map(list, zip(*funds, strict=True))
    texts, folds = Texts(names, policies, [""] * len(funds)), np.full(len(funds), "train")
    return Dataset(np.arange(len(funds)), texts, np.array(houses), folds, {"t": Target.of(labels)})


def classes_of(data, texts):
    model = Quick().fit(data, Workspace()).model
    return [model.classes["t"][i] for i in model.predict(texts, Workspace())["t"].argmax(axis=1)]


@pytest.mark.parametrize(
    ("text", "concept", "role"),
    [
        ("It tracks the S&P 500.", "country:us", MentionRole.PLAIN),
        ("Benchmark: MSCI India", "region:asia_pacific", MentionRole.PLAIN),
        ("Asia ex Japan", "country:japan", MentionRole.EXCLUDED),
        ("Actions Monde hors Zone Euro", "place:eurozone", MentionRole.EXCLUDED),
        ("Actions Monde hors Zone Euro", "region:global", MentionRole.PLAIN),
        ("It holds up to 10% in bonds.", "asset:bond", MentionRole.MINOR),
        ("It holds bonds, up to 10%.", "asset:bond", MentionRole.MINOR),
        ("It holds equities, and up to 10% in bonds.", "asset:equity", MentionRole.PLAIN),
        ("Au moins 75 % en actions.", "asset:equity", MentionRole.MAIN),
        ("Entre 0% et 20% en obligations", "asset:bond", MentionRole.MINOR),
        ("Der Fonds kauft überwiegend Staatsanleihen.", "issuer:government", MentionRole.MAIN),
    ],
)
def test_a_mention_is_read_with_its_limit_or_exclusion(text, concept, role):
    assert named(text)[concept] is role


def test_the_longest_phrase_wins_and_a_false_friend_means_nothing():
    assert "region:north_america" not in named("Latin America, tell us")
    assert not named("Cette catégorie d’actions, de droit français")


def test_english_labels_teach_other_languages_and_indices(regions):
    texts = unnamed("Il fondo investe in Giappone.", "Indice : CAC 40", "Monde hors zone euro")
    assert classes_of(regions, texts) == ["Asia", "Europe", "Global"]


def test_a_phrase_that_an_expert_adds_takes_the_weight_of_its_concept(regions):
    texts = unnamed("It follows the Zébulon-40.", "It follows the Quux index.")
    knowledge = {"zebulon 40": ["region:europe"], "Quux": ["region:asia_pacific"]}
    assert classes_of(replace(regions, knowledge=knowledge), texts) == ["Europe", "Asia"]
    assert not named("Nasdaq", Gazetteer.shipped().extended({"NASDAQ": []}))


def test_a_house_name_changes_no_probability(regions):
    model = Quick().fit(regions, Workspace()).model
    texts = Texts(["Carmignac Fund", "Fund"], ["The fund buys shares."] * 2, ["", ""])
    assert np.array_equal(*model.predict(texts, Workspace())["t"])
    names = ["Japan Growth", "Japan Value", "Ofi One", "Ofi Two"]
    assert house_words(names, np.array([0, 0, 1, 1]), Gazetteer.shipped()) == ["ofi"]


def test_late_sentences_and_boilerplate_count_less_but_a_stated_class_does_not():
    filler, boilerplate = "Words " * 400, "Past results are no guide."
    salience = Salience.of([boilerplate] * 100)
    passages = ["It buys gold.", boilerplate, filler, "It buys gold.", "Classification: gold."]
    tokens = Tokens.of(passages)
    weights = salience.weigh(
        passages, np.zeros(5, int), tokens, Gazetteer.shipped().mentions(tokens)
    )
    assert weights[0] == weights[4] > 1.5 * weights[1] > 2 * weights[3]


@given(st.lists(st.sampled_from([*"a Z. ;\n%,5é", "U.S.", "word " * 60, "\u2028", "\ud800"])))
def test_sentences_are_short_single_lines_that_lose_no_word(pieces):
    text = "".join(pieces)
    found = sentences(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(len(s.split()) <= MOST_WORDS + 1 and len(s.splitlines()) == 1 for s in found)
    reader = TextFeaturizer(salience=Salience(), gazetteer=Gazetteer.shipped())
    assert reader.count(Texts([text], [text], [""])).frequencies.shape[0] == 1


def test_cached_counts_are_those_of_the_same_reader_and_texts(tmp_path):
    texts = unnamed(*(f"Fund {number} buys bonds." for number in range(600)))
    for reader in (TextFeaturizer(), TextFeaturizer(), TextFeaturizer(stem=3)):
        cached, fresh = cached_counts(reader, texts, tmp_path), reader.count(texts)
        assert np.array_equal(cached.hashes, fresh.hashes)
        assert (cached.frequencies != fresh.frequencies).nnz == 0
    assert len(list(tmp_path.glob("counts/*"))) == 2


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("At least 90.00% in bonds", MentionRole.MAIN),
        ("Au moins 66,7 % en obligations", MentionRole.MAIN),
        ("Up to 7.95% in bonds", MentionRole.MINOR),
    ],
)
def test_a_decimal_percentage_is_one_number(text, role):
    assert named(text)["asset:bond"] is role


@pytest.mark.parametrize(
    "text",
    [
        "A fee of 1.5%, or of 0,3 %",
        "Class D or Class I",
        "Class L or Class AI",
        "Investors bear the costs.",
        "À l'inverse, the manager may wind up the fund.",
        "Part EM",
    ],
)
def test_numbers_share_classes_and_everyday_words_name_nothing(text):
    assert not Passages.read([text], Gazetteer.shipped()).named.ids.size


def test_the_same_words_still_name_what_they_should():
    assert "sector:precious_metals" in named("Il investit dans l’or.")
    assert "strategy:leveraged" in named("Daily Gold Bear ETF")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Its duration is 1 to 3 years.", ["years:2"]),
        ("A maturity of not more than six months", ["years:0"]),
        ("Bloomberg Euro Aggregate 5-7", ["years:6"]),
        ("Die Restlaufzeit liegt über 5 Jahren.", ["years:7"]),
        ("Hold it for 5 years.", []),
        ("Any maturity, over a recommended holding period of 5 years", []),
        ("Between 20% and 40% in equities, and 70% in bonds", ["equity_percent:30"]),
    ],
)
def test_a_range_counts_where_it_is_about_the_holdings(text, expected):
    found = Passages.read([text], Gazetteer.shipped()).named
    concepts = [found.concepts[i] for i in found.ids]
    assert [c for c in concepts if c.startswith(("years", "equity_percent"))] == expected
