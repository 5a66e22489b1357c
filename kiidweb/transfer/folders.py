from collections.abc import Iterator
from pathlib import Path

from kiidweb.readers.pdf import batch as pdfs
from kiidweb.readers.sheets import reading

UNFINISHED = (".part", ".partial", ".crdownload", ".filepart", ".tmp")


def files_under(folder: Path) -> Iterator[Path]:
    """At any depth, but for hidden files and unfinished downloads."""
    for path in sorted(folder.rglob("*")):
        is_hidden = any(map(reading.is_hidden, path.relative_to(folder).parts))
        if path.is_file() and not is_hidden and path.suffix.lower() not in UNFINISHED:
            yield path


def is_readable(path: Path) -> bool:
    return path.suffix.lower() in (*reading.SUFFIXES, *pdfs.SUFFIXES)
