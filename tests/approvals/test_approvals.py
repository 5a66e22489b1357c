"""Four eyes, by every way in which a label can change."""

import pytest
from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Changeset, Label, Proposal, ReviewPolicy, Source
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.corpus.services.regroupings import merge_funds
from kiidweb.jobs.execution import run_here
from kiidweb.taxonomy.edits import Add, Merge
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import When
from kiidweb.transfer import services
from kiidweb.transfer.models import Import
from tests.builders import add_funds, edit, label_of, set_label
from tests.desk.test_browser import choose, finish, open_desk, press
from tests.releases.steps import release


def require(**rules):
    ReviewPolicy.objects.update_or_create(taxonomy=get_taxonomy("asset"), defaults=rules)


def decide(desk, verb, **fields):
    ids = fields.pop("ids", None) or open_proposals().values_list("pk", flat=True)
    asked = {"proposals": " ".join(map(str, ids)), **fields}
    return desk.client.post(f"/approvals/{verb}/", asked, headers={"Accept": "application/json"})


@pytest.fixture
def released(few_funds):
    """An equity fund that was released, in a taxonomy where changing that needs approval."""
    release("create", "January")
    require(approve_released=True)
    return few_funds[0]


@pytest.fixture
def change(released, ann, api, tmp_path):
    """Ann's ways to make it a bond fund. Each returns whether it was taken."""
    asset = get_taxonomy("asset").pk

    def desk(reason):
        message = ann.message(ann.next_card(fund=released.pk), {"asset": "Bond"}, reason=reason)
        return ann.post("save", **message).status_code in (202, 204)

    def bulk(reason):
        asked = {"answer": f"{asset}:bond", "scope": "selection", "funds": released.pk}
        seen = {"seen_count": 1, "seen_at": timezone.now(), "reason": reason}
        return ann.client.post("/funds/bulk/apply/", asked | seen).status_code == 302

    def by_api(reason):
        label = {"fund": released.pk, "taxonomy": "asset", "name": "Bond", "revision": 1}
        asked = {"labels": [{**label, "reason": reason}]}
        return api("analyst", "ann").post("/api/labels/", asked, format="json").status_code == 201

    def by_file(reason):
        (tmp_path / "new.csv").write_text("fund_id,asset\nF1,Bond\n")
        call_command("import", tmp_path / "new.csv")
        return True

    return {"desk": desk, "bulk": bulk, "api": by_api, "import": by_file}


@pytest.mark.parametrize("way", ["desk", "bulk", "api", "import"])
def test_a_released_class_changes_only_with_a_reason_and_a_second_person(
    released, change, ann, ben, way
):
    if way != "import":
        assert not change[way]("")
    assert change[way]("New prospectus.")
    assert ground_truth(get_taxonomy("asset"))[released.pk] == "equity"
    if way != "import":
        assert decide(ann, "approve").status_code == 400
    assert "released as Equity" in ben.client.get("/approvals/").text
    decide(ben, "approve")

    event = Label.objects.get(fund=released).event
    said = ("None", "Imported from new.csv.") if way == "import" else ("ann", "New prospectus.")
    assert (event.category, str(event.changeset.approved_by)) == ("bond", "ben")
    assert (str(event.changeset.by), event.reason) == said


def test_an_approver_sees_the_class_that_a_proposed_one_has_been_merged_into(change, ben):
    change["desk"]("New prospectus.")
    edit("asset", Add("Cash"))
    edit("asset", Merge(("Bond", "Cash"), "Fixed income"))
    assert "Bond (now Fixed income)" in ben.client.get("/approvals/").text


def test_a_returned_change_goes_back_to_its_author_with_the_comment(released, change, ann, ben):
    change["desk"]("New prospectus.")
    assert decide(ben, "return").status_code == 400
    decide(ben, "return", comment="That is last year's.")
    assert "That is last year" in ann.client.get("/my-work/").text
    card = ann.next_card("mine")
    assert (card.fund, "ben returned your change" in card.html) == (released, True)
    ann.save(card, {"asset": "Equity"})
    assert "That is last year" not in ann.client.get("/my-work/").text
    assert (label_of(released, "asset"), open_proposals().count()) == ("Equity", 0)


def test_undo_is_no_way_round_an_approval(released, change, ann, ben, api):
    token = ann.save(ann.next_card(fund=released.pk), {"asset": "Bond"}, reason="Why.")
    ann.post("undo", token=token)
    assert not open_proposals().exists()

    token = ann.save(ann.next_card(fund=released.pk), {"asset": "Bond"}, reason="Why.")
    proposal = open_proposals().get()
    decide(ben, "approve")
    approval = {"changeset": Label.objects.get(fund=released).changeset_id}
    assert ann.post("undo", token=token).status_code == 409
    assert (
        api("analyst", "ann").post("/api/labels/undo/", approval, format="json").status_code == 400
    )
    decide(ben, "undo", ids=[proposal.pk])
    assert (label_of(released, "asset"), open_proposals().get()) == ("Equity", proposal)

    decide(ben, "approve")
    release("create", "February")
    assert decide(ben, "undo", ids=[proposal.pk]).status_code == 400
    assert label_of(released, "asset") == "Bond"


def test_neither_a_file_nor_the_model_displaces_a_proposal(released, change, few_funds, ann):
    require(approve_first_share=1)
    waiting = ann.next_card()
    ann.save(waiting, {"asset": "Bond"})
    assert waiting.fund.pk not in ann.whole("unsure")
    asset = get_taxonomy("asset").pk
    for kind, source in [("import", Source.IMPORT), ("auto", Source.MODEL)]:
        decision = Decision(waiting.fund.pk, asset, "equity", 0, source)
        write_labels(changeset=Changeset(kind=kind), decisions=[decision])
    assert (open_proposals().get().category, label_of(waiting.fund, "asset")) == ("bond", None)


def test_an_answer_waits_with_the_proposed_answer_that_rules_it(db, ann, ben, api):
    pairs = [("Equity", ""), ("Bond", "Safe")]
    fund, _ = add_funds({"policy": str(p), "asset": p[0], "rating": p[1]} for p in pairs)
    edit("rating", When({"asset": ["Bond"]}))
    require(approve_all=True)
    ann.save(ann.next_card(fund=fund.pk), {"asset": "Bond", "rating": "Safe"})
    assert label_of(fund, "rating") is None
    approver = api("analyst", "ben")
    ids = [each["id"] for each in approver.get("/api/proposals/?state=open").json()["results"]]
    answer = approver.post("/api/proposals/approve/", {"proposals": ids}, format="json").json()
    assert [each["state"] for each in answer] == ["approved", "approved"]
    assert (label_of(fund, "asset"), label_of(fund, "rating")) == ("Bond", "Safe")


def test_the_desk_asks_for_the_reason_and_the_approver_works_by_keyboard(few_funds, page_as):
    release("create", "January")
    ann, eva = page_as("analyst", "ann"), page_as("expert", "eva")
    eva.goto("/review-rules/")
    eva.get_by_label("Approve changes of a released class in asset").check()
    eva.get_by_role("button", name="Save").click()
    expect(eva.get_by_text("Saved.")).to_be_visible()
    for fund, name in zip(few_funds, ["Bond", "Equity"], strict=False):
        open_desk(ann, f"?fund={fund.pk}")
        choose(ann, name)
        press(ann, "Enter")
        ann.get_by_role("textbox", name="clients have received").fill("New prospectus.")
        finish(ann)

    eva.goto("/approvals/")
    expect(eva.locator(".decisions")).to_contain_text("Equity → Bond")
    expect(eva.locator(".decisions")).to_contain_text("New prospectus.")
    press(eva, "Enter")
    expect(eva.locator(".decisions")).to_contain_text("Bond → Equity")
    press(eva, "r")
    eva.get_by_role("textbox", name="Why do you return it?").fill("No.")
    press(eva, "Enter")
    expect(eva.get_by_text("Nothing waits for your approval")).to_be_visible()
    assert list(Proposal.objects.values_list("state", flat=True)) == ["approved", "returned"]


def test_a_ruling_answer_cannot_change_a_guarded_class_behind_the_approvers_back(db, ann):
    pairs = [("Bond", "Safe"), ("Equity", "")]
    fund, _ = add_funds({"policy": str(p), "asset": p[0], "rating": p[1]} for p in pairs)
    edit("rating", When({"asset": ["Bond"]}))
    release("create", "January")
    ReviewPolicy.objects.create(taxonomy=get_taxonomy("rating"), approve_released=True)
    ann.save(ann.next_card(fund=fund.pk), {"asset": "Equity"}, reason="It buys shares now.")
    assert (label_of(fund, "asset"), open_proposals().get().category) == ("Bond", "equity")


@pytest.mark.parametrize("approved", [False, True])
def test_undoing_an_import_withdraws_its_proposals_and_names_what_was_approved(
    released, change, ben, approved
):
    change["import"]("")
    if approved:
        decide(ben, "approve")
    imported = Import.objects.get()
    run_here(services.undo(batch=imported, by=None, here=True))
    assert not open_proposals().exists()
    assert label_of(released, "asset") == ("Bond" if approved else "Equity")
    assert imported.remarks.filter(reason__contains="approved after").exists() == approved


def test_merging_two_funds_does_not_get_a_released_class_past_approval(released, few_funds, user):
    [bond] = add_funds([{"policy": "Buys bonds."}])
    set_label(bond, "asset", "Bond")
    choices = {get_taxonomy("asset").pk: bond.pk}
    with pytest.raises(Refused, match="needs approval"):
        merge_funds(fund=bond, other=released, choices=choices, by=user("expert"))
    require(approve_released=False)
    merge_funds(fund=bond, other=released, choices=choices, by=user("expert"))
    assert bond.share_classes.count() == 2
