"""The PDF that a document came from. Nothing else serves the stored files."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import cache_control

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.originals import read_original, render_original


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


def _document(pk: int) -> Document:
    documents = Document.objects.exclude(original="").exclude(fund__state=Fund.State.STAGED)
    return get_object_or_404(documents, pk=pk)
