from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.extract import extract
from tests.readers.pdf.printing import HOUSE, ISIN, prospectus


def test_an_umbrella_gives_one_policy_for_each_sub_fund():
    sub_funds = [
        ("Alder Japan Fund", "It buys shares of Japanese companies.", f"Class A: {ISIN}"),
        ("Alder Euro Bond Fund", "It buys bonds that governments issue in euros.", "No class yet."),
    ]
    found = extract(prospectus(sub_funds))
    assert [(each.name, each.policy, each.isins, each.page) for each in found] == [
        (*sub_funds[0][:2], (ISIN,), 6),
        (*sub_funds[1][:2], (), 7),
    ]
    assert {(each.document_type, each.house, each.date) for each in found} == {
        ("prospectus", HOUSE, "2023-09-18")
    }


def test_a_prospectus_with_no_objective_is_refused_and_can_be_completed():
    reading = read_pdf("prospectus.pdf", prospectus([]))
    assert "no heading about an investment objective" in reading.error
    assert reading.partial.document_type == "prospectus"
