"""Turning PDFs into records to import, and queueing those that a person must check."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.originals import corrected_houses
from kiidweb.corpus.services.originals import store_original
from kiidweb.readers.pdf.batch import read_files
from kiidweb.readers.pdf.results import DocumentType, Extract
from kiidweb.readers.pdf.sentences import Fact
from kiidweb.readers.sheets.records import LONGEST_NAME, AboutPdf, Record
from kiidweb.readers.sheets.table import Rejection
from kiidweb.transfer.imports.namesakes import Namesakes, PolicyVersion, is_namesakes_id
from kiidweb.transfer.imports.sub_funds import SubFundIndex
from kiidweb.transfer.models import QueuedDocument

SOURCE = "PDFs"
QUEUED = "The PDF goes to the queue under Documents, where an analyst can complete it."
NAMESAKE = (
    "Another fund has this name and a different policy, so this one is kept apart. If they are one "
    "fund, merge them."
)

Kind = QueuedDocument.Kind


class Pdf(NamedTuple):
    file: str
    original: str


@dataclass
class Intake:
    """What an import's PDFs gave: records, rejections, and documents for the queue."""

    records: list[Record] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    queued: list[QueuedDocument] = field(default_factory=list)
    namesakes: Namesakes = field(default_factory=Namesakes)
    corrected: dict[str, str] = field(default_factory=corrected_houses)

    def take(self, pdf: Pdf, extract: Extract) -> None:
        records = list(records_of(extract, pdf, self.namesakes))
        self.records += records
        doubts = list(extract.doubts)
        if is_namesakes_id(records[0].id):
            doubts.append(NAMESAKE)
        if house := self.corrected.get(extract.house):
            doubts.append(f"In another document, a person corrected this house to “{house}”.")
        if doubts:
            self.queue(Kind.DOUBTFUL, pdf, extract, " ".join(doubts))

    def queue(self, kind: str, pdf: Pdf, extract: Extract, reason: str, **more: Any) -> None:
        about = {"page": extract.page, "found": summary_of(extract), **pdf._asdict(), **more}
        self.queued.append(QueuedDocument(kind=kind, reason=reason, **about))


def take_in(files: Sequence[tuple[Path, str]], progress: Callable[[float, str], None]) -> Intake:
    """Read and store PDFs and zips, each given as its path and its name."""
    intake, prospectuses = Intake(), []
    houses = set(map(spelling_key, Fund.objects.values_list("house", flat=True).distinct()))

    def settled(extract: Extract) -> Extract:
        return extract.with_known_houses(lambda house: spelling_key(house) in houses)

    for reading in read_files(files, progress):
        if not reading.content:
            intake.rejections.append(Rejection(0, reading.error, reading.file))
            continue
        pdf = Pdf(reading.file, store_original(reading))
        if reading.partial:
            intake.rejections.append(Rejection(0, f"{reading.error} {QUEUED}", reading.file))
            intake.queue(Kind.REFUSED, pdf, settled(reading.partial), reading.error)
        elif reading.extracts[0].document_type is DocumentType.PROSPECTUS:
            prospectuses.append((pdf, reading.extracts))
        else:
            for extract in reading.extracts:
                intake.take(pdf, settled(extract))
    for pdf, sub_funds in prospectuses:
        _take_prospectus(intake, pdf, sub_funds)
    intake.records = _with_newest_facts(intake.records)
    return intake


def pdf_records(
    files: Sequence[tuple[Path, str]], progress: Callable[[float, str], None]
) -> tuple[list[Record], list[Rejection]]:
    """Read PDFs as records, without storing them or matching them to funds."""
    records: list[Record] = []
    rejections, namesakes = [], Namesakes(stored=False)
    for reading in read_files(files, progress):
        rejections += [Rejection(0, reading.error, reading.file)] if reading.error else []
        for extract in reading.extracts:
            records += records_of(extract, Pdf(reading.file, ""), namesakes)
    return records, rejections


def records_of(extract: Extract, pdf: Pdf, namesakes: Namesakes) -> Iterator[Record]:
    """Yield a record for each share class that an extract names."""
    found = summary_of(extract)
    name = found["name"] or PurePosixPath(pdf.file).stem[:LONGEST_NAME]
    about = AboutPdf(
        extract.document_type.value,
        extract.date or "",
        " ".join(extract.isins),
        bool(extract.ocr_pages),
    )
    version = PolicyVersion(extract.policy, extract.language, about.type, about.date)
    is_named = bool(extract.name and extract.house)
    for isin in extract.isins or [""]:
        facts = facts_of_share_class(found, isin)
        yield Record(
            id=isin or namesakes.id_of(found["house"], name, version, is_named=is_named),
            name=name,
            house=found["house"],
            texts={"policy": extract.policy},
            attributes={field: fact.value for field, fact in facts.items()},
            pages={field: fact.page for field, fact in facts.items()},
            sentences={field: fact.sentence for field, fact in facts.items()},
            isin=isin,
            language=extract.language,
            source=SOURCE,
            page=extract.page,
            about_pdf=about,
            file=pdf.file,
            original=pdf.original,
        )


def summary_of(extract: Extract) -> dict[str, Any]:
    """Return an extract as JSON, with its facts as attribute values."""
    facts = {"document_type": extract.document_type.value, **extract.facts}
    return {
        "name": extract.name[:LONGEST_NAME],
        "house": extract.house[:LONGEST_NAME],
        "isins": list(extract.isins),
        "language": extract.language,
        "policy": extract.policy,
        "facts": {name: fact_text(value) for name, value in facts.items()},
        "pages": {"document_type": extract.page, **extract.pages},
        "sentences": extract.sentences,
        "by_isin": {
            isin: {name: fact._replace(value=fact_text(fact.value)) for name, fact in own.items()}
            for isin, own in extract.by_isin.items()
        },
        "ocr_pages": list(extract.ocr_pages),
        "candidates": extract.offered(),
        "issuer": extract.issuer,
    }


def facts_of_share_class(found: dict[str, Any], isin: str) -> dict[str, Fact]:
    """Return one share class's facts from a `summary_of`. Older summaries have no sentences."""
    sentences, own = found.get("sentences", {}), found.get("by_isin", {}).get(isin, {})
    return {
        name: Fact(text, sentences.get(name, ""), found["pages"].get(name, 1))
        for name, text in found["facts"].items()
    } | {name: Fact(*fact) for name, fact in own.items()}


def _take_prospectus(intake: Intake, pdf: Pdf, sub_funds: Sequence[Extract]) -> None:
    for extract, match in zip(
        sub_funds, SubFundIndex(intake.records).match(sub_funds), strict=True
    ):
        if match.certain:
            record = next(records_of(replace(extract, isins=()), pdf, Namesakes(stored=False)))
            intake.records += [
                replace(record, id=code, name="", house="") for code in match.certain
            ]
        elif match.candidates:
            reason = "This sub-fund's name is close to a known fund's, but not the same."
            intake.queue(Kind.MATCH, pdf, extract, reason, candidates=list(match.candidates))
        else:
            intake.take(pdf, extract)


def _with_newest_facts(records: list[Record]) -> list[Record]:
    """Sort each share class's PDFs with the best first, and keep the facts of only that one."""

    def merit(record: Record) -> tuple[bool, str]:
        assert record.about_pdf
        return record.about_pdf.type != DocumentType.PROSPECTUS, record.about_pdf.date

    by_id: dict[str, list[Record]] = {}
    for record in records:
        by_id.setdefault(record.id, []).append(record)
    return [
        replace(record, attributes={}, pages=None, sentences=None) if place else record
        for same in by_id.values()
        for place, record in enumerate(sorted(same, key=merit, reverse=True))
    ]
