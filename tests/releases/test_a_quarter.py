"""A quarter with two clients, in the browser. No file that was written on the way ever changes."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from kiidweb.corpus.models import Release
from kiidweb.drafts import tasks
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.taxonomy import structure
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import edit, run_jobs
from tests.releases.steps import HEADER, NO_TRAINING, changes, fund, isin_of, row, rows_in
from tests.releases.test_documents import text_in
from tests.releases.test_two_months import after_its_jobs, approve, sign, submit
from tests.system.test_backup import empty
from tests.workshop.test_browser import button, tick

SIZES = {1: "Small", 2: "Mid", 3: "Large", 4: "Large"}


class Files:
    """Downloads files, and remembers each under its link."""

    def __init__(self):
        self.written = {}

    def download(self, page, within):
        with page.expect_download() as started:
            button(within, "CSV").click()
        content = self.written[started.value.url] = started.value.path().read_bytes()
        return rows_in(content)

    def of_release(self, page):
        """On a release's page: the size of each fund, by client."""
        rows = {
            name: page.get_by_role("row", name=name) for name in ("Everything", "Banca", "Cassa")
        }
        return {
            name: {own["fund_id"]: own["size"] for own in self.download(page, within)}
            for name, within in rows.items()
        }


def save_client(page, name, numbers, style="Names"):
    page.goto("/clients/")
    known = page.get_by_role("link", name=name)
    (known if known.count() else page.get_by_role("link", name="New client")).click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("ISINs").fill("\n".join(map(isin_of, numbers)))
    page.get_by_label("Write classes as").select_option(label=style)
    submit(page, "Save")


def relabel(page, number, size):
    page.goto(fund(number).get_absolute_url())
    page.get_by_label("size", exact=True).select_option(size)
    submit(page, "Save labels")


def draft_a_merge(page):
    page.goto("/drafts/")
    page.get_by_label("Name").fill("Spring")
    page.get_by_label("Takes effect on").fill(str(timezone.localdate() + timedelta(days=30)))
    submit(page, "Start")
    page.goto(get_taxonomy("size").get_absolute_url())
    tick(page, "Small", "Mid")
    page.get_by_label("Tick classes, and name where they go").fill("Smid")
    button(page, "Merge…").click()
    expect(page.locator("#preview")).to_contain_text("no code for “Smid”, so Cassa")
    submit(page, "Add to the draft")
    page.get_by_label("Class to give a code").select_option("Smid")
    page.get_by_label("Code", exact=True).fill("015")
    submit(page, "Add the code")
    expect(page.get_by_text("no code for")).to_have_count(0)


def check_blind(page, answers):
    """`answers` gives the class from a fund's name and the question."""
    page.goto("/")
    page.get_by_role("link", name="for your blind check").click()
    while "/check/" in page.url:
        name = page.get_by_role("heading", level=1).inner_text()
        is_size = "size" in page.get_by_role("group").get_by_role("heading").inner_text()
        page.get_by_role("radio", name=answers[name] if is_size else "Equity").check()
        submit(page, "Save and next")


def test_a_quarter_leaves_every_file_as_it_was_written(imported, page_as, signed_in, tmp_path):
    rows = (row(number, "Equity", size) for number, size in SIZES.items())
    imported(HEADER, *rows, flags=["--label", "asset", "--label", "size"])
    for name, code in (("Small", "010"), ("Mid", "020"), ("Large", "030")):
        edit("size", structure.Describe(name, code=code))
    edit("asset", structure.Describe("Equity", code="EQ"))
    eva, ann, ben = page_as("expert", "eva"), page_as("analyst", "ann"), page_as("analyst", "ben")
    files = Files()

    save_client(eva, "Banca", [1, 3])
    save_client(eva, "Cassa", [2, 4], style="Codes")
    sign(eva, "January")
    january = files.of_release(eva)
    assert (january["Banca"], january["Cassa"]) == (
        {"F1": "Small", "F3": "Large"},
        {"F2": "020", "F4": "030"},
    )

    # February: other holdings, a merger, and a change of the methodology that is only announced.
    save_client(eva, "Banca", [1, 2])
    eva.goto(fund(4).get_absolute_url())
    eva.get_by_role("link", name="Close…").click()
    eva.get_by_label("Merged into").fill("F3")
    submit(eva, "Record the closure")
    draft_a_merge(eva)
    with eva.expect_download() as started:
        button(eva.get_by_role("row", name="Cassa"), "CSV").click()
    (announced,) = rows_in(started.value.path().read_bytes())
    assert (announced["fund_id"], announced["before"], announced["after"]) == ("F2", "020", "015")
    sign(eva, "February")
    assert files.of_release(eva)["Banca"] == {"F1": "Small", "F2": "Mid"}
    eva.get_by_role("link", name="Changes for Cassa").click()
    assert {change["cause"] for change in files.download(eva, eva)} == {"merged"}
    eva.get_by_label("For", exact=True).select_option(label="Banca")
    eva.get_by_label("ISIN, id or name").fill(isin_of(3))
    submit(eva, "Compare")
    expect(eva.get_by_role("row", name="Fund 3").first).to_contain_text("taken off your list")
    files.download(eva, eva)

    # January had one wrong class, and its correction takes nothing else from February.
    relabel(ann, 1, "Mid")
    eva.goto(Release.objects.get(name="January").get_absolute_url())
    eva.get_by_role("link", name="Issue a correction").click()
    eva.get_by_label("Fund 1").check()
    submit(eva, "Preview the correction")
    expect(eva.locator(".facts")).to_have_text("BancaAffected: 1 cellCassaNot affected")
    submit(eva, "Sign and release")
    after_its_jobs(eva)
    eva.get_by_role("link", name="January corrected", exact=True).click()
    assert files.of_release(eva)["Banca"] == {"F1": "Mid", "F3": "Large"}
    assert list(changes("January", "January corrected")) == [("F1", "size")]

    # March: the draft's day comes, and the release is checked blind.
    MethodologyDraft.objects.update(effective_on=timezone.localdate())
    eva.goto("about:blank")
    tasks.queue_due_drafts()
    run_jobs(skip=NO_TRAINING)
    sign(eva, "March")
    assert files.of_release(eva)["Cassa"] == {"F2": "015", "F4": "030"}
    submit(eva, "Draw a sample")
    check_blind(ben, {"Fund 1": "Smid", "Fund 2": "Smid", "Fund 3": "Smid"})
    eva.reload()
    eva.get_by_role("link", name="Settle 1 disagreement").click()
    eva.get_by_role("radio", name="Smid").check()
    submit(eva, "Settle")
    expect(eva.get_by_text("83.3% right")).to_be_visible()
    approve(ann, "Large → Smid")

    eva.goto("/clients/")
    eva.get_by_role("link", name="Cassa").click()
    eva.on("dialog", lambda dialog: dialog.accept())
    submit(eva, "Remove")
    for page in (eva, ann, ben):
        page.close()

    def written_today():
        manager = signed_in("manager")
        return {link: manager.get(link).getvalue() for link in files.written}

    assert len(files.written) == 14
    assert written_today() == files.written
    call_command("backup", tmp_path / "backup.zip")
    empty()
    call_command("restore", tmp_path / "backup.zip")
    assert written_today() == files.written
    assert MethodologyDraft.objects.get().state == "in effect"
    report = text_in(signed_in("manager").get("/overview/report.pdf").getvalue())
    assert "Accuracy of the delivery 83.3%" in report
