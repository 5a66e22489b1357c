"""Restoring a backup: create its tables as they were then, fill them, and migrate forward."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.apps.registry import Apps
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from kiidweb.core.bulk import insert_rows
from kiidweb.core.commands import migrate
from kiidweb.core.errors import Refused
from kiidweb.corpus import search_index
from kiidweb.corpus.census import triggers
from kiidweb.jobs.models import Job
from kiidweb.releases.services.feed import restart_feed
from kiidweb.system.backup_format import (
    FORMAT,
    MANIFEST,
    Manifest,
    Table,
    columns_of,
    is_ours,
    member_of,
    missing_files,
    tables,
)
from kiidweb.system.new_tables import create_tables

PLAIN_FIELDS = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.FloatField,
    models.BooleanField,
    models.ForeignKey,
)
SIGNS_OF_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    ValidationError,
    IntegrityError,
    DataError,
    SuspiciousFileOperation,
)

Report = Callable[[str], None]


class Backup:
    """An open backup. If someone unzipped and rezipped it, its contents may be in a subfolder."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        manifests = (name for name in archive.namelist() if Path(name).name == MANIFEST)
        self.root = min(manifests, key=len).removesuffix(MANIFEST)
        stated = json.loads(archive.read(self.root + MANIFEST))
        if stated["format"] > FORMAT:
            raise _newer(stated["kiidweb"])
        self.manifest = Manifest.model_validate(stated)
        self.migrations = [_node(name) for name in self.manifest.migrations]
        if not set(self.migrations) <= set(MigrationLoader(None).graph.nodes):
            raise _newer(self.manifest.kiidweb)
        if archive.testzip():
            raise BadZipFile
        under = f"{self.root}files/"
        self.files = {
            member.filename.removeprefix(under): member
            for member in archive.infolist()
            if member.filename.startswith(under) and not member.is_dir()
        }

    def fill(self, registry: Apps, report: Report) -> None:
        expected = {table._meta.db_table: set(columns_of(table)) for table in tables(registry)}
        if not expected or expected != {n: set(c) for n, c in self.manifest.tables.items()}:
            raise BadZipFile
        for table in tables(registry):
            report(table._meta.db_table)
            self._fill_table(table)
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), tables(registry)):
                cursor.execute(statement)
        # Jobs that were running when the backup was made must be started again.
        unfinished = registry.get_model("jobs.Job").objects.filter(state__in=Job.UNFINISHED)
        unfinished.update(state=Job.State.QUEUED, dispatched_at=None)

    def _fill_table(self, table: Table) -> None:
        columns = self.manifest.tables[table._meta.db_table]
        fields = {field.name: field for field in table._meta.concrete_fields}
        special = [
            (index, fields[name])
            for index, name in enumerate(columns)
            if not isinstance(fields[name], PLAIN_FIELDS)
        ]

        def decode(line: bytes) -> list[Any]:
            row = json.loads(line)
            if len(row) != len(columns):
                raise BadZipFile
            for index, field in special:
                row[index] = field.get_db_prep_save(field.to_python(row[index]), connection)
            return row

        with self.archive.open(self.root + member_of(table)) as member:
            insert_rows(table, columns, map(decode, member))


def restore(path: Path, report: Report) -> list[str]:
    """Restore a backup into an empty installation, all or nothing. Return the missing files."""
    written: list[str] = []
    try:
        with ZipFile(path) as archive:
            report("Checking the backup")
            backup = Backup(archive)
            with _empty_tables_at(backup.migrations) as registry:
                backup.fill(registry, report)
                report("Files")
                for name, member in backup.files.items():
                    default_storage.delete(name)
                    with archive.open(member) as file:
                        written.append(default_storage.save(name, File(file)))
            written.clear()
    except SIGNS_OF_DAMAGE as error:
        raise Refused(f"{path} is damaged, or is not a kiidweb backup. Nothing changed.") from error
    finally:
        for name in written:
            default_storage.delete(name)
    report("Upgrading")
    migrate()
    restart_feed()
    return missing_files(backup.files)


@contextmanager
def _empty_tables_at(migrations: list[tuple[str, str]]) -> Iterator[Apps]:
    """Open a transaction, and recreate our tables, empty, as they were after these migrations."""
    # SQLite can alter a table only with foreign keys off, and they cannot be switched off inside a
    # transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        _drop_our_tables()
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        needed = {node for target in migrations for node in graph.forwards_plan(target)}
        plan = executor.migration_plan(graph.leaf_nodes())
        wanted = [
            (each, backwards) for each, backwards in plan if (each.app_label, each.name) in needed
        ]
        is_of_today = all(step in wanted for step in plan if is_ours(step[0].app_label))
        started = {app for app, _ in executor.loader.applied_migrations}
        if is_of_today and started.isdisjoint(each.app_label for each, _ in plan):
            create_tables(plan)
            registry = apps
        else:
            registry = executor.migrate(None, wanted).apps
        connection.check_constraints()  # Defers the foreign keys that a migration made immediate.
        yield registry
        if is_of_today:
            search_index.create(using=connection.alias)
            triggers.create(using=connection.alias, plan=wanted)


def _drop_our_tables() -> None:
    loader = MigrationLoader(connection)
    applied = [(app, name) for app, name in loader.applied_migrations if is_ours(app)]
    if not applied:
        return
    registry = loader.project_state([node for node in applied if node in loader.graph.nodes]).apps
    if any(table._base_manager.exists() for table in tables(registry)):
        raise Refused(
            "This installation is not empty: it already has users, funds or other data. "
            "Restore into a new data folder or database."
        )
    search_index.drop(using=connection.alias, plan=applied)
    triggers.drop(using=connection.alias, plan=applied)
    with connection.schema_editor() as editor:
        for table in registry.get_models():
            if is_ours(table._meta.app_label) and table._meta.managed and not table._meta.proxy:
                editor.delete_model(table)
    for node in applied:
        MigrationRecorder(connection).record_unapplied(*node)


def _node(migration: str) -> tuple[str, str]:
    app, name = migration.split(".")
    return app, name


def _newer(version: str) -> Refused:
    return Refused(
        f"The backup is from a newer kiidweb ({version}). Upgrade this installation first."
    )
