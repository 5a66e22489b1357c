"""An expert's decisions on houses: merging, grouping, or marking two as unrelated."""

from django.db import connection, transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import clean_text
from kiidweb.corpus.models import House, HouseChange
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.houses import Ties, check_known
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.readers.sheets.records import LONGEST_NAME

Kind = HouseChange.Kind


@transaction.atomic
def change_house(*, kind: str, house: str, other: str, by: User | None) -> HouseChange:
    """Merge a house into the other, put it in the other as its group, or dismiss the pair.

    A name that no fund has yet becomes an alias by a merge, or a new group. With a blank group, the
    house leaves the one that it is in. No fund's house is rewritten.
    """
    _take_turn()
    if kind != Kind.MERGE:
        check_known(house)
    if kind != Kind.GROUP:
        check_known(other)
    own = _record(house)
    theirs = _record(other) if other.strip() else None
    change = HouseChange(kind=kind, house=own, other=theirs, former_parent=own.parent, by=by)
    if own == theirs:
        raise Refused(f"“{house}” and “{other}” are one house already.")
    if kind == Kind.GROUP and theirs == own.parent:
        raise Refused("That would change nothing.")
    if kind == Kind.GROUP and theirs and own.key in Ties().lineage(theirs.key):
        raise Refused(f"“{theirs}” is itself part of “{own}”.")
    if kind == Kind.MERGE:
        own.merged_into = theirs
    elif kind == Kind.GROUP:
        own.parent = theirs
    own.save()
    change.save()
    if kind != Kind.DISMISS:
        request_reassignment()
    return change


@transaction.atomic
def undo_house_change(*, change: HouseChange) -> None:
    """Undo a change. Funds that it moved to training stay there, unless a `split`
    column differs.
    """
    _take_turn()
    if not HouseChange.objects.filter(pk=change.pk, undone=False).update(undone=True):
        raise Stale("That was undone already.")
    house = House.objects.filter(pk=change.house_id)
    if change.kind == Kind.MERGE:
        house.update(merged_into=None)
    elif change.kind == Kind.GROUP:
        standing = change.house.changes.filter(kind=Kind.GROUP, undone=False)
        if later := standing.filter(pk__gt=change.pk).first():
            raise Refused(f"Since then, {later}. Undo that first.")
        house.update(parent=change.former_parent)
    if change.kind != Kind.DISMISS:
        request_reassignment()


def _record(name: str) -> House:
    """The house that a name stands for, after merges."""
    if not (name := clean_text(name, LONGEST_NAME)):
        raise Refused("Name the house.")
    key = Ties().house(house_key(name))
    house, _ = House.objects.get_or_create(key=key, defaults={"name": name})
    return house


def _take_turn() -> None:
    """Lock the table of houses, because two simultaneous merges could form a cycle."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {House._meta.db_table} IN EXCLUSIVE MODE")
