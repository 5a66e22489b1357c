"""Each taxonomy's auto-accept policy, and the labels that were accepted under it."""

from django.db.models import QuerySet

from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.corpus.models import ANSWERED, Changeset, Fund, Label, Source
from kiidweb.corpus.selectors.outcomes import has_outcome
from kiidweb.taxonomy.models import Taxonomy


def accepted_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Return the auto-accepted labels that currently give a live fund its class."""
    return taxonomy.labels.filter(
        has_outcome(taxonomy, "fund", source=Source.MODEL, status__in=ANSWERED),
        source=Source.MODEL,
        fund__state=Fund.State.LIVE,
    )


def count_accepted(taxonomy: Taxonomy) -> int:
    """How many labels `accepted_labels` finds."""
    from kiidweb.corpus.census.current import Census, how_many  # Loads NumPy.

    census = Census()
    accepted = census.outcomes(taxonomy).where(
        lambda outcome: outcome.source == Source.MODEL and outcome.status in ANSWERED
    )
    return how_many(accepted & census.live)


def count_withdrawn(taxonomy: Taxonomy) -> int:
    """How many funds have no label because a newer model withdrew an earlier model's."""
    by_a_model = Changeset.objects.filter(kind=Changeset.Kind.AUTO)
    cleared = taxonomy.labels.filter(category="", changeset__in=by_a_model)
    return cleared.filter(fund__state=Fund.State.LIVE).count()


def policy_of(taxonomy: Taxonomy) -> AutoAcceptPolicy:
    """Return a taxonomy's policy, or an unsaved default one if no expert has set any."""
    return AutoAcceptPolicy.objects.filter(taxonomy=taxonomy).first() or AutoAcceptPolicy(
        taxonomy=taxonomy
    )


def last_withdrawal(promise: AutoAcceptPolicy) -> Changeset | None:
    """Return the last "Withdraw all" action, if it can still be undone."""
    if promise.enabled or promise.since is None:
        return None
    withdrawals = Changeset.objects.filter(withdraws=promise.pk, at__gte=promise.since)
    return withdrawals.filter(state=Changeset.State.PUBLISHED).order_by("pk").last()
