from collections import Counter

from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Cause, ShareClass
from kiidweb.corpus.selectors.clients import profile_in
from kiidweb.releases import downloads
from kiidweb.releases.forms import DifferenceForm, FileForm
from kiidweb.releases.selectors.differences import ChangedCell, Difference, changes_between
from kiidweb.releases.selectors.files import Delivery
from kiidweb.review.services.sightings import show_on_page

CHANGES_PER_PAGE = 100


@requires(Role.MANAGER)
def difference(request: HttpRequest) -> HttpResponse:
    """Show the difference between two releases, whole or as one client received them."""
    form = DifferenceForm(request.GET)
    asked = cleaned(form)
    pair, client = (asked["old"], asked["new"]), asked["client"]
    if client:
        changes = list(Difference(*(Delivery(each, profile_in(each, client)) for each in pair)))
    else:
        changes = changes_between(*pair)
    found = [change for change in changes if _is_about(change, asked["q"].casefold())]
    counts = Counter(change.cause for change in found)
    chosen = [change for change in found if asked["cause"] in ("", change.cause)]
    page = Paginator(chosen, CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    share_classes = ShareClass.objects.filter(code__in={change.fund_id for change in page})
    funds = {each.code: each.fund for each in share_classes.select_related("fund")}
    context = {
        **asked,
        "form": form,
        "has_clients": form.fields["client"].queryset.exists(),  # type: ignore[attr-defined]
        "total": len(changes),
        "causes": [(cause, counts[cause]) for cause in Cause.values if counts[cause]],
        "page": page,
        "rows": [(change, funds.get(change.fund_id)) for change in page],
        "hidden": show_on_page(user=user_of(request), fund_ids={f.pk for f in funds.values()}),
    }
    return render(request, "releases/difference.html", context)


@requires(Role.MANAGER)
def difference_file(request: HttpRequest) -> FileResponse:
    pair, asked = cleaned(DifferenceForm(request.GET)), cleaned(FileForm(request.GET))
    return downloads.difference_file(
        pair["old"],
        pair["new"],
        client=asked["client"],
        form=asked["format"],
        user=user_of(request),
    )


def _is_about(change: ChangedCell, words: str) -> bool:
    return words == change.fund_id.casefold() or words in f"{change.isin} {change.name}".casefold()
