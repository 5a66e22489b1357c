import re

from playwright.sync_api import expect

from kiidweb.augments.models import AugmentBatch
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.snapshots import Snapshot
from tests.builders import run_jobs


def test_from_a_plan_to_a_run_that_used_the_approved_samples(region, page_as):
    page = page_as("expert")
    page.goto("/augments/")
    page.get_by_role("link", name="Region", exact=True).click()
    page.get_by_label("Method").select_option("gpt1")
    expect(page.get_by_text("An admin can set one up")).to_be_visible()
    page.get_by_label("Method").select_option("sta")
    expect(page.get_by_text("keeps those that identify the class")).to_be_visible()
    page.get_by_role("button", name=re.compile(r"Make \d+ samples")).click()
    expect(page.get_by_text("Waiting to start")).to_be_visible()
    run_jobs()

    cards = page.locator(".sample")
    expect(cards.first.locator(".policy .gold").first).to_be_visible()
    for key in "arru":
        page.keyboard.press(key)
    expect(page.get_by_text("Undid your last decision")).to_be_visible()
    expect(cards.nth(2)).to_have_class(re.compile("current"))
    page.keyboard.press("e")
    cards.nth(2).get_by_role("textbox").fill("Buys shares across Asia and the Pacific.")
    page.keyboard.press("Control+Enter")
    expect(cards.nth(2)).to_have_attribute("data-status", "approved")
    expect(cards.nth(2)).to_contain_text("edited")
    batch = AugmentBatch.objects.get()
    assert [s.status for s in batch.samples.all()[:3]] == ["approved", "rejected", "approved"]
    page.get_by_role("button", name=re.compile(r"Approve all \d+ unflagged")).click()
    expect(page.get_by_role("button", name="Approve all 0 unflagged")).to_be_disabled()

    page.get_by_role("link", name="Did it help?").click()
    page.get_by_role("button", name="Measure").click()
    expect(page.get_by_text("Waiting to start")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("that the model finds")).to_be_visible()
    page.get_by_text("How this is worked out").click()
    expect(page.get_by_role("row", name="Adding class weights, with no batch")).to_be_visible()
    assert not Snapshot.fetch(active_fit(region).run.snapshot_file).taxonomies["region"].augments

    page.get_by_role("button", name="Switch on for training").click()
    expect(page.get_by_role("button", name="Switch off")).to_be_visible()
    run_jobs()
    fit = active_fit(region)
    approved = sorted(sample.text for sample in batch.samples.filter(status="approved"))
    frozen = Snapshot.fetch(fit.run.snapshot_file).taxonomies["region"].augments
    assert sorted(augment["policy"] for augment in frozen) == approved
    assert sum(row["augments"] for row in fit.classes.values()) == len(approved) > 2


def test_undo_takes_back_the_last_decision_when_an_earlier_one_is_slow(batch, page_as):
    page, held = page_as("expert"), []
    page.goto(batch.get_absolute_url())
    page.route("**/samples/*/", lambda route: held.append(route), times=1)
    for key in "aru":
        page.keyboard.press(key)
    page.wait_for_timeout(500)  # Long enough for the second to overtake, if it could.
    assert not batch.decisions.exists()
    held[0].continue_()
    expect(page.get_by_text("Undid your last decision")).to_be_visible()
    assert [sample.status for sample in batch.samples.all()[:2]] == ["approved", "pending"]


def test_a_lasso_decides_samples_and_a_click_opens_one(batch, page_as):
    page = page_as("expert")
    page.goto(f"/augments/{batch.pk}/diagnostics/")
    area = page.locator(".nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    left, top = box["x"] + 2, box["y"] + 2
    right, bottom = left + box["width"] - 4, top + box["height"] - 4
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in ((left, bottom), (right, bottom), (right, top)):
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    expect(page.locator("output")).to_have_text(f"{batch.planned} selected")
    page.keyboard.press("r")
    expect(page.get_by_text(f"Rejected {batch.planned} samples.")).to_be_visible()

    # Samples are drawn after the five classes' real funds.
    point = page.locator(".scatterlayer .trace").nth(5).locator(".point").first
    point.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("Sample")
    point.click(force=True)
    expect(page).to_have_url(re.compile(r"/augments/samples/\d+/"))
    expect(page.locator(".sample")).to_contain_text("Rejected")


def test_approve_takes_the_edit_in_progress(batch, page_as):
    page = page_as("expert")
    page.goto(batch.get_absolute_url())
    card = page.locator(".sample").first
    card.get_by_role("button", name="Edit").click()
    card.get_by_role("textbox").fill("Buys shares across Asia.")
    card.get_by_role("button", name=re.compile("^Approve")).click()
    expect(card).to_contain_text("Approved")
    assert batch.samples.first().text == "Buys shares across Asia."


def test_the_cap_outlasts_changes_to_the_plan(region, llm, page_as):
    page = page_as("expert")
    page.goto(f"/augments/taxonomies/{region.pk}/?method=gpt1")
    cap = page.get_by_label("Most tokens to spend from now on")
    for typed, method in (("3000", "gpt2"), ("4000", "eda")):
        cap.fill(typed)
        page.get_by_label("Seed").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("[type=hidden][name=seed]")).to_have_value(typed)
        for each in (method, "gpt1"):
            page.get_by_label("Method").select_option(each)
            expect(page.locator("[type=hidden][name=method]")).to_have_value(each)
        expect(cap).to_have_value(typed)
