"""A whole installation as one zip file, which either database can read.

`manifest.json` has the format version and each table's columns, `tables/` has a JSON array per
row, and `files/` has the stored files.
"""

import base64
import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import IntegrityError, connection, models, transaction
from django.db.migrations.loader import MigrationLoader

from kiidweb.core.bulk import insert_rows
from kiidweb.core.errors import Refused
from kiidweb.core.storage import new_file, stored_files
from kiidweb.jobs.models import Job, Worker

FORMAT = 1
REBUILDABLE = ("exports/",)
PLAIN_FIELDS = (
    *(models.CharField, models.TextField, models.IntegerField, models.FloatField),
    *(models.BooleanField, models.ForeignKey),
)

Table = type[models.Model]
Report = Callable[[str], None]


def back_up(path: Path, report: Report) -> None:
    """Write a consistent backup, while others go on working."""
    if not path.parent.is_dir() or path.is_dir():
        raise Refused(f"Cannot write {path}. Name a file in a folder that exists.")
    with (
        new_file(path, private=True) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # A file is stored before a row names it, and deleted only after none does. Copying
        # on both sides of the instant that the tables show therefore misses none they need.
        report("Files")
        while _add_new_files(archive):
            pass
        with _one_instant():
            _add_new_files(archive)
            columns = {_name(table): _add_table(archive, table, report) for table in tables()}
        manifest = {
            "format": FORMAT,
            "kiidweb": version("kiidweb"),
            "migrations": _migrations(),
        }
        archive.writestr("manifest.json", json.dumps(manifest | {"tables": columns}, indent=1))


def restore(path: Path, report: Report) -> None:
    """Fill an empty installation from a backup: all of it, or nothing."""
    written: list[str] = []
    try:
        with ZipFile(path) as archive:
            report("Checking the backup")
            _check(archive)
            with transaction.atomic():
                _require_empty()
                for table in tables():
                    report(_name(table))
                    _read_table(archive, table)
                _restart_sequences()
                # Whatever was running then is not running now.
                Job.objects.filter(state__in=Job.UNFINISHED).update(
                    state=Job.State.QUEUED, dispatched_at=None
                )
                report("Files")
                for member in archive.namelist():
                    name = member.removeprefix("files/")
                    if name != member:
                        default_storage.delete(name)
                        with archive.open(member) as file:
                            written.append(default_storage.save(name, File(file)))
            written.clear()
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, IntegrityError) as error:
        raise Refused(f"{path} is damaged, or is not a kiidweb backup. Nothing changed.") from error
    finally:
        for name in written:
            default_storage.delete(name)


def tables() -> list[Table]:
    """Ours. Sessions, sign-in attempts and workers belong to the machine, and are left out."""
    return [
        table
        for table in apps.get_models(include_auto_created=True)
        if table._meta.app_config.name.startswith("kiidweb.")
        and table._meta.managed
        and table is not Worker
    ]


def _name(table: Table) -> str:
    return table._meta.db_table


def _columns(table: Table) -> list[str]:
    return [field.name for field in table._meta.concrete_fields]


def _migrations() -> list[str]:
    known = MigrationLoader(None).disk_migrations
    return sorted(f"{app}.{name}" for app, name in known if apps.is_installed(f"kiidweb.{app}"))


@contextmanager
def _one_instant() -> Iterator[None]:
    """A reading transaction. On SQLite, `atomic` would take the write lock."""
    isolation = " ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{isolation}")
        try:
            Job.objects.exists()  # The first read fixes the instant.
            yield
        finally:
            cursor.execute("ROLLBACK")


def _add_new_files(archive: ZipFile) -> bool:
    present = set(archive.namelist())
    new = [
        n for n in stored_files() if f"files/{n}" not in present and not n.startswith(REBUILDABLE)
    ]
    for name in new:
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as file,
            archive.open(f"files/{name}", "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member)
    return len(archive.namelist()) > len(present)


def _add_table(archive: ZipFile, table: Table, report: Report) -> list[str]:
    report(_name(table))
    encoder = json.JSONEncoder(default=_as_text)
    rows = table._base_manager.order_by("pk").values_list(*_columns(table))
    with archive.open(f"tables/{_name(table)}.jsonl", "w", force_zip64=True) as member:
        for row in rows.iterator():
            member.write(f"{encoder.encode(row)}\n".encode())
    return _columns(table)


def _as_text(value: Any) -> str:
    """The text that a field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _check(archive: ZipFile) -> None:
    manifest = json.loads(archive.read("manifest.json"))
    if manifest["format"] > FORMAT or not set(manifest["migrations"]) <= set(_migrations()):
        raise Refused(
            f"The backup is from a newer kiidweb ({manifest['kiidweb']}). Upgrade this one."
        )
    if manifest["tables"] != {_name(table): _columns(table) for table in tables()}:
        raise Refused(
            f"The backup has other tables. Restore it with kiidweb {manifest['kiidweb']}."
        )
    if archive.testzip():
        raise BadZipFile


def _require_empty() -> None:
    if used := [table for table in tables() if table._base_manager.exists()]:
        raise Refused(
            f"This installation is not empty: it has {used[-1]._meta.verbose_name_plural}. "
            "Restore into a new data folder or database."
        )


def _read_table(archive: ZipFile, table: Table) -> None:
    fields = table._meta.concrete_fields
    special = [(i, f) for i, f in enumerate(fields) if not isinstance(f, PLAIN_FIELDS)]

    def decode(line: bytes) -> list[Any]:
        row = json.loads(line)
        for index, field in special:
            row[index] = field.get_db_prep_save(field.to_python(row[index]), connection)
        return row

    with archive.open(f"tables/{_name(table)}.jsonl") as member:
        insert_rows(table, _columns(table), map(decode, member))


def _restart_sequences() -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables()):
            cursor.execute(statement)
