from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Changeset, Fund
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.funds.forms import BulkEditForm, ConfirmedBulkEditForm
from kiidweb.funds.services import bulk_edits, edit_labels, effect_of, may_undo, undo_edit
from kiidweb.review.filters import funds_matching
from kiidweb.review.selectors.blind_checks import held_checks

EXAMPLES = 8
RECENT = 20


@requires(Role.ANALYST)
def preview(request: HttpRequest) -> HttpResponse:
    asked, seen_at = cleaned(BulkEditForm(request.GET)), timezone.now()
    funds, (taxonomy, category, mode) = _funds(asked, request), asked["answer"]
    context = {
        "asked": asked,
        "taxonomy": taxonomy,
        "answer": answer_name(taxonomy, category),
        "effect": effect_of(funds, taxonomy, category, mode),
        "mode": mode,
        "examples": funds[:EXAMPLES],
        "seen_at": seen_at,
    }
    return render(request, "funds/bulk_preview.html", context)


@requires(Role.ANALYST)
@require_POST
def apply(request: HttpRequest) -> HttpResponse:
    asked = cleaned(ConfirmedBulkEditForm(request.POST))
    taxonomy, category, mode = asked["answer"]
    changeset = edit_labels(
        funds=_funds(asked, request),
        taxonomy=taxonomy,
        category=category,
        mode=mode,
        reason=asked["reason"],
        seen_count=asked["seen_count"],
        seen_at=asked["seen_at"],
        by=user_of(request),
    )
    changed = changeset.events.filter(taxonomy=taxonomy).count()
    proposed = changeset.proposals.count()
    waiting = (
        f" {proposed:,} more wait{pluralize(proposed, 's,')} for approval." if proposed else ""
    )
    messages.success(
        request, f"Changed {changed:,} label{pluralize(changed)} in {taxonomy}.{waiting}"
    )
    response = redirect("funds:bulk_edits")
    response["Location"] += f"?{asked['query']}" if asked["query"] else ""
    return response


@requires(Role.ANALYST)
def edits(request: HttpRequest) -> HttpResponse:
    rows = [_row(changeset, request) for changeset in bulk_edits()[:RECENT]]
    return render(request, "funds/bulk_edits.html", {"rows": list(filter(None, rows))})


@requires(Role.ANALYST)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    changeset = get_object_or_404(bulk_edits(), pk=pk)
    waiting = changeset.proposals.filter(state="open").count()
    _, restored, stayed = undo_edit(changeset=changeset, by=user_of(request))
    kept = stayed.count() + changeset.proposals.filter(state="approved").count()
    names = list(stayed.order_by("fund_id").values_list("fund__name", flat=True)[:EXAMPLES])
    listed = f": {'; '.join(names)}{' and others' * (kept > len(names))}" if names else ""
    since = f" Kept {kept:,} that someone has decided since the edit{listed}." if kept else ""
    ended = f" Withdrew {waiting:,} that waited for approval." if waiting else ""
    messages.success(request, f"Put back {restored:,} label{pluralize(restored)}.{ended}{since}")
    return redirect("funds:bulk_edits")


def _funds(asked: dict[str, Any], request: HttpRequest) -> QuerySet[Fund]:
    """Return the funds to edit, without the user's blind checks: the counts would reveal labels."""
    funds: QuerySet[Fund] = asked["funds"]
    if asked["scope"] == "filter":
        funds = funds_matching(asked["query"]).filter(state=Fund.State.LIVE)
    return funds.exclude(pk__in=held_checks(user_of(request)).values("fund"))


def _row(changeset: Changeset, request: HttpRequest) -> dict[str, Any] | None:
    event = changeset.events.first() or changeset.proposals.first()
    if event is None:
        return None
    events = changeset.events.filter(taxonomy=event.taxonomy)
    rules, keys = event.taxonomy.rules, events.values_list("category", flat=True)
    is_one = all(rules.same(key, event.category) for key in keys.distinct())
    return {
        "changeset": changeset,
        "taxonomy": event.taxonomy,
        "answer": answer_name(event.taxonomy, event.category) if is_one else "Various",
        "count": events.count() + changeset.proposals.filter(state="approved").count(),
        "waiting": open_proposals().filter(changeset=changeset).count(),
        "may_undo": may_undo(changeset, user_of(request)),
    }
