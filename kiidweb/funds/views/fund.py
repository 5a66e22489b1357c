"""A fund's page, and what can be done from it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.corpus.models import Fund, Regrouping
from kiidweb.corpus.selectors.attributes import attributes_of
from kiidweb.corpus.selectors.documents import current_documents
from kiidweb.corpus.selectors.history import answer_name, published_funds, versions
from kiidweb.corpus.selectors.regroupings import regroupings_of, successor_of
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.funds import correct_fund, set_archived
from kiidweb.corpus.services.labels import record_labels
from kiidweb.corpus.services.regroupings import split_off_share_classes, undo_regrouping
from kiidweb.funds.forms import AttributeForm, FundCorrectionForm, LabelForm, ReasonForm
from kiidweb.funds.selectors import classifications_of
from kiidweb.funds.timeline import timeline_of
from kiidweb.review.services.sightings import show_on_page
from kiidweb.taxonomy.selectors import live_taxonomies


def fund_or_404(pk: int | str) -> Fund:
    return get_object_or_404(published_funds(), pk=pk)


@requires(Role.MANAGER)
def page(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    context = {
        "fund": fund,
        "blind": bool(show_on_page(user=user_of(request), fund_ids=[fund.pk])),
        "classifications": classifications_of([fund], list(live_taxonomies()))[fund.pk],
        "share_classes": list(fund.share_classes.all()),
        "attributes": list(attributes_of([fund.pk])[fund.pk].values()),
        "regroupings": regroupings_of(fund),
        "successor": successor_of(fund) if fund.state == Fund.State.MERGED else None,
        "versions": versions(fund),
        "documents": current_documents(fund),
        "pdf_ids": set(fund.documents.exclude(original="").values_list("pk", flat=True)),
        "timeline": timeline_of(fund),
        "comments": fund.comments.select_related("desk_action__user"),
    }
    return render(request, "funds/fund.html", context)


@requires(Role.ANALYST)
@require_POST
def label(request: HttpRequest, pk: int) -> HttpResponse:
    fund, reason = fund_or_404(pk), cleaned(ReasonForm(request.POST))["reason"]
    decisions = {
        taxonomy: decision
        for taxonomy in live_taxonomies()
        if (
            decision := LabelForm(request.POST, prefix=str(taxonomy.pk)).decision(
                fund, taxonomy, reason
            )
        )
    }
    if not decisions:
        raise Refused("No label was changed or confirmed, so there was nothing to save.")
    changeset = record_labels(decisions=list(decisions.values()), by=user_of(request))
    proposed = set(changeset.proposals.values_list("taxonomy", flat=True))
    saved = (
        f"{taxonomy}: {answer_name(taxonomy, decision.category) or 'no label'}"
        + (", which waits for approval." if taxonomy.pk in proposed else ".")
        for taxonomy, decision in decisions.items()
    )
    messages.success(request, " ".join(saved))
    return redirect(fund)


@requires(Role.ANALYST)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    document = fund.document if fund.has_text else None
    seen = {
        "seen_document": document and document.pk,
        "seen_name": fund.name,
        "seen_house": fund.house,
    }
    current = {"name": fund.name, "house": fund.house, "text": document and document.text}
    form = FundCorrectionForm(posted(request), initial=current | seen)
    form.fields["text"].required = fund.has_text
    if form.is_valid():
        try:
            correct_fund(fund=fund, by=user_of(request), **form.cleaned_data)
        except Refused as refusal:
            # Show the error in the form, so that what was typed is kept and can be saved again.
            typed = form.cleaned_data
            untouched = {
                part: current[part]
                for part in ("name", "house")
                if typed[part] == typed[f"seen_{part}"]
            }
            form = FundCorrectionForm(typed | untouched | seen)
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved. Suggestions will be updated shortly.")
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


@requires(Role.ANALYST)
@require_POST
def undo_split_or_merge(request: HttpRequest, pk: int) -> HttpResponse:
    regrouping = get_object_or_404(Regrouping, pk=pk)
    messages.success(request, undo_regrouping(regrouping=regrouping, by=user_of(request)))
    return redirect(regrouping.source)


@requires(Role.ANALYST)
@require_POST
def attribute(request: HttpRequest, pk: int) -> HttpResponse:
    fund, given = fund_or_404(pk), cleaned(AttributeForm(request.POST))
    correct_attribute(fund=fund, by=user_of(request), **given)
    messages.success(request, "The value is saved. No import will replace it.")
    return redirect(fund)


@requires(Role.EXPERT)
@require_POST
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    fund = fund_or_404(pk)
    set_archived(fund=fund, archived="bring_back" not in request.POST, by=user_of(request))
    return redirect(fund)
