"""Nothing is a dead end."""

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from kiidweb.corpus.models import Fund
from kiidweb.transfer.models import QueuedDocument
from tests.readers.pdf.printing import HOUSE, ISIN, NAME, OTHER, WORDINGS, Printer, kid, prospectus
from tests.readers.pdf.test_batches import headless
from tests.transfer.steps import fund, undo

JAPAN, BONDS = "It buys shares of Japanese companies.", "It buys bonds of governments."


def waiting():
    return list(QueuedDocument.objects.waiting())


def test_a_refused_pdf_is_completed_by_selecting_its_policy_on_the_page(pdfs, page_as):
    assert pdfs(headless())["rejected"] == 1
    page = page_as("analyst")
    page.goto("/documents/")
    page.get_by_role("link", name="Open the first document").click()
    expect(page.get_by_label("ISINs")).to_have_value(ISIN)
    page.locator("svg text", has_text="Unrelated words").first.click(click_count=3)
    page.get_by_role("button", name="Add the selection").click()
    page.get_by_label("Risk").fill("3")
    page.get_by_role("button", name="Save and go on").click()
    expect(page.get_by_text("No document is waiting.")).to_be_visible()
    saved = fund(ISIN)
    assert (saved.name, saved.house, saved.state) == (NAME, HOUSE, "live")
    assert "Unrelated words about losses" in saved.policy.text
    assert saved.policy.original
    assert saved.share_classes.get().attribute_values.get(attribute__name="risk").text == "3"


def test_what_was_typed_stays_when_later_pages_are_shown(pdfs, page_as):
    printer = Printer()
    printer.text(OTHER, 40, printer.header(WORDINGS["en"]))
    for number in (2, 3, 4):
        printer.new_page()
        printer.line(f"These words are on page {number}.", 40, 300)
    pdfs(printer.pdf())
    page = page_as("analyst")
    page.goto(f"/documents/queue/{QueuedDocument.objects.get().pk}/")
    page.get_by_label("Policy").fill("Typed.")
    page.get_by_role("link", name="Later pages").click()
    page.locator("svg text", has_text="on page 4").click(click_count=3)
    page.get_by_role("button", name="Add the selection").click()
    expect(page.get_by_label("Policy")).to_have_value("Typed.\nThese words are on page 4.")


def test_a_doubtful_pdf_is_imported_and_its_blanks_can_be_filled(pdfs, api, exported):
    pdfs(kid(isin="none"))
    [queued] = api("analyst").get("/api/documents/queue/").json()["results"]
    address = f"/api/documents/queue/{queued['id']}/complete/"
    assert "not a valid ISIN" in api("analyst").post(address, {"isins": ["LU1"]}, "json").text
    assert api("analyst").post(address, {"isins": [ISIN], "sfdr": 8}, "json").status_code == 200
    [row] = exported().values()
    assert (row["isin"], row["sfdr"], row["date"], waiting()) == (ISIN, "8", "2025-03-14", [])
    pdfs(kid(date="1 May 2026"))
    assert Fund.objects.get().policy.date == "2026-05-01"


def test_a_document_is_asked_once_and_leaves_with_its_import(pdfs, documents):
    result = pdfs(kid(isin="none"))
    pdfs(kid(isin="none"))
    assert len(documents("queue")["documents"]) == 1
    undo(result)
    assert waiting() == []


def test_an_older_document_that_a_person_completes_does_not_count(pdfs, documents, tmp_path):
    pdfs(kid(), headless())
    (tmp_path / "policy.txt").write_text("The fund invests in the shares of small companies.")
    number, text = waiting()[0].pk, ("--policy", tmp_path / "policy.txt")
    with pytest.raises(CommandError, match="policy: This field is required"):
        documents("complete", number)
    documents("complete", number, *text, "--date", "2020-01-31")
    assert (fund(ISIN).policy.date, fund(ISIN).documents.count()) == ("2025-03-14", 2)


def test_sub_funds_match_by_isin_or_name_and_a_close_name_is_asked_once(pdfs, imported, documents):
    imported(
        "fund_id,isin,name,company,policy",
        f"1,{ISIN},Nippon,Alder,Shares.",
        "2,,Alder Euro Bond Fund A EUR,Alder,Bonds.",
        "3,,Alder Core World Fund,Alder,All shares.",
        "4,,Global Income Fund,Birch,Income.",
    )
    sub_funds = [
        ("Alder Japan Fund", JAPAN, ISIN),
        ("Alder Euro Bond Fund", BONDS, ""),
        ("Alder World Fund", "It buys shares anywhere.", ""),
        ("Global Income Fund", "It seeks income.", ""),
        ("Alder Gold Fund", "It buys gold.", ""),
    ]
    assert pdfs(prospectus(sub_funds))["created"] == 1
    assert [fund(code).documents.last().text for code in "12"] == [JAPAN, BONDS]
    assert (fund("1").policy.text, fund("1").changed_at) == ("Shares.", None)
    assert [each.candidates for each in waiting()] == [["3"], ["4"]]
    world, income = waiting()
    documents("match", world.pk, "3")
    documents("complete", income.pk)
    assert Fund.objects.count() == 6
    assert pdfs(prospectus(sub_funds, date="1 May 2024"))["created"] == 0
    assert (waiting(), fund("3").documents.count()) == ([], 3)


def test_a_kid_joins_the_fund_that_its_prospectus_brought(pdfs):
    pdfs(prospectus([(NAME, JAPAN, ""), ("Alder Bond Fund", BONDS, "")]))
    pdfs(kid(name=f"{NAME} A EUR"))
    assert [each.title for each in fund(ISIN).documents.order_by("version")] == [
        "Prospectus",
        "KID",
    ]
