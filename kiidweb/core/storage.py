"""Files that every machine of an installation shares, through Django's storage API."""

import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.utils.module_loading import import_string
from filelock import FileLock

from kiidweb.core.errors import Refused
from kiidweb.core.file_kinds import UPGRADES, version_of

OUTPUTS_CACHE = settings.CACHE_DIR / "outputs"
"""This machine's cache of the encoders' outputs for each text."""


class AtomicFileStorage(FileSystemStorage):
    """Writes each file under a temporary name, and renames it once it is complete."""

    def _save(self, name: str, content: Any) -> str:
        partial = f"{name}.{uuid4().hex[:8]}.partial"
        try:
            super()._save(partial, content)  # type: ignore[misc]
            Path(self.path(partial)).replace(self.path(name))
        finally:
            self.delete(partial)
        return name


@contextmanager
def new_file(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a file for writing at a path that a user gave.

    If writing fails, any existing file at that path is left untouched.
    """
    if _is_our_own(path):
        raise Refused(f"{path} is one of the installation's own files. Choose another path.")
    draft = path.with_name(f".{uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600 if private else 0o666)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder on the data disk, so that a rename into the cache is atomic."""
    (settings.CACHE_DIR / "scratch").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR / "scratch") as folder:
        yield Path(folder)


def store_folder(folder: Path, *, under: str, compress: bool = False) -> str:
    """Store a folder as one file that carries its kind's version, and return its new name."""
    with scratch_folder() as scratch, (scratch / "archive").open("w+b") as file:
        method = ZIP_DEFLATED if compress else ZIP_STORED
        with ZipFile(file, "w", method, compresslevel=1) as archive:
            archive.comment = b"kiidweb %d" % version_of(under)
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(folder))
        return default_storage.save(f"{under}/{uuid4().hex}.zip", File(file))


def fetch_folder(name: str) -> Path:
    """Return the local copy of a stored folder, unpacking it at first use. Do not write to it."""
    folder = _unpacked(name)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent.with_suffix(".lock")), scratch_folder() as scratch:
        if not folder.exists():
            _forget_stale_copies(folder.parent)
            with default_storage.open(name) as file, ZipFile(file) as archive:
                upgrades = _upgrades_for(name, archive.comment)
                (scratch / "whole").mkdir()
                archive.extractall(scratch / "whole")
            for upgrade in upgrades:
                import_string(upgrade)(scratch / "whole")
            (scratch / "whole").rename(folder)
    return folder


def delete_folder(name: str) -> None:
    if name:
        default_storage.delete(name)
        shutil.rmtree(_unpacked(name), ignore_errors=True)


def stored_files(under: str = "") -> Iterator[str]:
    """Yield the name of every stored file, except those that are still being written."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(under)
        yield from (posixpath.join(under, name) for name in files if not name.endswith(".partial"))
        for folder in folders:
            yield from stored_files(posixpath.join(under, folder))


def _is_our_own(path: Path) -> bool:
    """Whether a path is one of the installation's databases, keys, locks or stored files."""
    target = path.parent.resolve() / path.name
    databases = [settings.DATA_DIR / "kiidweb.sqlite3", settings.DATA_DIR / "broker.sqlite3"]
    if connection.vendor == "sqlite":
        databases.append(Path(connection.settings_dict["NAME"]))
    own = [
        *(Path(f"{file}{end}") for file in databases for end in ("", "-wal", "-shm", "-journal")),
        *(settings.DATA_DIR / name for name in ("secret-key", "secret-key.lock")),
        *(settings.DATA_DIR / name for name in ("migrate.lock", "broker.lock")),
        settings.CACHE_DIR,
        Path(getattr(default_storage, "location", "") or settings.MEDIA_ROOT),
    ]
    return any(p.is_relative_to(o.resolve()) for p in (target, target.resolve()) for o in own)


def _kind(name: str) -> str:
    return posixpath.dirname(name)


def _upgrades_for(name: str, comment: bytes) -> tuple[str, ...]:
    stated = re.fullmatch(rb"kiidweb ([1-9]\d*)", comment)
    if stated is None:
        raise Refused(f"The stored file {name} is damaged. Restore it from a backup.")
    if int(stated[1]) > version_of(_kind(name)):
        raise Refused(f"{name} was written by a newer kiidweb. Upgrade this installation.")
    return UPGRADES[_kind(name)][int(stated[1]) - 1 :]


def _unpacked(name: str) -> Path:
    return settings.CACHE_DIR / "unpacked" / f"{name}.{version_of(_kind(name))}"


def _forget_stale_copies(copies: Path) -> None:
    """Drop this machine's copies of older versions, and of what another machine has deleted."""
    for folder in copies.iterdir():
        name = f"{copies.name}/{folder.stem}"
        if folder != _unpacked(name) or not default_storage.exists(name):
            shutil.rmtree(folder, ignore_errors=True)
