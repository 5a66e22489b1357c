import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import UNSTATED, Fund, ShareClass
from kiidweb.corpus.selectors import search as search
from kiidweb.review import filters
from kiidweb.review.filters import funds_matching
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, edit, set_label

JAPAN, BOND, FRENCH, MIXED = "Alder Japan Equity", "birch Euro Bond", "Cèdre Actions", "Alder Mixed"


@pytest.fixture
def shown(signed_in):
    client = signed_in("manager")
    return lambda **given: [fund.name for fund, _ in client.get("/funds/", given).context["rows"]]


def merge(name, classes, into):
    edit(name, edits.Merge(classes, into))


@pytest.mark.parametrize("few", [0, 3000], ids=["many matches", "few matches"])
def test_search_and_filters_find_the_same_funds_by_either_plan(four, shown, monkeypatch, few):
    monkeypatch.setattr(search, "FEW", few)
    monkeypatch.setattr(filters, "FEW", few)
    ShareClass.objects.filter(code="F2").update(isin="LU0000000017")
    assert shown(q="alder SHARES") == [JAPAN, MIXED]
    assert shown(q="government bonds") == [MIXED, BOND]
    assert shown(q='"government bonds"') == shown(q="long term") == [BOND]
    assert shown(q="japane") == [JAPAN]
    assert shown(q="sociétés") == shown(language="fr") == [FRENCH]
    assert shown(q="F2") == shown(q="lu0000000017") == [BOND]
    assert shown(house="Alder", taxonomy="asset", status="unlabelled") == [MIXED]
    assert shown(q="buys", taxonomy="asset", label="Bond", source="import") == [BOND]


def test_a_search_is_words_and_never_syntax(four, shown):
    for text, found in {
        "bonds OR shares": [MIXED],
        "bonds OR japanese": [],
        "government NOT bonds": [],
        "long:term": [BOND],
        "japanese & !companies": [JAPAN],
        "(japanese*": [JAPAN],
        '"japanese': [JAPAN],
        "japanese'; --": [JAPAN],
        "NEAR(": [],
    }.items():
        assert shown(q=text) == found, text
    assert shown(q='"') == shown(q="*") == []


def test_the_search_follows_a_renamed_fund(four, shown):
    Fund.objects.filter(name=JAPAN).update(name="Alder Nippon")
    assert shown(q="nippon japanese") == ["Alder Nippon"]
    assert shown(q="equity") == []


def test_sorting_ignores_case_and_can_be_reversed(four, shown):
    assert shown() == [JAPAN, MIXED, BOND, FRENCH]
    assert shown(sort="-house") == [FRENCH, BOND, MIXED, JAPAN]
    assert shown(sort="-added") == [MIXED, FRENCH, BOND, JAPAN]


def test_label_filters_read_through_the_rules(four, shown):
    merge("asset", ("Equity", "Stocks"), "Shares")
    assert shown(status="unlabelled") == [MIXED]
    set_label(four[3], "asset", UNSTATED)
    assert shown(taxonomy="asset", label="Shares") == [JAPAN, FRENCH]
    assert shown(taxonomy="asset", label="stocks") == [JAPAN, FRENCH]
    assert shown(taxonomy="asset", status="unstated") == [MIXED]
    assert shown(taxonomy="asset", status="unlabelled") == []
    assert shown(taxonomy="asset", source="person") == [MIXED]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("taxonomy=colour", "no taxonomy “colour”"),
        ("taxonomy=asset&label=Gold", "no class “Gold”"),
        ("label=Bond", "Choose a taxonomy"),
        ("taxonomy=asset&below=many", "Enter a number"),
    ],
)
def test_a_filter_that_cannot_apply_says_why_and_matches_nothing(four, signed_in, query, cause):
    response = signed_in("manager").get(f"/funds/?{query}")
    assert cause in response.text
    assert not response.context["rows"]
    with pytest.raises(Refused, match=cause):
        funds_matching(query)


def test_pages_cover_every_fund_once_in_the_same_number_of_queries(four, signed_in):
    client = signed_in("analyst")
    with CaptureQueriesContext(connection) as small:
        client.get("/funds/")
    before = len(small)
    add_funds([{"name": "Twin", "policy": f"Text {n}.", "asset": "Bond"} for n in range(70)])
    with CaptureQueriesContext(connection) as large:
        first = client.get("/funds/").context
    assert len(large) == before
    second = client.get("/funds/?page=2").context
    assert len({fund.pk for fund, _ in first["rows"] + second["rows"]}) == 74
    assert (first["next"], second["next"]) == (2, None)
    assert client.get("/funds/count/?q=twin").text == "70"


def test_suggestions_filter_and_sort(suggested_funds, signed_in):
    client = signed_in("manager")

    def classifications(**given):
        rows = client.get("/funds/", {"taxonomy": "Asset class", **given}).context["rows"]
        return [cells[-1].classification for _, cells in rows]

    sureness = [
        classification.suggested.confidence for classification in classifications(sort="confidence")
    ]
    lowest = active_fit(get_taxonomy("Asset class")).suggestions.order_by("confidence").first()
    assert sureness == sorted(sureness)
    assert sureness[0] == pytest.approx(lowest.confidence, abs=1e-3)
    assert (
        max(classification.suggested.confidence for classification in classifications(below=90))
        <= 0.9
    )
    bond = classifications(suggested="Bond", status="labelled")
    assert {classification.suggested.category.name for classification in bond} == {"Bond"}

    fund = funds_matching("taxonomy=asset+class&suggested=Bond&label=Bond").first()
    set_label(fund, "Asset class", "Equity")
    assert fund in funds_matching("taxonomy=asset+class&status=disputed")
    merge("Asset class", ("Equity", "Bond"), "Securities")
    assert fund not in funds_matching("taxonomy=asset+class&status=disputed")
