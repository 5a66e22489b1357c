import io
import zipfile

import pytest
from django.core.management import call_command

from kiidweb.corpus.models import Fund, ShareClass
from tests.builders import label_of
from tests.readers.pdf.printing import ISIN, NAME, kiid
from tests.transfer.steps import BONDS, SHARES, counts, fund, undo

HEADER = "fund_id,isin,name,company,policy"
ONE, TWO, THREE = "IE00B5BMR087", "LU0290355717", "FR0000000010"
TWO_FUNDS = (HEADER, f"A1,{ONE},Alpha,Alpha,{SHARES}", f"0042,{TWO},Beta,Beta,{BONDS}")


def test_beside_isins_row_numbers_are_no_ids_and_funds_stored_under_them_keep_them(
    imported, exported
):
    imported("id,isin,name,policy", f"1,{ONE},Alpha,{SHARES}", flags=["--id", "id"])
    imported("ID,ISIN,Name,Text", f"1,{TWO},Beta,{BONDS}", f"2,{ONE},Alpha,{SHARES}")
    assert {code: row["name"] for code, row in exported().items()} == {"1": "Alpha", TWO: "Beta"}


def test_one_isin_is_one_share_class_in_any_case_and_under_any_id(imported):
    imported(*TWO_FUNDS)
    result = imported("fund_id,isin,TER", f"other,{ONE.lower()},1", f"{TWO.lower()},,2")
    assert (counts(result), ShareClass.objects.count()) == ([0, 2, 0, 0], 2)
    again = imported(HEADER, f"X,{THREE},X,X,Gold", f"Y,{THREE},Y,Y,Oil")
    assert counts(again) == [1, 0, 0, 1]


def test_an_import_names_the_ids_that_it_ignores_because_their_isins_are_stored(imported):
    imported(*TWO_FUNDS)
    result = imported("fund_id,isin,TER", f"other,{ONE},1", f"{TWO.lower()},,2", f"new,{THREE},3")
    assert [note for note in result["notes"] if "ignored" in note] == [
        "Ids that were ignored, because the row's ISIN already has another id: 1. "
        "other is stored as A1"
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Émer-1", "émer-1"), ("ΟΔΟΣ", "οδος"), ("0été", "été"), ("STRASSE", "straße")],
)
def test_an_id_in_any_alphabet_finds_itself_and_its_lookalike(imported, ours, theirs):
    imported("fund_id,policy", f"{ours},Gold")
    assert imported("fund_id,policy", f"{theirs},Oil")["conflicts"] == 1
    assert counts(imported("fund_id,policy", f"{ours},Tin")) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("row", "named"),
    [(f"A1,{TWO},,,Gold", ["Alpha", "Beta"]), (f"A1,{THREE},Gamma,,Gold", ["Alpha", "Gamma"])],
)
def test_a_row_that_points_to_two_funds_is_rejected_with_both_named(imported, exported, row, named):
    imported(*TWO_FUNDS)
    before, (remark,) = exported(), imported(HEADER, row)["remarks"]
    assert (remark["kind"], exported()) == ("rejected", before)
    assert all(name in remark["reason"] for name in named)


def test_a_placeholder_joins_no_two_funds(imported):
    imported(HEADER, "A,XX0000000000,A,A,Gold", f"n/a,{ONE},B,B,Oil", "n/a,,C,C,Tin")
    imported(HEADER, "D,XX0000000000,D,D,Zinc", "n/a,,E,E,Lead")
    assert list(ShareClass.objects.values_list("code", "name")) == [
        ("A", "A"),
        (ONE, "B"),
        ("D", "D"),
    ]


@pytest.mark.parametrize(("choice", "funds"), [("keep", 2), ("take", 4)])
def test_an_id_that_lost_its_zeros_or_case_is_a_conflict_until_settled(imported, choice, funds):
    imported(*TWO_FUNDS)
    lines = ("fund_id,policy", "42,Gold", "a1,Oil")
    assert (imported(*lines)["conflicts"], Fund.objects.count()) == (2, 2)
    call_command("conflicts", choice, "--all", stdout=io.StringIO())
    assert (imported(*lines)["conflicts"], Fund.objects.count()) == (0, funds)
    assert fund("0042" if choice == "keep" else "42").policy.text == "Gold"


@pytest.mark.parametrize("order", [["labels.csv", "kid.pdf"], ["kid.pdf", "labels.csv"], ["."]])
def test_labels_by_isin_and_pdfs_meet_whichever_comes_first(imported, exported, tmp_path, order):
    (folder := tmp_path / "in").mkdir()
    (folder / "kid.pdf").write_bytes(kiid(isin=f"{ISIN}, {THREE}"))
    (folder / "labels.csv").write_text(f"fund_id,isin,asset\nF1,{ISIN},Equity\nF2,{THREE},Equity\n")
    for name in order:
        assert imported(path=folder / name)["rejected"] == 0
    assert (Fund.objects.get().name, label_of(Fund.objects.get(), "asset")) == (NAME, "Equity")
    assert [(code, row["isin"]) for code, row in exported().items()] == [
        ("F1", ISIN),
        ("F2", THREE),
    ]


def test_a_fund_waits_for_its_text_and_again_once_that_is_undone(imported, exported, signed_in):
    imported("isin,name,asset", f"{ONE},Acme A,Bond", f"{TWO},Acme B,Bond")
    waiting, client = exported(), signed_in("analyst")
    assert not Fund.objects.exists()
    assert "waits for its text" in client.get(fund(ONE).get_absolute_url()).text
    assert "Acme B" in client.get("/funds/?state=waiting").text
    result = imported("isin,policy", f"{ONE},{BONDS}", f"{TWO},{BONDS}")
    assert Fund.objects.get().fold
    undo(result)
    assert exported() == waiting
    client.post(f"{fund(ONE).get_absolute_url()}correct/", {"name": "Acme A", "text": BONDS})
    assert list(Fund.objects.all()) == [fund(ONE)]


def test_a_folder_of_text_files_gives_a_fund_each_and_names_what_it_passes_over(
    imported, exported, tmp_path
):
    (folder := tmp_path / "in").mkdir()
    for name, text in {"A1.txt": "Gold, silver\nand tin, too.", "A2.txt": BONDS}.items():
        (folder / name).write_text(text)
    for name in ("README.txt", "notes.docx"):
        (folder / name).write_text("Not a fund.")
    result = imported(path=folder)
    assert exported()["A1"]["policy"] == "Gold, silver\nand tin, too."
    assert list(exported()) == ["A1", "A2"]
    assert {remark["file"] for remark in result["remarks"]} == {"README.txt", "notes.docx"}


def test_a_zip_gives_its_sheets_and_pdfs_and_names_the_rest(imported, tmp_path):
    with zipfile.ZipFile(tmp_path / "month.zip", "w") as archive:
        archive.writestr("kid.pdf", kiid())
        archive.writestr("labels.csv", f"isin,asset\n{ISIN},Equity\n")
        archive.writestr("memo.docx", "Not a fund.")
    result = imported(path=tmp_path / "month.zip")
    assert label_of(Fund.objects.get(), "asset") == "Equity"
    assert [(r["kind"], r["file"]) for r in result["remarks"]] == [
        ("skipped", "month.zip/memo.docx")
    ]
