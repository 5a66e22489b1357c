"""What the list of conflicts says is true, and undoing an import takes back what was taken."""

import pytest

from kiidweb.corpus.models import Document
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.conflicts import settle
from kiidweb.transfer.models import Import, Remark
from tests.builders import label_of, set_label
from tests.transfer.steps import BONDS, HEADER, SHARES, fund, undo

WIDE = f"{HEADER},TER"
TWO_CLASSES = (
    WIDE,
    *(f"{code},Acme Class {code},Acme,{BONDS},Bond,0.5" for code in "AB"),
    f"C,Zeta,Zeta,{SHARES},Equity,1",
)


@pytest.fixture
def settled(user):
    def run(result, choice, *remarks):
        ids = [remark.pk for remark in remarks] or None
        batch = Import.objects.get(pk=result["import"])
        return settle(batch=batch, choice=choice, ids=ids, by=user("expert"))

    return run


def states():
    return [remark.get_settled_display() for remark in Remark.objects.all()]


def test_undo_puts_back_the_corrections_that_were_replaced_by_the_files(
    imported, exported, correct, user, settled
):
    imported(*TWO_CLASSES)
    correct("C", name="Mine", house="My house", text="My words")
    set_label(fund("C"), "asset", "Bond", by=user("analyst"))
    correct_attribute(fund=fund("C"), name="TER", text="1.1", by=user("analyst"))
    before, texts = exported(with_deciders=True), Document.objects.count()
    row = "C,Theirs,Their house,Their words,Gold,2"
    result = imported(WIDE, row)
    assert settled(result, "take") == (5, 0)
    assert exported()["C"]["asset"] == "Gold"
    undo(result)
    assert (exported(with_deciders=True), Document.objects.count()) == (before, texts)
    assert [c.name for c in get_taxonomy("asset").rules.classes] == ["Bond", "Equity"]
    assert (fund("C").changed_at, imported(WIDE, row)["conflicts"]) == (None, 5)


def test_undo_leaves_a_correction_made_after_the_files_value_was_taken(imported, correct, settled):
    imported(*TWO_CLASSES)
    correct("C", name="Mine")
    settled(result := imported("fund_id,name", "C,Theirs"), "take")
    correct("C", name="Mine again")
    undo(result)
    assert fund("C").name == "Mine again"
    assert "name was changed by hand" in Remark.objects.get(kind=Remark.Kind.STAYED).reason


def test_a_funds_label_house_and_text_make_one_conflict_each(imported, correct, settled):
    imported(*TWO_CLASSES)
    correct("A", house="My house", text="My words")
    set_label(fund("A"), "asset", "Equity")
    rows = [f"{code},,Zeta,Their words,Gold" for code in "AB"]
    result = imported(HEADER, *rows)
    assert (result["conflicts"], len(result["remarks"])) == (3, 3)
    settled(result, "keep")
    assert imported(HEADER, *reversed(rows))["conflicts"] == 0


@pytest.mark.parametrize("keep_first", [True, False])
def test_kept_ours_is_never_shown_once_ours_is_overwritten(imported, settled, keep_first):
    imported(*TWO_CLASSES)
    set_label(fund("A"), "asset", "Equity")
    result = imported("fund_id,asset", "A,Gold", "B,Oil")
    steps = list(zip(("keep", "take"), Remark.objects.all(), strict=True))
    for choice, remark in steps if keep_first else reversed(steps):
        settled(result, choice, remark)
    assert label_of(fund("A"), "asset") == "Oil"
    assert states() == ["Ours was changed since", "Took the file's"]
