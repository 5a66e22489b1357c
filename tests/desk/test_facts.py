import pytest

from kiidweb.corpus.fact_wording import with_unit
from kiidweb.corpus.models import AttributeValue, ShareClass
from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.corpus.services.corrections import correct_attribute
from tests.readers.pdf.printing import ISIN, WORDINGS, Printer
from tests.transfer.steps import fund


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("holding_years", "3", "3 years"),
        ("holding_years", "1", "1 year"),
        ("ongoing_costs", "1.07", "1.07%"),
        ("ongoing_costs", "0,75 %", "0,75 %"),
        ("sfdr", "8", "Article 8"),
        ("risk", "High", "High"),
        ("Assets", "12", "12"),
    ],
)
def test_a_bare_number_gets_the_unit_of_its_fact(name, value, shown):
    assert with_unit(name, value) == shown


def test_only_the_facts_that_were_edited_are_saved_and_each_for_its_share_class(few_funds, ann):
    own = few_funds[0]
    euro = own.share_classes.get()
    dollar = ShareClass.objects.create(fund=own, code="F9", name="Dollar class")
    set_attribute(share_classes=[euro], name="currency", text="EUR", by=None)
    set_attribute(share_classes=[dollar], name="currency", text="USD", by=None)
    set_attribute(share_classes=[euro, dollar], name="risk", text="3", by=None)
    set_attribute(share_classes=few_funds[1].share_classes.all(), name="sfdr", text="8", by=None)
    address = f"/review/facts/{own.pk}/"
    fields = {field.label: field for field in ann.client.get(address).context["form"]}
    sent = {
        name: field.value()
        for field in fields.values()
        for name in (field.html_name, field.html_initial_name)
    }
    sent[fields["Currency of F9"].html_name] = "chf"
    sent[fields["SFDR (article 6, 8 or 9)"].html_name] = "9"
    set_attribute(share_classes=[euro, dollar], name="risk", text="4", by=None)  # Meanwhile.

    assert ann.client.post(address, sent).status_code == 201
    values = AttributeValue.objects.filter(share_class__fund=own).order_by("attribute", "pk")
    assert [value.text for value in values] == ["EUR", "CHF", "4", "4", "9", "9"]


def test_the_pages_of_a_pdf_can_be_turned(pdfs, ann):
    printer, w = Printer(), WORDINGS["en"]
    printer.text(w.policy(3), 40, printer.heading(w.objectives, printer.header(w)))
    printer.new_page()
    printer.heading(w.risk, 320)
    pdfs(printer.pdf())
    address = f"/documents/{fund(ISIN).policy_id}/marked/"
    first, last = (ann.client.get(address, asked).text for asked in ({}, {"page": 2}))
    assert all(part in first for part in ("Page 1 of 2", "Next page", "pages/1.png"))
    assert ("pages/2.png" in last, "Next page" in last) == (True, False)


def correct_on_the_desk(analyst, own, text):
    """Send the form with a new text in its only box, and return the token that undoes that."""
    address = f"/review/facts/{own.pk}/"
    [field] = analyst.client.get(address).context["form"]
    sent = {field.html_name: text, field.html_initial_name: field.value()}
    return analyst.client.post(address, sent).json()["token"]


def test_undo_puts_a_corrected_fact_back_as_the_document_stated_it(few_funds, ann, user):
    own, stated = few_funds[0], ("0.25", 0.25, 2, "Costs are 0.25%.", None)
    costs = {"share_classes": own.share_classes.all(), "name": "ongoing_costs"}
    set_attribute(**costs, text="0.25", by=None, page=2, sentence="Costs are 0.25%.")
    stored = AttributeValue.objects.values_list("text", "number", "page", "sentence", "by")

    def undo(token):
        return ann.client.post("/review/undo/", {"token": token}, "application/json").status_code

    first, second = (correct_on_the_desk(ann, own, text) for text in ("0.4", "0.5"))
    assert (undo(second), undo(first), stored.get()) == (200, 200, stated)

    token = correct_on_the_desk(ann, own, "0.4")
    set_attribute(**costs, text="0.6", by=user("expert"))
    assert (undo(token), AttributeValue.objects.get().text) == (409, "0.6")


@pytest.mark.parametrize(
    ("name", "page", "other", "typed", "stored"),
    [
        ("ongoing_costs", 1, "1.07", "0,30", "0.3"),
        ("ongoing_costs", 1, "1.07", "0,30 %", "0.3"),
        ("ongoing_costs", None, "1.07", "0,30", "0.30"),
        ("ongoing_costs", None, "0,75 %", "0.30 %", "0,30 %"),
        ("Assets", None, "12", "1.234,5", "1,234.5"),
        ("date", 1, "2026-01-15", "31/12/2026", "2026-12-31"),
        ("sfdr", 1, "8", "Article 9", "9"),
    ],
)
def test_a_corrected_value_is_written_like_the_others_in_its_column(
    few_funds, user, name, page, other, typed, stored
):
    set_attribute(share_classes=ShareClass.objects.all(), name=name, text=other, by=None, page=page)
    correct_attribute(fund=few_funds[0], name=name, text=typed, by=user("analyst"))
    assert AttributeValue.objects.get(share_class__fund=few_funds[0]).text == stored
