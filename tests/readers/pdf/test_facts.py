"""A fact is right or blank."""

import pytest

from kiidweb.readers.pdf.extract import extract
from tests.readers.pdf.printing import HEIGHT, ISIN, Printer, kid, print_kiid

COSTS = "Management fees and other administrative or operating costs"


@pytest.mark.parametrize(
    ("sentence", "fact", "value"),
    [
        ("We have classified this product as 4 out of 7.", "risk", 4),
        ("Class A is 4 out of 7 and class B is 5 out of 7.", "risk", None),
        ("Recommended holding period: 5 years", "holding_years", 5),
        ("Recommended holding period: 18 months", "holding_years", 1.5),
        ("Recommended holding period: 3 to 5 years", "holding_years", None),
        (f"{COSTS} 1.25% a year. Transaction costs 0.3%", "ongoing_costs", 1.25),
        (f"{COSTS} 196 EUR. Transaction costs 0.3%", "ongoing_costs", None),
        ("It is an Article 8 product under the SFDR.", "sfdr", 8),
        ("It is not a product under Article 8 or Article 9 of the SFDR.", "sfdr", None),
        ("See Article 8 of the articles of association.", "sfdr", None),
        ("The base currency is USD.", "currency", "USD"),
    ],
)
def test_a_figure_is_read_only_where_it_is_plainly_stated(sentence, fact, value):
    [found] = extract(kid(more=[sentence]))
    assert getattr(found, fact) == value
    assert found.pages.get(fact) == (None if value is None else 1)


@pytest.mark.parametrize(
    ("printed", "date"),
    [
        ("04/03/2025", "2025-03-04"),
        ("March 4th, 2025", "2025-03-04"),
        ("2025-03-04", "2025-03-04"),
        ("March 2025", None),
        ("31/02/2025", None),
    ],
)
def test_a_date_needs_its_day(printed, date):
    [found] = extract(kid(date=printed))
    assert (found.document_type, found.date) == ("KID", date)


@pytest.mark.parametrize(
    ("policy", "benchmark"),
    [
        ("It aims to outperform the MSCI World Index. It buys shares.", "MSCI World Index"),
        ("Its benchmark is 60% MSCI Europe and 40% €STR.", "60% MSCI Europe + 40% €STR"),
        ("Its benchmark is 60% MSCI Europe and 40% a cash rate.", None),
        ("It has no benchmark. You may compare it with the MSCI World Index.", None),
        ("It buys bonds that are rated by S&P Global Ratings.", None),
    ],
)
def test_a_benchmark_is_whole_or_blank(policy, benchmark):
    assert extract(kid(policy=policy))[0].benchmark == benchmark


def test_a_launch_date_is_not_the_documents():
    assert extract(kid(isin=f"{ISIN} Launch date: 01/02/2020"))[0].date == "2025-03-14"


def test_costs_are_found_by_their_row_in_a_table_that_is_stored_by_column():
    print_kiid(page := Printer())
    page.lines(["Entry charge", "Ongoing charges", "Performance fee"], 40, 600)
    page.lines(["5.00%", "1.25%", "10.00%"], 200, 600)
    assert extract(page.pdf())[0].ongoing_costs == 1.25


@pytest.mark.parametrize(("shaded", "risk"), [([5], 5), ([], None), ([2, 3], None)])
def test_a_kiids_risk_is_the_shaded_box_of_its_scale(shaded, risk):
    print_kiid(page := Printer())
    for number in range(1, 8):
        page.canvas.setFillGray(0.6 if number in shaded else 0.95)
        page.canvas.rect(40 * number, HEIGHT - 605, 40, 16, fill=True)
        page.canvas.setFillGray(0)
        page.line(str(number), 40 * number + 18, 600)
    [found] = extract(page.pdf())
    assert (found.document_type, found.risk) == ("KIID", risk)
