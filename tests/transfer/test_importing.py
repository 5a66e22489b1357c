import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from kiidweb.corpus.models import UNSTATED, Document, Fund, ShareClass
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.services.labels import stage_labels
from kiidweb.corpus.services.taxonomies import edit_taxonomy
from kiidweb.taxonomy.edits import Merge
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.transfer.imports import application
from kiidweb.transfer.models import Import
from tests.builders import label_of, set_label
from tests.readers.pdf.printing import kiid, scan
from tests.transfer.steps import BONDS, HEADER, SHARES, THREE_FUNDS, counts, fund, undo

AWKWARD = (
    "fund_id,name,company,policy,fee",
    '008474,=1+1,Acme,"- Bonds, ""notes""\nand bills",NA',
    "12E5,Società €,Acme,@Shares,None",
    '3,Zeta,Zeta,Cash,"Africa, Middle East"',
    "4,Zeta Two,Zeta,Gold,NA",
    "5,Zeta Three,Zeta,Oil,",
)


def test_ids_and_classes_arrive_as_they_were_written(imported, exported):
    assert counts(imported(*AWKWARD)) == [5, 0, 0, 0]
    assert {code: row["fee"] for code, row in exported().items()} == {
        "008474": "NA",
        "12E5": "None",
        "3": "Africa, Middle East",
        "4": "NA",
        "5": "",
    }
    assert len(get_taxonomy("fee").rules.classes) == 3
    assert exported()["008474"]["name"] == "'=1+1"


def test_a_second_import_makes_no_duplicates(imported):
    imported(*THREE_FUNDS)
    assert counts(imported(*THREE_FUNDS)) == [0, 0, 3, 0]
    assert (Fund.every.count(), Document.objects.count()) == (3, 3)


@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl"])
def test_an_export_imports_back_unchanged_here_and_elsewhere(imported, exported, tmp_path, form):
    imported(*AWKWARD)
    imported("fund_id,policy", "3,In short: cash", flags=["--text-kind", "excerpt"])
    imported("fund_id,fee,fee_source", "5,None,model")
    set_label(fund("3"), "fee", "NA")
    set_label(fund("4"), "fee", UNSTATED)
    before, path = exported(), tmp_path / f"out.{form}"
    sources = [row["fee_source"] for row in before.values()]
    assert sources == ["import", "import", "person", "not stated", "model"]
    call_command("export", str(path), stdout=io.StringIO())

    assert counts(imported(path=path)) == [0, 0, 5, 0]
    call_command("flush", interactive=False)
    assert counts(imported(path=path)) == [5, 0, 0, 0]
    assert exported() == before
    assert fund("5").pk not in ground_truth(get_taxonomy("fee"))


def test_an_import_never_replaces_a_correction_and_shows_the_conflict(imported):
    imported(*THREE_FUNDS)
    set_label(fund("1"), "asset", "Equity")
    result = imported(*THREE_FUNDS)
    assert label_of(fund("1"), "asset") == "Equity"
    assert result["remarks"] == [
        {
            "kind": "conflict",
            "file": "",
            "row": 2,
            "reason": "asset of 1: the file says “Bond”, but a person chose “Equity”. "
            "Our value was kept.",
        }
    ]


def test_a_models_label_replaces_no_other_and_a_file_does_not_launder_it(imported, exported):
    imported(*THREE_FUNDS, "4,Four,Zeta,Gold,")
    assert (
        imported("fund_id,asset,asset_source", "1,Equity,model", "4,Bond,model")["conflicts"] == 1
    )
    assert counts(imported("fund_id,asset", "4,Bond")) == [0, 0, 1, 0]
    assert (exported()["1"]["asset"], exported()["4"]["asset_source"]) == ("Bond", "model")


def test_a_file_that_says_who_decided_takes_over_the_models_label(imported, exported):
    imported(*THREE_FUNDS, "4,Four,Zeta,Gold,")
    imported("fund_id,asset,asset_source", "4,Bond,model")
    [note] = imported("fund_id,asset", "4,Bond")["notes"]
    assert note.startswith("Labels that agree with an auto-accepted one: 1.")
    assert "“asset_source”" in note

    attested = "fund_id,asset,asset_source", "4,bond,Person"
    assert counts(imported(*attested)) == [0, 1, 0, 0]
    assert (exported()["4"]["asset"], exported()["4"]["asset_source"]) == ("Bond", "import")
    assert fund("4").pk in ground_truth(get_taxonomy("asset"))

    call_command("imports", "undo", stdout=io.StringIO())
    assert (exported()["4"]["asset"], exported()["4"]["asset_source"]) == ("Bond", "model")
    imported(*attested)
    assert counts(imported(*attested)) == [0, 0, 1, 0]


def test_an_annotators_label_takes_over_the_models(imported, exported):
    imported("fund_id,policy,label,label_source", "1,Buys bonds,Bond,model")
    assert counts(imported("id,text,label", "1,Buys bonds,Bond")) == [0, 1, 0, 0]
    assert exported()["1"]["label_source"] == "import"


def test_blanks_clear_nothing_and_other_values_update(imported, exported):
    imported(*THREE_FUNDS)
    before = exported()
    assert counts(imported(HEADER, "1,,,,", "2,Acme East,,,Bond")) == [0, 1, 1, 0]
    changed = {"name": "Acme East", "fund_name": "Acme East", "asset": "Bond"}
    assert exported() == before | {"2": before["2"] | changed}
    assert fund("2").name == "Acme East"


def test_a_label_that_is_equal_after_the_rules_is_unchanged(imported):
    imported(*THREE_FUNDS)
    asset = get_taxonomy("asset")
    merge = Merge(("Bond", "Equity"), "Securities")
    edit_taxonomy(taxonomy=asset, edit=merge, seen_version=asset.version, by=None)
    assert counts(imported("FUND ID,Asset", "1,securities", "2,EQUITY")) == [0, 0, 2, 0]


def test_rejected_rows_are_named_and_leave_no_class_behind(imported):
    result = imported(
        *THREE_FUNDS, "1,Other,Acme,Gold,Gold", "n/a,No id,Acme,Oil,Oil", "6,A, B,C,D,"
    )
    assert counts(result) == [3, 0, 0, 3]
    assert [remark["row"] for remark in result["remarks"]] == [5, 6, 7]
    assert "already in row 2" in result["remarks"][0]["reason"]
    assert [c.name for c in get_taxonomy("asset").rules.classes] == ["Bond", "Equity"]


def test_a_dry_run_counts_and_leaves_nothing(imported):
    assert counts(imported(*THREE_FUNDS, flags=["--dry-run"])) == [3, 0, 0, 0]
    assert not (Fund.every.exists() or live_taxonomies().exists() or Import.objects.exists())


def test_a_file_with_no_policy_is_refused_in_one_line(imported):
    with pytest.raises(CommandError, match="--text"):
        imported("fund_id,name,wording", "1,Acme,Bonds")
    assert counts(imported("fund_id,wording", "1,Bonds", flags=["--text", "wording"]))[0] == 1


def test_a_failure_while_publishing_leaves_no_trace(imported, exported, monkeypatch):
    imported(*THREE_FUNDS)
    before = exported()

    def fail(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(application, "publish_labels", fail)
    with pytest.raises(CommandError, match="No space"):
        imported(f"{HEADER},fee", "1,New name,Acme,New text,Gold,Low", "9,Nine,Nine,Oil,Bond,Low")
    assert exported() == before
    assert (Fund.every.count(), Document.objects.count(), ShareClass.objects.count()) == (3, 3, 3)


def test_staged_rows_are_unseen_and_an_edit_meanwhile_stops_the_import(
    imported, exported, monkeypatch
):
    imported(*THREE_FUNDS)
    before, seen = exported(), []
    stage = stage_labels

    def meanwhile(**arguments):
        stage(**arguments)
        seen.append((exported(), fund("1").documents.count()))
        Fund.objects.filter(name="Acme Bond").update(name="Typed by a person")

    monkeypatch.setattr(application, "stage_labels", meanwhile)
    with pytest.raises(CommandError, match="edited meanwhile"):
        imported(HEADER, "1,New name,Acme,New text,Equity", "9,Nine,Nine,Oil,Bond")
    assert seen == [(before, 1)]
    assert exported() == before | {"1": before["1"] | {"fund_name": "Typed by a person"}}


def test_a_new_text_is_a_new_version_that_keeps_its_label(imported):
    imported(*THREE_FUNDS)
    french = "Le fonds investit dans des obligations émises par des États européens."
    assert counts(imported("fund_id,policy", f"1,{french}", f"2,{SHARES.upper()} ")) == [0, 1, 1, 0]
    versions = fund("1").documents.order_by("version").values_list("version", "language", "text")
    assert list(versions) == [(1, "en", BONDS), (2, "fr", french)]
    assert fund("1").policy.text == french
    assert list(Fund.objects.exclude(changed_at=None)) == [fund("1")]
    assert label_of(fund("1"), "asset") == "Bond"


def test_the_same_file_again_does_not_undo_a_corrected_text(imported, user):
    imported(*THREE_FUNDS)
    corrected = Document.objects.create(
        fund=fund("1"), version=2, text="Mended", digest="x", created_by=user("analyst")
    )
    Fund.objects.filter(pk=corrected.fund_id).update(policy=corrected)
    assert counts(imported(*THREE_FUNDS)) == [0, 0, 3, 0]


def test_the_published_corpus_is_two_files_with_no_mapping(imported, exported):
    header = "ana_code,comparto,cod_sicav,ana_name,poli_GB"
    imported(header, "7,1,55,Uno,Short", flags=["--text-kind", "excerpt"])
    assert counts(imported(header, "7,1,55,Uno,The long policy")) == [0, 1, 0, 0]
    assert (exported()["7|1"]["excerpt"], exported()["7|1"]["policy"]) == (
        "Short",
        "The long policy",
    )
    assert fund("7|1").changed_at is None


def test_pdfs_update_a_known_isin_and_a_bad_one_stops_nothing(imported, exported, tmp_path):
    imported("fund_id,isin,name,company,policy", f"F1,LU0171307068,Acme Bond,Acme,{BONDS}")
    with zipfile.ZipFile(tmp_path / "kiids.zip", "w") as archive:
        archive.writestr("new.pdf", kiid(name="ACME BOND FUND", isin="LU0171307068"))
        archive.writestr("scan.pdf", scan())
    result = imported(path=tmp_path / "kiids.zip")
    assert counts(result) == [0, 1, 0, 1]
    assert "scan.pdf" in result["remarks"][0]["file"]
    assert [(code, row["name"]) for code, row in exported().items()] == [("F1", "Acme Bond")]
    original = fund("F1").policy.original
    assert default_storage.exists(original)
    undo(result)
    assert not default_storage.exists(original)


def test_a_split_column_sets_the_test_fold(imported, exported):
    rows = [f"{n},Fund,House{n // 2},Text {n},{'test' if n < 4 else 'train'}" for n in range(20)]
    imported("fund_id,name,company,policy,split", *rows)
    assert [row["split"] for row in exported().values()] == ["test"] * 4 + ["train"] * 16
    with pytest.raises(CommandError, match=r"“House0” is on both sides.* earlier import.* row 2"):
        imported("fund_id,company,policy,split", "99,House0,More,train")


def test_groups_keep_their_folds_as_the_corpus_grows(imported):
    imported("fund_id,company,policy", *(f"{n},House{n},Text {n}" for n in range(12)))
    before = dict(Fund.objects.values_list("house", "fold"))
    imported("fund_id,company,policy", *(f"x{n},House{n},More {n}" for n in range(6, 30)))
    assert set(before.items()) <= set(Fund.objects.values_list("house", "fold"))
    assert Fund.objects.values("house", "fold").distinct().count() == 30
    assert set(before.values()) == {"train", "validation", "test"}
