"""The desk, its queues and its figures under conditions, parents, splits and several classes."""

import pytest
from playwright.sync_api import expect

from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.audit import audits
from kiidweb.autoaccept.selectors.savings import forecast, savings_so_far
from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.batches.selectors import needs_work
from kiidweb.corpus.models import Changeset, Fund, Source
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.review.models import BlindCheck, ReviewSettings
from kiidweb.review.selectors.blind_checks import agreements
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.taxonomy.structure import AllowSeveral, SetParent, Split, When
from tests.builders import add_funds, add_taxonomy, edit, label_of
from tests.desk.test_browser import choose, finish, open_desk, press
from tests.review.desks import catch_up


@pytest.fixture
def ruled(db):
    """A rating applies to bonds only. The first fund contradicts that, and the last two wait."""
    pairs = [("Equity", "Junk"), ("Bond", "Safe"), ("Equity", ""), ("", ""), ("", "")]
    funds = add_funds(
        {"policy": f"Policy {n}.", "rating": rating, "asset": asset}
        for n, (asset, rating) in enumerate(pairs)
    )
    edit("rating", When({"asset": ["Bond"]}, "Not applicable"))
    return funds


def accept(fund, **classes):
    decisions = [
        Decision(fund.pk, get_taxonomy(name).pk, key, 0, Source.MODEL)
        for name, key in classes.items()
    ]
    write_labels(changeset=Changeset(kind=Changeset.Kind.AUTO), decisions=decisions)


def test_only_what_applies_is_waited_for_and_contradictions_and_splits_are_queued(ruled, ann):
    assert ann.whole("unsure") == [fund.pk for fund in ruled[3:]]
    assert ann.whole("contradictions") == [ruled[0].pk]
    assert "Split classes" not in ann.client.get("/queues/").text
    ann.save(ann.next_card("contradictions"), {"rating": ""})
    assert "Contradicting labels" not in ann.client.get("/queues/").text

    edit("rating", Split("Safe", ("Prime", "Medium")))
    card = ann.next_card("split")
    assert (card.fund, "“Safe” was split" in card.html) == (ruled[1], True)
    ann.save(card, {"rating": "Prime"})
    assert "Split classes" not in ann.client.get("/queues/").text


def test_a_fund_needs_nobody_when_all_its_real_decisions_are_accepted(ruled):
    accept(ruled[3], asset="equity", rating="junk")
    accept(ruled[4], asset="bond")
    savings = savings_so_far()
    assert (savings.funds, savings.need_nobody) == (2, 1)
    assert savings.bottleneck == (get_taxonomy("rating"), 1)


def test_an_audit_asks_the_missing_ruling_answer_and_counts_real_decisions_only(ruled, ann):
    rating = get_taxonomy("rating")
    set_target_precision(taxonomy=rating, precision=0.98, enabled=True)
    for fund in ruled[3:]:
        accept(fund, rating="junk")
        BlindCheck.objects.create(kind="audit", fund=fund, taxonomy=rating, first="junk")
    card = ann.next_card("audit")
    assert list(card.rows) == ["asset", "rating"]
    ann.save(card, {"asset": "Equity"})
    ann.save(ann.next_card("audit"), {"asset": "Bond", "rating": "Junk"})
    [audit] = audits()
    assert (audit.waiting, audit.sample.checked, audit.sample.wrong) == (0, 1, 0)


def test_trying_a_promise_sets_nothing_and_tells_what_setting_it_does(suggested_funds, eva):
    tried = forecast(dict.fromkeys(live_taxonomies(), 0.85))
    assert "would need no analyst" in eva.client.get("/auto-accept/forecast/?precision=85").text
    assert "Switch all on at 85%" in eva.client.get("/auto-accept/?precision=85").text
    assert not AutoAcceptPolicy.objects.exists()
    eva.client.post("/auto-accept/all/", {"precision": 85})
    catch_up()
    assert savings_so_far() == tried
    assert 0 < tried.need_nobody < tried.funds


def test_second_opinions_on_several_classes_agree_only_on_the_same_set(db, ann, ben):
    add_funds({"policy": f"{n}.", "themes": t} for n, t in enumerate(["Water", "Wind", "", ""]))
    edit("themes", AllowSeveral())
    ReviewSettings.change(second_opinion_share=1)
    for _ in range(2):
        ann.save(ann.next_card(), {"themes": "Water; Wind"})
    for second in ("Wind; Water", "Water"):
        ben.save(ben.next_card("second"), {"themes": second})
    assert agreements()[0].analysts.hard == 0.5


def test_the_desk_follows_the_ruling_answer_at_once(ruled, page_as):
    page = page_as("analyst")
    fund, rating = open_desk(page), page.get_by_role("radiogroup", name="rating")
    expect(rating).to_be_hidden()
    choose(page, "Bond")
    expect(page.locator(".focused")).to_contain_text("rating")
    choose(page, "Junk")
    press(page, "k")
    choose(page, "Equity")
    expect(page.locator(".not-asked")).to_have_text("Does not apply: rating.")
    finish(page)
    assert (label_of(fund, "asset"), label_of(fund, "rating")) == ("Equity", None)

    open_desk(page, f"?fund={ruled[1].pk}")
    expect(rating).to_be_visible()
    choose(page, "Equity")
    expect(rating).to_contain_text("will be cleared")
    finish(page)
    assert label_of(ruled[1], "rating") is None


def test_the_desk_shows_the_path_and_takes_a_parent_and_several_classes(db, page_as):
    pairs = [("", ""), ("Italy", "Water"), ("Spain", "Wind")]
    fund, *_ = add_funds({"policy": str(p), "region": p[0], "themes": p[1]} for p in pairs)
    edit("region", edits.Add("Europe"))
    edit("region", SetParent(("Italy", "Spain"), "Europe"))
    edit("themes", AllowSeveral())
    page = page_as("analyst")
    open_desk(page)
    press(page, "/")
    expect(page.get_by_role("option", name="Europe › Italy")).to_be_visible()
    page.keyboard.type("Europe")
    press(page, "Enter", "3", "1", "2", "1")
    page.get_by_role("checkbox", name="Water").click()
    finish(page)
    assert (label_of(fund, "region"), label_of(fund, "themes")) == ("Europe", "Water; Wind")


def test_no_question_opens_below_an_answer_that_the_text_does_not_give(ruled, page_as, ben):
    add_taxonomy("style", "Growth", "Value")
    edit("style", When({"asset": ["Equity"]}, "Not applicable"))
    page, fund = page_as("analyst"), ruled[3]
    open_desk(page, f"?fund={fund.pk}")
    press(page, "0")
    expect(page.get_by_role("radiogroup")).to_have_count(1)
    expect(page.locator(".not-asked")).to_contain_text("does not say whether they apply")
    finish(page)
    assert [label.taxonomy.name for label in fund.labels.all()] == ["asset"]
    assert not Fund.objects.filter(needs_work(), pk=fund.pk).exists()
    assert fund.pk not in ben.whole("unsure")
