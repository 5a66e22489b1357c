"""Bulk edits: giving many funds one label, with a preview first and one undo."""

from collections import Counter
from datetime import datetime
from functools import cache, partial
from typing import Literal, NamedTuple

from django.db.models import Count, QuerySet

from kiidweb.accounts.models import Role, User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.deciding import NOTHING_STORED
from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Source
from kiidweb.corpus.selectors.outcomes import ruled_out
from kiidweb.corpus.services.labels import Decision, check_answer, write_labels
from kiidweb.corpus.services.undo import Undone, undo_labels
from kiidweb.taxonomy.classes import joined, listed
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules

Mode = Literal["", "+", "-"]
"""Whether the class replaces a fund's classes (""), is added ("+") or is removed ("-")."""


class BulkEditEffect(NamedTuple):
    """How many funds a bulk edit covers, and how many labels from each source it would replace."""

    funds: int
    unchanged: int
    from_people: int
    from_imports: int
    from_model: int
    ruled_out: int = 0
    """How many of the unchanged funds the taxonomy does not apply to."""

    @property
    def changed(self) -> int:
        return self.funds - self.unchanged

    @property
    def unlabelled(self) -> int:
        return self.changed - self.from_people - self.from_imports - self.from_model


def effect_of(
    funds: QuerySet[Fund], taxonomy: Taxonomy, category: str, mode: Mode = ""
) -> BulkEditEffect:
    """Preview a bulk edit. `category` is a class key, UNSTATED, or blank to clear the labels."""
    _check(taxonomy, category, mode)
    count, reached = funds.count(), _reached(funds, taxonomy, category)
    labels = taxonomy.labels.filter(fund__in=reached.values("pk"))
    changed, in_reach = Counter[str](), reached.count()
    stored = list(labels.values_list("category", "source").annotate(Count("pk")))
    for key, source, held in [*stored, ("", "", in_reach - sum(count for _, _, count in stored))]:
        if _outcome(taxonomy.rules, key, source, category, mode) is not None:
            changed[source if _is_answer(taxonomy.rules, key) else ""] += held
    replaced = (changed[source] for source in (Source.PERSON, Source.IMPORT, Source.MODEL))
    return BulkEditEffect._make((count, count - changed.total(), *replaced, count - in_reach))


def edit_labels(
    *,
    funds: QuerySet[Fund],
    taxonomy: Taxonomy,
    category: str,
    seen_count: int,
    seen_at: datetime,
    by: User,
    mode: Mode = "",
    reason: str = "",
) -> Changeset:
    """Label the funds as a person's decision.

    Raises `Stale` if the funds or their labels have changed since the preview.
    """
    _check(taxonomy, category, mode)
    labels = taxonomy.labels.filter(fund__in=funds.values("pk"))
    stored = {
        fund_id: (key, source, revision)
        for fund_id, key, source, revision in labels.values_list(
            "fund", "category", "source", "revision"
        )
    }
    since = labels.filter(changeset__at__gt=seen_at).exclude(source=Source.MODEL)
    if funds.count() != seen_count or since.exists():
        raise Stale(
            "These funds or their labels have changed since the preview. Preview the edit again."
        )

    outcome, decisions = cache(partial(_outcome, taxonomy.rules)), []
    for pk in sorted(_reached(funds, taxonomy, category).values_list("pk", flat=True)):
        key, source, revision = stored.get(pk, NOTHING_STORED)
        if (new := outcome(key, source, category, mode)) is not None:
            decisions.append(Decision(pk, taxonomy.pk, new, revision, reason=reason))
    if not decisions:
        raise Refused(
            "There is nothing to change: these funds already have that label, or the taxonomy "
            "does not apply to them."
        )
    changeset = Changeset(kind=Changeset.Kind.BULK, by=by)
    write_labels(changeset=changeset, decisions=decisions)
    return changeset


def undo_edit(*, changeset: Changeset, by: User) -> Undone:
    """Undo an edit, except for labels that someone has decided since."""
    if not may_undo(changeset, by):
        raise Refused("Only whoever made this edit, or an expert, can undo it.")
    return undo_labels(changeset=changeset, by=by)


def may_undo(changeset: Changeset, user: User) -> bool:
    return changeset.by_id == user.pk or user.can(Role.EXPERT)


def bulk_edits() -> QuerySet[Changeset]:
    edits = Changeset.objects.filter(kind=Changeset.Kind.BULK)
    return edits.exclude(state=Changeset.State.STAGED).select_related("by").order_by("-at")


def _check(taxonomy: Taxonomy, category: str, mode: Mode) -> None:
    check_answer(taxonomy, category)
    if mode and not (taxonomy.rules.multiple and taxonomy.rules.is_key(category)):
        raise Refused(
            "A class can be added or removed only in a taxonomy that allows several classes per "
            "fund."
        )


def _reached(funds: QuerySet[Fund], taxonomy: Taxonomy, category: str) -> QuerySet[Fund]:
    """Return the funds that the edit can change.

    Where the taxonomy does not apply, a label can only be cleared.
    """
    return funds.filter(~ruled_out(taxonomy)) if category else funds


def _outcome(rules: Rules, stored: str, source: str, category: str, mode: Mode) -> str | None:
    """Return the key to store, or None for no change.

    An auto-accepted label is stored again even if it is the same, so that it becomes a person's
    decision.
    """
    is_classified = rules.resolve(stored) is not None
    if not category:
        return "" if _is_answer(rules, stored) else None
    if mode:
        held = [rules.resolve(key) for key in listed(stored)] if is_classified else []
        target = rules.resolve(category)
        others = [c.key for c in held if c and target not in rules.heirs(c)]
        if mode == "-" and target not in held:
            return None
        category = joined([*others, category] if mode == "+" else others)
    return None if rules.same(stored, category) and source != Source.MODEL else category


def _is_answer(rules: Rules, stored: str) -> bool:
    return stored == UNSTATED or rules.resolve(stored) is not None
