"""The PDF that a document came from. Nothing else serves the stored files."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import cache_control

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.refusals import is_page_load
from kiidweb.corpus.models import Document
from kiidweb.corpus.selectors.documents import LONGEST_PASSAGE, stored_documents
from kiidweb.corpus.selectors.originals import marked_page, read_original, render_original
from kiidweb.readers.pdf.files import page_count


@requires(Role.MANAGER)
@cache_control(private=True)
def pdf(request: HttpRequest, pk: int) -> HttpResponse:
    document = _document(pk)
    name = f"{slugify(document.fund.name) or 'fund'}.pdf"
    return HttpResponse(
        read_original(document.original),
        content_type="application/pdf",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@requires(Role.MANAGER)
@cache_control(private=True, max_age=3600)
def page_image(request: HttpRequest, pk: int, page: int) -> HttpResponse:
    image = render_original(_document(pk).original, page)
    return HttpResponse(image, content_type="image/png")


@requires(Role.MANAGER)
def marked(request: HttpRequest, pk: int) -> HttpResponse:
    """Show the PDF page that has a passage, with it highlighted. A script gets only the figure."""
    document, passage = _document(pk), request.GET.get("passage", "")[:LONGEST_PASSAGE]
    marked = marked_page(document, passage)
    pages = Paginator(range(page_count(read_original(document.original))), 1)
    page = pages.get_page(request.GET.get("page") or (marked.page if marked else document.page))
    context = {"document": document, "passage": passage, "marked": marked, "pdf_page": page}
    return render(
        request, f"funds/{'marked' if is_page_load(request) else 'original'}.html", context
    )


@requires(Role.MANAGER)
def text(request: HttpRequest, pk: int) -> HttpResponse:
    document = get_object_or_404(stored_documents(), pk=pk)
    return HttpResponse(document.text, content_type="text/plain; charset=utf-8")


def _document(pk: int) -> Document:
    return get_object_or_404(stored_documents().exclude(original=""), pk=pk)
