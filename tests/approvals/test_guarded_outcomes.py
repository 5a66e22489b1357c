"""A guarded class changes only with a second person, whichever features meet on the way."""

import pytest
from django.urls import reverse

from kiidweb.accounts.services import change_user
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Proposal, Regrouping
from kiidweb.corpus.selectors.proposals import open_proposals, returned_proposals
from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.corpus.services.regroupings import split_off_share_classes, undo_regrouping
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.column_kinds import turn_column
from kiidweb.transfer.models import Remark
from tests.approvals.test_approvals import decide
from tests.builders import add_funds, edit, label_of, set_label
from tests.corpus.two_taxonomies import accept, load, merge, require
from tests.releases.steps import release
from tests.transfer.steps import fund, undo

NEEDS_APPROVAL = {"expected_exception": Refused, "match": "needs approval"}


@pytest.fixture(autouse=True)
def corpus(imported):
    load(imported)


def guard(name):
    release("create", "January")
    require(name, approve_released=True)


def propose(desk, code, classes):
    return desk.save(desk.next_card(fund=fund(code).pk), classes, reason="New prospectus.")


def test_undoing_a_ruling_answer_cannot_change_the_guarded_class_below_it(exported):
    saved = set_label(fund("B1"), "asset", "Equity")
    guard("rating")
    with pytest.raises(**NEEDS_APPROVAL):
        undo_labels(changeset=saved, by=None)
    assert exported()["B1"]["rating"] == "Not applicable"


def test_a_share_class_that_is_split_off_keeps_the_models_label(exported):
    accept("U1", "asset", "equity")
    guard("asset")
    split_off_share_classes(fund=fund("U1"), codes=["U2"], by=None)
    assert (exported()["U2"]["asset"], exported()["U2"]["asset_source"]) == ("Equity", "model")


def test_a_merge_cannot_change_the_guarded_class_below_a_ruling_answer():
    guard("rating")
    with pytest.raises(**NEEDS_APPROVAL):
        merge("B1", into="M1")


def test_a_merge_cannot_blank_a_guarded_label_of_the_model():
    accept("V1", "asset", "equity")
    guard("asset")
    with pytest.raises(**NEEDS_APPROVAL):
        merge("V1", into="U1")


@pytest.mark.parametrize("rule", [{"approve_all": True}, {"approve_first_share": 1}])
def test_a_merge_gives_no_first_label_that_needs_approval(rule):
    require("asset", **rule)
    with pytest.raises(**NEEDS_APPROVAL):
        merge("V1", into="E1")


def test_the_undo_of_a_merge_cannot_change_a_released_class():
    merged = merge("M1", into="E1")
    guard("asset")
    with pytest.raises(**NEEDS_APPROVAL):
        undo_regrouping(regrouping=merged, by=None)


def test_the_undo_of_a_split_cannot_change_a_released_class():
    split_off_share_classes(fund=fund("B1"), codes=["B2"], by=None)
    set_label(fund("B1"), "asset", "Mixed")
    guard("asset")
    with pytest.raises(**NEEDS_APPROVAL):
        undo_regrouping(regrouping=Regrouping.objects.get(), by=None)


def test_saving_again_after_an_undo_does_not_draw_the_sample_again(user):
    require("asset", approve_first_share=0.5)
    draws = []
    for its in add_funds({"policy": f"Policy {number}."} for number in range(20)):
        own = set()
        for _ in range(3):
            saved = set_label(its, "asset", "Bond", by=user("analyst"))
            own.add(saved.proposals.exists())
            undo_labels(changeset=saved, by=user("analyst"))
        draws.append(own)
    assert {frozenset(own) for own in draws} == {frozenset([True]), frozenset([False])}


def test_a_label_for_a_fund_that_was_merged_away_is_refused(api):
    gone = fund("V1")
    merge("V1", into="U1")
    label = {"fund": gone.pk, "taxonomy": "asset", "name": "Bond", "revision": 0}
    answer = api("analyst").post("/api/labels/", {"labels": [label]}, format="json")
    assert (answer.status_code, "part of another fund" in answer.text) == (409, True)


def test_a_fund_is_not_merged_while_its_proposal_waits(ann, ben, exported):
    require("asset", approve_all=True)
    propose(ann, "V1", {"asset": "Mixed"})
    with pytest.raises(Refused, match="waiting for approval"):
        merge("V1", into="U1")
    decide(ben, "approve")
    assert exported()["V1"]["asset"] == "Mixed"


def test_share_classes_that_are_split_off_keep_their_proposal(ann, ben, exported):
    require("asset", approve_all=True)
    propose(ann, "U1", {"asset": "Mixed"})
    split_off_share_classes(fund=fund("U1"), codes=["U2"], by=None)
    decide(ben, "approve")
    assert [exported()[code]["asset"] for code in ("U1", "U2")] == ["Mixed", "Mixed"]


def test_the_approver_sees_every_cell_that_a_ruling_answer_would_change(ann, ben, api):
    guard("asset")
    propose(ann, "B1", {"asset": "Mixed"})
    page = ben.client.get("/approvals/").text
    assert "follows from asset" in page
    assert "<del>Safe</del> → <ins>Not applicable</ins>" in page
    [listed] = api("manager").get("/api/proposals/").json()["results"]
    assert listed["side_effects"] == [
        {"taxonomy": "rating", "before": "Safe", "after": "Not applicable"}
    ]


def test_a_ruling_answer_and_those_below_it_go_back_together(ann, ben, exported):
    guard("asset")
    propose(ann, "B1", {"asset": "Mixed", "rating": ""})
    decide(ben, "return", ids=[open_proposals().get(category="mixed").pk], comment="No.")
    assert list(Proposal.objects.values_list("state", flat=True)) == ["returned", "returned"]
    assert (exported()["B1"]["asset"], exported()["B1"]["rating"]) == ("Bond", "Safe")


def test_standing_by_a_returned_ruling_answer_clears_the_rows_below_it_from_my_work(ann, ben):
    guard("asset")
    propose(ann, "E1", {"asset": "Bond", "rating": "Safe"})
    decide(ben, "return", comment="No.")
    ann.save(ann.next_card("mine"), {"asset": "Equity"})
    assert not returned_proposals().exists()


def test_a_proposal_on_a_fund_with_no_text_reaches_the_approver_and_the_dry_run(
    imported, ann, ben, user
):
    imported("fund_id,isin,name,policy,asset", "W1,IE00B4L5Y983,Waiting,,Bond")
    require("asset", approve_all=True)
    set_label(fund("W1"), "asset", "Equity", by=user("analyst", "ann"))
    assert release("create", "January", "--dry-run")["unapproved"] == 1
    assert "This fund has no text yet" in ben.client.get("/approvals/").text
    decide(ben, "return", comment="Wait for the text.")
    assert "Wait for the text." in ann.client.get("/my-work/").text
    ann.client.post(f"/approvals/returned/{fund('W1').pk}/drop/")
    assert not returned_proposals().exists()


def test_experts_take_over_the_returned_changes_of_someone_who_has_left(ann, ben, eva, user):
    require("asset", approve_all=True)
    propose(ann, "V1", {"asset": "Mixed"})
    decide(ben, "return", comment="Look again.")
    change_user(user=user("analyst", "ann"), role="analyst", is_active=False)
    assert eva.next_card("mine").fund == fund("V1")


def test_a_proposal_with_a_dropped_class_is_named_and_holds_up_no_other(imported, ben):
    require("asset", approve_all=True)
    imported("fund_id,asset", "U1,Equity", "U2,Equity", "V1,Mixed")
    edit("asset", edits.Drop(("Mixed",)))
    refused = decide(ben, "approve")
    assert (refused.status_code, "Yew Open" in refused.text) == (409, True)
    decide(ben, "approve", ids=ben.client.get("/approvals/").context["approvable_of_action"])
    assert label_of(fund("U1"), "asset") == "Equity"
    assert "can only be returned" in ben.client.get("/approvals/").text


def test_a_files_value_that_meets_a_persons_proposal_is_listed_as_a_conflict(imported, ann):
    guard("asset")
    propose(ann, "M1", {"asset": "Equity"})
    result = imported("fund_id,asset", "M1,Bond")
    assert (result["updated"], open_proposals().get().category) == (0, "equity")
    assert "“Equity” is waiting for approval" in Remark.objects.get(kind="conflict").reason


def test_a_file_that_repeats_its_proposal_is_not_called_outdated(imported):
    guard("asset")
    imported("fund_id,asset", "M1,Equity")
    imported("fund_id,asset", "M1,Equity")
    assert (Remark.objects.count(), open_proposals().count()) == (0, 1)


def test_an_import_says_where_its_labels_may_need_approval(imported):
    guard("asset")
    assert imported("fund_id,name", "M1,Another name")["notes"] == []
    assert imported("fund_id,asset", "M1,Equity")["notes"] == [
        "Changed labels may need a second person's approval in: asset"
    ]


def test_a_source_that_goes_back_to_our_label_withdraws_its_proposal(imported):
    guard("asset")
    imported("fund_id,asset", "M1,Equity")
    imported("fund_id,asset", "M1,Mixed", flags=["--source", "another vendor"])
    assert open_proposals().count() == 1
    retraction = imported("fund_id,asset", "M1,Mixed")
    assert open_proposals().count() == 0
    undo(retraction)
    assert open_proposals().get().category == "equity"


def test_the_approver_is_told_that_the_text_was_replaced_after_the_proposal(imported, ann, ben):
    guard("asset")
    propose(ann, "M1", {"asset": "Equity"})
    assert "was replaced" not in ben.client.get("/approvals/").text
    imported("fund_id,policy", "M1,Buys only government bonds.")
    assert "was replaced" in ben.client.get("/approvals/").text


def test_an_attribute_turned_back_into_a_guarded_taxonomy_proposes_its_changes(user):
    guard("rating")
    turn_column(name="rating", into="attribute", by=None)
    share_classes = list(fund("B1").share_classes.all())
    set_attribute(share_classes=share_classes, name="rating", text="Risky", by=user("expert"))
    turn_column(name="rating", into="taxonomy", by=user("expert"))
    assert open_proposals().get().category == "risky"


def test_withdrawing_all_counts_the_labels_that_stay_until_approved(eva):
    accept("V1", "asset", "equity")
    guard("asset")
    address = reverse("autoaccept:withdraw", args=[get_taxonomy("asset").pk])
    assert "approves their withdrawal: 1." in eva.client.post(address, follow=True).text
