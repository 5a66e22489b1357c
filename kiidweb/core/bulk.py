"""Reading and writing many rows without holding the write lock for long."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Aggregate, Model, QuerySet, TextField
from django.db.models.expressions import RawSQL

from kiidweb.core.turns import Pauses, can_give_way, people_are_saving

T = TypeVar("T")

BATCH = 5000
SHORT_TURN = 0.02
"""How many seconds a bulk write may hold the write lock while people are saving."""
FEWEST, MANY = 100, 1000
ROWS_PER_STATEMENT = 250


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Yield lists of `size` items, pausing between them so that others can write to SQLite."""
    remaining, pauses = iter(items), Pauses()
    while batch := list(islice(remaining, size)):
        yield batch
        pauses.take()


def turns(items: Iterable[T]) -> Iterator[list[T]]:
    """Yield batches to write in one transaction each.

    On SQLite, the batches get smaller while people are saving, so that nobody waits long.
    """
    remaining, pauses, short = iter(items), Pauses(), FEWEST
    while batch := list(
        islice(remaining, short if can_give_way() and people_are_saving() else BATCH)
    ):
        started = time.thread_time()
        yield batch
        pace = len(batch) / max(time.thread_time() - started, 1e-3)
        short = min(max(int(pace * SHORT_TURN), FEWEST), BATCH)
        pauses.take()


def among(ids: Iterable[int]) -> RawSQL:
    """Return a value for an `__in` filter that passes any number of ids as one parameter."""
    sql, parameter = ids_as_parameter(ids)
    return RawSQL(sql, [parameter])


def ids_as_parameter(ids: Iterable[int]) -> tuple[str, object]:
    """Return a subquery that gives these ids, and its one parameter."""
    if connection.vendor == "postgresql":
        return "SELECT unnest(%s::bigint[])", list(ids)
    return "SELECT value FROM json_each(%s)", json.dumps(list(ids))


def joined(column: str) -> Aggregate:
    """The numbers in a column as one string with commas, which is fetched faster than rows are."""
    function = "string_agg" if connection.vendor == "postgresql" else "group_concat"
    template = "%(function)s(CAST(%(expressions)s AS text), ',')"
    return Aggregate(column, function=function, template=template, output_field=TextField())


def ids_in(rows: QuerySet[Any], column: str = "pk") -> set[int]:
    return set(json.loads(f"[{rows.aggregate(ids=joined(column))['ids'] or ''}]"))


def fetched_first(rows: QuerySet[Any]) -> RawSQL:
    """Return these rows' ids for an `__in` filter, in the place of a subquery.

    With a subquery, PostgreSQL expects the average number of rows to refer to each. For changesets,
    imports make that average so large that it reads every label to find those of a few saves.
    """
    return among(ids_in(rows))


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain values, one transaction per batch. It is ten times as fast as `bulk_create`."""
    quote = connection.ops.quote_name
    columns = {field.name: field.column for field in model._meta.concrete_fields}
    into = f"{quote(model._meta.db_table)} ({', '.join(quote(columns[name]) for name in fields)})"
    inserted = 0
    for batch in turns(rows):
        inserted += len(batch)
        with transaction.atomic(savepoint=False), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with (
                    connection.wrap_database_errors,
                    cursor.copy(f"COPY {into} FROM STDIN") as copy,
                ):
                    for row in batch:
                        copy.write_row(row)
            elif len(batch) < FEWEST:
                # SQLite has this statement prepared already, as it is the same for any rows.
                places = ", ".join(["%s"] * len(fields))
                cursor.executemany(f"INSERT INTO {into} VALUES ({places})", batch)
            else:
                _insert_into_sqlite(cursor, into, batch)
    if connection.vendor == "postgresql" and inserted >= MANY:
        _update_statistics(model, inserted)


def _update_statistics(model: type[Model], inserted: int) -> None:
    """Run ANALYZE after a large insert, or PostgreSQL would plan queries for the old size."""
    table = connection.ops.quote_name(model._meta.db_table)
    with connection.cursor() as cursor:
        cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [table])
        if inserted > cursor.fetchone()[0] / 4:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def _insert_into_sqlite(cursor: CursorWrapper, into: str, rows: list[Sequence[Any]]) -> None:
    """Insert many rows into SQLite.

    Binding values is most of the cost, so a column that has one value throughout is bound once.
    """
    selected, constants = [], []
    varying: list[tuple[Any, ...]] = []
    for column in zip(*rows, strict=True):
        if varying and column.count(column[0]) == len(column):
            selected.append("%s")
            constants.append(column[0])
        else:
            varying.append(column)
            selected.append(f"column{len(varying)}")
    values = list(chain.from_iterable(zip(*varying, strict=True)))
    places, step = f"({', '.join(['%s'] * len(varying))})", ROWS_PER_STATEMENT * len(varying)
    for start in range(0, len(values), step):
        some = values[start : start + step]
        listed = ", ".join([places] * (len(some) // len(varying)))
        sql = f"INSERT INTO {into} SELECT {', '.join(selected)} FROM (VALUES {listed})"
        cursor.execute(sql, constants + some)


def delete_rows(rows: QuerySet[Any]) -> None:
    """Delete rows, a transaction per batch."""
    for batch in turns(list(rows.order_by().values_list("pk", flat=True))):
        rows.model._base_manager.filter(pk__in=batch).delete()


@contextmanager
def one_instant() -> Iterator[None]:
    """Open a read-only transaction that sees one snapshot of the database.

    `atomic` cannot be used, because on SQLite it would take the write lock.
    """
    isolation = " ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{isolation}")
        try:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")  # This takes the snapshot.
            yield
        finally:
            cursor.execute("ROLLBACK")
