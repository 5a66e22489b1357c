"""The stored PDFs that documents point back to."""

from django.core.files.storage import default_storage

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.files import render_page


def read_original(original: str) -> bytes:
    if not default_storage.exists(original):
        raise Refused("The original PDF is no longer in the data folder.")
    with default_storage.open(original) as file:
        return file.read()


def render_original(original: str, page: int) -> bytes:
    return render_page(read_original(original), page)
