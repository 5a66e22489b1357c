"""A structure through the rules file, import and export."""

import csv
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from kiidweb.corpus.models import LabelEvent
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.models import Import
from tests.builders import run_jobs
from tests.transfer.steps import undo

RULES = """
format: 1
taxonomies:
  - name: rating
    applies_when: {asset: [Bond]}
    otherwise: Not applicable
    classes: [Speculative, Not applicable]
  - {name: asset, classes: [Equity, Bond]}
  - name: region
    classes:
      - {name: Europe, code: "01"}
      - {name: Italy, code: "011", parent: Europe, names: {it: Italia}}
      - {name: Iberia, parent: Europe, split_into: [Spain, Portugal]}
      - {name: Spain, parent: Europe}
      - {name: Portugal, parent: Europe}
  - name: themes
    multiple: true
    classes: [{name: Water, code: W, names: {it: Acqua}}]
"""
FUNDS = """fund_id,name,policy,asset,rating,region,themes
A,Alder,Buys shares in Milan.,Equity,Speculative,011,Climate; acqua
B,Birch,Buys junk bonds in Rome.,Bond,Speculative,Italia,(none)
C,Cedar,Buys bonds in Lisbon.,Bond,,Iberia,
"""


def run(*arguments):
    call_command(*map(str, arguments), stdout=StringIO(), stderr=StringIO())


@pytest.fixture
def exported(db, tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    (tmp_path / "funds.csv").write_text(FUNDS)
    run("taxonomy", "load", tmp_path / "rules.yaml")
    run("import", tmp_path / "funds.csv")

    def export(*options):
        run("export", tmp_path / "out.csv", *options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        return {heading: [row[heading] for row in rows] for heading in rows[0]}

    return export


def test_an_export_reads_through_the_structure_in_the_names_and_level_asked_for(exported):
    plain = exported()
    assert plain["rating"] == ["Not applicable", "Speculative", ""]
    assert plain["rating_source"] == ["rule", "import", ""]
    assert plain["region"] == ["Italy", "Italy", "Iberia"]
    assert plain["themes"] == ["Water; Climate", "(none)", ""]
    assert [c.name for c in get_taxonomy("themes").rules.classes] == ["Water", "Climate"]
    assert exported("--names", "it")["themes"][0] == "Acqua; Climate"
    assert exported("--names", "code")["region"] == ["011", "011", "Iberia"]
    assert exported("--level", 1, "--names", "code")["region"] == ["01"] * 3
    assert exported("--view", "has=asset:Bond&sort=-name")["name"] == ["Cedar", "Birch"]
    with pytest.raises(CommandError, match="Choose from: code, it"):
        exported("--names", "de")


@pytest.mark.parametrize("options", [(), ("--names", "code"), ("--names", "it"), ("--level", 1)])
def test_an_export_imported_back_changes_nothing(exported, tmp_path, options):
    before, events = exported(), LabelEvent.objects.count()
    exported(*options)
    run("import", tmp_path / "out.csv")
    assert (exported(), LabelEvent.objects.count()) == (before, events)
    run("taxonomy", "always", "rating")
    assert exported()["rating"][0] == "Speculative"


def test_the_table_exports_its_view_as_a_job(exported, signed_in):
    client = signed_in("manager")
    assert client.post("/export/", {"format": "csv", "view": "?has=asset:Gold"}).status_code == 400
    client.post("/export/", {"format": "csv", "view": "?has=themes:Water&level=1"})
    run_jobs(skip=["runs.refresh", "runs.definitions.suggest"])
    [job] = client.get("/export/").context["jobs"]
    text = b"".join(client.get(f"/export/{job.pk}/")).decode("utf-8-sig")
    assert [(row["name"], row["region"]) for row in csv.DictReader(StringIO(text))] == [
        ("Alder", "Europe")
    ]


def test_undoing_an_import_keeps_what_a_condition_rests_on(db, tmp_path):
    (tmp_path / "funds.csv").write_text(FUNDS)
    run("import", tmp_path / "funds.csv", "--label", "asset", "--label", "rating")
    run("taxonomy", "when", "rating", "--if", "asset", "Bond")
    undo({"import": Import.objects.get().pk})
    assert [c.name for c in get_taxonomy("asset").rules.classes] == ["Bond"]
    run("taxonomy", "add", "asset", "Cash")
