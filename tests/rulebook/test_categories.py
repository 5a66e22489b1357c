import pytest
from django.core.management import CommandError

from kiidweb.autoaccept.selectors.savings import forecast, savings_so_far
from kiidweb.autoaccept.selectors.status import AutoAcceptStatus
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Outcome
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.desk.selectors.queues import MISFITS
from kiidweb.taxonomy.edits import Merge
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.taxonomy.structure import When
from kiidweb.taxonomy.table_edits import SetRule
from kiidweb.workshop.selectors.figures import class_figures
from tests.builders import edit, set_label
from tests.releases.steps import release
from tests.rulebook.steps import CATEGORIES, column, fund, import_funds, load_categories
from tests.transfer.steps import undo

LEGACY = """fund_id,name,company,policy,category
X,Ex,Acme,It buys shares and hedges them.,Hedged equity funds
Y,Why,Bell,It lends for a few months.,Short bonds
"""


def cells(code, *headings):
    return tuple(column(heading)[code] for heading in headings)


def test_the_one_most_specific_category_is_derived_and_a_tie_is_left_open(categorised):
    assert column("category") == {
        "A": "Equity funds",
        "AH": "Hedged equity funds",
        "B": "",
        "F": "Equity funds",
        "M": "Cautious funds",
    }
    edit("category", Merge(("Short bonds", "Long bonds"), "Bonds"))
    assert cells("B", "category", "category_source") == ("Bonds", "rule")


def test_no_labels_or_model_are_asked_for_where_a_category_table_decides(categorised):
    status = AutoAcceptStatus.of(get_taxonomy("category"))
    assert ("needs no model" in status.why_not, status.more_labels) == (True, 0)
    assert not [each for each in Overview().concerns if "category" in each.text]


def test_a_class_counts_the_funds_that_the_category_table_puts_in_it(categorised):
    figures = {each.name: each for each in class_figures(get_taxonomy("category"), None)}
    assert (figures["Cautious funds"].funds, figures["Cautious funds"].houses) == (1, 1)
    assert figures["Short bonds"].funds == 0


def test_the_forecast_counts_the_funds_that_rules_have_finished(ruled):
    edit("profile", When({"asset": ("Mixed",)}))
    edit("sector", When({"asset": ("Equity",)}))
    so_far = savings_so_far()
    assert (so_far.need_nobody, so_far.funds) == (3, 4)  # The feeder's text names no sector.
    assert forecast(dict.fromkeys(live_taxonomies(), 0.98)) == so_far


def test_a_general_category_waits_for_the_class_that_could_make_it_specific(categorised):
    import_funds("fund_id,equity_max\nM,60\n")
    assert column("category")["M"] == ""
    import_funds("fund_id,profile\nM,Bold\n")
    assert column("category")["M"] == "Mixed funds"


@pytest.mark.parametrize("table_first", [True, False])
def test_a_column_of_categories_fills_in_their_classes_with_one_undo(db, table_first):
    import_funds("".join(line.rpartition(",")[0] + "\n" for line in LEGACY.splitlines()))
    if table_first:
        load_categories(CATEGORIES)
    batch = import_funds(LEGACY, "--label=category")
    load_categories(CATEGORIES)
    assert cells("X", "asset", "hedging") == ("Equity", "Hedged")
    assert cells("Y", "asset", "hedging") == ("Bond", "")
    assert ground_truth(get_taxonomy("asset")) == {fund("X").pk: "equity", fund("Y").pk: "bond"}
    undo(batch)
    assert not any(column("asset").values())


def test_a_contradiction_is_queued_listed_and_not_released(categorised, user):
    import_funds("fund_id,asset,category\nB,Bond,Equity funds\n")
    assert cells("B", "asset", "category") == ("Bond", "")
    assert MISFITS.count(user("analyst")) == 1
    assert release("create", "May", "--dry-run")["contradictory"] == 1


def test_a_files_class_does_not_replace_what_a_persons_category_fixes(categorised, user):
    set_label(fund("B"), "category", "Long bonds", user("analyst"))
    import_funds("fund_id,asset\nB,Equity\n")
    assert cells("B", "asset", "category") == ("Bond", "Long bonds")
    assert MISFITS.count(user("analyst")) == 1


def test_picking_a_category_replaces_the_classes_that_go_against_it(categorised, user):
    set_label(fund("B"), "asset", "Bond", user("analyst"))
    picked = set_label(fund("B"), "category", "Cautious funds", user("analyst"))
    assert cells("B", "asset", "profile", "category") == ("Mixed", "Cautious", "Cautious funds")
    undo_labels(changeset=picked, by=user("analyst"))
    assert cells("B", "asset", "asset_source", "category") == ("Bond", "person", "")


def test_one_save_cannot_give_a_category_and_a_class_that_contradict_each_other(categorised):
    asset, category = get_taxonomy("asset"), get_taxonomy("category")
    decisions = [
        Decision(fund("B").pk, asset.pk, "bond", 0),
        Decision(fund("B").pk, category.pk, "equityfunds", 0),
    ]
    with pytest.raises(Refused, match="does not allow that category"):
        record_labels(decisions=decisions, by=None)


def test_a_rule_may_give_the_category_which_then_fills_in_open_classes(categorised):
    import_funds("fund_id,equity_max\nM,60\n")
    edit("category", SetRule("Dale is careful", "Cautious funds", {"company": "Dale"}))
    assert cells("M", "category", "profile") == ("Cautious funds", "Cautious")
    assert ground_truth(get_taxonomy("profile")) == {}


def test_classes_that_fit_no_category_are_queued_and_shown(categorised, user, api):
    import_funds("fund_id,asset\nB,Commodity\n")
    assert MISFITS.count(user("analyst")) == 1
    found = api("manager").get("/api/categories/?taxonomy=category").json()
    assert found["gaps"] == [{"classes": {"asset": "Commodity", "hedging": "Unhedged"}, "funds": 1}]
    small = [each["name"] for each in found["categories"] if each["too_small"]]
    assert small == ["Equity funds", "Hedged equity funds", "Cautious funds"]


def test_a_category_lists_its_rules_members_and_moves(categorised, api):
    import_funds("fund_id,hedged\nAH,no\n")
    address = "/api/categories/category/?taxonomy=category&name=Equity funds"
    found = api("manager").get(address).json()
    assert [rule["name"] for rule in found["rules"]] == ["Stated equity", "Other classes"]
    assert [member["id"] for member in found["members"]] == ["A", "AH", "F"]
    assert (found["moves"][0]["id"], found["moves"][0]["before"]) == ("AH", "Hedged equity funds")
    assert "hedging “Unhedged” (rule “Other classes”)" in found["moves"][0]["why"]


def test_picking_a_category_leaves_an_imported_class_that_fits_it(categorised):
    import_funds("fund_id,asset\nB,Bond\n")
    set_label(fund("B"), "category", "Long bonds")
    assert cells("B", "asset", "asset_source") == ("Bond", "import")
    assert not Outcome.objects.exclude(conflict="").exists()


def test_a_file_adds_no_category_that_the_table_lacks(categorised):
    [remark] = import_funds("fund_id,category\nB,Long-dated bonds\n")["remarks"]
    assert ("has no class" in remark["reason"], column("category")["B"]) == (True, "")


def test_a_misspelt_class_in_a_category_table_is_refused(categorised):
    with pytest.raises(CommandError, match="Did you mean “Equity”"):
        load_categories(CATEGORIES + "Other funds,Equty,,\n")
