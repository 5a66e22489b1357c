"""Labels that go against a keyword in the fund's text."""

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce

from kiidweb.corpus.models import Fund, Label, Status
from kiidweb.corpus.selectors.outcomes import fund_outcomes
from kiidweb.review.models import DeskAction
from kiidweb.taxonomy.models import Taxonomy

GUARDRAIL_QUEUE = "guardrails"


def decided_despite_keyword() -> QuerySet[Label]:
    """Return the labels that were given or confirmed on the desk despite a keyword's warning."""
    actions = DeskAction.objects.exclude(changeset=None).values("changeset")
    had_warning = Q(event__previous=F("category")) | Q(event__suggested=F("category"))
    return Label.objects.filter(
        Q(event__changeset__in=actions.filter(queue=GUARDRAIL_QUEUE))
        | (Q(event__changeset__in=actions) & had_warning)
    )


def keyword_conflicts(taxonomy: Taxonomy) -> list[int]:
    """Return the live funds whose class a keyword disputes, unless someone has confirmed it."""
    rules = taxonomy.rules
    if not rules.pointers:
        return []
    settled = decided_despite_keyword().filter(taxonomy=taxonomy).values("fund")
    outcomes = fund_outcomes(taxonomy).filter(status=Status.DECIDED, fund__state=Fund.State.LIVE)
    rows = outcomes.exclude(fund__in=settled).values_list(
        "fund", "category", "fund__name", Coalesce("fund__policy__text", "fund__excerpt__text")
    )
    return [pk for pk, key, name, text in rows.iterator() if rules.flags(f"{name}\n{text}", key)]
