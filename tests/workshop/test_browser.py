from pathlib import Path

from playwright.sync_api import expect

from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, add_taxonomy

REFERENCE_RULES = Path(__file__).parents[2] / "benchmarks" / "reference-rules.yaml"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def apply(page, why=""):
    page.locator("#preview").get_by_label("Reason").fill(why)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tick(page, *names):
    for name in names:
        page.get_by_role("checkbox", name=name, exact=True).check()


def drag_through(page, names):
    """One stroke, which swings through the middle of the board between two classes."""

    def centre(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    first, *others = (centre(button(page, name)) for name in names)
    middle = centre(page.locator(".board"))
    page.mouse.move(*first)
    page.mouse.down()
    for point in others:
        page.mouse.move(*middle)
        page.mouse.move(*point)
    page.mouse.up()


def meaning(rules):
    fates = {c.key: getattr(rules.resolve(c.key), "name", None) for c in rules.categories}
    return fates, set(map(frozenset, rules.links))


def test_the_reference_rules_can_be_entered_in_a_browser(page_as):
    page = page_as("expert")
    for entry in rulesfile.read(REFERENCE_RULES.read_bytes()):
        wanted = rulesfile.to_rules(entry, Rules())
        merges = [item for item in entry.classes if item.merges]
        in_the_data = {c.name for c in wanted.categories} - {item.name for item in merges}
        url = add_taxonomy(entry.name, *sorted(in_the_data)).get_absolute_url()
        for item in merges:
            page.goto(url)
            tick(page, *(source.name for source in item.merges))
            page.get_by_label("Tick classes, and name where they go").fill(item.name)
            button(page, "Merge…").click()
            apply(page)
        if entry.dropped:
            tick(page, *(item.name for item in entry.dropped))
            button(page, "Drop…").click()
            apply(page)
        page.goto(f"{url}links/")
        for chain in entry.links:
            drag_through(page, chain)
            apply(page)
        assert meaning(get_taxonomy(entry.name).rules) == meaning(wanted)


def test_an_expert_sees_the_effect_applies_it_and_undoes_it(suggested_funds, page_as):
    page = page_as("expert")
    page.goto(get_taxonomy("Company size").get_absolute_url())
    tick(page, "Small cap")
    button(page, "Drop…").click()
    preview = page.locator("#preview")
    expect(preview).to_contain_text("16 funds move")
    expect(preview).to_contain_text("Estimate")
    apply(page, why="Too few")
    expect(page.get_by_role("row", name="Small cap")).to_contain_text("need a new label")
    expect(page.get_by_text("which used version 1")).to_be_visible()

    page.get_by_role("link", name="Versions").click()
    expect(page.get_by_role("row", name="Dropped")).to_contain_text("Too few")
    button(page, "Undo…").click()
    apply(page)
    page.get_by_role("link", name="Dropped “Small cap”", exact=True).click()
    expect(page.get_by_role("heading", name="From version 1 to version 2")).to_be_visible()
    assert get_taxonomy("Company size").rules.resolve("smallcap")

    page.get_by_role("link", name="Keywords").click()
    page.get_by_label("Word or phrase").fill("quillfeather")
    expect(page.get_by_text("Found in 26 funds")).to_be_visible()
    page.get_by_label("What it does").select_option("")
    button(page, "Add the keyword").click()
    expect(page.get_by_role("heading", name="is hidden from the model")).to_be_visible()
    assert get_taxonomy("Company size").rules.suppressed == ("quillfeather",)


def test_a_stale_definition_is_refused_and_stays_on_screen(page_as):
    url = add_taxonomy("size", "<b>Large</b>", "Small").get_absolute_url()
    ann, ben = page_as("expert", "ann"), page_as("expert", "ben")
    for page, definition in ((ann, "Over 10 billion."), (ben, "The top hundred.")):
        page.goto(url)
        button(page, "Edit <b>Large</b>").click()
        page.keyboard.type(definition)
    button(ann, "Save").click()
    expect(ann.get_by_role("cell", name="Over 10 billion.")).to_be_visible()
    button(ben, "Save").click()
    expect(ben.get_by_role("dialog").get_by_role("alert")).to_contain_text("by ann")
    expect(ben.get_by_role("textbox", name="Definition")).to_have_value("The top hundred.")


def test_a_file_is_previewed_before_it_is_loaded_and_links_work_by_keyboard(page_as):
    page = page_as("expert")
    page.goto("/taxonomies/")
    page.get_by_label("rules file").set_input_files(rulesfile.PUBLISHED)
    button(page, "Load…").click()
    expect(page.locator("#preview")).to_contain_text("Created, with 26 classes")
    apply(page)
    page.goto(f"{get_taxonomy('geo_area').get_absolute_url()}links/")
    for name in ("Europa", "America del Nord", "Link in this order…"):
        button(page, name).press("Enter")
    apply(page)
    expect(page.locator(".board path")).to_have_count(1)
    assert get_taxonomy("geo_area").rules.linked("europa", "americadelnord")


def test_the_class_dialog_keeps_a_new_name_and_a_new_definition_together(page_as):
    page = page_as("expert")
    page.goto(add_taxonomy("size", "Large", "Small").get_absolute_url())
    button(page, "Edit Large").click()
    page.keyboard.type("Over 10 billion.")
    page.get_by_role("textbox", name="Name Files").fill("small")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already in use")
    page.get_by_role("textbox", name="Name Files").fill("Big")
    with page.expect_navigation():
        button(page, "Save").click()
    saved = get_taxonomy("size").rules.named("Large")
    assert (saved.name, saved.definition) == ("Big", "Over 10 billion.")


def test_conditions_a_hierarchy_themes_and_a_split_can_be_set_up_in_a_browser(page_as):
    add_funds(
        {"policy": name, "name": name, "asset": asset, "rating": "Speculative", "themes": themes}
        for name, asset, themes in [("Odd one", "Equity", "Water; Climate"), ("B", "Bond", "Water")]
    )
    region, page = add_taxonomy("region", "Italy", "France", "Japan"), page_as("expert")
    page.goto(f"{get_taxonomy('rating').get_absolute_url()}structure/")
    tick(page, "Bond")
    page.get_by_label("Class of the other funds").fill("Not applicable")
    button(page, "Set the condition…").click()
    expect(page.locator("#preview").get_by_role("row", name="Odd one")).to_contain_text("Equity")
    apply(page)
    expect(page.get_by_role("link", name="1 stored label")).to_be_visible()

    page.goto(f"{get_taxonomy('themes').get_absolute_url()}structure/")
    button(page, "Allow several…").click()
    apply(page)

    page.goto(region.get_absolute_url())
    tick(page, "Italy", "France")
    page.get_by_label("Tick classes, and name where they go").fill("Europe")
    button(page, "Put under it…").click()
    apply(page)
    button(page, "Edit Italy").click()
    for label, text in (("Code", "IT"), ("Another language", "it"), ("In that language", "Italia")):
        page.get_by_role("textbox", name=label).fill(text)
    button(page, "See the effect…").click()
    apply(page)
    button(page, "Edit Japan").click()
    page.get_by_role("dialog").get_by_text("Split this class").click()
    page.get_by_role("textbox", name="Split into").fill("Tokyo\nOsaka")
    button(page, "Split…").click()
    apply(page)
    page.get_by_role("link", name="Near-miss links").click()
    button(page, "Link all siblings…").click()
    apply(page)

    _, rating, themes, region = (
        rulesfile.to_entry(name, get_taxonomy(name).rules).model_dump(exclude_defaults=True)
        for name in ("asset", "rating", "themes", "region")
    )
    assert (rating["applies_when"], rating["otherwise"]) == ({"asset": ["Bond"]}, "Not applicable")
    assert themes["multiple"] and themes["classes"] == [{"name": "Water"}, {"name": "Climate"}]
    assert region["links"] == [["Italy", "France"]]
    assert region["classes"][:3] == [
        {"name": "Italy", "code": "IT", "parent": "Europe", "names": {"it": "Italia"}},
        {"name": "France", "parent": "Europe"},
        {"name": "Japan", "split_into": ["Tokyo", "Osaka"]},
    ]
