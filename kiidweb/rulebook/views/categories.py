"""A taxonomy's category table, and the page of one category."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.review.selectors.blind_checks import blind_funds
from kiidweb.rulebook.selectors.categories import (
    LISTED,
    SMALLEST_PEER_GROUP,
    categories_of,
    category_detail,
)
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.workshop.files import category_table, download_sheet
from kiidweb.workshop.views import render_tab, taxonomy_or_404


@requires(Role.MANAGER)
@require_GET
def table(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = taxonomy_or_404(pk)
    found = categories_of(taxonomy)
    return render_tab(
        request,
        taxonomy,
        "categories",
        "rulebook/categories.html",
        found=found,
        rows=[
            (c, [c.stands_for.get(name, ()) for name in found.columns]) for c in found.categories
        ],
        too_small=sum(category.too_small for category in found.categories),
        smallest=SMALLEST_PEER_GROUP,
    )


@requires(Role.MANAGER)
@require_GET
def category(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = taxonomy_or_404(pk)
    detail = category_detail(taxonomy, request.GET.get("name", ""), blind_funds(user_of(request)))
    others = (
        other
        for other in live_taxonomies()
        if taxonomy.key not in {other.key, *other.rules.depends_on}
    )
    return render_tab(
        request,
        taxonomy,
        "categories",
        "rulebook/category.html",
        category=detail,
        listed=LISTED,
        columns=[(other, detail.stands_for.get(other.name, ())) for other in others],
        smallest=SMALLEST_PEER_GROUP,
    )


@requires(Role.MANAGER)
@require_GET
def download(request: HttpRequest, pk: int) -> HttpResponse:
    sheet = category_table(taxonomy_or_404(pk).name)
    return download_sheet(sheet, "categories", request.GET.get("as", "xlsx"))
