"""Queries whose SQL is built only once.

Django takes about ten times as long to build and compile a small query as the database takes to
run it. That is most of the time of a save on the desk, which makes some twenty of them.
"""

from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from kiidweb.core.bulk import among

Argument = int | str | Iterable[int]
Parameter = RawSQL
"""What a compiled query's function gets in place of an argument. It can only be filtered by."""


class _Slot(NamedTuple):
    """Stands among the SQL's parameters for the argument with this index."""

    argument: int


def compiled_once(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """Decorate a function that builds a query, so that calling it returns the query's rows.

    Each argument is a number, a string, or ids for an `__in` filter. The function runs only once,
    so it must not depend on anything else, such as the time. Its query may give tuples, or models
    without `select_related`.
    """

    @cache
    def compile_with(placeholders: tuple[str, ...]) -> tuple[Any, str, tuple[Any, ...]]:
        parameters = (RawSQL(sql, [_Slot(index)]) for index, sql in enumerate(placeholders))
        compiler = build(*parameters).query.get_compiler(connection.alias)
        return compiler, *compiler.as_sql()

    @wraps(build)
    def run(*arguments: Argument) -> list[Any]:
        given = [RawSQL("%s", [a]) if isinstance(a, int | str) else among(a) for a in arguments]
        compiler, sql, parameters = compile_with(tuple(each.sql for each in given))
        values = [given[p.argument].params[0] if isinstance(p, _Slot) else p for p in parameters]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            rows = list(compiler.results_iter([cursor.fetchall()], tuple_expected=True))
        if not compiler.query.default_cols:
            return rows
        fields = [column.target.attname for column, _, _ in compiler.select]
        return [compiler.query.model.from_db(connection.alias, fields, row) for row in rows]

    return run
