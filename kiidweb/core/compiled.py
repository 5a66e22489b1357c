"""Queries whose SQL is built only once.

Django takes about ten times as long to build and compile a small query as the database takes to
run it. That would be most of the time of a save on the desk, which makes some twenty of them.
"""

from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

from kiidweb.core.bulk import ids_as_parameter

Argument = int | str | Iterable[int]
Parameter = RawSQL
"""What a compiled query's function gets in place of an argument. It can only be filtered by."""


class _Slot(NamedTuple):
    """Stands among the SQL's parameters for the argument with this index."""

    argument: int


class _CompiledQuery:
    """A query's SQL, with all that Django works out in order to read its rows."""

    def __init__(self, rows: QuerySet[Any]) -> None:
        compiler: Any = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self.compiler, (self.sql, self.parameters) = compiler, compiler.as_sql()
        columns = [column for column, _, _ in compiler.select]
        self.converters = compiler.get_converters(columns)
        if rows.query.default_cols:
            self.fields = [
                columns[at].target.attname for at in compiler.klass_info["select_fields"]
            ]
            self.related = get_related_populators(
                compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS
            )

    def run(self, arguments: list[Any]) -> list[Any]:
        values = [arguments[p.argument] if isinstance(p, _Slot) else p for p in self.parameters]
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(self.sql, values)
            rows = cursor.fetchall()
        if self.converters:
            rows = list(map(tuple, self.compiler.apply_converters(rows, self.converters)))
        return list(map(self._model_of, rows)) if self.compiler.query.default_cols else rows

    def _model_of(self, row: tuple[Any, ...]) -> Any:
        own = row[: len(self.fields)]
        model = self.compiler.query.model.from_db(DEFAULT_DB_ALIAS, self.fields, own)
        for related in self.related:
            related.populate(row, model)
        return model


def compiled_once(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """Decorate a function that builds a query, so that calling it returns the query's rows.

    Each argument is a number, a string, or ids for an `__in` filter. The function runs only once,
    so it must not depend on anything else, such as the time. Its query may give tuples, or models
    without annotations.
    """

    @cache
    def compile_with(placeholders: tuple[str, ...]) -> _CompiledQuery:
        parameters = (RawSQL(sql, [_Slot(index)]) for index, sql in enumerate(placeholders))
        return _CompiledQuery(build(*parameters))

    @wraps(build)
    def run(*arguments: Argument) -> list[Any]:
        given = [("%s", a) if isinstance(a, int | str) else ids_as_parameter(a) for a in arguments]
        return compile_with(tuple(sql for sql, _ in given)).run([value for _, value in given])

    return run
