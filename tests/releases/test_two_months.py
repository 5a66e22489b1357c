"""Two months of a team of three, in the browser: Eva imports and signs, Ann and Ben decide."""

from django.core.management import call_command
from playwright.sync_api import expect

from kiidweb.batches.models import Batch
from kiidweb.corpus.models import Release
from kiidweb.runs.services.pruning import prune_models
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import run_jobs, undo_edit
from tests.desk.test_browser import choose, finish, on_screen, press
from tests.releases.steps import HEADER, NO_TRAINING, changes, file_of, fund, row, written
from tests.system.test_backup import empty
from tests.workshop.test_browser import apply, button, tick

MARCH = [
    *(row(1, "Equity", "Small"), row(2, "Equity", "Mid"), row(3, "Equity", "Large")),
    *(row(4, "Bond", "Large"), row(5, "Equity"), row(6, "Bond")),
]
APRIL = [row(4, "Equity", "Large"), row(7, "Bond", "Small")]


def after_its_jobs(page):
    """A page that shows a job reloads when it ends, so it is left while they run."""
    address = page.url
    page.goto("about:blank")
    run_jobs(skip=NO_TRAINING)
    page.goto(address)


def submit(page, name):
    with page.expect_navigation():
        button(page, name).click()


def import_rows(page, name, rows):
    content = "\n".join([HEADER, *rows]).encode()
    page.goto("/imports/")
    page.locator("[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )
    for step in ("Upload and preview", "Import"):
        submit(page, step)
        after_its_jobs(page)


def approve(page, change):
    page.goto("/approvals/")
    expect(page.locator(".decisions")).to_contain_text(change)
    with page.expect_navigation():
        press(page, "Enter")


def sign(page, name):
    page.goto("/releases/new/")
    page.get_by_label("Name").fill(name)
    submit(page, "Sign and release")
    after_its_jobs(page)
    page.get_by_role("link", name=name, exact=True).click()


def download(page):
    with page.expect_download() as started:
        button(page, "CSV").click()
    return started.value.path().read_bytes()


def test_two_months_are_released_and_every_change_between_them_is_explained(db, page_as, tmp_path):
    eva, ann, ben = page_as("expert", "eva"), page_as("analyst", "ann"), page_as("analyst", "ben")
    import_rows(eva, "march.csv", MARCH)
    eva.get_by_role("link", name="Make a batch").click()
    eva.get_by_label("Batch name").fill("March")
    submit(eva, "Make the batch")
    eva.goto("/review-rules/")
    eva.get_by_label("Approve everything in size").check()
    eva.get_by_label("Approve changes of a released class in asset").check()
    submit(eva, "Save")

    decided = set()
    for analyst, colleague in ((ann, ben), (ben, ann)):
        analyst.goto("/review/?queue=mine")
        decided.add(on_screen(analyst))
        choose(analyst, "Large")
        finish(analyst)
        eva.goto("/releases/new/")
        expect(eva.get_by_role("row", name="Unapproved size")).to_contain_text("1 fund")
        approve(colleague, "No label → Large")
    assert decided == {fund(5), fund(6)}
    sign(eva, "March")
    march = download(eva)
    assert Batch.objects.get().finished_at
    assert [own["size"] for own in file_of("March").values()] == ["Small", "Mid", *["Large"] * 4]

    import_rows(eva, "april.csv", APRIL)
    approve(ann, "Bond → Equity")
    approve(ann, "No label → Small")
    for number, reason in ((3, "It buys smaller firms."), (1, "Nobody approves this one.")):
        ann.goto(fund(number).get_absolute_url())
        ann.get_by_label("size", exact=True).select_option("Small" if number == 3 else "Large")
        ann.get_by_label("Reason").fill(reason)
        submit(ann, "Save labels")
        expect(ann.get_by_text("which waits for approval")).to_be_visible()
        if number == 3:
            approve(ben, reason)
    eva.goto(get_taxonomy("size").get_absolute_url())
    tick(eva, "Mid")
    eva.get_by_label("Tick classes, and name where they go").fill("Small")
    button(eva, "Merge…").click()
    apply(eva, why="Too few mid caps.")
    eva.goto(fund(6).get_absolute_url())
    submit(eva, "Archive")
    sign(eva, "April")

    eva.get_by_role("link", name="Changes since March").click()
    expect(eva.get_by_role("heading", level=1)).to_have_text("7 changes from March to April")
    expect(eva.get_by_role("row", name="Fund 3")).to_contain_text("It buys smaller firms.")
    explained = {
        cell: (change["cause"], change["by"], change["approved_by"])
        for cell, change in changes("March", "April").items()
    }
    assert explained == {
        ("F2", "size"): ("taxonomy", "eva", ""),
        ("F3", "size"): ("person", "ann", "ben"),
        ("F4", "asset"): ("import", "eva", "ann"),
        ("F6", "asset"): ("removed", "eva", ""),
        ("F6", "size"): ("removed", "eva", ""),
        ("F7", "asset"): ("new fund", "eva", ""),
        ("F7", "size"): ("new fund", "eva", "ann"),
    }

    undo_edit("size")
    prune_models()
    eva.goto(Release.objects.get(name="March").get_absolute_url())
    assert download(eva) == march
    for page in (eva, ann, ben):
        page.close()
    call_command("backup", tmp_path / "backup.zip")
    empty()
    call_command("restore", tmp_path / "backup.zip")
    assert written("export", "March", ...) == march
    assert changes("March", "April").keys() == explained.keys()
