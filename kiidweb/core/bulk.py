"""Reading and writing many rows without making anyone else wait for long."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

T = TypeVar("T")

BATCH = 5000
PAUSE = 0.05


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Lists of `size` items. Between two, SQLite's other writers get their turn."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
        if len(batch) == size and connection.vendor == "sqlite" and connection.get_autocommit():
            time.sleep(PAUSE)


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain values, a transaction per batch: ten times as fast as `bulk_create`."""
    quote = connection.ops.quote_name
    columns = {field.name: field.column for field in model._meta.concrete_fields}
    into = f"{quote(model._meta.db_table)} ({', '.join(quote(columns[name]) for name in fields)})"
    for batch in batches(rows):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with (
                    connection.wrap_database_errors,
                    cursor.copy(f"COPY {into} FROM STDIN") as copy,
                ):
                    for row in batch:
                        copy.write_row(row)
            else:
                places = ", ".join(["%s"] * len(fields))
                cursor.executemany(f"INSERT INTO {into} VALUES ({places})", batch)


def delete_rows(rows: QuerySet[Any]) -> None:
    """Delete rows, a transaction per batch."""
    for batch in batches(list(rows.order_by().values_list("pk", flat=True))):
        rows.model._base_manager.filter(pk__in=batch).delete()


@contextmanager
def one_instant() -> Iterator[None]:
    """A reading transaction. On SQLite, `atomic` would take the write lock."""
    isolation = " ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{isolation}")
        try:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")  # This fixes the instant.
            yield
        finally:
            cursor.execute("ROLLBACK")
