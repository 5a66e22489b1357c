"""Signal receivers that update models and suggestions when labels, funds or rules change."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from kiidweb.augments.signals import augments_changed
from kiidweb.corpus.models import Changeset
from kiidweb.corpus.signals import funds_changed, labels_changed
from kiidweb.knowledge.signals import knowledge_changed
from kiidweb.runs.models import Fit
from kiidweb.runs.services.runs import delete_orphaned_fits, request_refresh
from kiidweb.runs.signals import suggestions_changed
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.signals import rules_changed


@receiver(labels_changed)
def after_corrections(changeset: Changeset, **_: Any) -> None:
    if changeset.kind not in (Changeset.Kind.AUTO, Changeset.Kind.WITHDRAW):
        request_refresh(soon=changeset.kind == Changeset.Kind.IMPORT)


@receiver([funds_changed, rules_changed, augments_changed, knowledge_changed])
def after_imports_and_edits(**_: Any) -> None:
    delete_orphaned_fits()
    request_refresh(soon=True)


@receiver(rules_changed)
def after_new_definitions(**_: Any) -> None:
    from kiidweb.runs.definitions.services import request_definitions  # Loads NumPy.

    request_definitions()


@receiver(rules_changed)
def after_merges_and_splits(taxonomy: Taxonomy, before: Rules, after: Rules, **_: Any) -> None:
    reads_as = (
        [(key, (c := rules.resolve(key)) and (c.key, c.split_into)) for key in before.live_keys]
        for rules in (before, after)
    )
    revived = {c.key for c in after.classes} & {c.key for c in before.categories if not c.is_live}
    if revived or before.multiple != after.multiple or next(reads_as) != next(reads_as):
        _revise(Fit.objects.filter(taxonomy=taxonomy))


@receiver(labels_changed)
def after_labels_in_a_split(changeset: Changeset, taxonomies: Sequence[Taxonomy], **_: Any) -> None:
    """A fund of a class that was split is offered only the classes that it was split into."""
    if with_splits := [taxonomy for taxonomy in taxonomies if taxonomy.rules.has_splits]:
        fund_ids = changeset.events.values_list("fund", flat=True)
        _revise(Fit.objects.filter(taxonomy__in=with_splits), fund_ids)


@receiver(suggestions_changed)
def after_activation(fits: Sequence[Fit], **_: Any) -> None:
    """Revise newly active suggestions, since the taxonomy may have been edited during scoring."""
    _revise(Fit.objects.filter(pk__in=[fit.pk for fit in fits]))


def _revise(fits: QuerySet[Fit], fund_ids: Iterable[int] | None = None) -> None:
    for fit in fits.filter(is_active=True).select_related("taxonomy"):
        from kiidweb.runs.services.revisions import revise_suggestions  # Loads NumPy.

        revise_suggestions(fit=fit, fund_ids=None if fund_ids is None else set(fund_ids))
