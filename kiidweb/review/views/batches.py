"""Batches for the lead, and each analyst's share of them."""

from collections.abc import Collection

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.review.filters import funds_matching
from kiidweb.review.forms import BatchForm, BatchFundsForm, DealingForm, DueForm
from kiidweb.review.models import Batch
from kiidweb.review.selectors.batches import (
    funds_of,
    missing_documents,
    my_work,
    progress_of,
    team,
    unfinished_batches,
)
from kiidweb.review.selectors.proposals import (
    changes_by_fund,
    open_proposals,
    returned_proposals,
    to_approve,
)
from kiidweb.review.selectors.questions import unread_answers
from kiidweb.review.selectors.queues import MINE
from kiidweb.review.services import batches
from kiidweb.review.services.sightings import show_on_page

PAGE_SIZE = 50
MOST_GROUPS_TO_ASSIGN = 40


@requires(Role.ANALYST)
@require_GET
def mine(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    related = ("fund", "taxonomy", "decided_by")
    returned = list(returned_proposals(user).select_related(*related)[:PAGE_SIZE])
    hidden = show_on_page(user=user, fund_ids=[proposal.fund_id for proposal in returned])
    context = {
        "shares": my_work(user),
        "to_do": MINE.count(user),
        "returned": changes_by_fund([each for each in returned if each.fund_id not in hidden]),
        "proposed": open_proposals().filter(changeset__by=user).count(),
        "to_approve": to_approve(user).count(),
        "unread_answers": unread_answers(user).count(),
    }
    return render(request, "review/my_work.html", context)


@requires(Role.MANAGER)
@require_GET
def batch_list(request: HttpRequest) -> HttpResponse:
    finished = Batch.objects.exclude(finished_at=None).order_by("-finished_at")
    context = {
        "tallies": [progress_of(batch).whole for batch in unfinished_batches()],
        "page": Paginator(finished, PAGE_SIZE).get_page(request.GET.get("page")),
        "missing": missing_documents().values("fund").distinct().count(),
    }
    return render(request, "review/batches.html", context)


@requires(Role.EXPERT)
def from_filter(request: HttpRequest) -> HttpResponse:
    ids = funds_matching(request.GET.urlencode()).values_list("pk", flat=True)
    return new_batch_page(request, list(ids), "that match the filter")


def new_batch_page(
    request: HttpRequest, fund_ids: Collection[int], described: str, name: str = ""
) -> HttpResponse:
    form = BatchForm(posted(request), initial={"name": name, "due": batches.end_of_month()})
    if form.is_valid():
        try:
            batch = batches.create_batch(
                fund_ids=fund_ids, by=user_of(request), **form.cleaned_data
            )
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect(batch)
    context = {"form": form, "funds": len(fund_ids), "described": described}
    return render(request, "review/new_batch.html", context)


@requires(Role.MANAGER)
@require_GET
def page(request: HttpRequest, pk: int) -> HttpResponse:
    batch, asked = get_object_or_404(Batch, pk=pk), cleaned(BatchFundsForm(request.GET))
    funds = funds_of(batch, stage=asked["stage"], analyst=asked["analyst"]).order_by("name", "pk")
    progress = progress_of(batch)
    dealt_to = [tally.analyst for tally in progress.analysts if tally.analyst]
    context = {
        **asked,
        "batch": batch,
        "progress": progress,
        "page": Paginator(funds, PAGE_SIZE).get_page(request.GET.get("page")),
        "due_form": DueForm(initial={"due": batch.due}),
        "dealing_form": DealingForm(initial={"analysts": dealt_to} if dealt_to else None),
    }
    return render(request, "review/batch.html", context)


@requires(Role.EXPERT)
@require_POST
def deal(request: HttpRequest, pk: int) -> HttpResponse:
    """Where there are few groups, such as languages, first asks who is to have which."""
    batch, form = get_object_or_404(Batch, pk=pk), DealingForm(request.POST)
    asked = cleaned(form)
    if asked["how"] != batches.Dealing.EVENLY and "group" not in request.POST:
        groups = batches.groups_of(batch, asked["how"], asked["taxonomy"])
        if 0 < len(groups) <= MOST_GROUPS_TO_ASSIGN:
            context = {"batch": batch, "form": form, "groups": sorted(groups.items()), **asked}
            return render(request, "review/assign_groups.html", context)
    people = {user.username: user for user in team()}
    chosen = zip(request.POST.getlist("group"), request.POST.getlist("to"), strict=False)
    assigned = {group: people[name] for group, name in chosen if name in people}
    batches.deal_batch(batch=batch, assigned=assigned, **asked)
    messages.success(request, "Dealt again. What was done stays with whoever had it.")
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def change(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=pk)
    batches.change_batch(batch=batch, **cleaned(DueForm(request.POST)))
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    batches.delete_batch(batch=get_object_or_404(Batch, pk=pk))
    messages.success(request, "The batch is removed. Its funds and their labels stay.")
    return redirect("review:batches")


@requires(Role.MANAGER)
@require_GET
def missing(request: HttpRequest) -> HttpResponse:
    shown = Paginator(missing_documents(), 2 * PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "review/missing.html", {"page": shown})
