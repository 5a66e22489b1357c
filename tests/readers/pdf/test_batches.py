import io
import zipfile

import pypdfium2 as pdfium
import pytest
from PIL import Image

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf import batch, files
from kiidweb.readers.pdf.batch import read_files
from tests.readers.pdf.printing import ISIN, NAME, OTHER, WORDINGS, Printer, kiid, print_kiid, scan


def encrypted():
    page = Printer(encrypt="secret")
    print_kiid(page)
    return page.pdf()


def factsheet():
    page = Printer()
    y = page.text(OTHER, 40, page.heading("Investment objective", 50))
    y = page.text(OTHER, 40, page.heading("Risk profile", y))
    page.line("Read the Key Investor Information Document before you invest.", 40, y)
    return page.pdf()


def headless():
    page = Printer()
    page.text(OTHER, 40, page.header(WORDINGS["en"]))
    return page.pdf()


def confetti():
    page = Printer()
    print_kiid(page)
    for n in range(3001):
        page.line("x", 10 * (n % 55), 400 + 7 * (n // 55), size=4)
    return page.pdf()


def too_long():
    page = Printer()
    for _ in range(files.MAX_PAGES + 1):
        page.new_page()
    return page.pdf()


def read_file(path, name):
    return read_files([(path, name)])


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (scan, "no text could be recognised"),
        (encrypted, "is encrypted"),
        (factsheet, "some other document"),
        (headless, "no heading about objectives"),
        (confetti, "3,000 scraps"),
        (too_long, "2,001 pages and the limit is 2,000"),
        (lambda: kiid()[:400], "damaged"),
        (lambda: b"", "damaged"),
        (lambda: kiid() + b" " * files.MAX_BYTES, "limit of 100 MB"),
    ],
)
def test_each_kind_of_unreadable_file_has_its_own_message(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content())
    [reading] = read_file(tmp_path / "file", "fund.pdf")
    assert cause in reading.error
    assert not reading.extracts


def test_a_bad_file_in_a_zip_does_not_stop_the_rest(tmp_path):
    members = {"a.pdf": scan(), "__MACOSX/._b.pdf": b"x", "notes.txt": b"x", "2024/B.PDF": kiid()}
    first, second, third = read_file(zipped(tmp_path / "z", members), "funds.zip")
    assert "scan" in first.error
    assert "Only PDFs" in second.error
    assert (third.file, third.extracts[0].name) == ("funds.zip/2024/B.PDF", NAME)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_ZIPPED_FILES", "holds 2 files"), ("MAX_UNPACKED_BYTES", "unpacks")]
)
def test_a_zip_past_a_limit_is_refused_unread(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(batch, limit, 1)
    [reading] = read_file(zipped(tmp_path / "z", {"a.pdf": kiid(), "b.pdf": kiid()}), "funds.zip")
    assert cause in reading.error


def test_a_portfolio_gives_the_documents_that_it_carries(tmp_path):
    cover = Printer()
    cover.text("For the best experience, open this portfolio in a recent reader. " * 3, 40, 100)
    portfolio = pdfium.PdfDocument(cover.pdf())
    portfolio.new_attachment("kiid.pdf").set_data(content := kiid())
    portfolio.save(tmp_path / "file")
    [reading] = read_file(tmp_path / "file", "range.pdf")
    assert (reading.file, reading.content) == ("range.pdf/kiid.pdf", content)
    assert reading.extracts[0].name == NAME


def test_several_processes_keep_the_order_of_the_files(tmp_path):
    names = [f"Alder Fund {letter}" for letter in "ABCDEFGHIJKL"]
    archive = zipped(tmp_path / "z", {f"{name}.pdf": kiid(name=name) for name in names})
    readings = read_files([(archive, "funds.zip")], processes=2)
    assert [reading.extracts[0].name for reading in readings] == names


def test_a_refused_document_still_tells_whose_it_is(tmp_path):
    (tmp_path / "file").write_bytes(headless())
    [reading] = read_file(tmp_path / "file", "fund.pdf")
    assert (reading.partial.name, reading.partial.isins) == (NAME, (ISIN,))


def test_a_missing_file_and_a_false_zip_are_named(tmp_path):
    (tmp_path / "false.zip").write_text("text")
    assert "No such file" in next(read_file(tmp_path / "gone.pdf", "gone.pdf")).error
    assert "not a zip" in next(read_file(tmp_path / "false.zip", "false.zip")).error


def test_a_page_is_drawn_at_a_fixed_size():
    image = Image.open(io.BytesIO(files.render_page(kiid(), 1)))
    assert image.height == files.IMAGE_PIXELS
    assert image.convert("L").getextrema() == (0, 255)
    with pytest.raises(Refused, match="no page 2"):
        files.render_page(kiid(), 2)
