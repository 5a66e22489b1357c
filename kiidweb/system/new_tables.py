"""Creating today's tables at once, which is much faster than replaying every migration."""

from collections.abc import Sequence

from django.apps import apps
from django.db import connection
from django.db.migrations import Migration, RunPython
from django.db.migrations.recorder import MigrationRecorder

CHANGES_SCHEMA = "changes_schema"
"""The hint of a `RunPython` that sets up something which no model describes. It is still run."""

Plan = Sequence[tuple[Migration, bool]]


def create_tables(plan: Plan) -> None:
    """Do what these migrations would. They must be all the migrations of their apps."""
    migrations = [migration for migration, _ in plan]
    labels = {migration.app_label for migration in migrations}
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.app_label in labels and model._meta.can_migrate(connection):
                editor.create_model(model)
        for operation in (each for migration in migrations for each in migration.operations):
            if isinstance(operation, RunPython) and operation.hints.get(CHANGES_SCHEMA):
                operation.code(apps, editor)  # type: ignore[arg-type]
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    for migration in migrations:
        recorder.record_applied(migration.app_label, migration.name)
