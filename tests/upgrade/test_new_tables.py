"""A new installation skips the migrations, so it must get the very tables that they would make."""

from django.core.management import call_command
from django.core.management.commands.migrate import Command as PlainMigrate
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from kiidweb.core.commands import migrate

OTHER_OBJECTS = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' OR sql LIKE '% WHERE %'",
    "postgresql": """
        SELECT tgname::text, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
        UNION SELECT indexname, indexdef FROM pg_indexes WHERE indexdef LIKE '% WHERE %'
        UNION SELECT attrelid::regclass::text, attname || attoptions::text FROM pg_attribute
        WHERE attoptions IS NOT NULL""",
}


def drop_everything():
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        for table in connection.introspection.table_names():
            cursor.execute(f'DROP TABLE IF EXISTS "{table}"')


def schema():
    """It leaves out the order of columns and the names of indexes, which no code relies on."""
    look, found = connection.introspection, set(MigrationRecorder(connection).applied_migrations())
    with connection.cursor() as cursor:
        # Django gives this table of its own a wider key when it migrates. Nothing uses the table.
        for table in set(look.table_names()) - {"auth_group_permissions"}:
            found |= {(table, column) for column in look.get_table_description(cursor, table)}
            constraints = look.get_constraints(cursor, table).values()
            found |= {(table, repr(each | {"definition": ""})) for each in constraints}
        cursor.execute(OTHER_OBJECTS[connection.vendor])
        return found | set(cursor.fetchall())


def test_a_new_installation_has_the_tables_that_the_migrations_make(db):
    drop_everything()
    call_command(PlainMigrate(), verbosity=0)
    migrated = schema()
    drop_everything()
    migrate()
    assert schema() == migrated
