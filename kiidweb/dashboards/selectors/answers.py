"""The answers behind one bar of the chart "Who decided"."""

from datetime import date, datetime, time

from dateutil.relativedelta import relativedelta
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.corpus.models import ANSWERED, Fund, Outcome
from kiidweb.dashboards.selectors.coverage import in_language
from kiidweb.taxonomy.selectors import live_taxonomies


def answers_given(month: date, source: str, language: str) -> QuerySet[Outcome]:
    """Return the live funds' current answers that this source gave in this month."""
    start = timezone.make_aware(datetime.combine(month, time.min))
    answers = Outcome.objects.filter(
        for_fund=True,
        status__in=ANSWERED,
        source=source,
        cause__at__gte=start,
        cause__at__lt=start + relativedelta(months=1),
        taxonomy__in=live_taxonomies(),
        fund__state=Fund.State.LIVE,
    )
    if language:
        answers = answers.filter(fund__in=in_language(Fund.objects.all(), language))
    return answers.prefetch_related("fund", "taxonomy", "cause").order_by("-pk")
