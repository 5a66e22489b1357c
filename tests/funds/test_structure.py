"""The table, bulk edit and a fund's page, under conditions, parents and several classes."""

import pytest
from django.http import QueryDict

from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.corpus.services.funds import set_archived
from kiidweb.funds.services import bulk_edits
from kiidweb.funds.table import TableView
from kiidweb.review.filters import funds_matching
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import AllowSeveral, Describe, SetParent, Split, When
from tests.builders import add_funds, edit, label_of, run_jobs

COLUMNS = ("name", "asset", "region", "rating", "themes")
ROWS = [
    ("A", "Equity", "Italy", "Speculative", "Water; Solar"),
    ("B", "Bond", "France", "Speculative", "Solar"),
    ("C", "Bond", "Japan", "", "(none)"),
    ("D", "Equity", "Europe", "", ""),
]


@pytest.fixture
def structured(db):
    made = add_funds(
        {"policy": f"Of {row[0]}.", **dict(zip(COLUMNS, row, strict=True))} for row in ROWS
    )
    edit("region", SetParent(("Italy", "France"), "Europe"))
    edit("region", Describe("Italy", code="IT"))
    edit("rating", When({"asset": ["Bond"]}, "Not applicable"))
    edit("themes", AllowSeveral())
    for fund, risk in zip(made, ("5", "10", "2"), strict=False):
        set_attribute(share_classes=list(fund.share_classes.all()), name="Risk", text=risk, by=None)
    return made


def found(query):
    return "".join(sorted(fund.name for fund in funds_matching(query)))


def test_filters_read_as_the_reader_does(structured):
    expected = {
        "has=region:Europe": "ABD",
        "has=region:IT&has=region:Japan": "AC",
        "has=region:Europe&has=asset:Bond": "B",
        "has=themes:Solar": "AB",
        "has=themes:Solar%3BWater": "A",
        "has=themes:(none)": "C",
        "has=rating:Speculative": "B",
        "taxonomy=rating&label=Not+applicable": "AD",
        "taxonomy=rating&status=unlabelled": "C",
        "taxonomy=rating&status=labelled": "ABD",
        "taxonomy=rating&status=contradicts": "A",
        "taxonomy=themes&status=unlabelled": "D",
        "attribute=risk:>4&has=asset:Bond": "B",
    }
    assert {query: found(query) for query in expected} == expected
    edit("region", Split("Japan", ("Tokyo", "Osaka")))
    assert found("taxonomy=region&status=split") == found("has=region:Japan") == "C"


def test_a_suggestion_that_a_rule_replaces_is_found_as_the_table_shows_it(funds, user):
    edit("Company size", When({"Asset class": ["Equity"]}, "Not applicable"))
    run_jobs(skip=["runs.definitions.suggest"])
    view = TableView(QueryDict("taxonomy=Company size&status=unlabelled"), user("manager"))
    shown = {row[1]: row[-1] for row in view.as_table(lambda *_: None)[1]}
    assert {"Not applicable", "Large cap"} <= set(shown.values())
    for name in set(shown.values()):
        query = f"taxonomy=Company size&status=unlabelled&suggested={name}"
        assert {f.name for f in funds_matching(query)} == {n for n in shown if shown[n] == name}


def test_a_user_keeps_their_columns_and_exports_the_view(structured, signed_in, user):
    ann = signed_in("manager", "ann")
    ann.post("/funds/columns/", {"shown": ["attribute:risk", "taxonomy:region", "made up"]})
    add_funds([{"name": "E", "policy": "New.", "sector": "Energy"}])

    def titles(client):
        return [column.title for column in client.get("/funds/").context["columns"]]

    assert titles(ann) == ["Risk", "region", "sector"]
    assert titles(signed_in("manager", "ben"))[:2] == ["House", "asset"]

    query = QueryDict("has=region:Europe&sort=-attribute:risk&level=1")
    header, rows = TableView(query, user("manager", "ann")).as_table(lambda *_: None)
    assert header[:5] == ["fund_id", "name", "Risk", "region", "region_source"]
    assert [row[:4] for row in rows] == [
        ["F2", "B", "10", "Europe"],
        ["F1", "A", "5", "Europe"],
        ["F4", "D", "", "Europe"],
    ]
    ann.post("/funds/columns/", {"reset": ""})
    assert titles(ann)[0] == "House"


def test_a_search_for_an_archived_fund_says_that_it_is_archived(structured, signed_in):
    set_archived(fund=structured[1], archived=True)
    page = " ".join(signed_in("manager").get("/funds/?q=F2").text.split())
    assert "B</a> is archived" in page and "No fund matches" not in page


def test_bulk_edit_adds_and_removes_a_class_and_spares_what_does_not_apply(structured, signed_in):
    ann = signed_in("analyst")

    def bulk(name, answer):
        asked = {"answer": f"{get_taxonomy(name).pk}{answer}", "scope": "filter"}
        seen = ann.get("/funds/bulk/preview/", asked).context
        asked |= {"seen_count": 4, "seen_at": seen["seen_at"].isoformat()}
        ann.post("/funds/bulk/apply/", asked)
        assert bulk_edits().first().events.count() == seen["effect"].changed
        return [label_of(fund, name) for fund in structured]

    assert bulk("themes", "-:solar") == ["Water", "(none)", "(none)", None]
    ann.post(f"/funds/bulk/{bulk_edits().first().pk}/undo/")
    assert bulk("themes", "+:water") == ["Solar; Water", "Solar; Water", "Water", "Water"]
    assert bulk("rating", ":speculative") == ["Speculative"] * 3 + [None]
    assert bulk("rating", ":") == [None] * 4


def test_the_page_and_the_api_of_a_fund_take_and_show_its_structure(structured, signed_in, api):
    ann, url = signed_in("analyst"), structured[0].get_absolute_url()
    assert "is labelled “Speculative”, but its other classes mean" in ann.get(url).text
    pk = get_taxonomy("themes").pk
    ann.post(f"{url}label/", {f"{pk}-answer": "(none)", f"{pk}-revision": 1})
    assert label_of(structured[0], "themes") == "(none)"

    client = api("analyst")
    label = {"fund": structured[0].pk, "taxonomy": "themes", "name": "water; solar", "revision": 2}
    assert client.post("/api/labels/", {"labels": [label]}).status_code == 201
    refused = label | {"taxonomy": "rating", "name": "Speculative", "revision": 1}
    assert client.post("/api/labels/", {"labels": [refused]}).status_code == 400
    shown = {
        x["taxonomy"]: x for x in client.get(f"/api/funds/{structured[0].pk}/").json()["labels"]
    }
    assert shown["region"]["classes"] == [
        {"name": "Italy", "code": "IT", "path": ["Europe", "Italy"]}
    ]
    assert [c["name"] for c in shown["themes"]["classes"]] == ["Solar", "Water"]
    rating = [shown["rating"][key] for key in ("name", "labelled_by", "applies", "contradiction")]
    assert rating == ["Not applicable", "rule", False, "Speculative"]
    assert client.get("/api/funds/?has=asset:Bond&has=region:Europe").json()["count"] == 1
