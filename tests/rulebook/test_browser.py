import csv

from playwright.sync_api import expect

from kiidweb.corpus.models import Label
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_taxonomy
from tests.releases.steps import command, release, written
from tests.rulebook.steps import column, fund, import_funds, load_rules

FIVE_RULES = [
    ("asset", "A feeder follows its master", "(master)", {"feeder": "yes"}),
    ("asset", "AMF equity", "Equity", {"stated_class": "Actions*"}),
    ("region", "MSCI EMU", "Euro area", {"benchmark_index": "MSCI EMU*"}),
    ("hedging", "Hedged share class", "Hedged", {"hedged": "yes"}),
    ("profile", "Up to 35% in shares", "Cautious", {"equity_max": "0..35"}),
]
CLASSES = {
    "asset": ["Equity", "Other"],
    "region": ["Euro area", "Elsewhere"],
    "hedging": ["Hedged", "Unhedged"],
    "profile": ["Cautious", "Bold"],
    "category": [],
}
DEFAULTS = "Anything else,region,Elsewhere\nNot hedged,hedging,Unhedged\nMore shares,profile,Bold\n"
CATEGORIES = """category,asset,region,hedging,profile
Equity,Equity,,Unhedged,
Euro area equity,Equity,Euro area,Unhedged,
Cautious,Other,,Unhedged,Cautious
Other,Other,,Unhedged,
Hedged,,,Hedged,
"""


def write_rule(page, taxonomy, name, gives, cells):
    page.goto(f"/taxonomies/{get_taxonomy(taxonomy).pk}/rules/")
    page.get_by_role("link", name="Add a rule").click()
    page.get_by_label("Name", exact=True).fill(name)
    for line, (heading, cell) in enumerate(cells.items(), 1):
        page.get_by_label(f"Input {line}").select_option(heading)
        page.get_by_label(f"Value {line}").fill(cell)
    page.get_by_label("It gives").select_option(gives)
    expect(page.get_by_label("What the rule would do")).to_contain_text("It matches")
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_role("rowheader", name=name)).to_be_visible()


def load_table(page, label, text):
    sheet = {"name": "table.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label(label, exact=True).set_input_files(sheet)
    page.get_by_role("button", name="Load…").click()
    expect(page.get_by_role("button", name="Apply")).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Apply").click()


def test_five_rules_and_a_category_table_take_the_kids_to_a_release(reference, page_as, api):
    command("import", *sorted((reference / "kid").glob("*.pdf")), reference / "kid" / "more")
    release("create", "Before")
    for name, classes in CLASSES.items():
        add_taxonomy(name, *classes)
    page = page_as("expert")
    for rule in FIVE_RULES:
        write_rule(page, *rule)
    sheet = page.request.get("/rules/file/?as=csv").text().lstrip("\ufeff")
    blanks = "," * (sheet.splitlines()[0].count(",") - 2)
    load_table(page, "Decision table", sheet + DEFAULTS.replace("\n", f"{blanks}\n"))
    page.goto(f"/taxonomies/{get_taxonomy('category').pk}/categories/")
    load_table(page, "Category table", CATEGORIES)

    # An analyst's part: the asset class of the funds whose KID states none.
    asset, client = get_taxonomy("asset"), api("analyst")
    with (reference / "kid" / "rule-facts.csv").open(encoding="utf-8") as file:
        least = {row["isin"]: row["equity_min"] for row in csv.DictReader(file)}
    isins = column("isin")
    for pk, code in {
        fund(code).pk: code for code, name in column("asset").items() if not name
    }.items():
        is_equity = least.get(isins[code], "").isdigit() and int(least[isins[code]]) >= 60
        label = {
            "fund": pk,
            "taxonomy": asset.name,
            "name": "Equity" if is_equity else "Other",
            "revision": 0,
        }
        assert client.post("/api/labels/", {"labels": [label]}, format="json").status_code < 300
    page.reload()
    page.get_by_role("link", name="Hedged", exact=True).click()
    expect(page.get_by_role("link", name="Hedged share class")).to_be_visible()

    release("create", "After")
    lines = written("diff", "Before", "After", "--output", ...).decode("utf-8-sig")
    cells = [row for row in csv.DictReader(lines.splitlines(True)) if row["taxonomy"] == "category"]
    assert len(cells) == len(isins)
    assert all(row["cause"] == "rule" for row in cells)
    assert all("(rule “" in row["why"] or "(person)" in row["why"] for row in cells)
    categories = {row["isin"]: row["after"] for row in cells}
    assert (categories["IE00058MW3M8"] == "Hedged") != (categories["IE000KXCEXR3"] == "Hedged")
    assert {"Equity", "Euro area equity", "Cautious", "Other", "Hedged"} == set(categories.values())


def test_the_desk_shows_what_a_pick_does_and_saves_only_the_pick(categorised, page_as):
    import_funds("fund_id,name,company,policy,equity_max\nN,New,Eve,It does not say much.,20\n")
    load_rules("rule,taxonomy,class\n,sector,\n")
    page = page_as("analyst")
    page.goto(f"/review/?fund={fund('N').pk}")
    asset, profile, category = (
        page.get_by_role("radiogroup", name=name) for name in ("asset", "profile", "category")
    )

    asset.get_by_role("radio", name="Bond").click()
    expect(category.locator(".option span")).to_have_text(["Short bonds", "Long bonds"])
    asset.get_by_role("radio", name="Mixed").click()
    expect(profile).to_contain_text(
        "Rule “Few shares”: asset is “Mixed”, Maximum in equities is “20%”."
    )
    expect(category.get_by_role("radio", name="Cautious funds")).to_be_checked()

    category.click()
    page.keyboard.press("/")
    page.keyboard.type("long")
    page.keyboard.press("Enter")
    expect(asset.get_by_role("radio", name="Bond")).to_be_checked()
    with page.expect_response("**/review/save/"):
        page.keyboard.press("Enter")
    assert list(Label.objects.values_list("category", flat=True)) == ["longbonds"]
    assert column("asset")["N"] == "Bond"
    page.goto(fund("A").get_absolute_url())
    expect(page.get_by_text("AH: Hedged equity funds.")).to_be_visible()
