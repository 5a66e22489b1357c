from typing import Any

from django.core.management.commands import migrate
from django.db import connection, transaction


class Command(migrate.Command):
    """Django's command, in one transaction, so that an upgrade that is killed changes nothing.

    Django alone commits some migrations before it records them, and builds the search index
    after the last one is recorded. A kill in either gap would leave a broken installation.
    """

    def handle(self, *args: Any, **options: Any) -> None:
        # SQLite can alter a table only with foreign keys off, and they cannot be switched off
        # inside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, *args: Any, **kwargs: Any) -> None:
        if action == "apply_success" and connection.vendor == "postgresql":
            # PostgreSQL refuses to alter a table that still has deferred foreign keys to check.
            connection.check_constraints()
        super().migration_progress_callback(action, *args, **kwargs)
