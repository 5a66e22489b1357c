"""Imports, undo and folds, around what people do to funds in between."""

from kiidweb.corpus.models import Fund
from kiidweb.corpus.services.funds import set_archived
from kiidweb.corpus.services.regroupings import split_off_share_classes
from kiidweb.review.models import Comment, DeskAction
from tests.builders import run_jobs
from tests.transfer.steps import BONDS, HEADER, THREE_FUNDS, counts, fund, undo

CLASSES = (HEADER, f"A,Acme Bond Class A,Acme,{BONDS},", f"B,Acme Bond Class B,Acme,{BONDS},")
SPLIT = (
    "fund_id,name,company,policy,split",
    *(f"{n},Fund,House{n // 2},Text {n},{'test' if n < 4 else 'train'}" for n in range(16)),
)


def folds_of(house):
    run_jobs(skip=["runs.refresh"])
    return set(Fund.objects.filter(house=house).values_list("fold", flat=True))


def test_a_fund_that_changes_house_takes_its_new_houses_side(imported, correct):
    imported(*SPLIT)
    imported("fund_id,company", "0,House5")
    correct("15", house="House1")
    assert (folds_of("House1"), "test" in folds_of("House5")) == ({"test"}, False)


def test_a_fund_back_from_the_archive_rejoins_its_house(imported):
    imported("fund_id,company,policy", *(f"{n},House{n // 2},Text {n}" for n in range(24)))
    back = Fund.objects.exclude(fold="test").first()
    set_archived(fund=back, archived=True)
    imported("fund_id,company,policy,split", f"new,{back.house},More,test")
    set_archived(fund=back, archived=False)
    assert folds_of(back.house) == {"test"}


def test_a_correction_outlives_a_split_by_import_and_does_not_block_its_undo(imported, correct):
    imported(*CLASSES)
    correct("A", text="Mended")
    result = imported(HEADER, f"A,,,{BONDS},Bond", f"B,,,{BONDS},Mixed", flags=["--label", "asset"])
    assert fund("A") != fund("B")
    assert counts(imported(*CLASSES)) == [0, 0, 2, 0]
    assert fund("B").policy.text == "Mended"
    undo(result)
    assert fund("A") == fund("B")


def test_undo_keeps_funds_that_were_split_or_commented_on(imported, exported, user):
    result = imported(*CLASSES, *THREE_FUNDS[2:])
    split_off_share_classes(fund=fund("A"), codes=["B"], by=user("analyst"))
    desk_action = DeskAction.objects.create(fund=fund("3"), user=user("analyst"))
    Comment.objects.create(fund=fund("3"), desk_action=desk_action, text="Is this a feeder?")
    undo(result)
    assert list(exported()) == ["A", "B", "3"]
