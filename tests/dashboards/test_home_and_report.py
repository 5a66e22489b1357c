import io
import re
from datetime import timedelta
from zipfile import ZipFile

import pypdfium2
import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone
from python_calamine import CalamineWorkbook

from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.batches.models import Batch, BatchItem
from kiidweb.core.links import link
from kiidweb.corpus.models import Fund
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.releases.services.releases import request_release
from kiidweb.review.models import Comment, DeskAction
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from tests.builders import add_funds, edit, run_jobs, set_label
from tests.dashboards.corpus import fund, link_on, text_of


def download(client, button):
    return client.get(link_on(client.get(reverse("dashboards:overview")), button)).getvalue()


def report_of(client):
    """The PDF's text, and the workbook's rows by sheet."""
    pdf, xlsx = download(client, "PDF report"), download(client, "Excel workbook")
    pages = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))
    book = CalamineWorkbook.from_filelike(io.BytesIO(xlsx))
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    return " ".join(" ".join(pages).split()), sheets


def release(name, by):
    request_release(name=name, by=by)
    run_jobs(skip=["runs.refresh"])


def test_a_new_installation_shows_each_next_step(signed_in, user):
    expert = signed_in("expert")
    assert "Upload your funds" in text_of(expert.get("/"))
    add_funds([{"policy": "Buys shares."}])
    assert "Choose a methodology" in text_of(expert.get("/"))
    add_funds([{"policy": "Buys bonds.", "asset": "Bond"}])
    assert "Label some funds" in text_of(expert.get("/"))
    assert "Next step" not in text_of(signed_in("manager").get("/"))


def test_each_role_has_its_own_home(graded, signed_in, user):
    [waiting] = add_funds([{"policy": "Unlabelled"}])
    batch = Batch.objects.create(name="March", due=timezone.localdate() - timedelta(1))
    BatchItem.objects.create(batch=batch, fund=waiting, analyst=user("analyst"))
    asked = DeskAction.objects.create(
        token=1, user=user("analyst"), queue="unsure", fund=fund("train Value 0")
    )
    Comment.objects.create(fund=asked.fund, desk_action=asked, text="Why?", for_expert=True)

    analyst, expert, manager = (
        text_of(signed_in(role).get("/")) for role in ("analyst", "expert", "manager")
    )
    assert "1 fund is assigned to you" in analyst
    assert "a question for you" not in analyst
    assert "1 fund has a question for you" in expert
    assert "Next delivery Overdue" in manager
    assert f"Urgent March has missed its due date of {batch.due:%-d %B %Y}, with 1 fund" in manager
    assert "Waiting for you" not in manager
    assert "The batch “March” has 1 fund, and 0 are done." in report_of(signed_in("manager"))[0]


def test_home_opens_the_desk_at_the_funds_assigned_to_the_analyst(graded, signed_in, user):
    def opens():
        return link_on(signed_in("analyst").get("/"), "Open the desk")

    [waiting] = add_funds([{"policy": "Unlabelled"}])
    assert opens() == "/review/"
    batch = Batch.objects.create(name="March", due=timezone.localdate())
    BatchItem.objects.create(batch=batch, fund=waiting, analyst=user("analyst"))
    assert opens() == "/review/?queue=mine"
    DeskAction.objects.create(token=1, user=user("expert"), queue="unsure", fund=waiting)
    assert opens() == "/review/?queue=mine"


def test_the_report_lists_everything_that_needs_attention(db, signed_in):
    add_funds([{"policy": "Buys shares."} | {f"Question {n}": "Yes" for n in range(7)}])
    concerns = [concern.text for concern in Overview().concerns]
    text, sheets = report_of(signed_in("manager"))
    assert f"Needs attention ({len(concerns) - 5} more on the next page)" in text
    assert [concern for concern in concerns if concern not in text] == []
    assert [row[2] for row in sheets["Summary"] if row[0] == "Needs attention"] == concerns


def test_the_report_gives_the_latest_release_and_its_changes_by_cause(graded, signed_in, user):
    release("January", user("expert"))
    set_label(fund("train Value 0"), "style", "Growth", by=user("expert"))
    edit("style", edits.Rename("Growth & value", "Blend"))
    release("<b>Łódź & Únor", user("expert"))
    text, sheets = report_of(signed_in("manager"))
    assert "13 values differ between the releases January and <b>Łódź & Únor." in text
    assert sheets["Changes"][5:] == [["The class was renamed", 12, 12], ["A person decided", 1, 1]]


@pytest.mark.postgres
def test_the_first_page_of_the_report_can_stand_alone(graded, signed_in):
    pdf = pypdfium2.PdfDocument(download(signed_in("manager"), "PDF report"))
    pages = [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]
    for expected in (
        f"{timezone.localdate():%-d %B %Y} · Prepared by manager",
        "Funds 36 36 are fully classified (100.0%)",
        "Accuracy of the delivery Not measured",
        "style 75.0% 8.3% 16.7%",
        "Suggestions for style are right only 75.0% of the time.",
    ):
        assert expected in pages[0]
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page


def test_the_workbook_holds_exact_numbers_and_keeps_names_as_text(db, signed_in):
    add_funds({"policy": f"Text {n}", "=1+1": "Bond" * (n < 26)} for n in range(51))
    manager = signed_in("manager")
    _, sheets = report_of(manager)
    assert sheets["Coverage"][0][0] == "Fund classification report: Coverage"
    assert sheets["Coverage"][5] == ["=1+1", 51, 26, pytest.approx(26 / 51), 25, 0]
    assert "51.0% 25" in text_of(manager.get("/overview/"))
    parts = ZipFile(io.BytesIO(download(manager, "Excel workbook")))
    assert b'formatCode="0.0%"' in parts.read("xl/styles.xml")
    assert b'fitToPage="1"' in parts.read("xl/worksheets/sheet1.xml")


def test_the_command_writes_the_report_of_an_empty_installation(db, tmp_path):
    call_command("report", "--output", tmp_path, "--author", "R&D <team>")
    pdf, _ = sorted(tmp_path.iterdir())
    assert "Prepared by R&D <team>" in pypdfium2.PdfDocument(pdf)[0].get_textpage().get_text_range()


def test_a_figure_has_one_value_on_every_page_and_in_the_report(suggested_funds, signed_in, user):
    for taxonomy in live_taxonomies():
        set_target_precision(taxonomy=taxonomy, precision=0.8, enabled=True)
    run_jobs(skip=["runs.definitions.suggest"])
    asset, client = get_taxonomy("Asset class"), signed_in("expert")
    home, overview = text_of(client.get("/")), text_of(client.get("/overview/"))
    scores = text_of(client.get(link("dashboards:taxonomy", asset.pk)))
    report, _ = report_of(client)
    run = asset.fits.get(is_active=True).run

    def page(name, *args, **query):
        return text_of(client.get(link(name, *args, **query)))

    def rows(**filters):
        return str(client.get("/api/funds/", filters).json()["count"])

    def found(pattern, text):
        return re.search(pattern, text)[1]

    share, in_asset = r"(\d+(?:\.\d)?%)", r"Asset class [\d.]+% (?:\d+% to \d+%|all \d+) "
    figures = {
        "right": [found(f"that are right {share}", text) for text in (home, overview, report)],
        "need no analyst": [
            found(f"need no analyst {share}", text)
            for text in (home, overview, report, page("autoaccept:auto_accept"))
        ],
        "waiting": [
            *(found(r"Funds waiting (\d+)", text) for text in (home, overview, report)),
            found(r"(\d+) funds lack a label", home),
            rows(status="unlabelled"),
        ],
        "asset right": [
            found(f"Asset class {share}", overview),
            found(f"Right {share}", scores),
            found(f"overview: {share}", page("dashboards:errors", taxonomy=asset.pk)),
            found(rf"Asset class \d+ {share}", page("dashboards:run", run.pk)),
            found(rf"Run {run.pk} \(quick\) .*?automatic Compare {share}", page("dashboards:runs")),
            found(f"Asset class {share}", report),
        ],
        "asset macro-F1": [
            found(r"Asset class \d+ (\d\.\d{3})", text)
            for text in (overview, scores, page("dashboards:run", run.pk))
        ],
        "asset waiting": [
            found(rf"{in_asset}.*?\d% (\d+) [A-Z]", overview),
            found(r"Waiting (\d+)", scores),
            rows(taxonomy=asset.pk, status="unlabelled"),
        ],
        "equity right": [
            found(rf"Equity \d+ {share}", scores),
            found(rf"Equity .*? {share}", page("workshop:classes", asset.pk)),
        ],
    }
    assert {name: values for name, values in figures.items() if len(set(values)) > 1} == {}
    assert 0 < int(figures["waiting"][0]) < Fund.objects.count()
    assert figures["need no analyst"][0] != "0.0%"
