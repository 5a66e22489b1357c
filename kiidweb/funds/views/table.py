"""The funds table. The count is a separate request, so that a page is fast on any corpus."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.funds.columns import cells_of, keep_layout
from kiidweb.funds.forms import PageForm
from kiidweb.funds.table import TableView
from kiidweb.review.services.sightings import show_on_page
from kiidweb.taxonomy.selectors import deepest_level, live_taxonomies
from kiidweb.terms.selectors.glossary import all_concepts

PAGE_SIZE = 50


@requires(Role.MANAGER)
def funds(request: HttpRequest) -> HttpResponse:
    number = cleaned(PageForm(request.GET))["page"] or 1
    skipped = (number - 1) * PAGE_SIZE
    view = TableView(request.GET, user_of(request), one_page=True)
    found = list(view.funds[skipped:][: PAGE_SIZE + 1])
    shown, taxonomies = found[:PAGE_SIZE], list(live_taxonomies())
    given = view.filter.form.cleaned_data
    cells = cells_of(shown, view.columns, view.level)
    every_column = [*view.layout.shown, *view.layout.hidden]
    context = {
        "form": view.filter.form,
        "given": given,
        "query": view.narrowing.urlencode(),
        "chips": view.chips,
        "sort": request.GET.get("sort") or "name",
        "level": view.level,
        "levels": range(1, deepest_level()),
        "taxonomies": taxonomies,
        "chosen": next((t for t in taxonomies if t == given.get("taxonomy")), None),
        "attributes": [column.attribute for column in every_column if column.attribute],
        "concepts": all_concepts(),
        "layout": view.layout,
        "columns": view.columns,
        "first_taxonomy": next((c.taxonomy for c in view.columns if c.taxonomy), None),
        "rows": [(fund, cells[fund.pk]) for fund in shown],
        "hidden": show_on_page(user=user_of(request), fund_ids=list(cells)),
        "out_of_sight": view.out_of_sight(),
        "first": skipped + 1,
        "last": skipped + len(shown),
        "previous": number - 1,
        "next": number + 1 if len(found) > PAGE_SIZE else None,
        "has_funds": bool(found) or published_funds().exists(),
    }
    return render(request, "funds/funds.html", context)


@requires(Role.MANAGER)
def count(request: HttpRequest) -> HttpResponse:
    view = TableView(request.GET, user_of(request))
    cleaned(view.filter.form)
    return HttpResponse(f"{view.funds.order_by().count():,}")


@requires(Role.MANAGER, to_change=Role.MANAGER)
@require_POST
def columns(request: HttpRequest) -> HttpResponse:
    shown = None if "reset" in request.POST else request.POST.getlist("shown")
    keep_layout(user=user_of(request), shown=shown)
    return redirect(f"{reverse('funds:funds')}?{request.GET.urlencode()}".rstrip("?"))
