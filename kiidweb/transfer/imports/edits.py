"""Changes to stored rows: noted unseen, then made or taken back with a statement per field."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Coalesce, NullIf

from kiidweb.core.bulk import insert_rows
from kiidweb.transfer.models import Edit, Import

Change = tuple[str, int, object, object]
"""A field such as `fund.house`, the row's id, and the value before and after."""


def stage(batch: Import, changes: Iterable[Change]) -> None:
    rows = (
        (batch.pk, field, row, str(before or ""), str(after or ""))
        for field, row, before, after in changes
        if before != after
    )
    insert_rows(Edit, ("batch", "field", "row", "before", "after"), rows)


def make(edits: QuerySet[Edit]) -> int:
    """Returns how many were made: a value that is no longer `before` is left alone."""
    return _move(edits, "before", "after")


def take_back(edits: QuerySet[Edit]) -> int:
    return _move(edits, "after", "before")


def _move(edits: QuerySet[Edit], old: str, new: str) -> int:
    moved = 0
    for field in list(edits.values_list("field", flat=True).distinct()):
        table, column = field.split(".")
        column = "stated_fold" if column == "split" else column
        model: Any = apps.get_model("corpus", table)
        of_field = edits.filter(field=field)
        own = of_field.filter(row=OuterRef("pk"))
        value: Any = Subquery(own.values(new))
        if model._meta.get_field(column).is_relation:
            value = Cast(NullIf(value, Value(""), output_field=TextField()), BigIntegerField())
        moved += (
            model._base_manager.filter(pk__in=of_field.values("row"))
            .alias(now=Coalesce(Cast(column, TextField()), Value(""), output_field=TextField()))
            .filter(now=Subquery(own.values(old)))
            .update(**{column: value})
        )
    return moved
