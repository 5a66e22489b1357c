"""Writing a backup, or refusing to if it would be empty or incomplete."""

import base64
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from kiidweb.core.bulk import batches, one_instant
from kiidweb.core.commands import migrate
from kiidweb.core.errors import Refused
from kiidweb.core.storage import new_file, stored_files
from kiidweb.jobs.models import Job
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

REBUILDABLE = ("census/", "exports/", "familiarity/")
ROWS_AT_ONCE = 200


def back_up(path: Path, report: Callable[[str], None], *, allow_missing: bool = False) -> list[str]:
    """Write a consistent backup while others go on working. Return the missing files' names."""
    _require_installation()
    if not path.parent.is_dir() or path.is_dir():
        raise Refused(f"Cannot write {path}. Name a file in a folder that exists.")
    with (
        new_file(path, private=True) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # A file is stored before any row refers to it, and deleted only when no row does. So
        # copying the files both before and after the database snapshot misses none that it needs.
        report("Files")
        copied: set[str] = set()
        while _add_new_files(archive, copied):
            pass
        with one_instant():
            _add_new_files(archive, copied)
            missing = missing_files(copied)
            if missing and not allow_missing:
                raise Refused(
                    f"Stored files are missing ({len(missing):,}, such as {missing[0]}), so "
                    "nothing was written. Check KIIDWEB_FILES or KIIDWEB_STORAGE. If they are "
                    "lost for good, --allow-missing backs up the rest."
                )
            for table in tables():
                report(table._meta.db_table)
                _add_table(archive, table)
        manifest = Manifest(
            format=FORMAT,
            kiidweb=version("kiidweb"),
            migrations=_applied_migrations(),
            tables={table._meta.db_table: columns_of(table) for table in tables()},
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return missing


def _require_installation() -> None:
    """Refuse to back up an empty installation, which is what a mistyped data folder looks like."""
    database = connection.settings_dict["NAME"]
    on_sqlite = connection.vendor == "sqlite"
    if (not on_sqlite or Path(database).is_file()) and _applied_migrations():
        migrate()
        if any(table._base_manager.exists() for table in tables() if table is not Job):
            return
    place = settings.DATA_DIR if on_sqlite else f"the database {database}"
    raise Refused(
        f"There is no installation in {place}, so nothing was written. "
        "Check KIIDWEB_DATA and DATABASE_URL."
    )


def _applied_migrations() -> list[str]:
    applied = MigrationRecorder(connection).applied_migrations()
    return sorted(f"{app}.{name}" for app, name in applied if is_ours(app))


def _add_new_files(archive: ZipFile, copied: set[str]) -> bool:
    before = len(copied)
    for name in [n for n in stored_files() if n not in copied and not n.startswith(REBUILDABLE)]:
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as file,
            archive.open(f"files/{name}", "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member)
            copied.add(name)
    return len(copied) > before


def _add_table(archive: ZipFile, table: Table) -> None:
    encoder = json.JSONEncoder(default=_as_text)
    rows = table._base_manager.order_by("pk").values_list(*columns_of(table))
    with archive.open(member_of(table), "w", force_zip64=True) as member:
        for batch in batches(rows.iterator(), ROWS_AT_ONCE):
            member.write("".join(f"{encoder.encode(row)}\n" for row in batch).encode())


def _as_text(value: Any) -> str:
    """Turn a value that JSON cannot hold into the text that the field's `to_python` reads."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
