"""The overview, a taxonomy's scores, and the list of a day's decisions."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.dashboards.charts import (
    class_sizes_chart,
    deciders_chart,
    overruling_chart,
    progress_chart,
    reliability_chart,
    throughput_chart,
    trend_chart,
)
from kiidweb.dashboards.forms import DecisionsForm, QualityForm, ScopeForm
from kiidweb.dashboards.selectors.activity import (
    decisions,
    finishing_days,
    overruled,
    overruling_of,
)
from kiidweb.dashboards.selectors.coverage import coverage_of, languages
from kiidweb.dashboards.selectors.headlines import headlines_of
from kiidweb.dashboards.selectors.levels import rolled_up
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.dashboards.selectors.tables import MATRIX_VIEWS, class_scores, confusion
from kiidweb.dashboards.selectors.totals import TaxonomyRow
from kiidweb.dashboards.selectors.trend import trend_of
from kiidweb.review.selectors.blind_checks import agreements
from kiidweb.review.selectors.waiting_counts import lacking_funds
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.grades import Grade
from kiidweb.taxonomy.selectors import live_taxonomies, visible_taxonomies


def overview_context(overview: Overview) -> dict[str, Any]:
    """What the home page and the overview both show."""
    history, months = overview.batch_history, overview.totals.decisions_by_month
    return {
        "overview": overview,
        "headlines": headlines_of(overview),
        "progress_chart": history and progress_chart(history),
        "deciders_chart": months and deciders_chart(months, overview.language),
    }


@requires(Role.MANAGER)
def overview(request: HttpRequest) -> HttpResponse:
    language = cleaned(ScopeForm(request.GET))["language"]
    figures = Overview(language)
    context = {
        **overview_context(figures),
        "language": language,
        "languages": figures.totals.languages,
        "by_text": Fund.objects.are_split_by_text(),
        "throughput_chart": throughput_chart(figures.throughput, language),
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
        "rows": [TaxonomyRow(coverage, grade)],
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
    if (levels := taxonomy.rules.levels) > 1:
        level = asked["level"] or 1
        rows = rolled_up(taxonomy, level, grade, language)
        context |= {"levels": range(1, levels + 1), "level": level, "level_rows": rows}
    return render(request, "dashboards/taxonomy.html", context)


@requires(Role.MANAGER)
def decision_list(request: HttpRequest) -> HttpResponse:
    """The funds that analysts finished on one day, or on which they overruled the model."""
    asked = cleaned(DecisionsForm(request.GET))
    events = decisions(asked["day"], asked["day"], asked["taxonomy"], asked["language"])
    if asked["overruled"]:
        events = overruled(events)
    else:
        days = finishing_days(lacking_funds(Census(), list(live_taxonomies())))
        finished = [fund for fund, day in days.items() if day == asked["day"]]
        events = events.filter(previous="", fund__in=finished)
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
