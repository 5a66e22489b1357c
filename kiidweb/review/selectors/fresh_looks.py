"""Labels that are due for another review, because they are older than their taxonomy allows."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.corpus.models import Fund, Label, ReviewPolicy
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.labels import answered
from kiidweb.review.selectors.waiting import proposed
from kiidweb.taxonomy.models import Taxonomy


def due_a_fresh_look(taxonomy: Taxonomy | None = None) -> QuerySet[Label]:
    """Return the labels that were last given or confirmed longer ago than the policy allows."""
    asking = ReviewPolicy.objects.exclude(fresh_look_days=None).select_related("taxonomy")
    due = Label.objects.none()
    for policy in asking.filter(taxonomy__state=Taxonomy.State.LIVE):
        if taxonomy in (None, policy.taxonomy):
            since = timezone.now() - timedelta(days=policy.fresh_look_days or 0)
            old = (
                answered(policy.taxonomy)
                .alias(decided_at=of_decision("at"))
                .filter(decided_at__lt=since)
            )
            due |= old.filter(~proposed(policy.taxonomy, "fund"), fund__state=Fund.State.LIVE)
    return due
