"""The list that a bar of the chart "Who decided" links to."""

from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.dashboards.forms import AnswersForm
from kiidweb.dashboards.selectors.answers import answers_given
from kiidweb.dashboards.selectors.deciders import DECIDERS
from kiidweb.dashboards.selectors.totals import current_totals


@requires(Role.MANAGER)
def answer_list(request: HttpRequest) -> HttpResponse:
    """Without a month this shows the current one, and without a source the one that gave most."""
    asked = cleaned(AnswersForm(request.GET))
    month = asked["month"] or timezone.localdate().replace(day=1)
    months = current_totals(asked["language"]).decisions_by_month
    counts = months.get(month, Counter())
    source = asked["source"] or max(DECIDERS, key=counts.__getitem__)
    answers = answers_given(month, source, asked["language"])
    page = Paginator(answers, 100).get_page(request.GET.get("page"))
    context = {
        "month": month,
        "months": [each for each in months if months[each].total()],
        "source": source,
        "deciders": [(each, name, counts[each]) for each, name in DECIDERS.items()],
        "page": page,
        "rows": [(outcome, answer_name(outcome.taxonomy, outcome.category)) for outcome in page],
    }
    return render(request, "dashboards/answers.html", context)
