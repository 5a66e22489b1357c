"""Deciding samples."""

from operator import itemgetter
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.augments import forms
from kiidweb.augments.models import AugmentBatch, SampleStatus, StoredSample
from kiidweb.augments.selectors.cards import cards_of
from kiidweb.augments.selectors.samples import (
    live_batches,
    stored_keys,
    tally,
    undecided_and_unflagged,
    unused_sample_ids,
    visible_samples,
    with_flag,
)
from kiidweb.augments.services.decisions import decide_sample, decide_samples, undo_decision
from kiidweb.augments.views.batches import ready_batch, render_tab, render_unfinished
from kiidweb.core.forms import cleaned
from kiidweb.core.refusals import came_from

PAGE = 20


@requires(Role.EXPERT)
def samples(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(live_batches(), pk=pk)
    if not batch.ready:
        return render_unfinished(request, batch)
    form = _filter(request, batch)
    chosen, found = cleaned(form), _filtered(request, batch)
    # Page by id. Page numbers would skip samples, because decided ones drop out of the filter.
    shown = list(found.filter(pk__gt=chosen["after"] or 0)[: PAGE + 1])
    return render_tab(
        request,
        batch,
        "samples",
        form=form,
        cards=cards_of(batch, shown[:PAGE]),
        next_after=shown[PAGE - 1].pk if len(shown) > PAGE else None,
        **_bulk_counts(found),
    )


@requires(Role.EXPERT)
def sample(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(visible_samples(), pk=pk)
    batch = ready_batch(found.batch_id)
    if request.method != "POST":
        return render_tab(request, batch, "samples", cards=cards_of(batch, [found]))
    decision = cleaned(forms.SampleDecisionForm(request.POST))
    decide_sample(sample=found, **decision, by=user_of(request))
    context = {"batch": batch, "card": cards_of(batch, [found])[0], "tally": tally(batch)}
    return render(
        request, "augments/decided.html", context | _bulk_counts(_filtered(request, batch))
    )


@requires(Role.EXPERT)
@require_POST
def approve_unflagged(request: HttpRequest, pk: int) -> HttpResponse:
    batch = ready_batch(pk)
    chosen = undecided_and_unflagged(
        _filtered(request, batch), noised_only="noised_only" in request.POST
    )
    count = decide_samples(
        batch=batch, samples=chosen, status=SampleStatus.APPROVED, by=user_of(request)
    )
    return _done(request, batch, "Approved", count)


@requires(Role.EXPERT)
@require_POST
def decide_selection(request: HttpRequest, pk: int) -> HttpResponse:
    batch, form = ready_batch(pk), cleaned(forms.SelectionForm(request.POST))
    chosen = batch.samples.filter(pk__in=form["samples"])
    count = decide_samples(batch=batch, samples=chosen, status=form["status"], by=user_of(request))
    return _done(request, batch, form["status"].label, count)


@requires(Role.EXPERT)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    batch = ready_batch(pk)
    count = undo_decision(batch=batch, by=user_of(request))
    return _done(request, batch, "Undid your last decision on", count)


def _filter(request: HttpRequest, batch: AugmentBatch) -> forms.SampleFilter:
    classes = [(key, batch.taxonomy.rules.name_of(key)) for key in stored_keys(batch)]
    return forms.SampleFilter(request.GET, sorted(classes, key=itemgetter(1)))


def _filtered(request: HttpRequest, batch: AugmentBatch) -> QuerySet[StoredSample]:
    """Return the samples that match the filter in the URL's query string."""
    chosen = cleaned(_filter(request, batch))
    found = with_flag(batch.samples.all(), chosen["flag"])
    if chosen["status"] == forms.SampleFilter.UNUSED:
        found = found.filter(pk__in=unused_sample_ids(batch))
    elif chosen["status"]:
        found = found.filter(status=chosen["status"])
    if chosen["category"]:
        found = found.filter(category__in=stored_keys(batch)[chosen["category"]])
    return found


def _bulk_counts(samples: QuerySet[StoredSample]) -> dict[str, Any]:
    return {
        "unflagged": undecided_and_unflagged(samples).count(),
        "noised": undecided_and_unflagged(samples, noised_only=True).count(),
    }


def _done(request: HttpRequest, batch: AugmentBatch, verb: str, count: int) -> HttpResponse:
    messages.success(request, f"{verb} {count:,} sample{pluralize(count)}.")
    return redirect(came_from(request) or batch)
