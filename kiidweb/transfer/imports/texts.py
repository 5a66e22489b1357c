"""Whether an imported text is new to its fund, and whether it becomes the current one."""

from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from kiidweb.corpus.document_order import rank_of, replaces, series_of, share_an_isin
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.readers.sheets.records import Record
from kiidweb.transfer.imports.stored import StoredFund, StoredText


class ImportedText(NamedTuple):
    """An imported text. The fields are those of a `Document`."""

    kind: str
    text: str
    digest: str
    language: str = ""
    original: str = ""
    page: int | None = None
    type: str = ""
    date: str = ""
    isins: str = ""
    recognised: bool = False


def slot_of(text: ImportedText | StoredText) -> str:
    """Return the key under which a text is compared.

    Sheets have one slot for each kind of text, and each PDF has its own. Two rows disagree if they
    have different texts in one slot.
    """
    if not text.original:
        return text.kind
    return f"{text.kind} of {PurePosixPath(text.original).stem[:16]}, page {text.page}"


def texts_of(record: Record, digest: Callable[[str], str]) -> dict[str, ImportedText]:
    """Return a record's texts, by slot."""
    about: tuple[Any, ...] = (
        record.language,
        record.original,
        record.page,
        *(record.about_pdf or ()),
    )
    texts = (ImportedText(kind, text, digest(text), *about) for kind, text in record.texts.items())
    return {slot_of(text): text for text in texts}


def last_imported(fund: StoredFund, slot: str) -> StoredText | None:
    imported = (text for text in reversed(fund.versions) if not text.by)
    return next((text for text in imported if slot_of(text) == slot), None)


def is_news(fund: StoredFund, text: ImportedText) -> bool:
    """Whether a text differs from the last one imported in its slot.

    A return to an older text counts as new.
    """
    last, current = last_imported(fund, slot_of(text)), fund.texts.get(text.kind)
    if current and current.digest == text.digest and not text.original:
        return False
    return (not last or last.digest != text.digest) and text.digest not in fund.absorbed


def made_current(
    fund: StoredFund | None, texts: Collection[ImportedText]
) -> dict[str, ImportedText]:
    """Return the new texts that will become the fund's current ones, by kind."""
    if not fund and len(texts) == 1:
        return {text.kind: text for text in texts}
    current: dict[str, ImportedText] = {}
    stored = fund.texts if fund else {}
    # A draft lists its last file's text first. Reverse that, so that the first file wins a tie.
    for text in sorted(texts, key=lambda text: text.date)[::-1]:
        if rival := current.get(text.kind):
            wins = series_of(text) != series_of(rival) and outranks(text, rival)
        else:
            kept = stored.get(text.kind)
            wins = not kept or (not kept.by and outranks(text, kept))
        if wins:
            current[text.kind] = text
    return current


def outranks(text: ImportedText, other: ImportedText | StoredText) -> bool:
    is_translation = text.original and other.original and text.language != other.language
    return replaces(text, other, language_order() if is_translation else ())


def has_newer_facts(fund: StoredFund, text: ImportedText) -> bool:
    """Whether a stored PDF of the same share classes is newer, or of a better type."""
    return any(
        rank_of(other) < rank_of(text)
        or (rank_of(other) == rank_of(text) and _is_as_new(other, text))
        for other in fund.versions
        if other.original not in ("", text.original) and share_an_isin(other, text)
    )


def main_digest(digests: Mapping[str, str]) -> str:
    """Return the policy's digest, or else the excerpt's, from digests by kind."""
    return digests.get("policy") or digests.get("excerpt", "")


def _is_as_new(stored: StoredText, text: ImportedText) -> bool:
    is_translation = stored.date == text.date and stored.language != text.language
    return is_translation or bool(text.date and stored.date > text.date)
