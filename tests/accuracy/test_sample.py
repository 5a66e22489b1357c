"""A blind random sample of a release, from its drawing to the corrections that it finds."""

import json

import pytest
from django.core.management import CommandError

from kiidweb.accuracy import selectors, services
from kiidweb.approvals.services import approve
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Proposal
from kiidweb.corpus.selectors.releases import get_release
from kiidweb.dashboards.team_report import sections
from kiidweb.taxonomy import edits, structure
from tests.builders import edit, label_of, set_label
from tests.releases.steps import HEADER, command, fund, isin_of, release, row


@pytest.fixture(autouse=True)
def january(imported, user):
    """Five classes count: Ann's size of F1, and four from the file. F3's size does not apply."""
    rows = (row(1, "Equity"), row(2, "Equity", "Large"), row(3, "Bond"), row(4, "Equity", "Small"))
    imported(HEADER, *rows, flags=["--label", "asset", "--label", "size"])
    edit("size", edits.Add("Not applicable"))
    edit("size", structure.When({"asset": ["Equity"]}, "Not applicable"))
    set_label(fund(1), "size", "Small", by=user("analyst", "ann"))
    command("fund", "close", "F4", "--on", "2026-01-01")
    return release("create", "January")


@pytest.fixture
def sample(user):
    by = user("expert", "eva")
    return services.draw_sample(release=get_release("January"), size=200, by=by)


def item(sample, code, taxonomy):
    return next(i for i in sample.items.all() if (i.code, i.taxonomy.name) == (code, taxonomy))


def check_all(sample, by, **differing):
    """Answer as was delivered, but for those given as `F1_size=["Large"]`."""
    while each := services.next_to_check(sample=sample, user=by):
        classes = differing.get(f"{each.code}_{each.taxonomy.name}", [each.delivered_name])
        services.record_answer(item=each, classes=classes, by=by)


def test_a_team_of_one_is_offered_no_sample(january, user, signed_in):
    ann = user("analyst", "ann")
    ann.role = "expert"
    ann.save()
    assert "Draw a sample" not in signed_in("expert", "ann").get(f"/releases/{january['id']}/").text
    with pytest.raises(CommandError, match="second person"):
        command("accuracy", "draw", "January")


def test_a_funds_share_classes_count_once_and_a_later_release_replaces_their_rows(imported, user):
    twin = row(2, "Equity", "Large").replace("F2", "F2b", 1).replace(isin_of(2), "")
    imported(HEADER, twin, row(3, "Equity", "Small"))
    assert fund(2).share_classes.count() == 2
    release("create", "February")
    sample = services.draw_sample(release=get_release("February"), size=5, by=user("expert"))
    drawn = {(each.code, each.taxonomy.name) for each in sample.items.all()}
    assert (sample.population, len(drawn)) == (6, 5)
    assert drawn < {(code, name) for code in ("F1", "F2", "F3") for name in ("asset", "size")}


def test_the_result_is_the_share_right_by_taxonomy_and_by_source(sample, user):
    edit("size", edits.Rename("Large", "Big"))  # The sample goes by the release's own classes.
    eva, ben = user("expert", "eva"), user("analyst", "ben")
    check_all(sample, ben, F1_size=["Large"], F2_asset=["Bond"], F3_asset=[])
    assert selectors.latest_accuracy() is None
    for code, taxonomy, classes in (
        ("F1", "size", ["Large"]),
        ("F2", "asset", ["Equity"]),
        ("F3", "asset", []),
    ):
        services.settle(item=item(sample, code, taxonomy), classes=classes, comment="", by=eva)

    result = json.loads(command("accuracy", "show", "January", "--json"))["result"]
    overall = result["overall"]
    assert (overall["right"], overall["judged"], result["unverifiable"]) == (3, 4, 1)
    # The exact interval of 3 in 4, from a table of the binomial distribution.
    assert (overall["low"], overall["high"]) == pytest.approx((0.1941, 0.9937), abs=1e-4)
    shares = {each["name"]: each["share"] for each in result["by_taxonomy"] + result["by_source"]}
    assert shares == {"asset": 1, "size": 0.5, "A person": 0, "An imported file": 1}

    report = sections.delivered_accuracy(selectors.latest_accuracy())
    assert [(row[0], row[2]) for row in report.rows][::3] == [
        ("All classes", 0.75),
        ("From a person", 0),
    ]

    assert label_of(fund(1), "size") == "Small"
    approve(proposal_ids=[Proposal.objects.get().pk], by=ben)
    assert label_of(fund(1), "size") == "Big"
    assert selectors.latest_accuracy().overall.right == 3
    with pytest.raises(CommandError, match="already"):
        command("accuracy", "draw", "January")


def test_nobody_checks_their_own_decision_or_settles_their_own_check(sample, user):
    ann, eva, own = user("analyst", "ann"), user("expert", "eva"), item(sample, "F1", "size")
    check_all(sample, ann)
    assert list(selectors.unchecked(sample)) == [own]
    with pytest.raises(Refused, match="someone else has to check"):
        services.record_answer(item=own, classes=["Small"], by=ann)
    check_all(sample, eva, F1_size=["Large"])
    assert selectors.to_settle(sample, eva) == [own]  # She is the only expert.
    max_ = user("expert", "max")
    with pytest.raises(Refused, match="another expert"):
        services.settle(item=own, classes=["Large"], comment="", by=eva)
    with pytest.raises(Refused, match="disagreements first"):
        services.finish_early(sample=sample)
    set_label(fund(1), "size", "Large", by=ann)
    assert not services.settle(item=own, classes=["Large"], comment="", by=max_).correction


def test_the_api_asks_blind_and_an_early_finish_says_what_was_left(api):
    eva, ben = api("expert", "eva"), api("analyst", "ben")
    drawn = eva.post("/api/accuracy-samples/", {"release": "January", "size": 3}).json()
    assert (drawn["size"], drawn["population"]) == (3, 5)
    address = f"/api/accuracy-samples/{drawn['id']}/"
    asked = ben.post(f"{address}next/").json()
    assert set(asked) == {"id", "name", "company", "taxonomy", "classes", "text"}
    assert ben.post(f"{address}next/").json() == asked
    answer = {"item": asked["id"], "classes": ["No such class"]}
    assert ben.post(f"{address}answer/", answer).status_code == 400
    assert ben.post(f"{address}answer/", answer | {"classes": []}).status_code == 204
    (disputed,) = eva.get(f"{address}disagreements/").json()
    eva.post(f"{address}settle/", answer | {"classes": [disputed["delivered"]]})
    eva.post(f"{address}finish/")
    result = eva.get(address).json()["result"]
    assert (result["overall"]["right"], result["unchecked"]) == (1, 2)
