"""Two runs side by side."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from classifier.scores import ErrorKind
from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund
from kiidweb.dashboards.forms import FINISHED_RUNS, ComparisonForm, FiltersForm, ScopeForm
from kiidweb.dashboards.selectors.disputes import DisputeFilters
from kiidweb.dashboards.selectors.pairings import OUTCOMES, default_baseline, pairings
from kiidweb.dashboards.selectors.run_facts import frozen_counts, hardware

RUNS_OFFERED = 50


@requires(Role.MANAGER)
def compare(request: HttpRequest) -> HttpResponse:
    context = _comparison(request)
    runs = FINISHED_RUNS.only("recipe", "automatic")
    offered = {*runs[:RUNS_OFFERED], *runs.filter(automatic=False)[:RUNS_OFFERED]}
    offered |= {run for side in ("baseline", "candidate") if (run := context[side])}
    context["runs"] = sorted(offered, key=lambda run: -run.pk)
    if pairing := context["pairing"]:
        context["costs"] = [
            (fit.run, hardware(fit.run), frozen_counts(fit))
            for fit in (pairing.baseline, pairing.candidate)
        ]
    return render(request, "dashboards/compare.html", context)


@requires(Role.MANAGER)
def compared_funds(request: HttpRequest) -> HttpResponse:
    """List the funds behind one number on the comparison page."""
    context = _comparison(request)
    if not (pairing := context["pairing"]):
        raise Http404
    old, new = pairing.shared.baseline, pairing.shared.candidate
    language = cleaned(ScopeForm(request.GET))["language"]
    asked = cleaned(FiltersForm(request.GET, {})) | {"fold": context["fold"]}
    kept = DisputeFilters(**asked, language=language).select(new)
    if outcome := context["outcome"]:
        kept &= pairing.with_outcome(outcome)
        context["title"] = OUTCOMES[outcome][0]
    page = Paginator(kept.nonzero()[0].tolist(), 100).get_page(request.GET.get("page"))
    funds = Fund.every.in_bulk(new.ids[list(page)].tolist())
    names = [pairing.names[key] for key in new.classes]
    answers = [(side.predicted, side.kinds) for side in (old, new)]
    context["page"] = page
    context["rows"] = [
        (
            funds.get(new.ids[row]),
            names[new.truth[row]],
            [(names[said[row]], ErrorKind(kinds[row]).name.lower()) for said, kinds in answers],
        )
        for row in page
    ]
    return render(request, "dashboards/compared_funds.html", context)


def _comparison(request: HttpRequest) -> dict[str, Any]:
    """Return the two runs to compare: by default, the last manual run and its baseline."""
    asked = cleaned(ComparisonForm(request.GET))
    candidate = asked["candidate"] or FINISHED_RUNS.order_by("automatic", "-pk").first()
    baseline = asked["baseline"] or (candidate and default_baseline(candidate))
    found = pairings(baseline, candidate, asked["fold"]) if baseline and candidate else []
    shared = [pairing for pairing in found if pairing.shared]
    chosen = [pairing for pairing in shared if pairing.candidate.taxonomy == asked["taxonomy"]]
    return asked | {
        "baseline": baseline,
        "candidate": candidate,
        "pairings": shared,
        "pairing": next(iter(chosen or shared), None),
    }
