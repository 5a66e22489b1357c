"""Tell PostgreSQL that most changesets are small.

A few imports hold nearly all the labels, so its sample finds only a few changesets. It would then
expect millions of rows for each save at the desk, and read the whole table to find them.
"""

from django.db import migrations

ROWS_PER_CHANGESET = 10


def set_statistics(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        for table in ("corpus_label", "corpus_labelevent"):
            setting = f"n_distinct = -{1 / ROWS_PER_CHANGESET}"
            schema_editor.execute(f"ALTER TABLE {table} ALTER changeset_id SET ({setting})")
            schema_editor.execute(f"ANALYZE {table} (changeset_id)")


class Migration(migrations.Migration):
    dependencies = [("corpus", "0026_indexes_for_imports")]

    operations = [
        migrations.RunPython(
            set_statistics, migrations.RunPython.noop, hints={"changes_schema": True}
        )
    ]
