"""The pages on which the model's disagreements with the labels are reviewed, and the map."""

from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.html import format_html_join
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Stale
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import keys_where
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.dashboards.forms import FiltersForm, ScopeForm, VerdictForm
from kiidweb.dashboards.fund_map import draw_map
from kiidweb.dashboards.selectors.coverage import languages
from kiidweb.dashboards.selectors.disputes import Board, DisputeFilters, dispute_of
from kiidweb.review.selectors.blind_checks import blind_funds
from kiidweb.review.services.verdicts import confirm_label, correct_label, undo_verdict
from kiidweb.runs.selectors.fits import active_fit, current_held_out
from kiidweb.runs.selectors.grades import Grade, class_names, live_names
from kiidweb.taxonomy.classes import NONE
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies


@requires(Role.MANAGER)
def error_page(request: HttpRequest) -> HttpResponse:
    context = _scope(request)
    taxonomy, fit = context["taxonomy"], context["fit"]
    funds = fit.held_out() if fit else taxonomy and current_held_out(taxonomy)
    if funds:
        names = class_names(fit) if fit else live_names(taxonomy, funds)
        form, language = FiltersForm(request.GET, names), context["language"]
        funds = funds.take(DisputeFilters(**cleaned(form), language=language).select(funds))
        active = active_fit(taxonomy)
        board = Board(taxonomy, funds, names, alone=request.GET.get("kind", ""))
        page = board.pages.get_page(request.GET.get("page"))
        context |= {
            "form": form,
            "grade": Grade.as_run(fit, language) if fit else Grade.today(active, language),
            "board": board,
            "page": page,
            "columns": board.columns(page.number),
            "options": _class_options(taxonomy),
        }
    return render(request, "dashboards/errors.html", context)


@requires(Role.ANALYST)
@require_POST
def give_verdict(request: HttpRequest, pk: int) -> HttpResponse:
    """Record the verdict, and return the footer of the fund's card with its label as it is now."""
    fund, asked = get_object_or_404(Fund.objects, pk=pk), cleaned(VerdictForm(request.POST))
    taxonomy, verdict, refusal = asked["taxonomy"], asked["verdict"], None
    label = {"fund": fund, "taxonomy": taxonomy, "seen_revision": asked["revision"]}
    try:
        if verdict == "correct":
            correct_label(**label, category=asked["category"], by=user_of(request))
        elif verdict == "confirm":
            confirm_label(**label, by=user_of(request))
        else:
            undo_verdict(**label, by=user_of(request))
    except Stale as error:
        refusal = error
    proposed = open_proposals().filter(fund=fund, taxonomy=taxonomy).exists()
    context = {
        "dispute": dispute_of(taxonomy, fund, asked["truth"], asked["predicted"]),
        "options": _class_options(taxonomy),
        "refusal": refusal,
        "proposed": proposed,
        "can_undo": verdict != "undo" and not refusal and not proposed,
    }
    return render(request, "dashboards/verdict.html", context)


@requires(Role.MANAGER)
def fund_map(request: HttpRequest) -> HttpResponse:
    context = _scope(request)
    taxonomy, language = context["taxonomy"], context["language"]
    if taxonomy and (funds := current_held_out(taxonomy)):
        funds = funds.take(funds.languages == language) if language else funds
        funds = funds.take(~np.isin(funds.ids, list(blind_funds(user_of(request)))))
        context["map"] = draw_map(funds, taxonomy.rules) if funds else None
    return render(request, "dashboards/map.html", context)


def _scope(request: HttpRequest) -> dict[str, Any]:
    choices = {"taxonomies": live_taxonomies(), "languages": languages()}
    return cleaned(ScopeForm(request.GET)) | choices


def _class_options(taxonomy: Taxonomy) -> str:
    """The <option> elements of every class, rendered once for all the cards of a page."""
    rules = taxonomy.rules
    options = [(category.key, path) for category, path in rules.choices]
    used = rules.answers([NONE, *keys_where(taxonomy)])[len(options) :]
    options += [(answer.key, answer.name) for answer in used if answer.is_live]
    return format_html_join("", '<option value="{}">{}</option>', options)
