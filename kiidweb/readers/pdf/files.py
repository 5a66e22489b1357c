"""Opening a PDF within the limits, and drawing its pages."""

import ctypes
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kiidweb.core.errors import Refused

MEGABYTE = 1024 * 1024
MAX_BYTES = 100 * MEGABYTE
MAX_PAGES = 2000
MAX_ATTACHMENTS = 200
IMAGE_PIXELS = 1800

# PDFium is not thread-safe, even across documents, and the web server has threads.
_one_at_a_time = threading.RLock()


@contextmanager
def opened(content: bytes) -> Iterator[pdfium.PdfDocument]:
    if len(content) > MAX_BYTES:
        raise Refused(f"This PDF is larger than the limit of {MAX_BYTES // MEGABYTE} MB.")
    with _one_at_a_time:
        try:
            with pdfium.PdfDocument(content) as document:
                if len(document) > MAX_PAGES:
                    raise Refused(
                        f"This PDF has {len(document):,} pages and the limit is {MAX_PAGES:,}. "
                        "Split it into several files."
                    )
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise Refused(
                    "This PDF is encrypted. Open it with its password and save a copy without one."
                ) from error
            raise Refused("This file is damaged or is not a PDF. Download it again.") from error


def attached_pdfs(content: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and content of each PDF that this one carries, as a portfolio does."""
    with opened(content) as document:
        count = document.count_attachments()
    if count > MAX_ATTACHMENTS:
        raise Refused(
            f"This PDF has {count:,} attachments and the limit is {MAX_ATTACHMENTS}. "
            "Save them, and import them as a zip."
        )
    for index in range(count):
        with opened(content) as document:
            attachment = document.get_attachment(index)
            name, size = attachment.get_name(), ctypes.c_ulong()
            raw.FPDFAttachment_GetFile(attachment, None, 0, size)
            is_pdf = name.lower().endswith(".pdf") and 0 < size.value <= MAX_BYTES
            attached = bytes(attachment.get_data()) if is_pdf else b""
        if attached:
            yield name, attached


def page_count(content: bytes) -> int:
    with opened(content) as document:
        return len(document)


def render_page(content: bytes, number: int) -> bytes:
    """The page of that number, counted from 1, as a PNG image."""
    with opened(content) as document:
        if not 1 <= number <= len(document):
            raise Refused(f"This PDF has no page {number}.")
        page = document[number - 1]
        image = io.BytesIO()
        bitmap = page.render(scale=IMAGE_PIXELS / max(page.get_size()))
        bitmap.to_pil().save(image, "PNG", compress_level=3)
        bitmap.close()
    return image.getvalue()
