"""Settling a disagreement between a label and a model."""

from django.db import transaction

from classifier.constants import Fold
from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Changeset, Fund, Label
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.taxonomy.models import Taxonomy


def confirm_label(*, fund: Fund, taxonomy: Taxonomy, seen_revision: int, by: User) -> None:
    """Confirm a label against the model. Its stored key is kept, so a merge can still be undone."""
    label = _label_to_judge(fund, taxonomy, seen_revision)
    decision = Decision(fund.pk, taxonomy.pk, label.category, seen_revision)
    record_labels(decisions=[decision], by=by)


def correct_label(
    *, fund: Fund, taxonomy: Taxonomy, category: str, seen_revision: int, by: User
) -> None:
    label = _label_to_judge(fund, taxonomy, seen_revision)
    if not category or taxonomy.rules.same(category, label.category):
        raise Refused("Choose the class that the label should have been.")
    reason = "The label was found to be wrong while reviewing the model's disagreements."
    decision = Decision(fund.pk, taxonomy.pk, category, seen_revision, reason=reason)
    record_labels(decisions=[decision], by=by)


@transaction.atomic
def undo_verdict(*, fund: Fund, taxonomy: Taxonomy, seen_revision: int, by: User) -> None:
    changeset = _label_as_seen(fund, taxonomy, seen_revision).event.changeset
    if changeset.by != by or changeset.kind != Changeset.Kind.REVIEW:
        raise Refused("You can undo only your own decision.")
    undo_labels(changeset=changeset, by=by)


def _label_to_judge(fund: Fund, taxonomy: Taxonomy, revision: int) -> Label:
    if fund.fold == Fold.TEST:
        raise Refused(
            "This is a test fund, so its label cannot be judged here. Correcting only the test "
            "labels that the model disputes would "
            "inflate its scores."
        )
    return _label_as_seen(fund, taxonomy, revision)


def _label_as_seen(fund: Fund, taxonomy: Taxonomy, revision: int) -> Label:
    label = Label.objects.filter(fund=fund, taxonomy=taxonomy, revision=revision).first()
    if label is None:
        raise Stale("Someone else decided since you looked, so nothing was saved.")
    return label
