"""The texts that concept swap writes. These need no database."""

from random import Random

import pytest

from augment.samples import Original
from augment.swap.funds import swap_concepts
from augment.swap.phrasebook import phrasebooks
from classifier.prior.facets import KNOWN, broader, facet_of
from classifier.prior.understanding import ClassWording, understand
from classifier.reading.gazetteer import Gazetteer
from kiidweb.augments.swaps.making import make_swaps
from kiidweb.augments.swaps.marking import mark, mark_funds
from kiidweb.augments.swaps.planning import SwapPlanner


class FirstChoice(Random):
    """Takes the first wording, and adds no sentence that is not needed."""

    def choice(self, options):
        return options[0]

    def random(self):
        return 0.99


def planner_for(*classes, added=None):
    gazetteer = Gazetteer.shipped().extended(added or {})
    meanings = understand({name: ClassWording([name]) for name in classes}, gazetteer)
    return SwapPlanner(meanings, gazetteer, list(added or {}))


def swapped(old, new, name, policy, language="en", *, others=(), added=None):
    planner = planner_for(old, new, *others, added=added)
    [fund] = mark_funds([Original(1, policy, old, language, name)], planner.gazetteer)
    sample = swap_concepts(fund, planner.swaps_into(new, [old])[old], FirstChoice())
    return sample and (sample.name, sample.text)


def test_a_technology_fund_becomes_a_utilities_fund_in_name_and_policy():
    policy = "It invests in software, internet and technology companies. It tracks the Alpha Technology Index."  # noqa: E501
    assert swapped("Technology", "Utilities", "ALPHA TECH FUND", policy) == (
        "ALPHA UTILITIES FUND",
        "It invests in utilities companies. It tracks the Alpha Utilities Index.",
    )


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("en", "It buys European shares.", "It buys Latin American shares."),
        ("en", "It buys shares in the United Kingdom.", "It buys shares in Latin America."),
        ("en", "It buys shares in France, Italy and Spain.", "It buys shares in Latin America."),
        ("en", "It is a fund for European markets.", "It is a fund for Latin America."),
        ("fr", "Il achète des actions européennes.", "Il achète des actions de l'Amérique latine."),
        ("fr", "Il investit au Royaume-Uni.", "Il investit en Amérique latine."),
        ("de", "Er kauft europäische Aktien.", "Er kauft lateinamerikanische Aktien."),
        ("de", "Er investiert in Europa.", "Er investiert in Lateinamerika."),
        ("it", "Investe in azioni europee.", "Investe in azioni dell'America Latina."),
        ("es", "Invierte en acciones europeas.", "Invierte en acciones de América Latina."),
        ("nl", "Het koopt Europese aandelen.", "Het koopt Latijns-Amerikaanse aandelen."),
    ],
)
def test_europe_becomes_latin_america_in_the_grammar_of_the_policy(language, before, after):
    assert swapped("Europe", "Latin America", "Alpha Europa", before, language)[1] == after


@pytest.mark.parametrize(
    ("old", "before", "after"),
    [
        ("Health care", "health care-related companies", "utilities-related companies"),
        ("Health care", "the health care sector", "the utilities sector"),
        ("Health care", "medical devices and health sciences companies", "utilities companies"),
        ("Energy", "oil and natural gas exploration companies", "utilities companies"),
        ("Natural resources", "the basic materials sector", "the utilities sector"),
    ],
)
def test_no_word_of_the_old_sectors_name_is_left_behind(old, before, after):
    _, policy = swapped(old, "Utilities", "Alpha Fund", f"It invests in {before}.")
    assert policy == f"It invests in {after}."


@pytest.mark.parametrize(
    ("old", "policy"),
    [
        ("Industrials", "It buys engineering and construction companies."),
        ("Financials", "It buys banks. They are in the financial services sector."),
    ],
)
def test_a_fund_whose_old_sector_would_stay_in_its_text_is_no_source(old, policy):
    assert swapped(old, "Utilities", "Alpha Fund", policy) is None
    assert swapped("Multi-sector", "Utilities", "Alpha Fund", policy)


def test_an_energy_fund_can_become_a_clean_energy_fund_but_not_one_of_all_sectors():
    policy = "It buys oil companies."
    assert swapped("Energy", "Ecology", "Alpha", policy)[1] == "It buys clean energy companies."
    assert swapped("Energy", "Multi-sector", "Alpha", policy) is None


def test_the_indices_and_exclusions_of_the_old_region_are_removed():
    policy = (
        "The fund buys the shares of large companies that do their business in Europe. "
        "Its benchmark is the CAC 40. It does not invest in Russia. Income is reinvested each year."
    )
    assert swapped("Europe", "Japan", "Alpha European Equity", policy) == (
        "Alpha Japan Equity",
        "The fund buys the shares of large companies that do their business in Japan. "
        "Income is reinvested each year.",
    )


def test_a_fund_that_is_built_on_an_index_of_the_old_region_is_no_source():
    assert swapped("Europe", "Japan", "Alpha DAX ETF", "It buys German shares.") is None


def test_a_bond_fund_loses_what_a_money_market_fund_would_not_say():
    policy = "The fund invests in bonds issued in many currencies. It also buys high yield debt."
    assert swapped("Bond", "Money market", "Alpha Bond Fund", policy) == (
        "Alpha Money Market Fund",
        "The fund invests in money market instruments issued in many currencies.",
    )


def test_a_fund_that_names_no_sector_is_given_one():
    policy = "It buys the shares of companies of any size."
    assert swapped("Multi-sector", "Energy", "Alpha Equity Fund A", policy) == (
        "Alpha Energy Equity Fund A",
        "It buys the shares of energy companies of any size.",
    )


def test_a_sector_that_is_only_an_example_is_also_stated_outright():
    policy = "The fund seeks growth. It may have large positions in sectors such as technology."
    assert swapped("Technology", "Energy", "Alpha", policy)[1] == (
        "The fund seeks growth. The fund invests mainly in companies of the energy sector. "
        "It may have large positions in sectors such as energy."
    )


def test_no_part_of_the_old_regions_name_is_left_and_the_new_one_is_not_repeated():
    policy = "It buys shares in the Pacific Basin region"
    assert swapped("Asia", "Europe", "Alpha", f"{policy}.")[1] == "It buys shares in Europe."
    assert swapped("Asia", "Europe", "Alpha", f"{policy}, including Japan.") is None


def test_a_strategy_is_stated_in_a_sentence_of_its_own():
    assert swapped("Bond", "Absolute return (bond)", "Alpha Bond", "It buys bonds.") == (
        "Alpha Absolute Return Bond",
        "It buys bonds. The fund seeks a positive absolute return in all market conditions.",
    )


def test_the_phrases_that_experts_add_are_both_read_and_written():
    added = {"chip makers": ["sector:technology"], "space travel": ["sector:space"]}
    found = swapped(
        "Technology", "Space travel", "Alpha", "It invests in chip makers.", added=added
    )
    assert found == ("Alpha Space Travel", "It invests in space travel.")


@pytest.mark.parametrize(
    ("old", "new", "others", "policy", "expected"),
    [
        ("Europe", "Vietnam", [], "It invests in Europe.", "It invests in Vietnam."),
        ("Energy", "Insurance", ["Banks"], "It buys oil shares.", "It buys Insurance shares."),
        ("Energy", "Water", [], "It buys oil shares.", "It buys water shares."),
    ],
)
def test_a_class_that_is_narrower_than_its_concept_gets_its_own_word(
    old, new, others, policy, expected
):
    assert swapped(old, new, "Alpha", policy, others=others)[1] == expected


def test_a_language_with_no_phrasebook_gives_no_sample():
    assert swapped("Europe", "Japan", "Alpha", "Fundusz inwestuje w Europie.", "pl") is None


def test_the_same_seed_gives_the_same_samples_each_from_another_fund():
    planner = planner_for("Technology", "Health care")
    funds = [
        Original(n, f"It buys {n} technology shares.", "Technology", name="Alpha") for n in range(9)
    ]
    first, again = (list(make_swaps(funds, {"Health care": 5}, planner, 3)) for _ in range(2))
    assert first == again
    assert len({sample.sources for sample in first}) == 5


@pytest.mark.parametrize("language", phrasebooks())
def test_the_gazetteer_reads_every_term_of_a_phrasebook_as_its_concept(language):
    book, misread = phrasebooks()[language], []
    for concept in book.terms:
        blend = set(KNOWN["blends"].get(concept, {"of": [concept]})["of"])
        for term in book.terms_for(concept):
            texts = [term.title, *book.statements(concept, facet_of(concept).name, term)]
            marked = mark(texts, Gazetteer.shipped())
            read = {c for text in marked for mention in text.mentions for c in mention.concepts}
            read = read.union(*map(broader, read))
            if concept not in read and not blend <= read:
                misread.append((concept, term))
    assert not misread


def test_a_range_of_years_is_replaced_by_that_of_the_new_class():
    policy = "It buys bonds that are issued by firms. The average maturity is 8 to 10 years."
    assert swapped("Over 7 years", "1-3 years", "Alpha Bond", policy)[1].endswith("is 1-3 years.")
