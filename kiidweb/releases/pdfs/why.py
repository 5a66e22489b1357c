"""The "Why this class?" PDF, which explains one share class in one release to an auditor."""

from collections.abc import Iterator

from reportlab.platypus import Flowable, KeepTogether, Spacer

from kiidweb.core import pdf
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.models import UNSTATED, Document, Grounds, ReleasedTaxonomy
from kiidweb.releases.pdfs.common import document, facts
from kiidweb.releases.selectors.provenance import SOURCES, Provenance, ReleasedChange

ROLES = {"person": "Decided by", "import": "Imported by"}


def why_pdf(provenance: Provenance) -> bytes:
    row = provenance.row
    story = [
        Spacer(0, 8),
        facts(
            ("Share class", row.name),
            ("Id", row.code),
            ("ISIN", row.isin),
            ("House", row.company),
            ("Status", "" if row.lifecycle == LIVE else row.lifecycle),
        ),
        *(_class(provenance, pk, each) for pk, each in provenance.release.taxonomies.items()),
        *_text(provenance.document),
    ]
    return document(provenance.release, "Why this class?", story)


def _class(provenance: Provenance, pk: str, taxonomy: ReleasedTaxonomy) -> Flowable:
    key, step = provenance.row.answers.get(pk, ""), provenance.decision(pk)
    heading = pdf.text(f"{taxonomy.name}: {taxonomy.written(key) or 'blank'}", pdf.HEADING)
    methodology = ("Methodology", f"Version {taxonomy.version} of {taxonomy.name}")
    if not key:
        return KeepTogether([heading, facts(("Reason", _why_blank(provenance, pk)), methodology)])
    grounds, source = step.grounds if step else Grounds(""), provenance.source(pk)
    answer, history = taxonomy.rules.follow(key), provenance.history[pk]
    why, evidence = provenance.reason(pk, grounds)
    quoted = provenance.document_quoted(evidence) if evidence else None
    table = facts(
        ("Source", SOURCES[source]),
        (ROLES.get(source, "Triggered by"), grounds.by),
        ("Reason", why),
        ("Passage", f"“{evidence}”" if evidence else "None was cited."),
        ("Quoted from", _described(quoted) if quoted else ""),
        ("Approved by", grounds.approved_by or "No approval was recorded."),
        ("First delivered in", step.release if step else ""),
        ("Reason at that time", "" if why == grounds.why else grounds.why),
        *(("Since then", _later(s)) for s in (history[history.index(step) + 1 :] if step else ())),
        methodology,
        *((f"Definition of {part}", part.definition) for part in (answer.parts if answer else ())),
    )
    return KeepTogether([heading, table])


def _why_blank(provenance: Provenance, pk: str) -> str:
    if pk in provenance.row.ruled:
        return "The taxonomy does not apply to this fund."
    if provenance.row.label_key(pk) == UNSTATED:
        return "The fund's text does not say."
    return "No class had been decided."


def _later(step: ReleasedChange) -> str:
    by = f" ({step.grounds.by})" if step.grounds.by else ""
    return f"{step.release}: {step.grounds.why or step.grounds.cause}{by}"


def _text(text: Document | None) -> Iterator[Flowable]:
    yield pdf.text("The fund's document", pdf.HEADING)
    if text is None:
        yield pdf.text("The fund had no text, or the import that brought it has been undone.")
        return
    yield pdf.text(_described(text), pdf.NOTE)
    for paragraph in filter(str.strip, text.text.splitlines()):
        yield pdf.text(paragraph)


def _described(text: Document) -> str:
    parts = (
        text.title,
        text.date and f"dated {text.date}",
        text.page and f"page {text.page}",
        f"version {text.version}",
        f"received on {text.created_at:%Y-%m-%d}",
        text.created_by and f"corrected by {text.created_by}",
    )
    return ", ".join(str(part) for part in parts if part)
