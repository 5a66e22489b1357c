"""The triggers that write a `ChangedFund` for every change, so that no writer can forget to.

As with the search index, they are dropped before a migration and made again after it.
"""

from collections.abc import Iterator
from typing import Any

from django.db import connections

TABLE = "corpus_changedfund"
WATCHED = {"corpus_fund": "id", "corpus_label": "fund_id", "corpus_outcome": "fund_id"}
"""Each table, with its column that holds the fund's id."""
EVENTS = {"INSERT": "new", "UPDATE": "new", "DELETE": "old"}

_STAMP = {"sqlite": "random()", "postgresql": "random() * 9e18"}
_NOTE = f"INSERT INTO {TABLE} {{}} ON CONFLICT (fund) DO UPDATE SET stamp = excluded.stamp"


def create(*, using: str, plan: object = None, **_: Any) -> None:
    connection = connections[using]
    if plan and TABLE in connection.introspection.table_names():
        # Nothing was noted while there were no triggers, so start a new generation.
        restart = _NOTE.format(f"VALUES (0, {_STAMP[connection.vendor]})")
        triggers = _for_sqlite() if connection.vendor == "sqlite" else _for_postgresql()
        _execute(using, [*triggers, restart])


def drop(*, using: str, plan: object, **_: Any) -> None:
    if plan and connections[using].vendor == "sqlite":
        names = (f"{table}_noted_{event}" for table in WATCHED for event in EVENTS)
        _execute(using, [f"DROP TRIGGER IF EXISTS {name}" for name in names])
    elif plan:
        _execute(using, [f"DROP FUNCTION IF EXISTS {table}_noted CASCADE" for table in WATCHED])


def _for_sqlite() -> Iterator[str]:
    for table, column in WATCHED.items():
        for event, row in EVENTS.items():
            note = _NOTE.format(f"VALUES ({row}.{column}, {_STAMP['sqlite']})")
            yield (
                f"CREATE TRIGGER IF NOT EXISTS {table}_noted_{event} AFTER {event} ON {table} "
                f"BEGIN {note}; END"
            )


def _for_postgresql() -> Iterator[str]:
    for table, column in WATCHED.items():
        note = _NOTE.format(f"SELECT {column}, {_STAMP['postgresql']} FROM changed GROUP BY 1")
        yield (
            f"CREATE OR REPLACE FUNCTION {table}_noted() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN {note}; RETURN NULL; END $$"
        )
        for event, rows in EVENTS.items():
            yield (
                f"CREATE OR REPLACE TRIGGER noted_{event} AFTER {event} ON {table} "
                f"REFERENCING {rows} TABLE AS changed EXECUTE FUNCTION {table}_noted()"
            )


def _execute(using: str, statements: list[str]) -> None:
    with connections[using].cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
