"""Many PDFs, loose, zipped or attached. One that cannot be read does not stop the rest."""

import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path, PurePosixPath

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.extract import extract
from kiidweb.readers.pdf.files import MAX_BYTES, MEGABYTE, attached_pdfs
from kiidweb.readers.pdf.results import NoPolicy, PdfResult
from kiidweb.readers.pdf.text_layers import TextLayer

SUFFIXES = (".pdf", ".zip")
MAX_ZIPPED_FILES = 2000
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
WAITING_A_PROCESS = 4


Unread = tuple[str, bytes] | PdfResult
"""A PDF's name and content, or the reason that they cannot be had."""


def read_files(
    files: Sequence[tuple[Path, str]],
    progress: Callable[[float, str], None] = lambda *_: None,
    processes: int = 1,
) -> Iterator[PdfResult]:
    """Read PDFs and zips of them, each given as its path and the name that its user knows."""
    sources = (
        ((index + share) / len(files), source)
        for index, (path, name) in enumerate(files)
        for share, source in _sources(path, name)
    )
    for done, readings in _in_order(sources, processes):
        progress(done, "Reading PDFs")
        yield from readings


def read_pdf(name: str, content: bytes) -> PdfResult:
    scans: dict[int, TextLayer] = {}
    try:
        return PdfResult(name, content, tuple(extract(content, scans)), scans=scans)
    except NoPolicy as refusal:
        return PdfResult(name, content, error=str(refusal), partial=refusal.partial, scans=scans)
    except Refused as refusal:
        return PdfResult(name, error=str(refusal))


def _in_order(
    sources: Iterator[tuple[float, Unread]], processes: int
) -> Iterator[tuple[float, list[PdfResult]]]:
    """Read the files in several processes, and yield the results in the files' order.

    Only a few files are queued at a time, so that a large zip is never all in memory.
    """
    if processes == 1:
        yield from ((done, _read(source)) for done, source in sources)
        return
    with ProcessPoolExecutor(processes) as pool:
        waiting: deque[tuple[float, Future[list[PdfResult]]]] = deque()
        for done, source in sources:
            waiting.append((done, pool.submit(_read, source)))
            if len(waiting) > WAITING_A_PROCESS * processes:
                done, future = waiting.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in waiting)


def _read(source: Unread) -> list[PdfResult]:
    """A portfolio is only a cover for the PDFs that it carries."""
    if isinstance(source, PdfResult):
        return [source]
    name, content = source
    whole = read_pdf(name, content)
    if whole.partial is None:
        return [whole]
    try:
        return [read_pdf(f"{name}/{own}", pdf) for own, pdf in attached_pdfs(content)] or [whole]
    except Refused as refusal:
        return [PdfResult(name, error=str(refusal))]


def _sources(path: Path, name: str) -> Iterator[tuple[float, Unread]]:
    """Each with the share of the file that is done."""
    try:
        if name.lower().endswith(".zip"):
            yield from _zipped(path, name)
        else:
            with path.open("rb") as file:
                yield 1, (name, file.read(MAX_BYTES + 1))
    except OSError as error:
        yield 1, PdfResult(name, error=f"This file cannot be opened: {error.strerror}.")
    except Refused as refusal:
        yield 1, PdfResult(name, error=str(refusal))


def _zipped(path: Path, name: str) -> Iterator[tuple[float, Unread]]:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise Refused("This file is damaged or is not a zip. Make it again.") from error
    with archive:
        members = _members(archive)
        for done, member in enumerate(members, start=1):
            yield done / len(members), _member(archive, member, f"{name}/{member.filename}")


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [
        member
        for member in archive.infolist()
        # macOS adds a hidden twin of every file.
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if not members:
        raise Refused("This zip is empty.")
    if len(members) > MAX_ZIPPED_FILES:
        raise Refused(
            f"This zip holds {len(members):,} files and the limit is {MAX_ZIPPED_FILES:,}. "
            "Split it into several."
        )
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise Refused(
            f"This zip unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE:,} MB. "
            "Split it into several."
        )
    return members


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Unread:
    if not name.lower().endswith(".pdf"):
        return PdfResult(name, error="Only PDFs are read from a zip. Upload this file by itself.")
    if member.flag_bits & 1:
        return PdfResult(name, error="The zip is encrypted. Make it again without a password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python cannot bound how much the other methods unpack in one read.
        return PdfResult(name, error="The zip uses an unusual compression. Make it with Deflate.")
    try:
        with archive.open(member) as file:
            return name, file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return PdfResult(name, error="This file is damaged in the zip. Make the zip again.")
