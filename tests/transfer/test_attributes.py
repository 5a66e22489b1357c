import io

import pytest
from django.core.management import call_command

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.attributes import attribute_filter, get_attribute
from kiidweb.corpus.selectors.history import first_codes
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.regroupings import split_off_share_classes
from kiidweb.corpus.services.taxonomies import set_archived
from kiidweb.review.models import Comment, DeskAction
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.taxonomy.edits import Merge
from kiidweb.taxonomy.selectors import find_taxonomy, get_taxonomy, live_taxonomies
from kiidweb.transfer.column_kinds import columns
from tests.builders import edit, set_label
from tests.transfer.steps import BONDS, counts, fund

LINES = (
    "fund_id,name,company,policy,asset,TER,Notes,Region",
    f"A,Acme Class A,Acme,{BONDS},Bond,1.20,=AT&amp;T,Europe",
    f'B,Acme Class B,Acme,{BONDS},Bond,"0,5 %",,Europe',
    "C,Zeta,Zeta,Gold,Other,007,<b>,Asia",
)


def kinds():
    return {column.name: column.kind for column in columns()}


def test_a_cell_is_kept_for_its_share_class_and_shown_everywhere_as_written(
    imported, exported, signed_in, api
):
    imported(*LINES)
    assert [(row["TER"], row["Notes"]) for row in exported().values()] == [
        ("1.20", "'=AT&amp;T"),
        ("0,5 %", ""),
        ("007", "<b>"),
    ]
    page = signed_in("analyst").get(fund("C").get_absolute_url()).text
    assert "007" in page
    assert "&lt;b&gt;" in page
    values = api("manager").get(f"/api/funds/{fund('A').pk}/").json()["attributes"]
    assert [(v["code"], v["value"]) for v in values if v["name"] == "TER"] == [
        ("A", "1.20"),
        ("B", "0,5 %"),
    ]


def test_a_mapping_is_remembered_for_the_same_headings(imported):
    imported(*LINES[:2], flags=["--keep", "region", "--ignore", "notes", "--label", "TER"])
    mapping = imported(LINES[0].upper(), LINES[3])["mapping"]
    assert (mapping["labels"], mapping["ignore"]) == (["TER"], ["NOTES"])
    assert mapping["reasons"]["REGION"] == "The column was read this way last time."


def test_a_column_turns_into_the_other_kind_and_back_and_imports_follow(imported, exported, api):
    imported(*LINES, flags=["--label", "asset", "--label", "Region"])
    set_label(fund("C"), "Region", "Europe")
    call_command("column", "to-attribute", "region", stdout=io.StringIO())
    assert (kinds()["Region"], exported()["C"]["Region"]) == ("attribute", "Europe")
    imported(LINES[0], "D,Eta,Eta,Oil,Other,1,,Africa")
    api("expert").post("/api/columns/turn/", {"name": "Region", "kind": "taxonomy"})
    assert [(row["Region"], row["Region_source"]) for row in exported().values()][2:] == [
        ("Europe", "person"),
        ("Africa", "import"),
    ]
    assert imported(*LINES)["mapping"]["labels"] == ["asset", "Region"]


def test_a_taxonomy_that_became_an_attribute_is_not_brought_back_beside_it(imported):
    imported(*LINES, flags=["--label", "asset", "--label", "Region"])
    call_command("column", "to-attribute", "region", stdout=io.StringIO())
    region = find_taxonomy("Region")
    with pytest.raises(Refused, match="open Columns and press “Make it a taxonomy”"):
        set_archived(taxonomy=region, archived=False, seen_version=region.version, by=None)
    assert [column.kind for column in columns() if column.name == "Region"] == ["attribute"]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_an_export_gives_the_same_funds_in_an_empty_installation(
    imported, exported, correct, user, tmp_path, form
):
    imported(*LINES, f"D,Acme Class B,Acme,{BONDS},Bond,,,Europe", "W,Waits,Eta,,Bond,,,")
    split_off_share_classes(fund=fund("A"), codes=["D"], by=user("analyst"))
    correct("A", name="Our own name")
    before = exported()
    call_command(
        "export", str(path := tmp_path / f"out.{form}"), "--comments", stdout=io.StringIO()
    )
    call_command("flush", interactive=False)
    imported(path=path)
    assert (exported(), Fund.every.count()) == (before, 4)


def test_three_hundred_taxonomies_come_back_from_an_export(imported, exported, tmp_path):
    names = [f"label {number}" for number in range(300)]
    imported(",".join(["fund_id,policy", *names]), "1,Gold" + ",Yes" * 300)
    before = exported()
    call_command("flush", interactive=False)
    assert counts(imported(path=tmp_path / "export.csv")) == [1, 0, 0, 0]
    assert (exported(), live_taxonomies().count()) == (before, 300)


def test_the_export_says_who_decided_and_when_and_on_request_the_comments(
    imported, exported, user, tmp_path
):
    imported(*LINES)
    ann = user("analyst", "ann")
    decision = set_label(fund("C"), "asset", "Bond", by=ann)
    action = DeskAction.objects.create(fund=fund("C"), user=ann)
    Comment.objects.create(fund=fund("C"), desk_action=action, text="A feeder?")
    row = exported("--comments", with_deciders=True)["C"]
    assert (row["asset_by"], row["fund_comments"]) == ("ann", "ann: A feeder?")
    assert row["asset_at"].startswith(f"{decision.at:%Y-%m-%dT%H:%M:%S}")
    assert (tmp_path / "export.csv").read_bytes().startswith(b"\xef\xbb\xbffund_id,")


def test_the_export_has_the_suggestion_that_pages_show_also_after_a_merge(
    suggested_funds, exported
):
    taxonomy = get_taxonomy("Region")
    for _ in ("as the model gave it", "after a merge"):
        shown = suggestions_for(Fund.objects.values_list("pk", flat=True), active_fits())
        rows, codes = exported(), first_codes()
        assert {
            code: (row["Region_suggested"], row["Region_confidence"]) for code, row in rows.items()
        } == {
            codes[fund_id]: (suggested.category.name, str(suggested.confidence))
            for (fund_id, taxonomy_id), suggested in shown.items()
            if taxonomy_id == taxonomy.pk
        }
        first, second, *_ = get_taxonomy("Region").rules.classes
        edit("Region", Merge((first.name,), second.name))


@pytest.mark.parametrize(
    ("cells", "typed", "above"),
    [
        (["02/06/2025", "06/02/2025", "12/31/2025"], "03/01/2025", "23"),
        (["1.250", "1,25", "2.000,5"], "1.300", "3"),
    ],
)
def test_filters_corrections_and_later_files_read_a_value_in_its_columns_notation(
    imported, user, cells, typed, above
):
    def found(wanted):
        funds = Fund.objects.filter(attribute_filter(get_attribute("AUM"), wanted))
        return "".join(sorted(funds.values_list("share_classes__code", flat=True)))

    imported("fund_id;policy;AUM", *(f"{n};Text {n};{cell}" for n, cell in enumerate(cells, 1)))
    assert (found(cells[0]), found(f">{typed}")) == ("1", above)
    imported("fund_id;policy;AUM", f"4;Text 4;{typed}")
    correct_attribute(fund=fund("2"), name="AUM", text=cells[0], by=user("analyst"))
    assert (found(cells[0]), found(f"{cells[0]}..{typed}")) == ("12", "124")


@pytest.mark.parametrize(
    ("name", "stored", "right", "wrong"),
    [
        ("risk", "4", "7", "99"),
        ("sfdr", "8", "9", "banana"),
        ("SFDR", "Article 8", "Article 6", "Article 7"),
        ("currency", "EUR", "USD", "euros"),
        ("ongoing_costs", "0,75 %", "1,2 %", "120"),
        ("date", "31/12/2026", "01/02/2027", "31/02/2027"),
        ("TER", "0.5", "n/a", "cheap"),
        ("Risk", "High", "Low", None),
    ],
)
def test_a_corrected_fact_is_checked(imported, exported, user, name, stored, right, wrong):
    imported(f"fund_id;policy;{name}", f"1;Gold;{stored}", flags=["--keep", name])
    correct_attribute(fund=fund("1"), name=name, text=right, by=user("analyst"))
    if wrong:
        with pytest.raises(Refused, match=f"cannot be “{wrong}”"):
            correct_attribute(fund=fund("1"), name=name, text=wrong, by=user("analyst"))
    assert exported()["1"][name] == right
