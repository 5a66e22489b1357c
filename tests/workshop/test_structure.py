"""Structure by command and API: each edit has a preview, a version and an undo."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from kiidweb.core.tables import save_table
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy, rules_file
from tests.builders import add_funds, add_taxonomy, label_of, set_label
from tests.workshop.test_api_and_command import taxonomy

ASSET, SIZE = "Asset class", "Company size"
HEADER = ["Taxonomy", "Code", "Parent", "Name", "Definition", "Name (it)"]
SHEET = [
    ["region", "01", "", "Europe", "West of the Urals.", "Europa"],
    ["", "011", "01", "Italy", "", "Italia"],
    ["", "019", "01", "Other", "", "Altro"],
    ["", "029", "02", "Other", "", "Altro"],
    ["", "02", "", "Asia", "", ""],
    ["sector", "", "Cyclical", "Energy", "Oil and gas.", ""],
]


def classes(name, *fields):
    shown = taxonomy("show", name, "--json")["classes"]
    return [tuple(category[field] for field in fields) for category in shown]


def load(folder, rows, header=HEADER, name="methodology.xlsx"):
    save_table(folder / name, header, rows)
    return taxonomy("load", folder / name)


def test_a_condition_is_advised_previewed_with_what_contradicts_it_and_undone(funds):
    bond = next(fund for fund in funds if label_of(fund, ASSET) == "Bond")
    set_label(bond, SIZE, "Small cap")
    assert taxonomy("advice", SIZE, "--json")["condition"] == {
        **{"taxonomy": ASSET, "classes": ["Equity"], "otherwise": "Not applicable"},
        **{"funds": 110, "exceptions": 1},
    }
    assert [taxonomy("advice", t, "--json")["condition"] for t in (ASSET, "Region")] == [None] * 2

    when = ("when", SIZE, "--if", ASSET, "equity", "--otherwise", "Not applicable")
    said = taxonomy(*when, "--dry-run")
    assert "does not apply to 110 funds" in said
    assert f"{bond.name}: Small cap, but Asset class is Bond" in said
    before = rules_file()
    taxonomy(*when)
    taxonomy("when", SIZE, "--if", "Region", "Europe", "Global")
    about = taxonomy("show", SIZE, "--json")
    assert about["applies_when"] == {ASSET: ["Equity"], "Region": ["Europe", "Global"]}
    assert about["otherwise"] == "Not applicable"
    with pytest.raises(CommandError, match="cycle"):
        taxonomy("when", ASSET, "--if", SIZE, "Large cap")
    with pytest.raises(CommandError, match="Did you mean “Equity”"):
        taxonomy("when", SIZE, "--if", ASSET, "Equty")

    merge = taxonomy("merge", ASSET, "Mixed", "--into", "Equity", "--dry-run", "--json")
    assert [effect["taxonomy"] for effect in merge["conditions"]] == [SIZE]
    taxonomy("undo", SIZE)
    taxonomy("undo", SIZE)
    assert rules_file() == before


def test_parents_codes_siblings_and_a_split_by_command(funds):
    taxonomy("parent", "Region", "Europe", "North America", "--under", "Developed")
    taxonomy("describe", "Region", "Europe", "--code", "EU", "--in", "it", "Europa")
    taxonomy("link-siblings", "Region")
    split = taxonomy("split", "Region", "EU", "--into", "Euro area", "UK", "--json")
    assert split["moves"] == [{"source": "Europe", "target": None, "funds": 51}]
    assert classes("Region", "name", "parent", "funds")[-4:] == [
        ("Developed", None, 51 + 45),
        ("North America", "Developed", 45),
        ("Euro area", "Developed", 0),
        ("UK", "Developed", 0),
    ]
    taxonomy("undo", "Region")
    about = taxonomy("show", "Region", "--json")
    assert about["links"] == [["Europe", "North America"]]
    assert ("Europe", "EU", {"it": "Europa"}) in classes("Region", "name", "code", "names")


def test_a_methodology_sheet_loads_and_comes_back_the_same(db, tmp_path):
    load(tmp_path, SHEET)
    assert classes("region", "code", "name", "parent", "names") == [
        ("01", "Europe", None, {"it": "Europa"}),
        ("011", "Italy", "Europe", {"it": "Italia"}),
        ("019", "Other (Europe)", "Europe", {"it": "Altro (Europe)"}),
        ("02", "Asia", None, {}),
        ("029", "Other (Asia)", "Asia", {"it": "Altro (Asia)"}),
    ]
    assert classes("sector", "name", "parent") == [("Cyclical", None), ("Energy", "Cyclical")]
    assert "Nothing was changed" in load(tmp_path, SHEET)
    taxonomy("when", "sector", "--if", "region", "01", "Asia", "--otherwise", "None")
    taxonomy("multiple", "sector")

    for name in ("out.xlsx", "out.csv"):
        before = [taxonomy("show", name).split("\n", 1)[1] for name in ("region", "sector")]
        taxonomy("dump", tmp_path / name)
        assert "Nothing was changed" in taxonomy("load", tmp_path / name)
        Taxonomy.objects.all().delete()
        taxonomy("load", tmp_path / name)
        assert [taxonomy("show", n).split("\n", 1)[1] for n in ("region", "sector")] == before


def test_a_known_code_with_a_new_name_keeps_its_funds_and_the_rest_stays(db, tmp_path):
    [fund] = add_funds([{"policy": "Milan.", "region": "Italy"}])
    load(tmp_path, SHEET)
    taxonomy("link", "region", "Italy", "Asia")
    load(tmp_path, [["region", "011", "Italian Republic"]], ["taxonomy", "code", "name"], "m.csv")
    assert label_of(fund, "region") == "Italian Republic"
    assert get_taxonomy("region").rules.linked("italy", "asia")

    (tmp_path / "rules.yaml").write_text(
        "format: 1\ntaxonomies:\n  - name: region\n    classes: [{name: Stivale, code: 011}]"
    )
    taxonomy("load", tmp_path / "rules.yaml")
    assert label_of(fund, "region") == "Stivale"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["t", "1", "", "A"], ["t", "1", "", "B"]], "row 3: Row 2 has the same name or code"),
        ([["t", "1", "", "A"], ["t", "2", "", "A"]], "row 3: Row 2 has the same name or code"),
        ([["t", "1", "", "A"], ["t", "2", "9", "B"]], "row 3: No row has the code or name “9”"),
        ([["t", "1", "2", "A"], ["t", "2", "1", "B"]], "under itself"),
        ([["t", "1", "", ""]], "Row 2 has no name"),
        ([["", "1", "", "A"]], "Row 2 has no taxonomy"),
    ],
)
def test_a_wrong_sheet_is_refused_by_its_row_and_changes_nothing(db, tmp_path, rows, message):
    with pytest.raises(CommandError, match=message):
        load(tmp_path, rows, HEADER[:4])
    assert not Taxonomy.objects.exists()


def test_the_api_takes_a_structure_and_a_sheet(api):
    expert, asset = api("expert"), add_taxonomy("asset", "Equity", "Bond")
    sheet = SimpleUploadedFile("m.csv", b"taxonomy;name\nrating;High yield\n")
    assert expert.post("/api/taxonomies/sheet/", {"file": sheet}, "multipart").status_code == 200
    url = f"/api/taxonomies/{get_taxonomy('rating').pk}/"
    when = {"action": "when", "applies_when": {"asset": ["Bond"]}, "otherwise": "N/A"}
    assert expert.post(f"{url}edits/", {"edit": when, "version": 1}).status_code == 201
    assert expert.get(url).json()["applies_when"] == {"asset": ["Bond"]}
    assert b"High yield,,asset: Bond,N/A" in expert.get("/api/taxonomies/dump/?as=csv").content
    archive = {"edit": {"action": "archive"}}
    assert expert.post(f"/api/taxonomies/{asset.pk}/preview/", archive).status_code == 400
