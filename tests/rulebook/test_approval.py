from importlib import import_module

import pytest
from django.apps import apps

from kiidweb.approvals.selectors import changes_by_fund
from kiidweb.approvals.services import approve, send_back, set_review_policy, undo_decision
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.selectors.rule_inputs import holds
from kiidweb.corpus.services.changes import rebuild_outcomes
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.regroupings import split_off_share_classes
from kiidweb.desk.selectors.queues import EXCEPTIONS
from kiidweb.drafts.services import add_action, apply_draft, create_draft, undo_draft
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import When
from kiidweb.taxonomy.table_edits import SetRule
from tests.builders import edit, set_label
from tests.releases.steps import command, release
from tests.rulebook.steps import column, correct, fund, import_funds
from tests.transfer.steps import undo


@pytest.fixture
def guard(categorised, user):
    """`guard("asset")` has changes of that taxonomy's released classes approved."""
    user("analyst"), user("expert")
    release("create", "April")
    return lambda name: set_review_policy(
        taxonomy=get_taxonomy(name),
        approve_released=True,
        approve_first_share=0,
        approve_all=False,
        fresh_look_days=None,
    )


def waiting():
    return [(p.share_class.code, p.taxonomy.name, p.category) for p in open_proposals()]


def ids():
    return [proposal.pk for proposal in open_proposals()]


def test_a_corrected_fact_keeps_the_released_class_until_a_colleague_approves(guard, user):
    guard("asset")
    correct("B", "stated", "Actions", user("analyst"))
    rebuild_outcomes()
    assert waiting() == [("B", "asset", "equity")]
    assert column("asset")["B"] == "Bond"
    with pytest.raises(Refused, match="Someone else"):
        approve(proposal_ids=ids(), by=user("analyst"))

    approved = approve(proposal_ids=ids(), by=user("expert"))
    assert (column("asset")["B"], column("category")["B"]) == ("Equity", "Equity funds")
    undo_decision(proposal_ids=approved, by=user("expert"))
    assert (column("asset")["B"], waiting()) == ("Bond", [("B", "asset", "equity")])


def test_a_proposal_follows_its_input_and_goes_when_that_is_put_back(guard, user):
    guard("asset")
    first = import_funds("fund_id,stated\nB,Actions\n")
    second = import_funds("fund_id,stated\nB,Mixte\n")
    edit("asset", SetRule("Unrelated", "Bond", {"company": "Bell"}))
    assert waiting() == [("B", "asset", "mixed")]
    for batch in (second, first):
        undo(batch)
    assert (waiting(), column("asset")["B"]) == ([], "Bond")


def test_a_guarded_category_holds_the_class_that_it_follows_from(guard, user, api):
    guard("category")
    correct("AH", "hedged", "no", user("analyst"))
    assert (column("hedging")["AH"], column("category")["AH"]) == ("Hedged", "Hedged equity funds")
    [proposal] = api("expert").get("/api/proposals/?state=open").json()["results"]
    assert proposal["share_class"] == "AH"
    assert proposal["side_effects"] == [
        {"taxonomy": "category", "before": "Hedged equity funds", "after": "Equity funds"}
    ]
    split_off_share_classes(fund=fund("A"), codes=["AH"], by=user("analyst"))
    assert open_proposals().get().fund == fund("AH")
    approve(proposal_ids=ids(), by=user("expert"))
    assert column("category")["AH"] == "Equity funds"


def test_a_feeder_waits_with_its_master(guard, user):
    guard("asset")
    correct("A", "stated", "Mixte", user("analyst"))
    assert (waiting(), column("asset")["F"]) == ([("A", "asset", "mixed")], "Equity")
    approve(proposal_ids=ids(), by=user("expert"))
    assert column("asset")["F"] == "Mixed"


def test_a_returned_change_keeps_the_old_class_and_is_queued_until_it_is_settled(guard, user):
    guard("asset")
    correct("B", "stated", "Actions", user("analyst"))
    send_back(proposal_ids=ids(), comment="It lends to states.", by=user("expert"))
    assert (column("asset")["B"], EXCEPTIONS.count(user("analyst"))) == ("Bond", 1)
    set_label(fund("B"), "asset", "Bond", user("analyst"))
    assert (column("asset")["B"], EXCEPTIONS.count(user("analyst")), ids()) == ("Bond", 0, [])


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_closed_share_class_keeps_its_class_until_it_is_live_again(guard, is_guarded):
    if is_guarded:
        guard("asset")
    import_funds("fund_id,status\nB,closed\n")
    import_funds("fund_id,stated\nB,Actions\n")
    rebuild_outcomes()
    assert (column("asset")["B"], waiting()) == ("Bond", [])
    assert not release("create", "May", "--dry-run")["exception"]
    import_funds("fund_id,status\nB,live\n")
    assert waiting() == [("B", "asset", "equity")] * is_guarded
    assert column("asset")["B"] == ("Bond" if is_guarded else "Equity")


def test_the_approver_sees_the_class_that_a_rule_gives_today(guard, user):
    guard("asset")
    decision = Decision(fund("B").pk, get_taxonomy("asset").pk, "mixed", 0, reason="Shares too.")
    record_labels(decisions=[decision], by=user("analyst"))
    [[change]] = changes_by_fund(list(open_proposals())).values()
    assert (change.before, change.after) == ("Bond", "Mixed")


def test_an_import_says_how_many_of_the_rules_changes_wait(guard, tmp_path):
    guard("asset")
    (path := tmp_path / "facts.csv").write_text("fund_id,stated\nB,Actions\n")
    assert "that wait for approval: 1." in command("import", path)


@pytest.mark.parametrize("drafted", ["Bond", "Mixed"])
def test_a_returned_change_is_still_held_after_a_draft_is_applied_and_undone(guard, user, drafted):
    guard("asset")
    correct("B", "stated", "Actions", user("analyst"))
    send_back(proposal_ids=ids(), comment="It lends to states.", by=user("expert"))
    draft = create_draft(name="Bell", effective_on=None, by=None)
    rule = SetRule("Stated equity", drafted, {"stated": "Actions*"}, replaces="Stated equity")
    add_action(draft=draft, taxonomy="asset", action=rule, by=None)
    apply_draft(draft=draft, by=None)
    assert not holds().filter(state="returned").exists()

    undo_draft(draft=draft, by=None)
    assert (column("asset")["B"], waiting()) == ("Bond", [])
    assert [(hold.state, hold.comment) for hold in holds()] == [("returned", "It lends to states.")]


def test_no_comment_makes_a_returned_change_pass_for_that_of_a_closed_share_class(guard, user):
    guard("asset")
    correct("B", "stated", "Actions", user("analyst"))
    comment = "The share class is closed, so it keeps its class."
    send_back(proposal_ids=ids(), comment=comment, by=user("expert"))
    rebuild_outcomes()
    assert holds().get().state == "returned"
    import_funds("fund_id,status\nB,closed\n")
    assert (holds().get().state, column("asset")["B"]) == ("frozen", "Bond")

    holds().update(state="returned", comment=comment)  # As earlier versions stored it.
    import_module("kiidweb.corpus.migrations.0023_frozen_proposals").freeze(apps, None)
    assert [(hold.state, hold.comment) for hold in holds()] == [("frozen", "")]


@pytest.mark.parametrize("is_guarded", [True, False])
def test_an_imported_not_applicable_goes_when_a_fact_makes_its_taxonomy_apply(
    guard, user, is_guarded
):
    import_funds("fund_id,sector\nB,Not applicable\n")
    edit("sector", When({"asset": ["Equity"]}, "Not applicable"))
    release("create", "May")
    if is_guarded:
        guard("sector")
    correct("B", "stated", "Actions", user("analyst"))
    if is_guarded:
        assert (column("sector")["B"], waiting()) == ("Not applicable", [("B", "asset", "equity")])
        approve(proposal_ids=ids(), by=user("expert"))
    assert (column("asset")["B"], column("sector")["B"]) == ("Equity", "")


def test_a_label_stays_when_an_undo_makes_its_taxonomy_apply_again(ruled):
    import_funds("fund_id,sector\nA,Undefined\nAH,Undefined\n")
    edit("sector", When({"asset": ["Equity"]}, "Undefined"))
    undo(import_funds("fund_id,stated\nA,Mixte\nAH,Mixte\n"))
    assert (column("sector")["A"], column("sector_source")["A"]) == ("Undefined", "import")
