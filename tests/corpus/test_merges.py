"""Mid cap is merged into Small cap, something happens, and the merge is undone."""

import pytest

from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.regroupings import label_pairs
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.desk.selectors.queues import UNMERGED
from kiidweb.review.filters import funds_matching
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import edit, label_of, set_label, undo_edit
from tests.transfer.steps import counts, fund

HEADER = "fund_id,name,company,policy,size"
SIZES = {"mid": "Mid cap", "small": "Small cap", "large": "Large cap"}


def row(code, size):
    return f"{code},Fund {code},House {code},Buys the shares of {code} firms.,{size}"


@pytest.fixture(autouse=True)
def merged(imported):
    imported(HEADER, *(row(*each) for each in SIZES.items()), flags=["--label", "size"])
    edit("size", edits.Merge(("Mid cap",), "Small cap"))


def after_the_undo():
    """Each fund's class, and the funds that the undo listed, which must be those it queued."""
    listed = {each.id for each in undo_edit("size").unmerged_funds}
    assert {each.pk for each in funds_matching("taxonomy=size&status=unmerged")} == listed
    assert UNMERGED.count(user=None) == len(listed)
    classes = {code: label_of(fund(code), "size") for code in SIZES}
    return classes, {code for code in SIZES if fund(code).pk in listed}


def test_a_save_of_the_merged_name_on_the_page_or_by_api_keeps_the_class(signed_in, api):
    pk = get_taxonomy("size").pk
    form = {f"{pk}-answer": "smallcap", f"{pk}-confirm": "on", f"{pk}-revision": 1}
    signed_in("analyst").post(f"{fund('mid').get_absolute_url()}label/", form)
    label = {"fund_id": "mid", "taxonomy": "size", "name": "Small cap", "revision": 2}
    assert api("analyst").post("/api/labels/", {"labels": [label]}).status_code == 201
    assert after_the_undo() == (SIZES, set())


def test_an_imported_correction_to_the_merged_class_is_kept(imported):
    imported(HEADER, row("small", "Mid cap"))
    assert after_the_undo() == (SIZES | {"small": "Mid cap"}, set())


def test_a_row_that_may_only_repeat_the_merged_name_keeps_the_class_and_is_listed(imported):
    imported(HEADER, row("mid", "Small cap"))
    assert after_the_undo() == (SIZES, {"mid"})


def test_an_export_imported_back_changes_nothing(imported, exported, tmp_path):
    exported()
    assert counts(imported(path=tmp_path / "export.csv")) == [0, 0, 3, 0]
    assert after_the_undo()[0] == SIZES


def test_two_funds_are_compared_in_todays_classes():
    [pair] = label_pairs(fund("mid"), fund("large"))
    assert (pair.our_name, pair.their_name) == ("Small cap", "Large cap")


def test_two_share_classes_one_of_each_stay_two_funds(imported):
    imported(
        HEADER,
        "A,Oak Growth A Acc,Oak,Buys growing firms.,Mid cap",
        "B,Oak Growth B Dis,Oak,Buys growing firms.,Small cap",
    )
    after_the_undo()
    assert [label_of(fund(code), "size") for code in "AB"] == ["Mid cap", "Small cap"]
    assert Fund.objects.count() == 5


def test_a_real_decision_is_listed_and_queued_until_someone_decides_again():
    set_label(fund("large"), "size", "Small cap")
    set_label(fund("large"), "size", "Small cap")
    assert after_the_undo() == (SIZES | {"large": "Small cap"}, {"large"})
    confirmed = set_label(fund("large"), "size", "Small cap")
    assert UNMERGED.count(user=None) == 0
    undo_labels(changeset=confirmed, by=None)
    assert UNMERGED.count(user=None) == 1
