from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class SystemConfig(AppConfig):
    name = "kiidweb.system"

    def ready(self) -> None:
        connection_created.connect(_switch_off_compiling)


def _switch_off_compiling(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PostgreSQL would take longer to compile a queue's query than to run it."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
