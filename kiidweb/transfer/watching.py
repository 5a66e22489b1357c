"""Importing the files of a watched folder as they arrive. The files are never moved."""

import logging
import time
from collections.abc import Iterator
from hashlib import file_digest
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings
from django.db import OperationalError

from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.services.folds import ONE_WRITER
from kiidweb.jobs.models import Job
from kiidweb.jobs.progress import Progress
from kiidweb.jobs.services import start_job
from kiidweb.jobs.sweeper import requeue_the_dead
from kiidweb.readers.sheets.cleaning import repair_text
from kiidweb.transfer import services
from kiidweb.transfer.folders import files_under, is_pdf, is_readable
from kiidweb.transfer.imports.remarks import PASSED_OVER
from kiidweb.transfer.imports.running import run_import
from kiidweb.transfer.models import Import, Remark, WatchedFile

WATCH = "transfer.watch"
QUIET_SECONDS = 10.0
"""A file that changed within this many seconds may still be being copied."""
DOCUMENTS_AT_ONCE = 500
TRIED_AGAIN = (
    "The file's funds were being edited, or the database was busy. The file will be tried again."
)

Outcome = WatchedFile.Outcome
log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    path: Path
    name: str
    stamp: str  # size and time, which show without reading the file that it is unchanged


def arrivals(folder: Path, quiet: float = QUIET_SECONDS) -> list[Arrival]:
    """Return the files that are new or changed, the oldest first."""
    if not folder.is_dir():
        raise Refused(f"There is no folder {folder}.")
    seen = set(WatchedFile.objects.values_list("name", "stamp"))
    found = []
    for path in files_under(folder):
        try:
            stat = path.stat()
        except FileNotFoundError:
            continue
        name = repair_text(path.relative_to(folder).as_posix())
        arrival = Arrival(path, name, f"{stat.st_size}:{stat.st_mtime_ns}")
        if (arrival.name, arrival.stamp) not in seen and abs(time.time() - stat.st_ctime) >= quiet:
            found.append((stat.st_mtime_ns, arrival))
    return [arrival for _, arrival in sorted(found)]


def look() -> None:
    """Start an import of any new files in the watched folder.

    The bulk worker calls this regularly.
    """
    if settings.WATCHED_FOLDER and Path(settings.WATCHED_FOLDER).is_dir():
        request_import(Path(settings.WATCHED_FOLDER))


def request_import(folder: Path, *, quiet: float = QUIET_SECONDS, here: bool = False) -> Job | None:
    """Return the job that imports new files, starting one if needed, or None if nothing is new."""
    requeue_the_dead()
    if under_way := Job.objects.filter(kind=WATCH, state__in=Job.UNFINISHED).first():
        return under_way
    if not arrivals(folder, quiet):
        return None
    arguments = {"folder": str(folder.resolve()), "quiet": quiet}
    return start_job(WATCH, arguments, here=here, key=ONE_WRITER)


def import_arrivals(folder: Path, quiet: float, progress: Progress) -> None:
    """Import the new files. Each sheet or zip is its own import, and loose documents share one."""
    documents, known = [], set[str]()
    for arrival in arrivals(folder, quiet):
        row = WatchedFile(name=arrival.name, stamp=arrival.stamp, outcome=Outcome.REFUSED)
        if not _is_news(row, arrival.path, known):
            row.save()
        elif is_pdf(arrival.path) or arrival.path.suffix.lower() == ".txt":
            known.add(row.digest)
            documents.append((arrival.path, row))
        elif not _import([(arrival.path, row)], progress):
            return  # Later files wait for this one, or it would overwrite their newer values.
    for some in batches(documents, DOCUMENTS_AT_ONCE):
        _import(some, progress)


def _is_news(row: WatchedFile, path: Path, known: set[str]) -> bool:
    """Whether a file should be imported. If not, the reason is set on `row`."""
    try:
        if not is_readable(path):
            row.reason = PASSED_OVER
            return False
        with path.open("rb") as file:
            digest = file_digest(file, "sha256")
    except OSError as error:
        row.reason = f"The file cannot be read: {error.strerror}."
        return False
    # A text file's name is its fund's id, so the name counts as part of the content.
    digest.update(path.stem.encode(errors="replace") if path.suffix.lower() == ".txt" else b"")
    row.digest = digest.hexdigest()
    twin = _twin(row, path)
    if twin or row.digest in known:
        row.outcome, row.batch = Outcome.REPEATED, twin.batch if twin else None
        row.reason = (
            f"The file is the same as {twin.name if twin else 'another file that came with it'}."
        )
        return False
    return True


def _twin(row: WatchedFile, path: Path) -> WatchedFile | None:
    """Return the imported file that this one merely repeats, if any.

    A PDF has its own date, so it is never imported twice. A sheet is imported again if another file
    has come in between, because daily files may say Equity, then Bond, then Equity.
    """
    imported = WatchedFile.objects.filter(outcome=Outcome.IMPORTED).select_related("batch")
    if not (twin := imported.filter(digest=row.digest).first()):
        return None
    was_undone = twin.batch is not None and twin.batch.state == Import.State.UNDONE
    same_name = WatchedFile.objects.filter(name=row.name).exclude(outcome=Outcome.REFUSED).first()
    was_only_touched = same_name is not None and same_name.digest == row.digest
    is_latest = not imported.filter(pk__gt=twin.pk).exclude(batch=twin.batch).exists()
    return twin if is_pdf(path) or was_undone or was_only_touched or is_latest else None


def _import(files: list[tuple[Path, WatchedFile]], progress: Progress) -> bool:
    """Import files and record each outcome. Return False if they should be tried again later."""

    def opened() -> Iterator[tuple[str, IO[bytes]]]:
        for path, row in files:
            with path.open("rb") as file:
                yield row.name, file

    batch, error = None, ""
    try:
        batch = services.upload(files=opened(), by=None)
        run_import(batch, progress=progress)
    except (Stale, OperationalError):
        error = TRIED_AGAIN
    except Refused as refusal:
        error = str(refusal)
    except Exception as fault:
        # Record the failure, or the file would fail again at every check and hold up those behind
        # it.
        log.exception("A watched file failed")
        error = (
            f"The import stopped with an unexpected {type(fault).__name__}. The worker's log shows "
            "where it happened."
        )
    refusals = _refusals(batch) if batch and not error else {}
    for index, (_, row) in enumerate(files):
        row.batch = batch
        row.reason = error or (refusals.get(batch.files[index], "") if batch else "")
        row.outcome = Outcome.REFUSED if row.reason else Outcome.IMPORTED
        row.stamp = "" if error == TRIED_AGAIN else row.stamp
        row.save()
    return error != TRIED_AGAIN


def _refusals(batch: Import) -> dict[str, str]:
    """Return the reasons why whole files were refused, by file name."""
    whole = batch.remarks.filter(kind__in=[Remark.Kind.REJECTED, Remark.Kind.PASSED_OVER], row=None)
    refusals = dict(whole.values_list("file", "reason"))
    taken = sum(batch.counts[outcome] for outcome in ("created", "updated", "unchanged"))
    if not taken and len(batch.files) == 1 and (first := batch.remarks.first()):
        refusals.setdefault(batch.files[0], f"Nothing in the file was accepted. {first}")
    return refusals
