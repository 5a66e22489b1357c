import io

from django.utils import timezone
from django.utils.formats import date_format
from reportlab.platypus import Flowable, Table

from kiidweb.core import pdf
from kiidweb.corpus.models import Release

LONGEST_CELL = 2000
"""A table row cannot span pages, so a longer text is cut, or set as a paragraph of its own."""


def signature(release: Release) -> str:
    day = date_format(timezone.localdate(release.at), "j F Y")
    return f"Release {release}, signed by {release.signed_by} on {day}"


def cut(text: str, longest: int = LONGEST_CELL) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def facts(*pairs: tuple[str, str]) -> Table:
    """Return a two-column table of names and values, leaving out blank values."""
    rows = [(pdf.text(name, pdf.NOTE), pdf.text(cut(value))) for name, value in pairs if value]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (0, -1), 0)]
    return Table(rows, colWidths=(100, pdf.WIDTH - 100), style=style)


def document(release: Release, title: str, story: list[Flowable]) -> bytes:
    file, signed = io.BytesIO(), signature(release)
    opening = [pdf.text(title, pdf.TITLE), pdf.text(signed, pdf.NOTE)]
    pdf.write_document(file, opening + story, title=title, author=release.signed_by, footer=signed)
    return file.getvalue()
