"""Changes to stored rows. They are recorded first, then applied or undone in bulk, by field."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import (
    BigIntegerField,
    Case,
    Exists,
    F,
    Model,
    OuterRef,
    QuerySet,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce, NullIf
from django.db.models.lookups import Exact

from kiidweb.core.bulk import insert_rows
from kiidweb.corpus.models import AttributeValue, Document, Fund, ShareClass
from kiidweb.transfer.models import Edit, Import

Field = Edit.Field
FieldEdit = tuple[Field, int, object, object]
"""The field, the row's id, and the value before and after."""


class DbField(NamedTuple):
    model: type[Model]
    name: str
    author: Field | None = None
    """The field that records who last set this one by hand. Undo keeps a value set by a person."""
    details: tuple[Field, ...] = ()
    """Fields that change with this one. They are not compared, as float formats vary."""

    @property
    def companions(self) -> tuple[Field, ...]:
        return (self.author, *self.details) if self.author else self.details


COLUMNS = {
    Field.STATE: DbField(Fund, "state"),
    Field.NAME: DbField(Fund, "name", Field.NAME_BY),
    Field.NAME_BY: DbField(Fund, "name_by"),
    Field.HOUSE: DbField(Fund, "house", Field.HOUSE_BY),
    Field.HOUSE_BY: DbField(Fund, "house_by"),
    Field.STATED_FOLD: DbField(Fund, "stated_fold"),
    Field.GROUP: DbField(Fund, "group"),
    Field.FOLD: DbField(Fund, "fold"),
    Field.POLICY: DbField(Fund, "policy"),
    Field.EXCERPT: DbField(Fund, "excerpt"),
    Field.SHARE_CLASS_FUND: DbField(ShareClass, "fund"),
    Field.SHARE_CLASS_ID: DbField(ShareClass, "code"),
    Field.SHARE_CLASS_NAME: DbField(ShareClass, "name"),
    Field.SHARE_CLASS_ISIN: DbField(ShareClass, "isin"),
    Field.LIFECYCLE: DbField(ShareClass, "lifecycle", Field.LIFECYCLE_BY),
    Field.LIFECYCLE_BY: DbField(ShareClass, "lifecycle_by"),
    Field.DOCUMENT_FUND: DbField(Document, "fund"),
    Field.DOCUMENT_TYPE: DbField(Document, "type"),
    Field.DOCUMENT_DATE: DbField(Document, "date"),
    Field.DOCUMENT_ISINS: DbField(Document, "isins"),
    Field.ATTRIBUTE_TEXT: DbField(
        AttributeValue,
        "text",
        Field.ATTRIBUTE_BY,
        (Field.ATTRIBUTE_NUMBER, Field.ATTRIBUTE_PAGE, Field.ATTRIBUTE_SENTENCE),
    ),
    Field.ATTRIBUTE_BY: DbField(AttributeValue, "by"),
    Field.ATTRIBUTE_NUMBER: DbField(AttributeValue, "number"),
    Field.ATTRIBUTE_PAGE: DbField(AttributeValue, "page"),
    Field.ATTRIBUTE_SENTENCE: DbField(AttributeValue, "sentence"),
}
MAIN_FIELDS = [
    field for field in COLUMNS if all(field not in c.companions for c in COLUMNS.values())
]
TIMES = {Field.CHANGED_AT: "changed_at", Field.CORRECTED_AT: "corrected_at"}
"""A fund's time fields. They are compared in Python, as each database formats times its way."""
CURRENT_TEXT: dict[str, Field] = {"policy": Field.POLICY, "excerpt": Field.EXCERPT}


def stage(batch: Import, changes: Iterable[FieldEdit]) -> None:
    rows = (
        (batch.pk, field.value, row, as_text(before), as_text(after))
        for field, row, before, after in changes
        if before != after
    )
    insert_rows(Edit, ("batch", "field", "row", "before", "after"), rows)


def make(edits: QuerySet[Edit]) -> bool:
    """Apply the edits whose row still has the `before` value, and return whether all did."""
    return _move(edits, "before", "after") == edits.filter(field__in=MAIN_FIELDS).count()


def take_back(edits: QuerySet[Edit]) -> None:
    _move(edits, "after", "before")
    for edit in edits.filter(field__in=TIMES):
        name = TIMES[Field(edit.field)]
        fund = Fund.every.filter(pk=edit.row, **{name: edit.after or None})
        fund.update(**{name: edit.before or None})


def overtaken(edits: QuerySet[Edit], field: Field) -> QuerySet[Any]:
    """Return the rows whose field has been changed again since, which `take_back` leaves alone."""
    rows = _rows_edited(edits, field)
    return rows.exclude(pk__in=_rows_holding(edits, field, "after").values("pk"))


def as_text(value: object) -> str:
    return "" if value is None else str(value)


def _move(edits: QuerySet[Edit], old: str, new: str) -> int:
    present, moved = set(edits.values_list("field", flat=True).distinct()), 0
    for field in (field for field in MAIN_FIELDS if field in present):
        values = {COLUMNS[field].name: _value(edits, field, new)}
        for companion in present.intersection(COLUMNS[field].companions):
            name = COLUMNS[Field(companion)].name
            value = _value(edits, Field(companion), new)
            edited = When(Exists(_of_row(edits, Field(companion))), then=value)
            values[name] = Case(edited, default=F(name), output_field=value.output_field)
        moved += _rows_holding(edits, field, old).update(**values)
    return moved


def _of_row(edits: QuerySet[Edit], field: Field) -> QuerySet[Edit]:
    return edits.filter(field=field, row=OuterRef("pk"))


def _value(edits: QuerySet[Edit], field: Field, side: str) -> Any:
    """Return an expression for one side of the outer row's edit, cast to its column's type."""
    value = Subquery(_of_row(edits, field).values(side))
    target: Any = COLUMNS[field].model._meta.get_field(COLUMNS[field].name)
    if not (target.is_relation or target.null):
        return value
    blank_as_null = NullIf(value, Value(""), output_field=TextField())
    return Cast(blank_as_null, BigIntegerField() if target.is_relation else target)


def _rows_edited(edits: QuerySet[Edit], field: Field) -> QuerySet[Any]:
    rows = COLUMNS[field].model._base_manager
    return rows.filter(pk__in=edits.filter(field=field).values("row"))


def _rows_holding(edits: QuerySet[Edit], field: Field, side: str) -> QuerySet[Any]:
    """Return the edited rows whose value and author still equal the edit's "before" or "after"."""
    rows = _rows_edited(edits, field)
    for compared in filter(None, (field, COLUMNS[field].author)):
        now = _or_blank(Cast(COLUMNS[compared].name, TextField()))
        expected = _or_blank(Subquery(_of_row(edits, compared).values(side)))
        rows = rows.filter(Exact(now, expected))
    return rows


def _or_blank(text: Any) -> Coalesce:
    return Coalesce(text, Value(""), output_field=TextField())
