"""The date of a KID or KIID itself, among the other dates that it prints."""

from collections.abc import Iterator

from kiidweb.readers.pdf.dates import dates_in
from kiidweb.readers.pdf.pages import Page
from kiidweb.readers.pdf.sentences import Fact, agreed, sentence_around
from kiidweb.readers.pdf.wordings import Wording, folded, letters

ONE_LABEL = 14  # characters; in "launch date" the word "date" is no cue of its own
LONGEST_FOOTER = 120  # characters


def date_of_kid(pages: list[Page], header: str, wording: Wording) -> Fact | None:
    text, first = " ".join(header.split()), pages[0].number
    return (
        next(_own_dates(text, first, wording, cued=True), None)
        or agreed(_own_dates(text, first, wording, cued=False))
        or agreed(_in_margins(pages[0], wording, cued=False))
    )


def date_of_kiid(pages: list[Page], wording: Wording) -> Fact | None:
    """A KIID ends on "This key investor information is accurate as at…"."""
    closing = [fact for page in reversed(pages) for fact in _in_closing_sentence(page, wording)]
    if closing:
        return agreed(closing)
    return agreed(fact for page in pages for fact in _in_margins(page, wording, cued=True))


def _in_closing_sentence(page: Page, wording: Wording) -> Iterator[Fact]:
    cue, titles = wording.pattern(r"\b<<accurate>>"), wording.keys("kiid_title")
    text = page.folded
    for start, value in dates_in(text, wording):
        opening, closing = sentence_around(page.prose, start, start + 8)
        before = text[max(opening, start - 110) : start]
        # However the sentence goes on, it opens with the document's title.
        is_of_document = any(title in letters(before) for title in titles)
        is_cued = cue.search(text, max(opening, start - 70), min(closing, start + 45))
        if (is_cued or is_of_document) and not _is_of_something_else(before, wording):
            yield Fact(value, page.prose[opening:closing].strip(), page.number)


def _own_dates(text: str, page: int, wording: Wording, *, cued: bool) -> Iterator[Fact]:
    cue, plain = wording.pattern(r"\b<<dated>>\b\D{0,60}$"), folded(text)
    for start, value in dates_in(plain, wording):
        before = plain[max(0, start - 80) : start]
        if not _is_of_something_else(before, wording) and (not cued or cue.search(before)):
            opening, closing = sentence_around(text, start, start + 8)
            yield Fact(value, text[opening:closing].strip(), page)


def _is_of_something_else(before: str, wording: Wording) -> bool:
    """Return whether a date belongs to a law, a launch, a licence or a former name."""
    other = wording.pattern(
        r"(?:(?:\d/\d{2,4}(?:/\w+)?|\b<<other_date>>)\D{0,30}|\b<<former>> (?:\w+ )?)$"
    ).search(before)
    cue = wording.pattern(r"\b(?:<<dated>>\b|<<accurate>>)")
    return other is not None and not cue.search(other.group()[ONE_LABEL:])


def _in_margins(page: Page, wording: Wording, *, cued: bool) -> Iterator[Fact]:
    for piece in page.pieces:
        if not 0.06 < piece.baseline / page.height < 0.94 and len(piece.text) < LONGEST_FOOTER:
            yield from _own_dates(piece.text, page.number, wording, cued=cued)
