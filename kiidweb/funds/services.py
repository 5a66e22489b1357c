"""Giving many funds one label, with a count first and one undo."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from kiidweb.accounts.models import Role, User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Source
from kiidweb.corpus.selectors.labels import answered
from kiidweb.corpus.services.labels import Decision, check_answer, write_labels
from kiidweb.corpus.services.undo import Undone, undo_labels
from kiidweb.taxonomy.models import Taxonomy


class Effect(NamedTuple):
    """How many funds an edit covers, and what those of them with a label hold now."""

    funds: int
    unchanged: int
    from_people: int
    from_imports: int
    from_model: int

    @property
    def changed(self) -> int:
        return self.funds - self.unchanged

    @property
    def unlabelled(self) -> int:
        return self.changed - self.from_people - self.from_imports - self.from_model


def effect_of(funds: QuerySet[Fund], taxonomy: Taxonomy, category: str) -> Effect:
    """`category` is a class key, UNSTATED, or blank to clear the labels."""
    same, count = _says_so(taxonomy, category), funds.count()
    labels = answered(taxonomy).filter(fund__in=funds.values("pk"))
    replaced = dict(labels.exclude(same).values_list("source").annotate(Count("pk")))
    unchanged = labels.filter(same).count() if category else count - sum(replaced.values())
    return Effect(count, unchanged, *(replaced.get(source, 0) for source in Source.values))


def edit_labels(
    *,
    funds: QuerySet[Fund],
    taxonomy: Taxonomy,
    category: str,
    seen_count: int,
    seen_at: datetime,
    by: User,
) -> Changeset:
    """Label the funds as a person's decision, unless they or their labels changed since counted."""
    check_answer(taxonomy, category)
    ids = set(funds.values_list("pk", flat=True))
    labels = taxonomy.labels.filter(fund__in=funds.values("pk"))
    revisions = dict(labels.values_list("fund", "revision"))
    since = labels.filter(changeset__at__gt=seen_at).exclude(source=Source.MODEL)
    if len(ids) != seen_count or since.exists():
        raise Stale("These funds or their labels changed since they were counted. Look again.")

    if category:
        ids -= set(labels.filter(_says_so(taxonomy, category)).values_list("fund", flat=True))
    else:
        ids &= set(answered(taxonomy).values_list("fund", flat=True))
    if not ids:
        raise Refused("There is nothing to change: these funds have that answer already.")
    decisions = (Decision(pk, taxonomy.pk, category, revisions.get(pk, 0)) for pk in sorted(ids))
    changeset = Changeset(kind=Changeset.Kind.BULK, by=by)
    write_labels(changeset=changeset, decisions=decisions)
    return changeset


def undo_edit(*, changeset: Changeset, by: User) -> Undone:
    """Put back the labels that nobody has decided since."""
    if not may_undo(changeset, by):
        raise Refused("Only whoever made this edit, or an expert, can undo it.")
    return undo_labels(changeset=changeset, by=by)


def may_undo(changeset: Changeset, user: User) -> bool:
    return changeset.by_id == user.pk or user.can(Role.EXPERT)


def bulk_edits() -> QuerySet[Changeset]:
    edits = Changeset.objects.filter(kind=Changeset.Kind.BULK)
    return edits.exclude(state=Changeset.State.STAGED).select_related("by").order_by("-at")


def _says_so(taxonomy: Taxonomy, category: str) -> Q:
    """The labels that need no change. One that the model accepted still needs a person's word."""
    keys = [category] if category in ("", UNSTATED) else taxonomy.rules.members(category)
    return Q(category__in=keys) & ~Q(source=Source.MODEL)
