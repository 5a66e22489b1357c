"""The funds table. A page costs the same however many funds there are, so it counts them apart."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.funds.forms import PageForm
from kiidweb.funds.selectors import classifications_of
from kiidweb.review.filters import FundFilter, funds_matching
from kiidweb.review.selectors.blind_checks import without_held
from kiidweb.review.services.sightings import show_on_page
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.terms.selectors.glossary import all_concepts

PAGE_SIZE = 50


@requires(Role.MANAGER)
def funds(request: HttpRequest) -> HttpResponse:
    number = cleaned(PageForm(request.GET))["page"] or 1
    skipped = (number - 1) * PAGE_SIZE
    matching = FundFilter(request.GET, one_page=True)
    is_valid = matching.is_valid()
    found = list(_visible(matching.qs, request)[skipped:][: PAGE_SIZE + 1]) if is_valid else []
    shown, taxonomies = found[:PAGE_SIZE], list(live_taxonomies())
    given = matching.form.cleaned_data
    chosen = next((taxonomy for taxonomy in taxonomies if taxonomy == given.get("taxonomy")), None)
    by_fund = classifications_of(shown, [chosen] if chosen else taxonomies)
    hidden = show_on_page(user=user_of(request), fund_ids=list(by_fund))
    context = {
        "form": matching.form,
        "given": given,
        "query": filter_query(request.GET),
        "sort": given.get("sort") or "name",
        "taxonomies": taxonomies,
        "chosen": chosen,
        "concepts": all_concepts(),
        "rows": [(fund, None if fund.pk in hidden else by_fund[fund.pk]) for fund in shown],
        "first": skipped + 1,
        "last": skipped + len(shown),
        "previous": number - 1,
        "next": number + 1 if len(found) > PAGE_SIZE else None,
        "has_funds": bool(found) or published_funds().exists(),
    }
    return render(request, "funds/funds.html", context)


@requires(Role.MANAGER)
def count(request: HttpRequest) -> HttpResponse:
    funds = _visible(funds_matching(filter_query(request.GET)), request)
    return HttpResponse(f"{funds.count():,}")


def _visible(funds: QuerySet[Fund], request: HttpRequest) -> QuerySet[Fund]:
    return without_held(funds, user_of(request), QueryDict(filter_query(request.GET)))


def filter_query(parameters: QueryDict) -> str:
    """The part of a query string that decides which funds match."""
    kept = QueryDict(mutable=True)
    for name in FundFilter.base_filters:
        if name != "sort" and (value := parameters.get(name)):
            kept[name] = str(value)
    return kept.urlencode()
