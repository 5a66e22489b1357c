"""What one PDF says about its funds."""

from dataclasses import replace

import pypdfium2 as pdfium

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.files import opened
from kiidweb.readers.pdf.key_documents import read_key_document
from kiidweb.readers.pdf.kinds import MOST_PAGES, is_prospectus, key_documents, language_by_wording
from kiidweb.readers.pdf.pages import FEWEST_LETTERS, Page
from kiidweb.readers.pdf.prospectuses import read_prospectus
from kiidweb.readers.pdf.results import Extract, NoPolicy
from kiidweb.readers.pdf.text_layers import TextLayer, layer_of

MOST_SCANNED_PAGES = 60


def extract(content: bytes, scans: dict[int, TextLayer] | None = None) -> list[Extract]:
    """One extract for each KID or KIID that is bound into the file, or for each sub-fund.

    `scans` gets the lines of the pages that OCR read, which are too slow to read a second time.
    """
    with opened(content) as document:
        pages = _legible_pages(document)
        if scans is not None:
            scans.update({page.number: layer_of(page) for page in pages if page.is_recognised})
        try:
            return _extracts(pages)
        except NoPolicy as refusal:
            recognised = tuple(page.number for page in pages if page.is_recognised)
            refusal.partial = replace(refusal.partial, ocr_pages=recognised)
            raise
        except Refused as refusal:
            raise NoPolicy(str(refusal)) from refusal


def _extracts(pages: list[Page]) -> list[Extract]:
    if sum(len(page.letters) for page in pages) < FEWEST_LETTERS:
        raise NoPolicy("This PDF is a scan or a picture, and no text could be recognised in it.")
    if is_prospectus(pages):
        return read_prospectus(pages)
    found = []
    for document in key_documents(pages):
        found.append(read_key_document(document))
        for page in document.pages:
            page.release()
    if not found:
        raise NoPolicy(
            "This PDF is some other document: it is not a UCITS KIID, a PRIIPs KID or a prospectus "
            "in an official language of the EU or in Norwegian."
        )
    return found


def _legible_pages(document: pdfium.PdfDocument) -> list[Page]:
    pages, illegible = [], []
    for number in range(1, len(document) + 1):
        pages.append(page := Page(document, number))
        if page.needs_recognition():
            illegible.append(page)
        if number > MOST_PAGES:
            page.release()
    # In a long document that has its text, such pages are covers, charts and signatures.
    if not illegible or (len(pages) > MOST_SCANNED_PAGES and len(illegible) < len(pages) / 2):
        return pages
    if len(illegible) > MOST_SCANNED_PAGES:
        raise NoPolicy(
            f"This PDF has {len(illegible):,} scanned pages, and the limit for text recognition is "
            f"{MOST_SCANNED_PAGES}. Get the issuer's own PDF, or save the pages that you need."
        )
    # It brings NumPy and SciPy, which take longer to import than a dozen KIDs take to read.
    from kiidweb.readers.pdf.ocr import recognise

    try:
        recognise(illegible, language_by_wording("".join(page.letters for page in pages[:3])))
    except NoPolicy:
        # A picture on a later page is no reason to refuse a policy that can be read.
        if pages[0] in illegible:
            raise
    return pages
