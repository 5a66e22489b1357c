"""Making batches, assigning them to analysts, and noticing when they are done."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from enum import StrEnum
from functools import partial
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.batches.models import Batch, BatchItem
from kiidweb.batches.selectors import (
    Stage,
    default_analysts,
    funds_of,
    is_done,
    reopened_items,
    unfinished_batches,
)
from kiidweb.batches.signals import batch_finished
from kiidweb.core.bulk import batches, insert_rows
from kiidweb.core.compiled import compiled_once
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Regrouping
from kiidweb.corpus.selectors.proposals import team
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.jobs.services import debounce
from kiidweb.runs.selectors.ruled import ruled_suggestions
from kiidweb.taxonomy.models import Taxonomy

CHECK_BATCHES = "review.check_batches"
UNKNOWN_GROUP = "(unknown)"


class AssignBy(StrEnum):
    EVENLY = "evenly"
    LANGUAGE = "language"
    HOUSE = "house"
    CLASS = "class"


@transaction.atomic
def create_batch(
    *,
    name: str,
    due: date,
    fund_ids: Collection[int],
    by: User | None,
    look_again: bool = False,
    analysts: Sequence[User] = (),
    how: AssignBy = AssignBy.EVENLY,
    taxonomy: Taxonomy | None = None,
) -> Batch:
    if not fund_ids:
        raise Refused("There are no funds to make a batch of.")
    try:
        batch = Batch.objects.create(name=name, due=due, look_again=look_again, by=by)
    except IntegrityError:
        raise Refused(f"There is a batch “{name}” already. Choose another name.") from None
    insert_rows(BatchItem, ("batch", "fund"), ((batch.pk, pk) for pk in sorted(set(fund_ids))))
    assign_batch(batch=batch, analysts=analysts, how=how, taxonomy=taxonomy)
    return batch


@transaction.atomic
def put_in_batch(*, name: str, due: date | None, fund_ids: Collection[int]) -> Batch:
    """Make the batch, or add to it. New funds go to its analysts with the fewest open funds."""
    batch = Batch.objects.filter(name=name).first()
    if batch is None:
        return create_batch(name=name, due=due or end_of_month(), fund_ids=fund_ids, by=None)
    batch.due, batch.finished_at = due or batch.due, None
    batch.save()
    new = set(fund_ids) - set(batch.items.values_list("fund", flat=True))
    insert_rows(BatchItem, ("batch", "fund"), ((batch.pk, pk) for pk in sorted(new)))
    _assign_unassigned(batch, _assignable(batch))
    request_batch_check()
    return batch


@transaction.atomic
def assign_batch(
    *,
    batch: Batch,
    analysts: Sequence[User] = (),
    how: AssignBy = AssignBy.EVENLY,
    taxonomy: Taxonomy | None = None,
    assigned: Mapping[str, User] | None = None,
) -> None:
    """Assign the open funds, keeping each group with one analyst.

    `assigned` names the analyst for some groups. The rest go to whoever has the fewest funds.
    """
    assigned = assigned or {}
    for user in (*analysts, *assigned.values()):
        if not (user.is_active and user.is_analyst):
            raise Refused(f"{user} cannot label funds, so none can be assigned to them.")
    groups = groups_of(batch, how, taxonomy)
    if unknown := assigned.keys() - groups.keys():
        raise Refused(f"No open fund of this batch is in the group “{min(unknown)}”.")
    _assign_groups(batch, groups, analysts or default_analysts(), Counter(), assigned)
    request_batch_check()


def groups_of(batch: Batch, how: AssignBy, taxonomy: Taxonomy | None) -> dict[str, list[int]]:
    """The ids of the funds that are still to do, by the name of the group that stays together."""
    funds = _assignable(batch).order_by("pk")
    if how == AssignBy.CLASS:
        if taxonomy is None:
            raise Refused("To share the funds out by class, choose a taxonomy.")
        names = _classes(list(funds.values_list("pk", flat=True)), taxonomy)
    else:
        language = Coalesce("policy__language", "excerpt__language")
        names = dict(funds.values_list("pk", {"evenly": "pk", "house": "house"}.get(how, language)))
    groups = defaultdict(list)
    for pk, name in names.items():
        groups[str(name or UNKNOWN_GROUP)].append(pk)
    return dict(groups)


def end_of_month() -> date:
    """The due date, unless another is given."""
    today = timezone.localdate()
    return today.replace(day=monthrange(today.year, today.month)[1])


def change_batch(*, batch: Batch, due: date) -> None:
    batch.due = due
    batch.save(update_fields=["due"])


def delete_batch(*, batch: Batch) -> None:
    """Remove the batch. Its funds and their labels are kept."""
    batch.delete()


@compiled_once
def _any_batch() -> QuerySet[Any]:
    return Batch.objects.values_list("pk")[:1]


def request_batch_check() -> None:
    if _any_batch():
        debounce(CHECK_BATCHES, quiet=3, at_most=60)


def follow_regrouping(regrouping: Regrouping) -> None:
    """The share classes of a batch stay in it, whichever fund a split or a merge moves them to.

    That holds for finished batches too, whose funds may need work again.
    """
    old, new = regrouping.source_id, regrouping.target_id
    if regrouping.undone:
        old, new = new, old
    items = BatchItem.objects.filter(fund=old)
    if regrouping.undone and regrouping.kind == Regrouping.Kind.MERGE:
        # A batch from before the merge has the other fund already, or was never meant for it.
        items = items.filter(batch__created_at__gt=regrouping.at)
    BatchItem.objects.bulk_create(
        (BatchItem(batch_id=i.batch_id, fund_id=new, analyst_id=i.analyst_id) for i in items),
        ignore_conflicts=True,
    )


def assign_unassigned_funds() -> None:
    """Give an analyst to each open fund that has none, or whose analyst may no longer label."""
    for batch in unfinished_batches():
        _assign_unassigned(batch, _assignable(batch))
    reopened = reopened_items().exclude(analyst__in=team())
    for batch in Batch.objects.filter(pk__in=reopened.values("batch")):
        own = reopened.filter(batch=batch).values("fund")
        _assign_unassigned(batch, funds_of(batch).filter(pk__in=own))


def finish_batches() -> None:
    for batch in unfinished_batches():
        if is_done(batch):
            with transaction.atomic():
                batch.finished_at = timezone.now()
                if unfinished_batches().filter(pk=batch.pk).update(finished_at=batch.finished_at):
                    transaction.on_commit(partial(batch_finished.send, Batch, batch=batch))


def _assignable(batch: Batch) -> QuerySet[Any]:
    return funds_of(batch).filter(stage__in=[Stage.OPEN.value, Stage.NO_DOCUMENT.value])


def _assign_unassigned(batch: Batch, funds: QuerySet[Any]) -> None:
    """Give each of these funds that lacks an analyst to the batch's analyst with the fewest."""
    analysts = list(team().filter(pk__in=batch.items.values("analyst")))
    ids, held_by = {user.pk for user in analysts}, dict(funds.values_list("pk", "analyst"))
    groups = {str(pk): [pk] for pk, analyst in held_by.items() if analyst not in ids}
    if groups:
        _assign_groups(batch, groups, analysts or default_analysts(), Counter(held_by.values()), {})


def _classes(fund_ids: Sequence[int], taxonomy: Taxonomy) -> dict[int, str]:
    """By fund id, the name of its label's class or, if it has no label, of the suggested one."""
    reader, names = Reader(), {}
    for batch in batches(fund_ids):
        readings = reader.of_funds(batch)
        suggestions = ruled_suggestions(reader, batch)
        for pk in batch:
            suggested = suggestions.get((pk, taxonomy.pk))
            category = readings[pk][taxonomy.pk].category or (suggested and suggested.category)
            names[pk] = category.name if category else ""
    return names


def _assign_groups(
    batch: Batch,
    groups: Mapping[str, list[int]],
    analysts: Sequence[User],
    load: Counter[int],
    assigned: Mapping[str, User],
) -> None:
    shares: dict[int, list[int]] = defaultdict(list)
    # The largest first, so that the small ones even out what is left.
    for name in sorted(groups, key=lambda name: (name not in assigned, -len(groups[name]))):
        if user := assigned.get(name) or min(analysts, key=lambda u: load[u.pk], default=None):
            load[user.pk] += len(groups[name])
            shares[user.pk] += groups[name]
    for user_id, fund_ids in shares.items():
        for ids in batches(fund_ids):
            batch.items.filter(fund__in=ids).update(analyst=user_id)
