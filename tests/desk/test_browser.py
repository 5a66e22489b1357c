import re

from playwright.sync_api import expect

from kiidweb.corpus.models import UNSTATED, Fund, Label, ReviewPolicy
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, demo_rows, edit, label_of, set_label
from tests.review.desks import ASSET, catch_up, give_new_text


def on_screen(page):
    return Fund.objects.get(pk=page.locator(".fund-card").get_attribute("data-fund"))


def shows(page, fund):
    page.wait_for_load_state("networkidle")
    return page.locator(f'.fund-card[data-fund="{fund.pk}"]').count() > 0


def open_desk(page, query=""):
    page.goto(f"/review/{query}")
    return on_screen(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose(page, typed):
    press(page, "/")
    page.keyboard.type(typed)
    press(page, "Enter")


def finish(page, key="Enter"):
    """Press the key that ends a fund, and wait until that is saved."""
    with page.expect_response("**/save/"):
        press(page, key)
    expect(page.locator("#saved")).to_have_text(re.compile("All saved|sent for approval"))
    expect(page.locator("#desk")).not_to_have_attribute("inert", "")


def test_enter_confirms_the_sure_suggestions_only_and_undo_takes_them_back(
    suggested_funds, page_as
):
    page = page_as("analyst")
    fund = open_desk(page)
    fits = active_fits()
    sure = {
        taxonomy: suggested.category.key
        for (_, taxonomy), suggested in suggestions_for([fund.pk], fits).items()
        if suggested.confidence >= 0.7 and not fund.labels.filter(taxonomy=taxonomy).exists()
    }
    expect(page.locator(".focused")).to_contain_text("weak guess")
    lit = page.locator(".lit").all_text_contents()
    press(page, "j")
    assert [] != lit != page.locator(".lit").all_text_contents()

    finish(page)
    decided = Label.objects.filter(fund=fund, source="person")
    assert dict(decided.values_list("taxonomy", "category")) == sure != {}
    assert on_screen(page) != fund

    press(page, "u")
    expect(page.locator(".fund-card h2").first).to_have_text(fund.name)
    assert not decided.exists()
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_keys_pick_search_and_skip_while_a_colleague_gets_other_funds(few_funds, page_as):
    edit("asset", edits.Add("Sustainable index 1", "Tracks a screened index."))
    ann, ben = page_as("analyst", "ann"), page_as("analyst", "ben")
    with ann.expect_response("**/similar/*/"):
        first = open_desk(ann)
    ann.wait_for_load_state("networkidle")
    last = open_desk(ben)
    assert (first, last) == (few_funds[2], few_funds[4])

    choose(ann, "Sustainable index 1")  # Most of these letters are shortcuts.
    expect(ann.locator(".definition")).to_contain_text("Tracks a screened index.")
    finish(ann)
    press(ann, "2", "0")
    finish(ann)
    finish(ben, "s")

    assert label_of(first, "asset") == "Sustainable index 1"
    assert few_funds[3].labels.get().category == UNSTATED
    ben.get_by_role("button", name="Bring back").wait_for()
    assert label_of(last, "asset") is None


def test_a_failed_save_is_shown_outlives_the_tab_and_is_sent_again(few_funds, page_as):
    page = page_as("analyst")
    fund = open_desk(page)
    page.route("**/save/", lambda route: route.abort())
    press(page, "1", "Enter")
    expect(page.locator("#failures")).to_contain_text(f"Not saved: {fund.name}")

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#failures")).to_contain_text(f"Not saved: {fund.name}")
    assert label_of(fund, "asset") is None
    page.unroute("**/save/")
    press(page, "r")
    expect(page.locator("#saved")).to_have_text("All saved")
    assert label_of(fund, "asset") == "Equity"


def test_the_second_of_two_saves_is_refused_and_shown_the_first(few_funds, page_as):
    ann, ben = page_as("analyst", "ann"), page_as("analyst", "ben")
    fund = open_desk(ann)
    open_desk(ben, f"?fund={fund.pk}")
    expect(ben.locator("[data-held]")).to_contain_text("ann has this fund open")
    press(ben, "2")
    finish(ben)
    press(ann, "1", "Enter")
    expect(ann.locator("#failures")).to_contain_text("ben set asset to “Bond”")
    press(ann, "r")
    expect(ann.locator(".option:has(:checked)")).to_contain_text("Bond")
    expect(ann.locator("#failures")).to_be_empty()


def test_one_key_decides_near_identical_funds_and_one_undo_takes_all_back(db, page_as):
    text = demo_rows()[0]["policy"]
    rows = [
        {"policy": f"{text} Series {n}.", "asset": label}
        for n, label in enumerate(["", "", "Bond"])
    ]
    fund, twin, labelled, _, other = add_funds(
        [*rows, {"policy": "Gold.", "asset": "Equity"}, {"policy": text[:200], "asset": ""}]
    )
    catch_up()
    page = page_as("analyst")
    open_desk(page)
    expect(page.locator(".similar")).to_contain_text("Bond")
    press(page, "2", "a")
    expect(page.locator(".twin ins")).to_have_text("1.")
    finish(page)
    assert [label_of(f, "asset") for f in (fund, twin, labelled, other)] == [
        "Equity",
        "Equity",
        "Bond",
        None,
    ]
    assert on_screen(page) == other
    colleague = page_as("analyst", "ben")
    open_desk(colleague, f"?fund={twin.pk}")
    expect(colleague.locator(".option:has(:checked)")).to_contain_text("Equity")

    press(page, "u")
    expect(page.locator("#toasts")).to_contain_text("Undone")
    assert label_of(twin, "asset") is None


def test_second_opinions_and_questions_reach_the_expert(few_funds, page_as):
    ann, ben, eva = page_as("analyst", "ann"), page_as("analyst", "ben"), page_as("expert", "eva")
    eva.goto("/queues/")
    eva.get_by_label("Share of funds").fill("100")
    eva.get_by_role("button", name="Set the share").click()
    expect(eva.get_by_text("100% of decided funds")).to_be_visible()

    disputed = open_desk(ann)
    press(ann, "1")
    finish(ann)
    press(ann, "e")
    ann.keyboard.type("Is a convertible a bond?")
    finish(ann)
    assert open_desk(ben, "?queue=second") == disputed
    expect(ben.locator(".taxonomy :checked")).to_have_count(0)
    press(ben, "2")
    finish(ben)

    open_desk(eva, "?queue=expert")
    expect(eva.locator(".why")).to_contain_text("Is a convertible a bond?")
    press(eva, "2")
    finish(eva)
    expect(eva.locator(".why")).to_contain_text("ann said “Equity” and ben said “Bond”")
    choose(eva, "Bond")
    finish(eva)
    assert label_of(disputed, "asset") == "Bond"
    eva.goto("/queues/")
    expect(eva.get_by_role("row", name=re.compile("^asset 1 0%"))).to_be_visible()


def test_an_expert_switches_auto_accept_on_and_an_analyst_audits_it(suggested_funds, page_as):
    eva, ann = page_as("expert", "eva"), page_as("analyst", "ann")
    eva.goto("/auto-accept/")
    row = eva.get_by_role("row", name=ASSET).first
    row.get_by_role("spinbutton").fill("90")
    expect(row).to_contain_text("funds that no person or file has labelled")
    row.get_by_role("button", name="Switch on").click()
    expect(eva.get_by_text("Auto-accept is on")).to_be_visible()
    eva.goto("/queues/")  # Left open, the page would reload by itself when its job ends.
    catch_up()

    fund = open_desk(ann, "?queue=audit")
    expect(ann.locator(".taxonomy :checked, .lit, .similar")).to_have_count(0)
    choose(ann, label_of(fund, ASSET))
    finish(ann)
    eva.goto("/auto-accept/")
    expect(eva.get_by_role("row", name=ASSET).last).to_contain_text("2.5% to 100.0%")
    eva.once("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name="Withdraw all").click()
    expect(eva.get_by_text("Labels withdrawn")).to_be_visible()
    assert not Label.objects.filter(source="model").exists()


def test_each_queue_says_why_and_hands_a_fund_to_one_analyst(db, page_as):
    rows = demo_rows()
    for row in [row for row in rows if row[ASSET] == "Bond" and "Bond" in row["name"]][:3]:
        row[ASSET] = "Equity"
    funds = add_funds(rows)
    edit("Region", edits.SetKeyword("euro area", "North America"))
    for fund in funds[:4]:
        give_new_text(fund, f"{fund.policy.text} Dealing is daily.")
    catch_up()
    ann, ben = page_as("analyst", "ann"), page_as("analyst", "ben")
    ann.goto("/funds/?taxonomy=Region&label=Europe")
    ann.get_by_label("Name this filter").fill("European funds")
    ann.get_by_role("button", name="Save as a queue").click()

    for queue, reason, in_doubt in [
        ("Suspect labels", "a serious mistake", ASSET),
        ("Keyword conflicts", "“euro area” points to North America", "Region"),
        ("Most useful to learn from", "“", ""),
        ("Changed text", re.compile("new text suggests|text has changed"), ""),
        ("European funds", "matches the saved filter", ""),
    ]:
        for page in (ben, ann):
            page.goto("/queues/")
        ann.get_by_role("link", name=queue).first.click()
        fund = on_screen(ann)
        expect(ann.locator(".why")).to_contain_text(reason)
        expect(ann.locator(".focused")).to_contain_text(in_doubt)
        ben.get_by_role("link", name=queue).first.click()
        assert not shows(ben, fund)
        finish(ann)
        assert not shows(ann, fund)


def test_an_unseen_combination_that_one_analyst_mends_is_gone_for_the_other(db, page_as):
    rows = demo_rows()
    wrong = next(n for n, row in enumerate(rows) if row[ASSET] == "Bond" and "Bond" in row["name"])
    rows[wrong][ASSET] = "Equity"
    fund = add_funds(rows)[wrong]
    catch_up()
    ann, ben = page_as("analyst", "ann"), page_as("analyst", "ben")
    open_desk(ann, f"?queue=combinations&fund={fund.pk}")
    expect(ann.locator(".why")).to_contain_text("Equity")
    ann.locator(".taxonomy", has_text=ASSET).get_by_text(ASSET).first.click()
    choose(ann, "Bond")
    finish(ann)
    assert label_of(fund, ASSET) == "Bond"
    ben.goto("/review/?queue=combinations")
    assert not shows(ben, fund)


def test_picks_and_undo_outlast_a_visit_to_the_details_and_every_press_undoes(db, page_as):
    labels = ["", "", "", "", "Equity", "Bond"]
    funds = add_funds({"policy": f"Policy {n}.", "asset": label} for n, label in enumerate(labels))
    page = page_as("analyst")
    open_desk(page)
    for _ in range(3):
        press(page, "1")
        finish(page)
    press(page, "2")
    page.get_by_role("link", name="History and details").click()
    page.get_by_role("link", name="Open on the desk").wait_for()
    page.go_back()
    expect(page.locator(".option:has(:checked)")).to_contain_text("Bond")
    assert on_screen(page) == funds[3]

    press(page, "u", "u", "u")
    expect(page.locator(".fund-card h2").first).to_have_text(funds[0].name)
    assert [label_of(fund, "asset") for fund in funds[:4]] == [None] * 4


def test_look_again_marks_every_label_that_changed(db, page_as):
    blank, known = dict.fromkeys("abc", ""), dict.fromkeys("abc", "Yes")
    fund, _ = add_funds([{"policy": "One.", **blank}, {"policy": "Two.", **known}])
    page = page_as("analyst")
    open_desk(page)
    for name in "ab":
        set_label(fund, name, "Yes")
    press(page, "0", "j", "0", "Enter")
    expect(page.locator("#failures")).to_contain_text("since you looked")
    press(page, "r")
    expect(page.locator("[data-changed]:visible")).to_have_count(2)
    expect(page.locator("[data-status=saving]")).to_have_attribute("aria-label", "c")


def test_picks_outlast_a_page_change_in_a_queue_that_was_opened_from_queues(few_funds, page_as):
    give_new_text(few_funds[4], "A new policy.")
    page = page_as("analyst")
    picked = page.locator(".option:has(:checked)")
    page.goto("/queues/")
    page.get_by_role("link", name="Changed text").click()
    assert on_screen(page) == few_funds[4]
    press(page, "2")
    page.get_by_role("link", name="Queues").click()
    page.get_by_role("link", name="Desk", exact=True).click()
    expect(picked).to_contain_text("Bond")
    expect(page.get_by_label("Queue", exact=True)).to_have_value("changed")

    assert open_desk(page, f"?fund={few_funds[2].pk}") == few_funds[2]
    expect(picked).to_have_count(0)
    open_desk(page, "?queue=changed&taxonomy=")
    expect(picked).to_contain_text("Bond")


def test_only_saved_answers_count_as_done_and_a_proposal_is_announced(few_funds, page_as):
    ReviewPolicy.objects.create(taxonomy=get_taxonomy("asset"), approve_all=True)
    page = page_as("analyst")
    open_desk(page)
    finish(page)
    expect(page.locator("#tally")).to_have_text("0 of 3 done · 1 left open")
    press(page, "1", "Enter")
    expect(page.locator("#saved")).to_have_text("1 change sent for approval")
    expect(page.locator("#toasts")).to_contain_text("asset takes effect once a colleague approves")
    expect(page.locator("#tally")).to_have_text("1 of 3 done · 1 left open")
    press(page, "u")
    expect(page.locator("#saved")).to_have_text("All saved")
    expect(page.locator("#tally")).to_have_text("0 of 3 done · 1 left open")


def test_every_class_of_a_small_taxonomy_has_a_number_after_the_guesses(suggested_funds, page_as):
    page, region = page_as("analyst"), get_taxonomy("Region")
    fund = next(f for f in suggested_funds if not label_of(f, "Region"))
    names = [category.name for category in region.rules.outline]
    assert 3 < len(names) <= 9
    open_desk(page, f"?fund={fund.pk}&taxonomy={region.pk}")
    offered = page.locator(".focused .option:visible span").all_inner_texts()
    assert sorted(offered) == sorted(names)
    assert offered[0] == suggestions_for([fund.pk], active_fits())[fund.pk, region.pk].category.name
    press(page, str(len(names)))
    finish(page)
    assert label_of(fund, "Region") == offered[-1]
