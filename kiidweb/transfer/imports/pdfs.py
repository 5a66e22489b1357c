"""PDFs as records for an import."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path, PurePosixPath

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from kiidweb.readers.pdf.batch import read_files
from kiidweb.readers.pdf.extract import Extract
from kiidweb.readers.sheets.records import LONGEST_NAME, Record
from kiidweb.readers.sheets.table import Rejection

FOLDER = "originals"


def pdf_records(
    files: Sequence[tuple[Path, str]], progress: Callable[[float, str], None], *, keep: bool
) -> tuple[list[Record], list[Rejection]]:
    """Read PDFs and zips, each given as its path and its name. `keep` stores the readable PDFs."""
    records: list[Record] = []
    rejections = []
    for reading in read_files(files, progress):
        if reading.error:
            rejections.append(Rejection(0, reading.error, reading.file))
            continue
        original = f"{FOLDER}/{sha256(reading.content).hexdigest()}.pdf"
        if keep and not default_storage.exists(original):
            original = default_storage.save(original, ContentFile(reading.content))
        for extract in reading.extracts:
            records += _records(extract, reading.file, original)
    return records, rejections


def _records(extract: Extract, file: str, original: str) -> Iterator[Record]:
    """One per share class. With no ISIN, house and name make an id that next year's file shares."""
    name = (extract.name or PurePosixPath(file).stem)[:LONGEST_NAME]
    by_name = sha256(f"{extract.house}|{name}".casefold().encode()).hexdigest()[:12]
    for isin in extract.isins or [""]:
        yield Record(
            id=isin or f"pdf-{by_name}",
            name=name,
            house=extract.house[:LONGEST_NAME],
            texts={"policy": extract.policy},
            isin=isin,
            language=extract.language,
            source="PDFs",
            file=file,
            original=original,
            page=extract.page,
        )
