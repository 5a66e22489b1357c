"""A manager's pages."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.core.links import link
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.dashboards.charts import (
    class_sizes_chart,
    overruling_chart,
    reliability_chart,
    throughput_chart,
    trend_chart,
)
from kiidweb.dashboards.forms import DecisionsForm, QualityForm, ScopeForm
from kiidweb.dashboards.selectors.activity import decisions, overruled, overruling_of, throughput_of
from kiidweb.dashboards.selectors.attention import chief_concern
from kiidweb.dashboards.selectors.coverage import coverage_of, in_language, languages
from kiidweb.dashboards.selectors.tables import MATRIX_VIEWS, class_scores, confusion
from kiidweb.dashboards.selectors.trend import trend_of
from kiidweb.review.selectors.blind_checks import agreements, audits
from kiidweb.review.selectors.waiting import waiting_funds
from kiidweb.runs.selectors.fits import active_fit, active_fits
from kiidweb.runs.selectors.grades import Grade
from kiidweb.taxonomy.selectors import live_taxonomies, visible_taxonomies


@requires(Role.MANAGER)
def overview(request: HttpRequest) -> HttpResponse:
    language = cleaned(ScopeForm(request.GET))["language"]
    taxonomies, fits, audited = list(live_taxonomies()), active_fits(), audits()
    paused = {audit.taxonomy for audit in audited if audit.promise.is_paused}
    rows: list[dict[str, Any]] = []
    for coverage in coverage_of(taxonomies, language):
        taxonomy = coverage.taxonomy
        grade = Grade.today(fits.get(taxonomy.pk), language)
        rows.append(
            {
                "taxonomy": taxonomy,
                "url": link("dashboards:taxonomy", taxonomy.pk, language=language),
                "coverage": coverage,
                "grade": grade,
                "trend": None if language else trend_of(taxonomy),
                "concern": chief_concern(coverage, grade, taxonomy in paused),
            }
        )
    waiting = in_language(waiting_funds(taxonomies), language)
    throughput = throughput_of(waiting=waiting.count(), language=language)
    context = {
        "rows": rows,
        "most_pressing": max(
            (row for row in rows if row["concern"]), key=lambda row: row["concern"], default=None
        ),
        "language": language,
        "languages": languages(),
        "by_text": Fund.objects.are_split_by_text(),
        "throughput": throughput,
        "throughput_chart": throughput_chart(throughput, language),
        "waiting_url": link("funds:funds", status="unlabelled", language=language),
        "audits": audited,
        "agreements": agreements(),
    }
    return render(request, "dashboards/overview.html", context)


@requires(Role.MANAGER)
def taxonomy_page(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(visible_taxonomies(), pk=pk)
    asked = cleaned(QualityForm(request.GET))
    language, chosen, view = asked["language"], asked["fit"], asked["matrix"] or "counts"
    if chosen and chosen.taxonomy != taxonomy:
        raise Http404
    fit = chosen or active_fit(taxonomy)
    grade = Grade.as_run(chosen, language) if chosen else Grade.today(fit, language)
    [coverage] = coverage_of([taxonomy], language)
    overruling, trend = overruling_of(taxonomy, language), trend_of(taxonomy)
    context = {
        "taxonomy": taxonomy,
        "taxonomies": live_taxonomies(),
        "language": language,
        "languages": languages(),
        "by_text": Fund.objects.are_split_by_text(),
        "coverage": coverage,
        "fit": fit,
        "chosen": chosen,
        "grade": grade,
        "sizes_chart": class_sizes_chart(coverage),
        "overruling_chart": overruling and overruling_chart(overruling, coverage),
        "trend_chart": trend and trend_chart(trend),
    }
    if grade:
        context |= {
            "classes": class_scores(grade),
            "matrix": confusion(grade, view),
            "matrix_view": view,
            "matrix_views": MATRIX_VIEWS,
            "reliability_chart": reliability_chart(grade),
        }
    return render(request, "dashboards/taxonomy.html", context)


@requires(Role.MANAGER)
def decision_list(request: HttpRequest) -> HttpResponse:
    """The funds behind a day of throughput, or of overruling."""
    asked = cleaned(DecisionsForm(request.GET))
    events = decisions(asked["day"], asked["day"], asked["taxonomy"], asked["language"])
    events = overruled(events) if asked["overruled"] else events.filter(previous="")
    events = events.select_related("fund", "taxonomy", "changeset__by").order_by("-pk")
    page = Paginator(events, 100).get_page(request.GET.get("page"))
    context = {
        **asked,
        "page": page,
        "rows": [
            (e, answer_name(e.taxonomy, e.suggested), answer_name(e.taxonomy, e.category))
            for e in page
        ],
        "funds": events.order_by().values("fund").distinct().count(),
    }
    return render(request, "dashboards/decisions.html", context)
