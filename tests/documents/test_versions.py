"""Several documents of one fund: which counts, and which makes work."""

import pytest

from kiidweb.corpus.models import AttributeValue, Fund
from kiidweb.corpus.selectors.documents import current_documents
from kiidweb.corpus.services.corrections import correct_attribute
from tests.readers.pdf.printing import HOUSE, ISIN, NAME, WORDINGS, kid, prospectus
from tests.transfer.steps import fund, undo

POLICY, FRENCH = WORDINGS["en"].policy(), WORDINGS["fr"].policy()
CHANGED = POLICY.replace("10%", "90%")
OTHER_CLASS = "FR0000000010"
RISK = "We have classified this product as {} out of 7."
SHEET = ("isin,name,company,policy", f"{ISIN},{NAME},{HOUSE},Buys shares worldwide.")


def counted():
    return " ".join(Fund.objects.get().policy.text.split())


def test_facts_are_attributes_with_their_page_and_a_correction_stays(pdfs, exported, user):
    pdfs(kid(more=[RISK.format(4), "It is an Article 8 product under the SFDR."]))
    row = exported()[ISIN]
    assert (row["document_type"], row["date"], row["risk"]) == ("KID", "2025-03-14", "4")
    assert AttributeValue.objects.get(attribute__name="risk").page == 1
    correct_attribute(fund=fund(ISIN), name="risk", text="5", by=user("analyst"))
    assert pdfs(kid(date="1 May 2026", more=[RISK.format(3)]))["conflicts"] == 1
    row = exported()[ISIN]
    assert (row["date"], row["risk"], row.get("sfdr", "")) == ("2026-05-01", "5", "")


def test_an_older_kid_never_counts_nor_gives_facts(pdfs, exported):
    pdfs(kid(more=[RISK.format(4)]))
    pdfs(kid(date="1 May 2024", policy=CHANGED, more=[RISK.format(2)]))
    assert (counted(), exported()[ISIN]["risk"], fund(ISIN).changed_at) == (POLICY, "4", None)


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_years_in_one_import_the_newer_counts(pdfs, exported, order):
    result = pdfs(*[kid(), kid(date="1 May 2024", policy=CHANGED)][::order])
    assert (result["rejected"], counted(), exported()[ISIN]["date"]) == (0, POLICY, "2025-03-14")


def test_a_yearly_update_queues_only_a_change_of_substance_and_can_be_undone(pdfs, exported):
    costs = " On {} its ongoing charges were {}%."
    pdfs(kid(policy=POLICY + costs.format("1 May 2024", "1.20")))
    pdfs(kid(date="1 May 2026", policy=POLICY + costs.format("2 May 2025", "1.35")))
    assert (fund(ISIN).policy.date, fund(ISIN).changed_at) == ("2026-05-01", None)
    result = pdfs(kid(date="1 May 2027", policy=CHANGED))
    assert fund(ISIN).changed_at
    undo(result)
    assert (fund(ISIN).policy.date, fund(ISIN).changed_at) == ("2026-05-01", None)
    assert exported()[ISIN]["date"] == "2026-05-01"


def test_a_translation_is_no_change_and_the_teams_languages_choose(pdfs, documents):
    pdfs(kid())
    pdfs(kid(language="fr", date="01/05/2025"))
    assert counted() == POLICY
    assert [each.language for each in current_documents(fund(ISIN))] == ["en", "fr"]
    documents("languages", "de", "fr")
    assert counted() == FRENCH
    pdfs(kid(language="de"))
    assert (fund(ISIN).policy.language, fund(ISIN).changed_at) == ("de", None)


def test_a_correction_then_a_kid_then_a_sheet_then_a_prospectus_counts(pdfs, imported, correct):
    pdfs(
        prospectus([(NAME, "It follows its prospectus.", ISIN), ("Alder Bond Fund", "Bonds.", "")])
    )
    imported(*SHEET)
    assert fund(ISIN).policy.text == "Buys shares worldwide."
    pdfs(kid())
    imported(SHEET[0], SHEET[1].replace("worldwide", "in Asia"))
    assert fund(ISIN).policy.title == "KID"
    correct(ISIN, text="Buys what the analyst says.")
    assert pdfs(kid(date="1 May 2026"))["conflicts"] == 0
    assert pdfs(kid(date="1 May 2027", policy=CHANGED))["conflicts"] == 1
    titles = [each.title for each in current_documents(fund(ISIN))]
    assert titles == ["Corrected text", "KID", "Sheet", "Prospectus"]


def test_a_fund_stored_with_a_sheets_text_keeps_it_until_the_order_is_applied(
    pdfs, imported, documents
):
    imported(*SHEET)
    pdfs(kid())
    Fund.objects.update(policy=fund(ISIN).documents.get(original=""))
    documents("languages", "en")
    assert (counted(), documents("choose", "--dry-run")) == ("Buys shares worldwide.", {"funds": 1})
    assert (documents("choose"), counted()) == ({"funds": 1}, POLICY)


@pytest.mark.parametrize("at_once", [True, False])
def test_share_classes_whose_kids_differ_on_hedging_are_one_fund_and_stay_so(pdfs, at_once):
    def both(date):
        hedged = f"{POLICY} This class is hedged."
        return kid(name=f"{NAME} A EUR", date=date), kid(
            name=f"{NAME} B EUR", isin=OTHER_CLASS, policy=hedged, date=date
        )

    for date in ("1 May 2025", "1 May 2026"):
        for some in [both(date)] if at_once else zip(both(date)):
            pdfs(*some)
    only = Fund.objects.get()
    assert (only.name, only.share_classes.count(), only.changed_at) == (NAME, 2, None)


def test_sister_funds_that_differ_in_a_currency_stay_apart(pdfs):
    classes = (("EUR", ISIN), ("USD", OTHER_CLASS))
    pdfs(
        *(
            kid(name=f"{NAME} {c}", isin=isin, policy=f"{POLICY} All are in {c}.")
            for c, isin in classes
        )
    )
    assert Fund.objects.count() == 2


def test_the_reference_share_classes_come_together_and_a_mention_replaces_nothing(reference, pdfs):
    names = "LU1103303167 LU1103303670 FR001400RRG4 FR001400RRI0 other/fr-insurance-option".split()
    pdfs(*((reference / "kid" / f"{name}.pdf").read_bytes() for name in names))
    isins = [[each.isin for each in own.share_classes.all()] for own in Fund.objects.order_by("pk")]
    assert isins == [names[:2], names[2:4], [""]]
