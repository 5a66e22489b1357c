from typing import Any

from django.core.management.commands import migrate
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from kiidweb.system.new_tables import create_tables

NARROWING_OPTIONS = ("app_label", "fake", "plan", "check_unapplied", "prune")
"""With any of these, the command is not asked to bring the whole database up to date."""


class Command(migrate.Command):
    """Django's command, in one transaction, so that an upgrade that is killed changes nothing.

    Django alone commits some migrations before it records them, and builds the search index
    after the last one is recorded. A kill in either gap would leave a broken installation.
    """

    def handle(self, *args: Any, **options: Any) -> None:
        # SQLite can alter a table only with foreign keys off, and they cannot be switched off
        # inside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            if any(map(options.get, NARROWING_OPTIONS)) or connection.introspection.table_names():
                super().handle(*args, **options)
            else:
                self._fill_empty_database(options["verbosity"])

    def _fill_empty_database(self, verbosity: int) -> None:
        executor = MigrationExecutor(connection)
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        create_tables(plan)
        emit_post_migrate_signal(verbosity, False, connection.alias, plan=plan)
        if verbosity:
            self.stdout.write("Created the tables.")

    def migration_progress_callback(self, action: str, *args: Any, **kwargs: Any) -> None:
        if action == "apply_success" and connection.vendor == "postgresql":
            # PostgreSQL refuses to alter a table that still has deferred foreign keys to check.
            connection.check_constraints()
        super().migration_progress_callback(action, *args, **kwargs)
