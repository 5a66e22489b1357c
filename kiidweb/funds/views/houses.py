from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import HouseChange
from kiidweb.corpus.selectors.houses import houses
from kiidweb.corpus.selectors.likely_merges import proposed_houses
from kiidweb.corpus.services.houses import change_house, undo_house_change
from kiidweb.funds.forms import HouseChangeForm

PROPOSALS_SHOWN = 10
CHANGES_SHOWN = 20


@requires(Role.MANAGER)
def house_list(request: HttpRequest) -> HttpResponse:
    every, wanted = houses(), request.GET.get("q", "").strip()
    found = [
        entry
        for entry in every
        if any(
            wanted.casefold() in name.casefold()
            for name in (entry.name, entry.group, *entry.aliases)
        )
    ]
    proposals = proposed_houses() if user_of(request).is_expert and not wanted else []
    changes = HouseChange.objects.filter(undone=False)
    context = {
        "houses": every,
        "wanted": wanted,
        "page": Paginator(found, 50).get_page(request.GET.get("page")),
        "proposals": proposals[:PROPOSALS_SHOWN],
        "proposed": len(proposals),
        "changes": changes.select_related("house", "other", "former_parent", "by")[:CHANGES_SHOWN],
    }
    return render(request, "funds/houses.html", context)


@requires(Role.EXPERT)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    made = change_house(by=user_of(request), **cleaned(HouseChangeForm(request.POST)))
    messages.success(request, f"{made}.")
    return redirect("funds:houses")


@requires(Role.EXPERT)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    undo_house_change(change=(made := get_object_or_404(HouseChange, pk=pk)))
    messages.success(request, f"Undone: {made}.")
    return redirect("funds:houses")
