"""The desk loses nothing, and gives no blind check away, where it meets other features."""

import pytest

from kiidweb.autoaccept.services.acceptance import withdraw_accepted
from kiidweb.corpus.models import Changeset
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.services import taxonomies
from kiidweb.corpus.services.funds import set_archived
from kiidweb.corpus.services.regroupings import undo_regrouping
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.desk.services.undo import undo_action
from kiidweb.review.models import BlindCheck, Comment, ReviewSettings
from kiidweb.review.selectors.blind_checks import checks_for
from kiidweb.review.selectors.waiting import open_referrals
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import find_taxonomy, get_taxonomy
from tests.approvals.test_approvals import decide
from tests.builders import edit, set_label
from tests.corpus.two_taxonomies import accept, load, merge, require
from tests.review.desks import catch_up
from tests.transfer.steps import fund


@pytest.fixture(autouse=True)
def corpus(imported):
    load(imported)


def audit(code, name, key):
    accept(code, name, key)
    BlindCheck.objects.create(kind="audit", fund=fund(code), taxonomy=get_taxonomy(name), first=key)


def test_the_reason_of_a_second_opinion_is_kept(ann, ben):
    ReviewSettings.change(second_opinion_share=1)
    ann.save(ann.next_card(fund=fund("V1").pk), {"asset": "Mixed"})
    ben.save(ben.next_card("second"), {"asset": "Mixed"}, reason="Half in shares.")
    assert Comment.objects.get().text == "Half in shares."


def test_a_reason_given_beside_a_colleagues_proposal_is_kept(ann, ben):
    require("asset", approve_all=True)
    ann.save(ann.next_card(fund=fund("V1").pk), {"asset": "Mixed"})
    ben.save(ben.next_card(fund=fund("V1").pk), reason="I read it the same way.")
    assert Comment.objects.get().text == "I read it the same way."


def test_a_stale_audit_does_not_name_the_models_class(ann, user):
    audit("V1", "asset", "mixed")
    message = ann.message(ann.next_card("audit"), {"asset": "Equity"})
    withdraw_accepted(taxonomy=get_taxonomy("asset"), by=user("expert"))
    undo_labels(changeset=Changeset.objects.get(kind="withdraw"), by=user("expert"))
    audit("V1", "asset", "mixed")
    refused = ann.post("save", **message)
    assert (refused.status_code, "Mixed" in refused.text) == (409, False)


def test_an_audit_asks_the_rows_below_a_ruling_answer_only_once_that_is_saved(ann):
    audit("V1", "asset", "bond")
    audit("V1", "rating", "safe")
    first = ann.next_card("audit")
    assert list(first.rows) == ["asset"]
    ann.save(first, {"asset": "Bond"})
    second = ann.next_card("audit")
    assert (list(second.rows), second.is_blind) == (["rating"], True)


def test_a_check_in_a_taxonomy_that_no_longer_applies_hides_no_answer(ann, eva):
    set_label(fund("V1"), "asset", "Bond")
    audit("V1", "rating", "safe")
    ann.save(ann.next_card("audit"), action="refer", comment="Is this a bond fund at all?")
    set_label(fund("V1"), "asset", "Equity")
    eva.save(eva.next_card("expert"))
    assert "Is this a bond fund at all?" in ann.client.get("/answers/").text


def test_a_question_on_an_archived_fund_can_still_be_answered(ann, eva):
    asset = get_taxonomy("asset").pk
    ann.save(ann.next_card(fund=fund("V1").pk), action="refer", comment="Which?", taxonomy=asset)
    set_archived(fund=fund("V1"), archived=True)
    assert "Which?" in eva.client.get("/queues/").text
    eva.client.post(f"/answers/{open_referrals().get().pk}/close/", {"reply": "It has closed."})
    assert not open_referrals().exists()
    assert "It has closed." in ann.client.get("/answers/").text


def test_a_label_changed_against_a_keyword_is_queued_until_someone_stands_by_it(ann):
    edit("asset", edits.SetKeyword("bonds", "Bond"))
    set_label(fund("B1"), "asset", "Equity")
    catch_up()
    card = ann.next_card("guardrails")
    assert card.fund == fund("B1")
    ann.save(card, {"asset": "Equity"})
    edit("asset", edits.SetKeyword("gold", "Mixed"))
    catch_up()
    assert ann.client.get("/review/waiting/?queue=guardrails").text == "0"


def test_an_audit_does_not_say_that_its_answer_became_a_proposal(ann):
    audit("V1", "asset", "mixed")
    require("asset", approve_all=True)
    message = ann.message(ann.next_card("audit"), {"asset": "Equity"})
    assert ann.post("save", **message).status_code == 204
    assert open_proposals().count() == 1


def test_an_auditor_who_has_seen_their_proposal_cannot_answer_again(ann, ben, user):
    audit("V1", "asset", "mixed")
    require("asset", approve_all=True)
    message = ann.message(ann.next_card("audit"), {"asset": "Equity"})
    ann.post("save", **message)
    undo_action(token=message["token"], by=user("analyst", "ann"))
    assert not checks_for(user("analyst", "ann")).exists()
    assert ben.next_card("audit").fund == fund("V1")


def test_an_open_question_follows_its_fund_through_merges_and_back(ann, eva):
    asked_on = fund("V1")
    ann.save(ann.next_card(fund=asked_on.pk), action="refer", comment="Shares or bonds?")
    first, second = merge("V1", into="U1"), merge("U1", into="M1")
    assert eva.next_card("expert").fund == fund("M1")
    undo_regrouping(regrouping=second, by=None)
    assert open_referrals().get().fund == fund("U1")
    undo_regrouping(regrouping=first, by=None)
    assert open_referrals().get().fund == asked_on


def test_an_experts_answer_is_marked_until_it_is_approved(ann, ben, eva):
    require("asset", approve_all=True)
    about = get_taxonomy("asset").pk
    ann.save(ann.next_card(fund=fund("V1").pk), action="refer", comment="Which?", taxonomy=about)
    eva.save(eva.next_card("expert"), {"asset": "Mixed"})
    assert "waiting for approval" in ann.client.get("/answers/").text
    decide(ben, "return", comment="No.")
    assert "not approved" in ann.client.get("/answers/").text


def test_not_applicable_does_not_come_back_with_an_archived_taxonomy(exported):
    def archive(archived):
        rating = find_taxonomy("rating")
        taxonomies.set_archived(
            taxonomy=rating, archived=archived, seen_version=rating.version, by=None
        )

    archive(True)
    undo_labels(changeset=set_label(fund("E1"), "asset", "Bond"), by=None)
    set_label(fund("E1"), "asset", "Bond")
    archive(False)
    assert exported()["E1"]["rating"] == ""
