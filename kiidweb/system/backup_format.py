"""The format of a backup: one zip file, which can be restored to SQLite or PostgreSQL.

`manifest.json` lists the applied migrations and each table's columns. `tables/` has a JSON array
for each row, and `files/` has the stored files.
"""

from collections.abc import Container

from django.apps import apps
from django.apps.registry import Apps
from django.db import models
from pydantic import BaseModel

FORMAT = 1
MANIFEST = "manifest.json"
NOT_BACKED_UP = ("jobs.Worker", "corpus.ChangedFund")

Table = type[models.Model]


class Manifest(BaseModel, strict=True):
    format: int
    kiidweb: str
    migrations: list[str]
    tables: dict[str, list[str]]


def is_ours(app_label: str) -> bool:
    return apps.is_installed(f"kiidweb.{app_label}")


def tables(registry: Apps = apps) -> list[Table]:
    """Return the tables to back up. Sessions, workers and the census are among those left out."""
    return [
        table
        for table in registry.get_models(include_auto_created=True)
        if is_ours(table._meta.app_label)
        and table._meta.managed
        and not table._meta.proxy
        and table._meta.label not in NOT_BACKED_UP
    ]


def member_of(table: Table) -> str:
    return f"tables/{table._meta.db_table}.jsonl"


def columns_of(table: Table) -> list[str]:
    return [field.name for field in table._meta.concrete_fields if not field.generated]


def missing_files(present: Container[str]) -> list[str]:
    """Return the stored files that some row refers to, and that are not in `present`."""
    named = {
        name
        for table in tables()
        for field in table._meta.concrete_fields
        if isinstance(field, models.CharField)
        and (field.name.endswith("_file") or field.name in ("original", "upload"))
        for name in table._base_manager.order_by().values_list(field.name, flat=True).distinct()
    }
    return sorted(name for name in named if name and name not in present)
