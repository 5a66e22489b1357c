import pytest

from kiidweb.corpus.models import ReviewPolicy
from kiidweb.desk.selectors.overrulings import overruling_events, unread_overrulings
from kiidweb.desk.selectors.questions import unread_answers
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, demo_rows, label_of, set_label
from tests.review.desks import catch_up


def ask(desk, card=None):
    asset = get_taxonomy("asset").pk
    return desk.save(
        card or desk.next_card(), action="refer", comment="Convertibles?", taxonomy=asset
    )


def test_a_question_stays_open_until_its_taxonomy_has_an_answer(few_funds, ann, eva, user):
    ask(ann)
    eva.save(eva.next_card("expert"))
    assert "waiting for an expert" in ann.client.get("/answers/").text
    assert eva.next_card("expert") is None
    eva.post("bring-back", queue="expert")

    card = eva.next_card("expert")
    eva.save(card, action="comment", comment="They pay a coupon.")
    eva.save(card, {"asset": "Bond"})
    assert "1 new" in ann.client.get("/review/").text
    answers = ann.client.get("/answers/").text
    assert all(part in answers for part in ("<strong>Bond", "They pay a coupon.", "Convertibles?"))
    assert not unread_answers(user("analyst", "ann")).exists()


def test_undo_leaves_a_question_that_an_expert_has_answered(few_funds, ann, eva):
    question = ask(ann)
    answer = eva.save(eva.next_card("expert"), {"asset": "Bond"})
    refusal = ann.post("undo", token=question)
    assert (refusal.status_code, "eva has answered" in refusal.text) == (409, True)
    assert "Convertibles?" in ann.client.get("/answers/").text

    eva.post("undo", token=answer)
    assert ann.post("undo", token=question).status_code == 200
    assert eva.next_card("expert") is None


def test_a_near_identical_fund_that_waits_for_an_expert_is_left(db, ann):
    text = demo_rows()[0]["policy"]
    fund, twin, _ = add_funds(
        {"policy": f"{text} Series {n}.", "asset": label}
        for n, label in enumerate(["", "", "Bond"])
    )
    catch_up()
    assert "near-identical" in ann.client.get(f"/review/similar/{fund.pk}/").text
    ask(ann, ann.next_card(fund=twin.pk))
    assert "near-identical" not in ann.client.get(f"/review/similar/{fund.pk}/").text

    message = ann.message(ann.next_card(fund=fund.pk), {"asset": "Bond"})
    message["answers"].append({**message["answers"][0], "fund": twin.pk})
    assert ann.post("save", **message).status_code == 204
    assert (label_of(fund, "asset"), label_of(twin, "asset")) == ("Bond", None)


@pytest.mark.parametrize("needs_approval", [False, True])
def test_an_answer_comes_with_the_experts_reason(few_funds, ann, eva, needs_approval):
    ReviewPolicy.objects.create(taxonomy=get_taxonomy("asset"), approve_all=needs_approval)
    ask(ann)
    eva.save(eva.next_card("expert"), {"asset": "Bond"}, reason="It pays a coupon.")
    assert "Reason: It pays a coupon." in ann.client.get("/answers/").text


def test_an_analyst_is_told_once_when_an_expert_changes_their_label(few_funds, ann, ben, eva, user):
    analyst, (changed, confirmed, by_ben) = user("analyst", "ann"), few_funds[2:]
    for fund in few_funds[2:]:
        ann.save(ann.next_card(fund=fund.pk), {"asset": "Equity"})
    ben.save(ben.next_card(fund=by_ben.pk), {"asset": "Bond"})
    set_label(by_ben, "asset", "Equity", by=user("expert", "eva"))
    eva.save(eva.next_card(fund=confirmed.pk), {"asset": "Equity"})
    eva.post("undo", token=eva.save(eva.next_card(fund=changed.pk), {"asset": "Bond"}))
    assert not overruling_events(analyst).exists()

    eva.save(eva.next_card(fund=changed.pk), {"asset": "Bond"}, reason="It holds no shares.")
    assert "1 new" in ann.client.get("/review/").text
    assert "An expert changed 1 of your labels" in ann.client.get("/my-work/").text
    assert "label of yours was changed by an expert" in ann.client.get("/").text
    answers = ann.client.get("/answers/").text
    assert all(part in answers for part in (changed.name, "<strong>Bond", "It holds no shares."))
    assert not unread_overrulings(analyst).exists()
    assert "It holds no shares." in ann.client.get("/answers/").text
