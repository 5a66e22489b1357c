from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.encoders.hub import MINILM
from classifier.recipes.base import Workspace
from classifier.terms.baselines import CLASSIFIERS, Baseline
from classifier.terms.blend import BlendRecipe
from classifier.terms.concepts import FINSIM_CONCEPTS, Concept
from classifier.terms.examples import LabelledTerm, distinct, folds, without
from classifier.terms.glossary import Glossary
from classifier.terms.recipes import RECIPES
from classifier.terms.scores import TermRanking, judge, score
from classifier.terms.siamese import Siamese, mark
from classifier.terms.wording import head_word, term_key

pytestmark = pytest.mark.slow  # They load an encoder.

WORK = Workspace()
BLEND = BlendRecipe(encoder=MINILM)
CONCEPTS = [c for c in FINSIM_CONCEPTS if c.name in ("Bonds", "Future", "Swap")]
EXAMPLES = [
    LabelledTerm(f"{kind} {noun}", concept)
    for kind in ("Inflation", "Dollar", "Gold", "Interest Rate")
    for noun, concept in (("Bond", "Bonds"), ("Future", "Future"), ("Swap", "Swap"))
]


def best(ranker, terms, concepts=CONCEPTS):
    return [concepts[column].name for column in ranker.fitness(terms, WORK).argmax(axis=1)]


def test_a_rank_past_three_counts_as_four():
    ranking = ["a", "b", "c", "d", "e", "f"]
    scores = score([TermRanking(truth, ranking) for truth in "aacf"])
    assert (scores.accuracy, scores.mean_rank) == (0.5, (1 + 1 + 3 + 4) / 4)
    assert (scores.concepts["a"].precision, scores.concepts["a"].recall) == (0.5, 1)
    assert scores.concepts["f"].mean_rank == 4


def test_case_spacing_and_hyphens_make_no_new_term_but_a_rating_s_sign_does():
    assert term_key("Asset-Backed  Security ") == term_key("asset backed security")
    assert term_key("BBB- bond") != term_key("BBB bond")


def test_the_first_of_conflicting_repeats_is_kept():
    assert distinct([LabelledTerm("CDS", "Swap"), LabelledTerm("cds", "Bonds")]) == [
        LabelledTerm("CDS", "Swap")
    ]


@settings(derandomize=True, max_examples=50)
@given(
    st.lists(
        st.builds(LabelledTerm, st.text("abAB", min_size=1, max_size=3), st.sampled_from("xyz"))
    )
)
def test_every_term_is_held_out_once_and_repeats_never_straddle_folds(examples):
    assigned = list(folds(examples))
    assert sum(map(len, assigned)) == len(examples)
    for fold in assigned:
        assert len(without(examples, fold)) == len(examples) - len(fold)


def test_the_head_of_a_term_comes_before_its_qualifier():
    assert head_word("Bond Futures") == ["future"]
    assert head_word("Options on Futures") == ["option"]


def test_markers_surround_the_concept_s_name_as_a_whole_word():
    assert mark("Credit Default Swaps", Concept("Swap")) == "Credit Default <Term> Swaps </Term>"
    assert mark("Bond Future", Concept("Bonds")) == "<Term> Bond </Term> Future"
    assert mark("Swaption", Concept("Swap")) == "Swaption"


def test_the_published_preset_has_the_paper_s_settings():
    recipe = RECIPES["published"]
    assert (recipe.epochs, recipe.rate, recipe.batch_size) == (150, 2e-5, 8)
    assert recipe.encoder.endswith("bert-base-uncased")


@pytest.mark.parametrize("encoder", [None, MINILM])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_baseline_learns_its_examples_and_ranks_an_unseen_concept_last(classifier, encoder):
    concepts = [Concept("Unseen"), *CONCEPTS[:2]]
    examples = [example for example in EXAMPLES if example.concept != "Swap"]
    ranker = Baseline(classifier, encoder).fit(examples, concepts, WORK)
    verdicts = judge(ranker, examples, concepts, WORK)
    assert {(verdict.rank, verdict.ranking[-1]) for verdict in verdicts} == {(1, "Unseen")}


def test_the_default_ranks_from_definitions_before_any_term_is_known():
    ranker = BLEND.fit([], FINSIM_CONCEPTS, WORK)
    terms = ["Treasury bill", "Call option", "Preferred share"]
    assert best(ranker, terms, FINSIM_CONCEPTS) == ["MMIs", "Option", "Stocks"]


def test_the_default_knows_a_term_s_acronym_and_survives_saving(tmp_path):
    ranker = BLEND.fit(EXAMPLES, CONCEPTS, WORK)
    ranker.save(tmp_path)
    loaded = BLEND.load(tmp_path, CONCEPTS)
    terms = ["IRS", "IRF", "Bond Future", "???"]
    assert best(loaded, terms[:3]) == ["Swap", "Future", "Future"]
    np.testing.assert_array_equal(loaded.fitness(terms, WORK), ranker.fitness(terms, WORK))


def test_the_default_tells_two_concepts_apart():
    assert best(BLEND.fit([], CONCEPTS[:2], WORK), ["Junk bond", "Oil future"]) == [
        "Bonds",
        "Future",
    ]


@pytest.mark.parametrize("variant", [{}, {"definitions": True, "markers": True}])
def test_the_siamese_encoder_learns_what_its_pretraining_contradicts(variant, tmp_path):
    concepts = [Concept("Bonds", "Debt."), Concept("Swap", "An exchange.")]
    crossed = [LabelledTerm("Gold Swap", "Bonds"), LabelledTerm("Junk Bond", "Swap")]
    recipe = replace(Siamese(epochs=12, rate=3e-4), **variant)
    recipe.fit(crossed, concepts, WORK).save(tmp_path)
    assert best(recipe.load(tmp_path, concepts), ["Gold Swap", "Junk Bond"], concepts) == [
        "Bonds",
        "Swap",
    ]
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".bin", ".pt", ".pkl")]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("uses credit-default\nswaps.", [("credit-default\nswaps", "Swap")]),
        ("bonds and a bond future", [("bonds", "Bonds"), ("bond future", "Future")]),
        ("a bond, futures", [("bond", "Bonds"), ("futures", "Future")]),
        ("tips for bondholders in the near future", []),
        ("TIPS and ETFs", [("TIPS", "MMIs"), ("ETFs", "Funds")]),
        ("İ the S&P 500 index", [("S&P 500 index", "Equity Index")]),
    ],
)
def test_known_terms_are_found_as_whole_words_the_longest_first(text, found):
    terms = {
        "Credit Default Swap": "Swap",
        "Bond": "Bonds",
        "Bond Future": "Future",
        "Futures": "Future",
        "TIPS": "MMIs",
        "ETF": "Funds",
        "S&P 500 Index": "Equity Index",
    }
    mentions = Glossary(LabelledTerm(*entry) for entry in terms.items()).find(text)
    assert [(text[start:end], concept) for start, end, concept in mentions] == found
