"""Whether a text that a file brings is news, and whether it becomes the fund's current one."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from kiidweb.readers.sheets.records import Record
from kiidweb.transfer.imports.stored import StoredFund, StoredText


class Text(NamedTuple):
    kind: str
    text: str
    digest: str
    language: str = ""
    original: str = ""
    page: int | None = None


def slot_of(text: Text | StoredText) -> str:
    """A text is a new version only of those in its own slot: a sheet's is none of a PDF's."""
    return f"{text.kind} from a PDF" if text.original else text.kind


def texts_of(record: Record, digest: Callable[[str], str]) -> dict[str, Text]:
    """By slot."""
    texts = (
        Text(kind, text, digest(text), record.language, record.original, record.page)
        for kind, text in record.texts.items()
    )
    return {slot_of(text): text for text in texts}


def last_imported(fund: StoredFund, slot: str) -> StoredText | None:
    imported = (text for text in reversed(fund.versions) if not text.by)
    return next((text for text in imported if slot_of(text) == slot), None)


def is_news(fund: StoredFund, text: Text) -> bool:
    """What its slot held last is no news. A return to what it held before that is."""
    last, current = last_imported(fund, slot_of(text)), fund.texts.get(text.kind)
    if current and current.digest == text.digest:
        return bool(text.original) and not current.original and not current.by
    return (not last or last.digest != text.digest) and text.digest not in fund.absorbed


def made_current(fund: StoredFund | None, texts: Iterable[Text]) -> dict[str, Text]:
    """By kind, those of the new texts that the fund will read. A PDF's outranks a sheet's."""
    current: dict[str, Text] = {}
    stored = fund.texts if fund else {}
    for text in texts:
        rival = current.get(text.kind) or stored.get(text.kind)
        if not rival or text.original or not rival.original:
            current[text.kind] = text
    return current


def main_digest(digests: Mapping[str, str]) -> str:
    """Of digests by kind."""
    return digests.get("policy") or digests.get("excerpt", "")
