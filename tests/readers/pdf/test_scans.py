"""Scans go through the real Tesseract."""

import os

import pypdfium2 as pdfium
import pytest

from benchmarks.pdfs import overlap, scanned
from kiidweb.readers.pdf import tesseract
from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.extract import extract
from kiidweb.readers.pdf.isins import isins_in
from tests.readers.pdf.printing import HOUSE, ISIN, NAME, WORDINGS, kid

needs_tesseract = pytest.mark.skipif(
    not (tesseract.program() or os.environ.get("CI")), reason="Tesseract is not installed."
)


@needs_tesseract
def test_a_skewed_scan_is_read_in_its_own_language_and_marked():
    [found] = extract(scanned(kid(language="de", date="04.03.2025"), seed="skew"))
    assert (found.name, found.house, found.isins) == (NAME, HOUSE, (ISIN,))
    assert (found.language, found.date, found.ocr_pages) == ("de", "2025-03-04", (1,))
    assert overlap(found.policy, WORDINGS["de"].policy()) > 0.9


@needs_tesseract
def test_only_the_pages_that_need_it_are_recognised(tmp_path):
    document = pdfium.PdfDocument(kid())
    costs = kid(more=["We have classified this product as 4 out of 7."])
    picture = pdfium.PdfDocument(scanned(costs, seed="skew"))
    picture[0].set_cropbox(0, 0, 595, 660)
    document.import_pages(picture)
    document.save(tmp_path / "mixed.pdf")
    [found] = extract((tmp_path / "mixed.pdf").read_bytes())
    assert (found.ocr_pages, found.risk, found.pages["risk"]) == ((2,), 4, 2)


def test_without_tesseract_a_scan_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(tesseract, "program", lambda: None)
    assert "install-ocr" in read_pdf("scan.pdf", scanned(kid(), seed="skew")).error


@pytest.mark.parametrize(
    ("read", "isins"),
    [
        ("LUOOOOOOO017", [ISIN]),
        ("LUO0000000017", [ISIN]),
        ("1E00B4L5Y983", ["IE00B4L5Y983"]),
        ("LU0000000077", []),
    ],
)
def test_a_misread_isin_is_mended_or_left_out(read, isins):
    assert isins_in(f"ISIN: {read}", recognised=True) == isins
