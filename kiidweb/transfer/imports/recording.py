"""Recording changes that are written directly, so that they are undone with an import.

Files are staged in bulk. A few funds at a time are instead changed by the ordinary services, and
their rows are compared before and after. The differences become the import's edits.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Model, Q

from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import AttributeValue, Changeset, Document, Fund, ShareClass
from kiidweb.corpus.services.changes import OpenAction, changing
from kiidweb.corpus.services.funds import announce_change
from kiidweb.corpus.services.labels import write_labels
from kiidweb.transfer.imports.edits import COLUMNS, MAIN_FIELDS, TIMES, Field, as_text
from kiidweb.transfer.models import Import

WAY_TO_FUND: dict[type[Model], str] = {
    Fund: "pk",
    ShareClass: "fund",
    Document: "fund",
    AttributeValue: "share_class__fund",
}
ALSO_READ: dict[type[Model], tuple[str, ...]] = {
    Fund: tuple(TIMES.values()),
    AttributeValue: ("share_class", "attribute"),
}

FieldValues = dict[str, Any]
RowsById = dict[int, FieldValues]


class Recorder:
    def __init__(self, batch: Import, change: OpenAction) -> None:
        self.batch, self.change = batch, change
        self.stored_funds: set[int] = set()
        self.new_funds: set[int] = set()
        self._before: dict[type[Model], RowsById] = {model: {} for model in WAY_TO_FUND}

    def watch(self, fund: Fund) -> None:
        """Call this before a stored fund is changed."""
        if fund.pk not in self.stored_funds | self.new_funds:
            self.change.watch([fund.pk])
            self.stored_funds.add(fund.pk)
            for model, way in WAY_TO_FUND.items():
                self._before[model] = _read(model, Q(**{way: fund.pk})) | self._before[model]

    def add_new(self, fund: Fund) -> None:
        """Record a fund that was just created, so that an undo removes it."""
        self.change.watch([fund.pk])
        self.new_funds.add(fund.pk)

    def list_change(self, fund: Fund, field: str, before: str, after: str) -> None:
        """Show a change on the import's page."""
        code = str(fund.share_classes.first() or "")
        self.batch.changes.create(fund=fund, code=code, field=field, before=before, after=after)

    def save(self) -> None:
        for model, way in WAY_TO_FUND.items():
            before = self._before[model]
            after = _read(model, Q(**{f"{way}__in": self.stored_funds}) | Q(pk__in=before))
            for pk, row in after.items():
                self._compare(model, pk, before.get(pk), row)
            if model is ShareClass:
                for pk in before.keys() - after.keys():
                    self._note(Field.SHARE_CLASS_DELETED, pk, self._deleted(pk), "")
        for pk, state in Fund.every.filter(pk__in=self.new_funds).values_list("pk", "state"):
            self._note(Field.STATE, pk, Fund.State.STAGED, state)

    def _compare(
        self, model: type[Model], pk: int, before: FieldValues | None, after: FieldValues
    ) -> None:
        fields = [field for field in MAIN_FIELDS if COLUMNS[field].model is model]
        if before is None and model is not AttributeValue:
            # Only the link to the fund is recorded. An undo clears that link, and then deletes the
            # row.
            fields = [field for field in fields if COLUMNS[field].name == "fund"]
        old = before or {}
        for main in fields:
            names = {field: COLUMNS[field].name for field in (main, *COLUMNS[main].companions)}
            if any(as_text(old.get(name)) != as_text(after[name]) for name in names.values()):
                for field, name in names.items():
                    self._note(field, pk, old.get(name), after[name])
        for field, name in TIMES.items() if model is Fund else ():
            if old[name] != after[name]:
                self._note(field, pk, old[name], after[name])

    def _deleted(self, pk: int) -> str:
        own = [row for row in self._before[AttributeValue].values() if row["share_class"] == pk]
        return json.dumps(self._before[ShareClass][pk] | {"values": own})

    def _note(self, field: Field, row: int, before: object, after: object) -> None:
        """Record an edit. A second change of a value extends the first edit.

        If someone else changed the value in between, the edit starts from their value.
        """
        edit, _ = self.batch.edits.get_or_create(
            field=field, row=row, defaults={"before": as_text(before), "after": as_text(before)}
        )
        if edit.after != as_text(before):
            edit.before = as_text(before)
        edit.after = as_text(after)
        edit.save()


@contextmanager
def recording(batch: Import, action: Action) -> Iterator[Recorder]:
    """Open a transaction in which changes to the watched funds are recorded in an import."""
    with changing(action) as change:
        yield (recorder := Recorder(batch, change))
        recorder.save()
        if funds := recorder.stored_funds | recorder.new_funds:
            if batch.changeset is None:
                batch.changeset = Changeset(kind=Changeset.Kind.IMPORT, by=batch.by)
                write_labels(changeset=batch.changeset, decisions=[])
            batch.fund_ids = sorted(funds.union(batch.fund_ids))
            batch.save(update_fields=["changeset", "fund_ids"])
            announce_change()


def restore_share_classes(batch: Import) -> None:
    """Restore the share classes that an import deleted, with their attributes."""
    for edit in batch.edits.filter(field=Field.SHARE_CLASS_DELETED):
        row = json.loads(edit.before)
        values = row.pop("values")
        home = Fund.every.filter(pk=row["fund"]).exclude(state=Fund.State.MERGED)
        if home.exists() and not ShareClass.objects.filter(code=row["code"]).exists():
            _create(ShareClass, [row])
            _create(AttributeValue, values)


def _create(model: type[Model], rows: Iterable[FieldValues]) -> None:
    columns = {field.name: field.attname for field in model._meta.concrete_fields}
    for row in rows:
        model._base_manager.create(**{columns[name]: value for name, value in row.items()})


def _read(model: type[Model], which: Q) -> RowsById:
    names = [column.name for column in COLUMNS.values() if column.model is model]
    rows = model._base_manager.filter(which).values("id", *names, *ALSO_READ.get(model, ()))
    return {row["id"]: row for row in rows}
