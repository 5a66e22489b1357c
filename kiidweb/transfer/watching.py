"""A folder whose files are imported as they arrive, each once. They are read and never moved."""

import logging
import time
from collections.abc import Iterator
from hashlib import file_digest
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings
from django.utils import timezone

from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.corpus.services.folds import ONE_WRITER
from kiidweb.jobs.models import Job
from kiidweb.jobs.progress import Progress
from kiidweb.jobs.services import dispatch, new_job
from kiidweb.readers.sheets.mending import mend
from kiidweb.transfer import services
from kiidweb.transfer.folders import files_under, is_readable
from kiidweb.transfer.imports.application import apply_import
from kiidweb.transfer.imports.remarks import PASSED_OVER
from kiidweb.transfer.models import Import, Remark, WatchedFile

WATCH = "transfer.watch"
QUIET_SECONDS = 10.0
"""A file that changed more lately may still be on its way."""
DOCUMENTS_AT_ONCE = 500

Outcome = WatchedFile.Outcome
log = logging.getLogger(__name__)


class Arrival(NamedTuple):
    path: Path
    name: str
    stamp: str  # tells without reading it that a file is the same as last time


def arrivals(folder: Path, quiet: float = QUIET_SECONDS) -> list[Arrival]:
    """The files that are new or changed, the oldest first."""
    if not folder.is_dir():
        raise Refused(f"There is no folder {folder}.")
    seen = set(WatchedFile.objects.values_list("name", "stamp"))
    found = []
    for path in files_under(folder):
        try:
            stat = path.stat()
        except FileNotFoundError:
            continue
        name = mend(path.relative_to(folder).as_posix())
        arrival = Arrival(path, name, f"{stat.st_size}:{stat.st_mtime_ns}")
        if arrival[1:] not in seen and abs(time.time() - stat.st_ctime) >= quiet:
            found.append((stat.st_mtime_ns, arrival))
    return [arrival for _, arrival in sorted(found)]


def look() -> None:
    """Called now and then by the bulk worker."""
    if settings.WATCHED_FOLDER and Path(settings.WATCHED_FOLDER).is_dir():
        request_import(Path(settings.WATCHED_FOLDER))


def request_import(folder: Path, *, quiet: float = QUIET_SECONDS, here: bool = False) -> Job | None:
    """A job, unless there is nothing new or one is under way."""
    if under_way := Job.objects.filter(kind=WATCH, state__in=Job.UNFINISHED).first():
        return under_way
    if not arrivals(folder, quiet):
        return None
    arguments = {"folder": str(folder.resolve()), "quiet": quiet}
    job = new_job(WATCH, arguments, key=ONE_WRITER, dispatched_at=timezone.now() if here else None)
    job.save()
    if not here:
        dispatch(job)
    return job


def import_arrivals(folder: Path, quiet: float, progress: Progress) -> None:
    """Each sheet or zip is an import of its own, and loose documents share one."""
    documents, known = [], set[str]()
    for arrival in arrivals(folder, quiet):
        row = WatchedFile(name=arrival.name, stamp=arrival.stamp, outcome=Outcome.REFUSED)
        if not _is_news(row, arrival.path, known):
            row.save()
        elif arrival.path.suffix.lower() in (".pdf", ".txt"):
            documents.append((arrival.path, row))
        else:
            _import([(arrival.path, row)], progress)
    for some in batches(documents, DOCUMENTS_AT_ONCE):
        _import(some, progress)


def _is_news(row: WatchedFile, path: Path, known: set[str]) -> bool:
    """If it is not, the row is told why."""
    if not is_readable(path):
        row.reason = PASSED_OVER
        return False
    try:
        with path.open("rb") as file:
            digest = file_digest(file, "sha256")
    except OSError as error:
        row.reason = f"It cannot be read: {error.strerror}."
        return False
    # A text file's name is its fund's id, and so a part of what it says.
    digest.update(path.stem.encode(errors="replace") if path.suffix.lower() == ".txt" else b"")
    row.digest = digest.hexdigest()
    twin = WatchedFile.objects.filter(digest=row.digest, outcome=Outcome.IMPORTED).first()
    if twin or row.digest in known:
        row.outcome, row.batch = Outcome.REPEATED, twin.batch if twin else None
        row.reason = f"It is the same as {twin.name if twin else 'another file that came with it'}."
        return False
    known.add(row.digest)
    return True


def _import(files: list[tuple[Path, WatchedFile]], progress: Progress) -> None:
    def opened() -> Iterator[tuple[str, IO[bytes]]]:
        for path, row in files:
            with path.open("rb") as file:
                yield row.name, file

    batch, error = None, ""
    try:
        batch = services.upload(files=opened(), by=None)
        apply_import(batch, progress)
        services.release_upload(batch)
    except Refused as refusal:
        error = str(refusal)
    except Exception as fault:
        # Otherwise the same file would fail again at every look, and hold up those behind it.
        log.exception("A watched file failed")
        error = f"An unexpected {type(fault).__name__}. The worker's log shows where it happened."
    refusals = _refusals(batch) if batch and not error else {}
    for _, row in files:
        row.batch, row.reason = batch, error or refusals.get(" ".join(row.name.split()), "")
        row.outcome = Outcome.REFUSED if row.reason else Outcome.IMPORTED
        row.save()


def _refusals(batch: Import) -> dict[str, str]:
    """Of whole files, by their names."""
    whole = batch.remarks.filter(kind__in=[Remark.Kind.REJECTED, Remark.Kind.PASSED_OVER], row=None)
    refusals = dict(whole.values_list("file", "reason"))
    taken = sum(batch.counts[outcome] for outcome in ("created", "updated", "unchanged"))
    if not taken and len(batch.files) == 1 and (first := batch.remarks.first()):
        refusals.setdefault(batch.files[0], f"Nothing in it was accepted. {first}")
    return refusals
