import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from kiidweb.corpus.models import UNSTATED, Fund, Label, LabelEvent
from kiidweb.corpus.signals import funds_changed
from kiidweb.review.models import Claim, ReviewSettings
from kiidweb.review.selectors.blind_checks import agreements, second_opinions
from kiidweb.runs.models import Suggestion
from kiidweb.taxonomy import edits
from tests.builders import add_funds, demo_rows, edit, label_of, set_label
from tests.review.desks import ASSET, catch_up, give_new_text


def test_the_least_sure_come_first_at_a_cost_that_does_not_grow(suggested_funds, ann):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            card = ann.next_card()
        return card, len(captured)

    answered = set(Label.objects.values_list("fund", "taxonomy"))
    suggestions = Suggestion.objects.order_by("confidence").values_list("fund", "fit__taxonomy")
    card, few = queries()
    assert card.fund.pk == next(place for place in suggestions if place not in answered)[0]

    add_funds({**row, "fund_id": f"again {row['fund_id']}"} for row in demo_rows())
    catch_up()
    assert queries()[1] <= few


def test_two_analysts_are_never_handed_the_same_fund_until_a_claim_lapses(few_funds, ann, ben):
    hers = ann.next_card().fund.pk
    assert ben.whole("unsure") == [fund.pk for fund in few_funds[3:]]
    Claim.objects.filter(fund=hers).update(until=timezone.now() - timedelta(seconds=1))
    assert ben.next_card().fund.pk == hers


def test_a_stale_save_is_refused_and_names_the_newer_label(few_funds, ann, user):
    card = ann.next_card()
    message = ann.message(card, {"asset": "Equity"})
    set_label(card.fund, "asset", "Bond", by=user("analyst", "ben"))
    response = ann.post("save", **message)
    assert response.status_code == 409
    assert "ben set asset to “Bond”" in response.json()["detail"]
    assert label_of(card.fund, "asset") == "Bond"


def test_a_save_about_an_older_text_is_refused(few_funds, ann):
    card = ann.next_card()
    message = ann.message(card, {"asset": "Equity"})
    give_new_text(card.fund, "Only bonds now.")
    assert ann.post("save", **message).status_code == 409


def test_a_save_sent_twice_takes_effect_once(few_funds, ann):
    card = ann.next_card()
    message = ann.message(card, {"asset": "Equity"})
    assert [ann.post("save", **message).status_code for _ in range(2)] == [204, 204]
    assert LabelEvent.objects.filter(fund=card.fund).count() == 1


def test_a_skip_is_ones_own_and_not_stated_leaves_the_queue_for_all(few_funds, ann, ben):
    skipped, unstated, other = (fund.pk for fund in few_funds[2:])
    ann.save(ann.next_card(), action="skip")
    ann.save(ann.next_card(), {"asset": UNSTATED})
    assert ann.whole("unsure") == [other]
    ann.post("bring-back", queue="unsure")
    assert ben.whole("unsure") == [skipped]
    assert Label.objects.get(fund=unstated).category == UNSTATED


def test_undo_is_for_ones_own_save_and_yields_to_a_later_decision(few_funds, ann, ben):
    card = ann.next_card()
    token = ann.save(card, {"asset": "Equity"})
    ben.post("undo", token=token)
    assert label_of(card.fund, "asset") == "Equity"
    ann.post("undo", token=token)
    assert ann.next_card().fund == card.fund

    token = ann.save(card, {"asset": "Equity"})
    set_label(card.fund, "asset", "Bond")
    assert ann.post("undo", token=token).status_code == 409
    assert label_of(card.fund, "asset") == "Bond"


def test_funds_of_a_dropped_class_come_back(few_funds, ann):
    edit("asset", edits.Drop(("Bond",)))
    assert ann.next_card().fund == few_funds[1]


@pytest.mark.parametrize(
    "fault",
    [
        {"fund": 10**30},
        {"fund": 999},
        {"comment": "a\0"},
        {"action": "burn"},
        {"answers": [{}]},
        {"queue": "expert"},
    ],
)
def test_a_bad_save_is_refused_and_changes_nothing(few_funds, ann, fault):
    card = ann.next_card()
    response = ann.post("save", **ann.message(card, {"asset": "Bond"}) | fault)
    assert (response.status_code, label_of(card.fund, "asset")) == (400, None)


def test_text_stays_text(db, ann):
    add_funds([{"name": "<b>Bold</b>", "policy": "<script>x</script>", "asset": ""}])
    html = ann.post("cards", queue="unsure").text
    assert "&lt;script&gt;" in html
    assert "<b>" not in html


def test_a_disagreement_goes_to_an_expert_and_both_answers_are_kept(few_funds, ann, ben, eva):
    ReviewSettings.change(second_opinion_share=1)
    for category in ("Equity", "Equity", "Bond"):
        ann.save(ann.next_card(), {"asset": category})
    assert ann.next_card("second") is None
    for category in ("Equity", "Bond", "Bond"):
        card = ben.next_card()
        assert (card.queue, card.is_blind) == ("second", True)
        ben.save(card, {"asset": category})

    disputed = few_funds[3]
    assert label_of(disputed, "asset") == "Equity"
    assert ("Equity", "ann", "Bond", "ben") in second_opinions().values()
    analysts = agreements()[0].analysts
    assert (analysts.hard, analysts.kappa) == pytest.approx((2 / 3, 0.4))
    assert ann.post("cards", queue="expert").status_code == 400
    assert eva.whole("expert") == [disputed.pk]
    token = eva.save(eva.next_card("expert"), {"asset": "Bond"})
    assert eva.next_card("expert") is None
    eva.post("undo", token=token)
    assert eva.whole("expert") == [disputed.pk]


def test_a_new_text_waits_with_its_label_those_that_move_a_suggestion_first(suggested_funds, ann):
    bonds = [fund for fund in suggested_funds if label_of(fund, ASSET) == "Bond"]
    shares = next(fund for fund in suggested_funds if label_of(fund, ASSET) == "Equity")
    reworded, turned = bonds[:2]
    give_new_text(reworded, f"{reworded.policy.text} Dealing is daily.")
    give_new_text(turned, shares.policy.text)
    funds_changed.send(Fund)
    catch_up()

    assert ann.whole("changed") == [turned.pk, reworded.pk]
    card = ann.next_card("changed")
    assert "<ins>" in card.html
    token = ann.save(card)
    assert (label_of(turned, ASSET), ann.whole("changed")) == ("Bond", [reworded.pk])
    ann.post("undo", token=token)
    assert Fund.objects.get(pk=turned.pk).changed_at


def test_undoing_a_skip_takes_the_fund_back_only_if_nobody_else_has_it(few_funds, ann, ben):
    card = ann.next_card()
    ann.post("undo", token=ann.save(card, action="skip"))
    assert ben.next_card().fund != card.fund

    token = ann.save(card, action="skip")
    assert ben.next_card().fund == card.fund
    assert ann.post("undo", token=token).json() == {str(card.fund.pk): "ben"}
    assert card.fund.pk not in ann.whole("unsure")
    assert "data-holder>ben<" in ann.next_card(fund=card.fund.pk).html


def test_a_fund_is_held_until_the_last_of_its_tabs_is_closed(few_funds, ann, ben):
    fund = ann.next_card(tab="first").fund.pk
    assert ann.next_card(tab="second").fund.pk != fund
    ann.next_card(tab="second", fund=fund)
    ann.post("hold", tab="second", release=[fund])
    assert fund not in ben.whole("unsure")
    ann.post("hold", tab="first", release=[fund])
    assert fund in ben.whole("unsure")
    assert ann.post("hold", tab="first", keep=[fund]).json() == {str(fund): "ben"}


def test_a_stale_save_names_every_label_that_changed(db, ann):
    [fund, _] = add_funds(
        [{"policy": "One.", "asset": "", "area": ""}, {"policy": "Two.", "asset": "A", "area": "B"}]
    )
    message = ann.message(ann.next_card(), {"asset": UNSTATED, "area": UNSTATED})
    set_label(fund, "asset", "A")
    set_label(fund, "area", "B")
    said = ann.post("save", **message).json()["detail"]
    assert "asset to “A”" in said
    assert "area to “B”" in said


def test_a_hand_costs_few_more_queries_than_a_card_and_reads_as_its_cards_do(suggested_funds, ann):
    def hand(**message):
        with CaptureQueriesContext(connection) as captured:
            html = ann.post("cards", queue="unsure", **message).text
        return re.findall("<article.*?</article>", html, re.DOTALL), len(captured)

    [first], one = hand()
    cards, four = hand(count=4)
    assert (len(cards), cards[0]) == (4, first)
    assert four <= one + 4
    last = int(re.search(r'data-fund="(\d+)"', cards[-1])[1])
    assert hand(fund=last)[0] == cards[-1:]


def test_a_short_queue_is_dealt_one_by_one(few_funds, ann):
    assert ann.post("cards", queue="unsure", count=10).text.count("<article") == 1
