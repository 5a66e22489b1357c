"""Changes to stored rows: noted unseen, then made or taken back with a statement per field."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Model,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.functions import Cast, Coalesce, NullIf

from kiidweb.core.bulk import insert_rows
from kiidweb.corpus.models import AttributeValue, Document, Fund, ShareClass
from kiidweb.transfer.models import Edit, Import

Field = Edit.Field
FieldEdit = tuple[Field, int, object, object]
"""The field, the row's id, and the value before and after."""


class DbField(NamedTuple):
    model: type[Model]
    name: str
    open_if: Q = Q()
    """Where no person has made the value their own."""
    is_compared: bool = True


COLUMNS = {
    Field.STATE: DbField(Fund, "state"),
    Field.NAME: DbField(Fund, "name", Q(name_by=None)),
    Field.HOUSE: DbField(Fund, "house", Q(house_by=None)),
    Field.STATED_FOLD: DbField(Fund, "stated_fold"),
    Field.GROUP: DbField(Fund, "group"),
    Field.FOLD: DbField(Fund, "fold"),
    Field.POLICY: DbField(Fund, "policy"),
    Field.EXCERPT: DbField(Fund, "excerpt"),
    Field.SHARE_CLASS_FUND: DbField(ShareClass, "fund"),
    Field.SHARE_CLASS_ID: DbField(ShareClass, "code"),
    Field.SHARE_CLASS_NAME: DbField(ShareClass, "name"),
    Field.SHARE_CLASS_ISIN: DbField(ShareClass, "isin"),
    Field.DOCUMENT_FUND: DbField(Document, "fund"),
    Field.ATTRIBUTE_TEXT: DbField(AttributeValue, "text", Q(by=None)),
    # Databases write a float differently, so these follow the text without being compared.
    Field.ATTRIBUTE_NUMBER: DbField(AttributeValue, "number", Q(by=None), is_compared=False),
    Field.ATTRIBUTE_PAGE: DbField(AttributeValue, "page", Q(by=None), is_compared=False),
}
CURRENT_TEXT: dict[str, Field] = {"policy": Field.POLICY, "excerpt": Field.EXCERPT}


def stage(batch: Import, changes: Iterable[FieldEdit]) -> None:
    rows = (
        (batch.pk, field.value, row, _as_text(before), _as_text(after))
        for field, row, before, after in changes
        if before != after
    )
    insert_rows(Edit, ("batch", "field", "row", "before", "after"), rows)


def make(edits: QuerySet[Edit]) -> int:
    """Returns how many were made: a value that is no longer `before` is left alone."""
    return _move(edits, "before", "after")


def take_back(edits: QuerySet[Edit]) -> int:
    return _move(edits, "after", "before")


def overtaken(edits: QuerySet[Edit], field: Field) -> QuerySet[Any]:
    """The rows in which a field was changed again since, so that `take_back` leaves it."""
    of_field, column = edits.filter(field=field), COLUMNS[field]
    rows = column.model._base_manager.filter(pk__in=of_field.values("row"))
    return rows.exclude(pk__in=_rows_holding(of_field, column, "after").values("pk"))


def _move(edits: QuerySet[Edit], old: str, new: str) -> int:
    moved = 0
    for field in list(edits.values_list("field", flat=True).distinct()):
        of_field, column = edits.filter(field=field), COLUMNS[Field(field)]
        value: Any = Subquery(of_field.filter(row=OuterRef("pk")).values(new))
        target: Any = column.model._meta.get_field(column.name)
        if target.is_relation or target.null:
            blank_as_null = NullIf(value, Value(""), output_field=TextField())
            value = Cast(blank_as_null, BigIntegerField() if target.is_relation else target)
        moved += _rows_holding(of_field, column, old).update(**{column.name: value})
    return moved


def _rows_holding(edits: QuerySet[Edit], column: DbField, side: str) -> QuerySet[Any]:
    rows = column.model._base_manager.filter(column.open_if, pk__in=edits.values("row"))
    if not column.is_compared:
        return rows
    now = Coalesce(Cast(column.name, TextField()), Value(""), output_field=TextField())
    return rows.alias(now=now).filter(now=Subquery(edits.filter(row=OuterRef("pk")).values(side)))


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
