"""What a file claims about who decided, and what an export or a vendor only repeats."""

import csv
import io

import pytest
from django.core.management import call_command

from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.funds.columns import keep_layout
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.exports import export_table
from kiidweb.transfer.imports.senders import sender_of
from kiidweb.transfer.models import Statement
from tests.builders import label_of, run_jobs, set_label
from tests.corpus import two_taxonomies
from tests.releases.steps import changes
from tests.transfer.steps import BONDS, HEADER, THREE_FUNDS, counts, fund, undo

RULES = """
format: 1
taxonomies:
  - {name: asset, classes: [Equity, Bond]}
  - name: rating
    applies_when: {asset: [Bond]}
    otherwise: Not applicable
    classes: [Speculative, Not applicable]
  - name: region
    classes: [{name: Europe, code: "01"}, {name: Asia, code: "02"}]
"""


def run(*arguments):
    call_command(*map(str, arguments), stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return printed.getvalue()


@pytest.fixture
def methodology(db, tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    run("taxonomy", "load", tmp_path / "rules.yaml")


@pytest.fixture
def saved(tmp_path):
    def save(header, rows, name="sheet.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return save


@pytest.mark.parametrize("cells", ["Gold,person", ",not stated"])
def test_a_source_column_never_makes_a_file_a_person(imported, exported, cells):
    imported(*THREE_FUNDS)
    set_label(fund("1"), "asset", "Equity")
    rows = (
        "fund_id,policy,asset,asset_source",
        f"1,,{cells}",
        "2,,Bond,person",
        "4,Oil,Bond,person",
    )
    assert (imported(*rows)["conflicts"], label_of(fund("1"), "asset")) == (1, "Equity")
    assert [exported()[code]["asset_source"] for code in "24"] == ["import", "import"]


def test_an_edited_export_does_not_replace_a_persons_label(imported, exported, saved):
    imported(*THREE_FUNDS)
    set_label(fund("1"), "asset", "Equity")
    row = exported(with_deciders=True)["1"] | {"asset": "Bond"}
    assert imported(path=saved(row, [row.values()]))["conflicts"] == 1
    assert label_of(fund("1"), "asset") == "Equity"


@pytest.mark.parametrize("taxonomies", [["taxonomy:asset"], []])
def test_an_exported_view_imports_back_unchanged(imported, exported, saved, user, taxonomies):
    imported(
        f"{HEADER},isin,Currency,TER",
        f"A,Acme Class A,Acme,{BONDS},Bond,,EUR,",
        f"B,Acme Class B,Acme,{BONDS},Bond,{'IE00B4L5Y983' * len(taxonomies)},USD,0.5",
    )
    columns = ["house", "isin", "language", "attribute:currency", "attribute:ter", *taxonomies]
    keep_layout(user=user("expert"), shown=columns)
    before, (header, [row]) = exported(), export_table(view="", by=user("expert"))
    assert "EUR · USD" in row
    result = imported(path=saved(header, [row]))
    assert (counts(result), result["remarks"], exported()) == ([0, 0, 1, 0], [], before)

    correct_attribute(fund=fund("B"), code="B", name="Currency", text="GBP", by=user("analyst"))
    row[header.index("House")] = "Zeta"
    [remark] = imported(path=saved(header, [row]))["remarks"]
    assert "joins the values of several share classes" in remark["reason"]
    assert (fund("A").house, exported()["A"]["Currency"]) == ("Zeta", "EUR")


@pytest.mark.parametrize(
    ("asset", "rating"), [("Equity", "Not applicable"), ("Bond", "Speculative")]
)
def test_an_edited_cell_of_a_rule_is_listed_and_can_be_taken_once_it_applies(
    methodology, imported, exported, saved, asset, rating
):
    imported(*THREE_FUNDS)
    rows = exported(with_deciders=True)
    rows["2"] |= {"asset": asset, "rating": "Speculative"}
    [remark] = imported(path=saved(rows["2"], [row.values() for row in rows.values()]))["remarks"]
    assert "rating of 2: the file says “Speculative”" in remark["reason"]
    assert ("left open" in run("conflicts", "take", "--all")) == (asset == "Equity")
    assert exported()["2"]["rating"] == rating


def test_an_edited_cell_of_a_rule_can_be_taken_after_the_ruling_answer_is_corrected(
    imported, exported, saved
):
    two_taxonomies.load(imported)
    row = exported(with_deciders=True)["E1"] | {"rating": "Safe"}
    imported(path=saved(row, [row.values()]))
    set_label(fund("E1"), "asset", "Bond")
    run("conflicts", "take", "--all")
    assert exported()["E1"]["rating"] == "Safe"


def test_a_class_that_may_be_misspelt_is_asked_about(methodology, imported):
    rows = ("1,One,Equty,Europa", "2,Two,Gold,03", "3,Three,Bond,02")
    result = imported("fund_id,policy,asset,region", *rows)
    reasons = [remark["reason"] for remark in result["remarks"]]
    assert (counts(result), result["conflicts"]) == ([3, 0, 0, 0], 3)
    assert ("Is it “Equity”?" in reasons[0], "Is it “Europe”?" in reasons[1]) == (True, True)
    assert [label_of(fund(code), "asset") for code in "123"] == [None, "Gold", "Bond"]
    assert [c.name for c in get_taxonomy("region").rules.classes] == ["Europe", "Asia"]
    run("conflicts", "take", run("conflicts", "list").splitlines()[-1].split()[0])
    assert [label_of(fund(code), "region") for code in "12"] == [None, "03"]
    undo(result)
    assert (Fund.every.count(), len(get_taxonomy("region").rules.classes)) == (0, 2)


@pytest.mark.parametrize(
    ("heading", "values"),
    [("Acc/Dist", "AD"), ("Type", ["Accumulating", "Income"]), ("Fee band", ["Low", "High"])],
)
def test_a_column_that_tells_share_classes_apart_is_an_attribute(imported, heading, values):
    rows = (
        f"{number}{code},Fund {number} Class {code},Text {number},{value}"
        for number in (2020, 2030)
        for code, value in zip("AB", values, strict=True)
    )
    assert imported(f"fund_id,name,policy,{heading}", *rows)["mapping"]["keep"] == [heading]
    assert (Fund.objects.count(), ShareClass.objects.count()) == (2, 4)


@pytest.mark.parametrize("by_flag", [False, True])
def test_two_vendors_with_one_template_have_a_memory_each(imported, saved, by_flag):
    def sends(vendor, month, asset):
        name = "funds.csv" if by_flag else f"{vendor}_{month}.csv"
        path = saved(["fund_id", "policy", "asset"], [["1", "Gold", asset]], name)
        imported(path=path, flags=["--source", vendor] * by_flag)
        return label_of(fund("1"), "asset")

    assert [sends("acme", "jan", "Equity"), sends("zeta", "jan", "Bond")] == ["Equity", "Bond"]
    assert sends("acme", "2027-02", "Equity") == "Bond"
    assert sends("eta", "feb", "Equity") == "Equity"


@pytest.mark.parametrize(
    "name",
    [
        "Acme.csv",
        "acme_2027-01-31 (2).xlsx",
        "ACME Q3 2026 v2 final.csv",
        "acme-février.csv",
        "acme_20270131T0900Z.csv",
        "acme-9f3a7c2e-41b0.csv",
    ],
)
def test_a_sender_is_its_files_name_without_what_changes_each_month(name):
    assert sender_of(name) == "acme"


def test_an_encoding_that_was_chosen_is_remembered_for_its_source(imported, tmp_path):
    for code, flags in (("1", ["--encoding", "windows-1250"]), ("2", [])):
        (path := tmp_path / f"acme-{code}.csv").write_bytes(
            f"id,name,policy\n{code},Łódź,{code}a".encode("cp1250")
        )
        imported(path=path, flags=flags)
    assert fund("2").name == "Łódź"


def test_what_an_earlier_version_remembered_counts_for_every_sender(imported, saved):
    imported(*THREE_FUNDS)
    statement = Statement.objects.get()
    Statement.objects.update(source=statement.source.split()[0])
    imported("fund_id,asset", "1,Equity")
    imported(path=saved(HEADER.split(","), [THREE_FUNDS[1].split(",")], "acme.csv"))
    assert label_of(fund("1"), "asset") == "Equity"


def test_a_rename_is_credited_to_whoever_imported_it(imported, correct, api):
    imported(*THREE_FUNDS)
    correct("2", name="Mine")
    run("release", "create", "First")
    (file := io.BytesIO(b"fund_id,name\n1,Acme Debt")).name = "names.csv"
    api("expert").post("/api/imports/", {"files": [file], "apply": True}, format="multipart")
    run_jobs(skip=["runs.refresh", "review.rebuild", "runs.definitions.suggest", "terms.index"])
    run("release", "create", "Second")
    change = changes("First", "Second")["1", "name"]
    assert (change["cause"], change["by"]) == ("import", "expert")
