"""A fund's page, and what can be done from it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.history import answer_name, label_events, published_funds, versions
from kiidweb.corpus.services.funds import correct_fund, set_archived, split_off_share_classes
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.funds.forms import CorrectionForm, LabelForm
from kiidweb.funds.selectors import classifications_of
from kiidweb.review.services.sightings import show_on_page
from kiidweb.taxonomy.selectors import live_taxonomies


def fund_or_404(pk: int | str) -> Fund:
    return get_object_or_404(published_funds(), pk=pk)


@requires(Role.MANAGER)
def page(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    events = [
        (event, *(answer_name(event.taxonomy, key) for key in (event.previous, event.category)))
        for event in label_events(fund)
    ]
    context = {
        "fund": fund,
        "blind": bool(show_on_page(user=user_of(request), fund_ids=[fund.pk])),
        "classifications": classifications_of([fund], list(live_taxonomies()))[fund.pk],
        "share_classes": list(fund.share_classes.all()),
        "versions": versions(fund),
        "events": events,
        "comments": fund.comments.select_related("desk_action__user"),
    }
    return render(request, "funds/fund.html", context)


@requires(Role.ANALYST)
@require_POST
def label(request: HttpRequest, pk: int) -> HttpResponse:
    fund, given = fund_or_404(pk), cleaned(LabelForm(request.POST))
    taxonomy, category = given["taxonomy"], given["category"]
    decision = Decision(fund.pk, taxonomy.pk, category, given["seen_revision"])
    record_labels(decisions=[decision], by=user_of(request))
    messages.success(request, f"{taxonomy}: {answer_name(taxonomy, category) or 'no label'}.")
    return redirect(fund)


@requires(Role.ANALYST)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    current = {"text": fund.document.text, "seen_document": fund.document.pk}
    form = CorrectionForm(
        posted(request), initial={"name": fund.name, "house": fund.house, **current}
    )
    if form.is_valid():
        try:
            correct_fund(fund=fund, by=user_of(request), **form.cleaned_data)
        except Refused as refusal:
            # Shown in the form, so that what was typed is not lost, and can be saved again.
            form = CorrectionForm({**form.cleaned_data, "seen_document": fund.document.pk})
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved as a new version. Suggestions follow in a moment.")
            return redirect(fund)
    return render(request, "funds/correct.html", {"fund": fund, "form": form})


@requires(Role.ANALYST)
@require_POST
def split(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    apart = split_off_share_classes(
        fund=fund, codes=request.POST.getlist("codes"), by=user_of(request)
    )
    messages.success(request, f"Split off from {fund}, with its labels. Check that they fit.")
    return redirect(apart)


@requires(Role.EXPERT)
@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    set_archived(fund=fund, archived="bring_back" not in request.POST)
    return redirect(fund)
