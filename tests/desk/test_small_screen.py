"""The desk at 1,280 by 720 pixels, with a long policy and many questions."""

import pytest
from playwright.sync_api import expect

from kiidweb.corpus.models import AttributeValue
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.taxonomy.selectors import live_taxonomies
from tests.builders import add_funds, add_taxonomy
from tests.desk.test_browser import open_desk, press
from tests.readers.pdf.printing import ISIN, kid
from tests.transfer.steps import fund

SMALL = {"width": 1280, "height": 720}
PARAGRAPHS = [
    f"Clause {n} lets the manager buy {'investment-grade debt of European issuers, ' * 7}and cash."
    for n in range(12)
]
POLICY = "\n".join(
    [
        "Objective",
        *PARAGRAPHS[:6],
        "Investment policy",
        *PARAGRAPHS[6:],
        "• At most 10% in funds.",
        "A line that was wrapped",
        "goes on here.",
    ]
)
QUESTIONS = ["asset", "region", "themes", "maturity", "rating", "issuer", "currency", "income"]

QUOTE_IS_IN_VIEW = """() => {
  const {left, top} = [...CSS.highlights.get("passage")][0].getClientRects()[0];
  return Boolean(document.elementFromPoint(left + 2, top + 2)?.closest("[data-policy]"));
}"""
BROKEN_WORDS = """() => {
  const card = document.querySelector(".fund-card");
  const nodes = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  const broken = [];
  for (let node; (node = nodes.nextNode()); ) {
    for (const {0: word, index} of node.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      if (new Set([...range.getClientRects()].map(({top}) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}"""


@pytest.fixture
def page(page_as):
    return page_as("analyst", viewport=SMALL)


@pytest.fixture
def quoted(db):
    """A long fund whose eight labels each quote two paragraphs, all over its text."""
    [long] = add_funds([{"policy": POLICY}])
    quotes = {}
    for name, at in zip(QUESTIONS, [10, 0, 7, 6, 2, 9, 1, 8], strict=True):
        add_taxonomy(name, "Investment grade", "Speculative", "All ratings", "Not rated")
        quotes[name] = PARAGRAPHS[at : at + 2]
    decisions = [
        Decision(long.pk, each.pk, "speculative", 0, evidence="\n".join(quotes[each.name]))
        for each in live_taxonomies()
    ]
    record_labels(decisions=decisions, by=None)
    return long, quotes


def test_every_quote_starts_in_view_ends_with_a_sentence_and_hides_no_question(quoted, page):
    long, quotes = quoted
    open_desk(page, f"?fund={long.pk}")
    for _ in QUESTIONS:
        first, second = quotes[page.locator(".focused h3").inner_text()]
        assert page.evaluate(QUOTE_IS_IN_VIEW)
        box = page.locator("[data-quote] blockquote")
        assert box.text_content() in (first, f"{first}\n{second}")
        assert box.evaluate("box => box.scrollHeight <= box.clientHeight")
        for control in (page.locator(".taxonomy").last, page.locator("[data-do=confirm]")):
            expect(control).to_be_in_viewport(ratio=0.99)
        press(page, "j")


def test_a_long_text_with_no_quote_opens_at_its_top(db, page):
    add_funds([{"policy": POLICY}])
    asset = add_taxonomy("asset", "Equity", "Bond")

    def with_a_late_word_highlighted(route):
        response = route.fetch()
        word = f'<span data-evidence="{asset.pk}:1">wrapped</span>'
        route.fulfill(response=response, body=response.text().replace("wrapped", word))

    page.route("**/cards/", with_a_late_word_highlighted)
    open_desk(page)
    expect(page.locator(".lit")).to_have_text("wrapped")
    assert page.locator("[data-reading]").evaluate("pane => pane.scrollTop") == 0


def test_a_phone_shows_the_name_of_the_fund_and_save(quoted, page):
    page.set_viewport_size({"width": 390, "height": 720})
    open_desk(page, f"?fund={quoted[0].pk}")
    for part in (".sheet h2", "[data-do=confirm]"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=0.99)


def test_open_questions_fold_to_fit_and_any_that_still_do_not_are_counted(db, page):
    add_funds([{"policy": POLICY}])
    for n in range(10):
        add_taxonomy(f"Question {n}", "Yes", "No")
    open_desk(page)
    expect(page.locator(".taxonomy").last).to_be_in_viewport(ratio=0.99)
    page.get_by_role("heading", name="Question 7").click()
    page.get_by_role("radio", name="No").click()
    expect(page.get_by_role("radiogroup", name="Question 7")).to_contain_text("will be saved")

    page.set_viewport_size({"width": 1280, "height": 450})
    expect(page.locator("[data-more-below]")).to_contain_text("more questions")
    page.locator(".rows").evaluate("rows => rows.scrollTo(0, rows.scrollHeight)")
    expect(page.locator("[data-more-below]")).to_be_hidden()


def test_the_text_has_paragraphs_and_whole_words_and_scrolls_by_key(db, page):
    add_funds([{"policy": POLICY, "asset": ""}, {"policy": "Gold.", "asset": "Commodity"}])
    open_desk(page)
    policy = page.locator("[data-policy]")
    assert policy.text_content() == POLICY
    expect(policy.locator(".heading")).to_have_text(["Objective", "Investment policy"])
    expect(policy.locator(".item")).to_have_text("• At most 10% in funds.")
    expect(policy.locator("p").last).to_have_text("A line that was wrapped goes on here.")
    above, below = (policy.locator("p").nth(n).bounding_box() for n in (1, 2))
    assert below["y"] - above["y"] - above["height"] >= 8

    def scrolled_after(key):
        press(page, key)
        return page.locator("[data-reading]").evaluate("pane => pane.scrollTop")

    one, two = scrolled_after("PageDown"), scrolled_after("Space")
    assert 300 < one < two
    assert scrolled_after("Shift+Space") < two
    assert scrolled_after("PageUp") == 0
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate(BROKEN_WORDS) == []


def test_the_pdf_takes_the_place_of_the_text_and_facts_are_corrected_there(pdfs, page):
    add_taxonomy("asset", "Equity", "Bond")
    pdfs(kid())
    open_desk(page)
    press(page, "2", "v")
    expect(page.get_by_role("img", name="Page 1 of the original PDF")).to_be_in_viewport()
    expect(page.locator("[data-policy]")).to_be_hidden()
    press(page, "v")
    expect(page.get_by_role("list", name="Facts")).to_contain_text("Date: 2025-03-14")

    def stored():
        values = AttributeValue.objects.filter(share_class__fund=fund(ISIN)).exclude(by=None)
        return dict(values.values_list("attribute__name", "text"))

    press(page, "f")
    page.get_by_label("Document type").fill("KIID")
    page.get_by_label("Date").fill("soon")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be “soon”")
    assert stored() == {}
    page.get_by_label("Date").fill("2025-03-15")
    press(page, "Enter")
    expect(page.get_by_role("list", name="Facts")).to_contain_text("Date: 2025-03-15")
    assert stored() == {"document_type": "KIID", "date": "2025-03-15"}
    expect(page.locator(".option:has(:checked)")).to_contain_text("Bond")

    press(page, "u")
    expect(page.get_by_role("list", name="Facts")).to_contain_text("Date: 2025-03-14")
    assert stored() == {}


def test_the_classes_after_the_ninth_are_picked_by_a_letter(db, page):
    add_funds([{"policy": POLICY}])
    add_taxonomy("sector", *(f"Sector {n:02}" for n in range(1, 19)))
    open_desk(page)
    for key, picked in (("9", "Sector 09"), ("b", "Sector 10"), ("z", "Sector 18")):
        press(page, key)
        expect(page.locator(".option:has(:checked)")).to_have_text(key.upper() + picked)
