"""What one PDF says about its funds."""

import pypdfium2 as pdfium

from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.files import opened
from kiidweb.readers.pdf.headings import Heading, heading_named, statement_parts
from kiidweb.readers.pdf.identity import isins_in, name_and_house
from kiidweb.readers.pdf.layout import lines_of
from kiidweb.readers.pdf.pieces import MAX_CHARACTERS, read_page
from kiidweb.readers.pdf.prose import mended, paragraphs, vocabulary
from kiidweb.readers.pdf.results import Extract, NoPolicy
from kiidweb.readers.pdf.section import sections

# The regulations allow three pages, and the objectives come first.
DOCUMENT_PAGES = 3
PAGES_LAID_OUT = 2
FEWEST_LETTERS = 200


def extract(content: bytes) -> list[Extract]:
    """One extract, or one for each document where an issuer has bound several into one file."""
    with opened(content) as document:
        texts = [_plain_text(page) for page in document]
        starts = _first_pages(texts)
        return [
            _extract(document, texts, range(start, min(stop, start + DOCUMENT_PAGES)))
            for start, stop in zip(starts, [*starts[1:], len(texts)], strict=True)
        ]


def _plain_text(page: pdfium.PdfPage) -> str:
    textpage = page.get_textpage()
    return textpage.get_text_range(count=min(textpage.count_chars(), MAX_CHARACTERS))


def _first_pages(texts: list[str]) -> list[int]:
    if sum(character.isalpha() for text in texts for character in text) < FEWEST_LETTERS:
        raise NoPolicy(
            "This PDF is a scan or a picture, with no text to read. Get the issuer's own PDF, "
            "or run it through text recognition (OCR) first."
        )
    # One phrase of the statement may recur in a later section, and that opens no new document.
    stating = {index: parts for index, text in enumerate(texts) if (parts := statement_parts(text))}
    if stating:
        first = stating[min(stating)]
        return [index for index, parts in stating.items() if parts == first or len(parts) > 1]
    for index, text in enumerate(texts):
        if any(heading_named(line.strip()) is Heading.TITLE for line in text.splitlines()):
            return [index]
    raise NoPolicy(
        "This PDF is some other document: it is not a UCITS KIID or PRIIPs KID in English, "
        "Italian, German, French or Spanish."
    )


def _extract(document: pdfium.PdfDocument, texts: list[str], pages: range) -> Extract:
    lines = lines_of({index + 1: read_page(document[index]) for index in pages[:PAGES_LAID_OUT]})
    header, policy_lines = sections(lines)
    whole_text = "\n".join(texts[index] for index in pages)
    words = vocabulary(whole_text)
    policy = "\n".join(mended(paragraph, words) for paragraph in paragraphs(policy_lines))
    name, house = name_and_house(header, " ".join(line.text for line in lines))
    own = isins_in("\n".join(line.text for line in header))
    # An ISIN that the policy brings in is a master fund's or an underlying's, not a share class.
    cited = isins_in(policy) if own else []
    others = [code for code in isins_in(whole_text) if code not in own + cited]
    return Extract(name, house, (*own, *others), language_of(policy), policy_lines[0].page, policy)
