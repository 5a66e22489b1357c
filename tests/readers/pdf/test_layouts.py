"""Whatever the layout and language, the policy comes out whole, alone and in order."""

import pytest

from kiidweb.readers.pdf.extract import extract
from tests.readers.pdf.printing import (
    BOLD,
    HEIGHT,
    HOUSE,
    ISIN,
    NAME,
    OTHER,
    WIDTH,
    WORDINGS,
    Printer,
    print_kiid,
    wrap,
)


def one_column(page, w):
    print_kiid(page, w)


def two_columns_under_each_heading(page, w):
    y = page.columns(w.policy(), page.heading(w.objectives, page.header(w)))
    page.columns(OTHER, page.heading(w.risk, y))


def three_columns(page, w):
    y = page.columns(w.policy(), page.heading(w.objectives, page.header(w)), count=3)
    page.columns(OTHER, page.heading(w.risk, y))


def sections_side_by_side_stored_backwards(page, w):
    page.text(OTHER, 305, page.heading(w.risk, 150, x=305), 250)
    page.text(w.policy(), 40, page.heading(w.objectives, 150), 250)
    page.header(w)


def columns_stored_row_by_row(page, w):
    y = page.heading(w.objectives, page.header(w))
    lines = wrap(w.policy(), 250)
    half = -(-len(lines) // 2)
    for row in range(half):
        page.lines(lines[half + row :][:1], 305, y)
        y = page.line(lines[row], 40, y)
    page.columns(OTHER, page.heading(w.risk, y))


def policy_runs_into_the_second_column(page, w):
    top, lines = page.header(w), wrap(w.policy(), 250)
    page.lines(lines[:-5], 40, page.heading(w.objectives, top))
    page.line("Alder Funds, 1 High Street", 40, 815, size=7)
    y = page.lines(lines[-5:], 305, top + 10)
    page.text(OTHER, 305, page.heading(w.risk, y, x=305), 250)


def risks_run_into_a_short_second_column(page, w):
    top = page.header(w)
    y = page.text(w.policy(), 40, page.heading(w.objectives, top), 250)
    page.text(OTHER, 40, page.heading(w.risk, y), 250)
    page.text(OTHER, 305, top + 10, 250)


def side_headings(page, w):
    y = page.header(w) + 20
    for heading, text in ((w.objectives, w.policy()), (w.risk, OTHER)):
        page.text(heading, 40, y, 100, BOLD, 10)
        y = page.text(text, 150, y, 405) + 15


def runs_onto_the_next_page(page, w):
    lines = wrap(w.policy(), 515)
    page.header(w)
    page.lines(lines[:4], 40, page.heading(w.objectives, 725))
    for number in (1, 2):
        page.line(f"{HOUSE} | www.example.com", 40, 800, size=8)
        page.line(f"Page {number} of 2", 500, 800, size=8)
        if number == 1:
            page.new_page()
    page.line(f"{w.title} - {NAME}", 40, 30)
    page.text(OTHER, 40, page.heading(w.risk, page.lines(lines[4:], 40, 70)))


def print_code_up_the_margin(page, w):
    print_kiid(page, w)
    page.canvas.rotate(90)
    page.canvas.drawString(600, -20, "FORM 2041 REV B")


def bold_by_overprinting(page, w):
    print_kiid(page, w)
    page.canvas.translate(0.3, 0.1)
    print_kiid(page, w)


def page_stored_on_its_side(page, w):
    page.canvas.setPageSize((WIDTH, HEIGHT))
    page.canvas.setPageRotation(90)
    page.canvas.translate(HEIGHT, 0)
    page.canvas.rotate(90)
    two_columns_under_each_heading(page, w)


def kid_start(page, w):
    return page.heading(w.question, page.header(w, title=w.kid_title))


def kid_with_run_in_headings(page, w):
    y = page.run_in(f"{w.kind}:", OTHER, kid_start(page, w))
    y = page.run_in(w.kid_objectives, w.policy(), y)
    y = page.run_in(f"{w.investor} :", OTHER, y)
    page.text(OTHER, 40, page.heading(w.kid_risk, y))


def kid_with_side_headings(page, w):
    y = kid_start(page, w)
    for heading, text in ((w.kind, OTHER), (w.kid_objectives, w.policy()), (w.investor, OTHER)):
        page.text(heading, 40, y, 90, BOLD)
        y = page.text(text, 140, y, 415)
    page.text(OTHER, 40, page.heading(w.kid_risk, y))


def kid_with_headings_centred_beside_their_text(page, w):
    y = kid_start(page, w)
    for heading, text in ((w.kind, OTHER), (w.kid_objectives, w.policy()), (w.investor, OTHER)):
        top, y = y, page.text(text, 240, y, 315) + 6
        page.text(heading, 40, (top + y) / 2 - 9, 110, BOLD)
    page.text(OTHER, 40, page.heading(w.kid_risk, y))


def kid_in_two_columns(page, w):
    top, lines = kid_start(page, w), wrap(w.policy(), 250)
    y = page.text(OTHER, 40, page.line(w.kind, 40, top, BOLD), 250)
    bottom = page.lines(lines[:-6], 40, page.line(w.kid_objectives, 40, y + 4, BOLD))
    y = page.text(w.investor, 305, page.lines(lines[-6:], 305, top) + 4, 250, BOLD)
    page.text(OTHER, 305, y, 250)
    page.columns(OTHER, page.heading(w.kid_risk, bottom))


def kid_with_columns_under_each_subheading(page, w):
    y = kid_start(page, w)
    for heading, text in ((w.kind, OTHER), (w.kid_objectives, w.policy()), (w.investor, OTHER)):
        y = page.columns(text, page.line(heading, 40, y + 4, BOLD))
    page.columns(OTHER, page.heading(w.kid_risk, y))


def kid_with_no_subheading_for_objectives(page, w):
    y = page.text(w.policy(), 40, kid_start(page, w))
    page.text(OTHER, 40, page.heading(w.kid_risk, page.run_in(w.investor, OTHER, y)))


LAYOUTS = [
    one_column,
    two_columns_under_each_heading,
    three_columns,
    sections_side_by_side_stored_backwards,
    columns_stored_row_by_row,
    policy_runs_into_the_second_column,
    risks_run_into_a_short_second_column,
    side_headings,
    runs_onto_the_next_page,
    print_code_up_the_margin,
    bold_by_overprinting,
    page_stored_on_its_side,
    kid_with_run_in_headings,
    kid_with_side_headings,
    kid_with_headings_centred_beside_their_text,
    kid_in_two_columns,
    kid_with_columns_under_each_subheading,
    kid_with_no_subheading_for_objectives,
]


@pytest.mark.parametrize("language", WORDINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_policy_comes_out_alone_and_in_order(layout, language):
    page = Printer()
    layout(page, WORDINGS[language])
    [found] = extract(page.pdf())
    assert " ".join(found.policy.split()) == WORDINGS[language].policy()
    assert (found.name, found.house, found.isins) == (NAME, HOUSE, (ISIN,))
    assert (found.language, found.page) == (language, 1)
