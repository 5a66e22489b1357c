"""People's work stays, and so does the latest news."""

import io
import shutil

import pytest
from django.core.management import call_command

from kiidweb.corpus.models import Fund, Label
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.funds import set_archived
from kiidweb.taxonomy.edits import Merge
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.models import Remark
from tests.builders import edit, label_of, set_label
from tests.readers.pdf.printing import ISIN, kiid
from tests.transfer.steps import BONDS, HEADER, SHARES, THREE_FUNDS, counts, fund, undo

WIDE = f"{HEADER},TER"
FIRST = (WIDE, f"1,Acme Bond,Acme,{BONDS},Bond,0.5", f"2,Acme Asia,Acme,{SHARES},Equity,1.5")
NEXT = (WIDE, "1,Acme Debt,Zeta,New words,Gold,0.6")
FIELDS = ("name", "company", "policy", "asset", "TER")


@pytest.fixture
def worked_on(imported, correct, user):
    imported(*FIRST)
    correct("1", name="Mine", house="", text="My words")
    set_label(fund("1"), "asset", "")
    correct_attribute(fund=fund("1"), name="TER", text="0.55", by=user("analyst"))


def row_of(exported, code="1"):
    return [exported()[code][field] for field in FIELDS]


@pytest.mark.parametrize("policy", ["New words", "", None])
def test_a_corrected_name_and_house_stay_whatever_the_row_says_of_the_policy(
    imported, correct, policy
):
    imported(*THREE_FUNDS)
    correct("1", name="Mine", house="My house")
    lines = ("fund_id,name,company,policy", f"1,Acme Bond,Acme,{policy}")
    result = imported(*(line.rpartition(",")[0] if policy is None else line for line in lines))
    assert (fund("1").name, fund("1").house, result["conflicts"]) == ("Mine", "My house", 2)
    assert fund("1").policy.text == (policy or BONDS)


def test_every_kind_of_work_stays_and_an_expert_can_take_the_files_in_bulk(
    worked_on, imported, exported, api
):
    result = imported(*NEXT)
    assert (result["conflicts"], row_of(exported)) == (5, ["Mine", "", "My words", "", "0.55"])
    url = f"/api/imports/{result['import']}/settle/"
    assert api("expert").post(url, {"choice": "take", "all": True}).json()["settled"] == 5
    assert row_of(exported) == ["Acme Debt", "Zeta", "New words", "Gold", "0.6"]
    assert imported(WIDE, "1,Acme Credit,Eta,Newer words,Gold,0.7")["conflicts"] == 0


def test_the_timeline_keeps_what_a_correction_replaced(worked_on, signed_in):
    page = signed_in("manager").get(fund("1").get_absolute_url()).text
    assert all(line in page for line in ("Acme Bond → Mine", "Acme → blank", "TER: 0.5 → 0.55"))


def test_a_conflict_that_was_settled_for_ours_is_not_listed_again(worked_on, imported, signed_in):
    number, first = imported(*NEXT)["import"], Remark.objects.first()
    page = signed_in("expert").post(
        f"/imports/{number}/settle/", {"choice": f"keep {first.pk}"}, follow=True
    )
    assert "Kept ours" in page.text
    assert (imported(*NEXT)["conflicts"], fund("1").name) == (4, "Mine")


def test_taking_the_files_never_replaces_work_done_after_the_conflict(worked_on, imported, correct):
    imported(*NEXT)
    correct("1", name="Mine again")
    call_command("conflicts", "take", "--all", stdout=(printed := io.StringIO()))
    assert (fund("1").name, fund("1").house) == ("Mine again", "Zeta")
    assert "left open" in printed.getvalue()


@pytest.mark.parametrize("archived", [False, True])
def test_a_new_share_class_joins_its_corrected_fund_and_changes_nothing(
    worked_on, imported, archived
):
    set_archived(fund=fund("1"), archived=archived)
    result = imported(WIDE, f"1B,Acme Bond Class B,Acme,{BONDS},Bond,0.9")
    joined = fund("1B")
    assert (joined, joined.name, joined.house) == (fund("1"), "Mine", "")
    assert (joined.policy.text, label_of(joined, "asset")) == ("My words", None)
    assert (joined.state, result["conflicts"]) == ("archived" if archived else "live", 2)


def test_what_a_source_said_last_time_is_no_news_and_its_return_to_an_earlier_value_is(
    imported, exported
):
    imported(*FIRST)
    imported("fund_id,name,company,policy,asset,TER,Notes", f"{NEXT[1]},")
    later = row_of(exported)
    result = imported(*FIRST)
    assert (counts(result), result["conflicts"], row_of(exported)) == ([0, 0, 2, 0], 0, later)
    imported(*NEXT)
    imported(*FIRST)
    assert row_of(exported) == ["Acme Bond", "Acme", BONDS, "Bond", "0.5"]


def test_a_file_is_news_again_once_its_import_is_undone(imported, exported):
    imported(*FIRST)
    update = imported(*NEXT)
    imported(*NEXT)
    undo(update)
    assert counts(imported(*NEXT)) == [0, 1, 0, 0]
    assert exported()["1"]["name"] == "Acme Debt"


def test_a_sheet_never_puts_its_short_text_back_over_a_pdfs(imported, tmp_path):
    lines = ("isin,name,policy", f"{ISIN},Acme,In short")
    imported(*lines)
    (tmp_path / "kid.pdf").write_bytes(kiid())
    imported(path=tmp_path / "kid.pdf")
    assert counts(imported(*lines)) == [0, 0, 1, 0]
    assert fund(ISIN).policy.original


def test_an_old_export_reverts_nothing_and_a_fresh_one_can_be_edited(imported, exported, tmp_path):
    imported(*FIRST)
    exported()
    old = shutil.copy(tmp_path / "export.csv", tmp_path / "old.csv")
    imported(*NEXT)
    later = row_of(exported)
    assert (counts(imported(path=old)), row_of(exported)) == ([0, 0, 2, 0], later)
    fresh = tmp_path / "export.csv"
    fresh.write_bytes(fresh.read_bytes().replace(b"Gold,import", b"Bond,import"))
    imported(path=fresh)
    assert label_of(fund("1"), "asset") == "Bond"


def test_a_class_that_the_model_never_gave_a_fund_is_a_correction(imported, exported):
    header = f"{HEADER},asset_source"
    imported(header, f"1,A,A,{BONDS},Bond,model", f"2,B,B,{SHARES},Equity,model")
    imported("fund_id,asset,asset_source", "1,Equity,model", "2,Equity,model")
    assert ground_truth(get_taxonomy("asset")) == {fund("1").pk: "equity"}


def test_the_preview_lists_each_change_with_before_and_after(imported):
    imported(*FIRST)
    changes = imported(*NEXT, flags=["--dry-run"])["changes"]
    assert {change["field"]: (change["before"], change["after"]) for change in changes} == {
        "Name": ("Acme Bond", "Acme Debt"),
        "House": ("Acme", "Zeta"),
        "Policy": (BONDS, "New words"),
        "asset": ("Bond", "Gold"),
        "TER": ("0.5", "0.6"),
    }


def test_a_merge_of_classes_hides_no_correction_and_joins_no_share_classes(imported, tmp_path):
    imported("fund_id,policy,size", "1,One,Mid cap", "2,Two,Small cap", "3,Three,Mid cap")
    edit("size", Merge(("Mid cap",), "Small cap"))
    call_command("export", str(tmp_path / "out.csv"), stdout=io.StringIO())
    assert counts(imported(path=tmp_path / "out.csv")) == [0, 0, 3, 0]
    imported(
        "fund_id,name,policy,size",
        *("2,,,Mid cap", "A,Acme Class A,Four,Mid cap", "B,Acme Class B,Four,Small cap"),
    )
    stored = dict(Label.objects.values_list("fund__share_classes__code", "category"))
    assert stored == dict.fromkeys("123A", "midcap") | {"B": "smallcap"}
    assert Fund.objects.count() == 5
    assert Label.objects.get(fund=fund("1")).event.merged_version
