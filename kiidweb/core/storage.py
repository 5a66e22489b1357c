"""Files that every machine of an installation shares, through Django's storage API."""

import posixpath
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
from filelock import FileLock

from kiidweb.core.errors import Refused

FORMAT = b"kiidweb 1"
OUTPUTS_CACHE = settings.CACHE_DIR / "outputs"
"""What encoders made of each text, kept on this machine."""


class AtomicFileStorage(FileSystemStorage):
    """A file gets its name only once it is whole."""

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
    """A file that a user asked for by path. A failure leaves what was there untouched."""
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
    """A temporary folder on the data folder's disk, where a rename into the cache is atomic."""
    (settings.CACHE_DIR / "scratch").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.CACHE_DIR / "scratch") as folder:
        yield Path(folder)


def store_folder(folder: Path, *, under: str, compress: bool = False) -> str:
    """Store a folder as one file that carries the format version, and return its new name."""
    with scratch_folder() as scratch, (scratch / "archive").open("w+b") as file:
        with ZipFile(file, "w", ZIP_DEFLATED if compress else ZIP_STORED) as archive:
            archive.comment = FORMAT
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(folder))
        return default_storage.save(f"{under}/{uuid4().hex}.zip", File(file))


def fetch_folder(name: str) -> Path:
    """A stored folder on this machine, unpacked at its first use. Do not write to it."""
    folder = _unpacked(name)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent.with_suffix(".lock")), scratch_folder() as scratch:
        if not folder.exists():
            _forget_deleted(Path(name).parent.as_posix())
            with default_storage.open(name) as file, ZipFile(file) as archive:
                if archive.comment != FORMAT:
                    raise Refused(f"{name} was written by a newer kiidweb. Upgrade this one.")
                (scratch / "whole").mkdir()
                archive.extractall(scratch / "whole")
            (scratch / "whole").rename(folder)
    return folder


def delete_folder(name: str) -> None:
    if name:
        default_storage.delete(name)
        shutil.rmtree(_unpacked(name), ignore_errors=True)


def stored_files(under: str = "") -> Iterator[str]:
    """The name of every whole file."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(under)
        yield from (posixpath.join(under, name) for name in files if not name.endswith(".partial"))
        for folder in folders:
            yield from stored_files(posixpath.join(under, folder))


def _unpacked(name: str) -> Path:
    return settings.CACHE_DIR / "unpacked" / name


def _forget_deleted(under: str) -> None:
    """Drop this machine's copies of what another machine has deleted."""
    for folder in _unpacked(under).iterdir():
        if not default_storage.exists(f"{under}/{folder.name}"):
            shutil.rmtree(folder, ignore_errors=True)
