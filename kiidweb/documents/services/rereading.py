"""Reading stored PDFs again: a job previews the corrections, and an expert applies them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

from rapidfuzz import fuzz

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.originals import read_original
from kiidweb.corpus.services.originals import store_original
from kiidweb.documents.corrections import Found, SheetMemory, corrections_of
from kiidweb.documents.selectors import REREAD, stored_pdfs
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import start_job
from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.results import Extract
from kiidweb.transfer.imports.pdfs import summary_of
from kiidweb.transfer.imports.recording import Recorder
from kiidweb.transfer.imports.running import run_import
from kiidweb.transfer.models import Import

# This many characters are compared, to tell which of a PDF's policies a stored text is.
COMPARED = 1000


def preview_rereading(*, by: User | None, fund: Fund | None = None, here: bool = False) -> Job:
    """Start a job that rereads one fund's PDFs, or all of them."""
    if not (stored_pdfs().filter(fund=fund) if fund else stored_pdfs()).exists():
        raise Refused("There is no stored PDF to read again.")
    return start_job(REREAD, {"fund_id": fund.pk if fund else None}, here=here, by=by)


def reread(*, fund_id: int | None, progress: Callable[[float, str], None]) -> dict[str, Any]:
    """Return what each PDF says today, and the corrections that follow. No fund is changed."""
    documents = stored_pdfs().filter(fund=fund_id) if fund_id else stored_pdfs()
    originals = list(documents.order_by("original").values_list("original", flat=True).distinct())
    by_fund: defaultdict[int, dict[str, Found]] = defaultdict(dict)
    unread = 0
    for done, original in enumerate(originals):
        progress(0.9 * done / len(originals), "Reading PDFs")
        extracts = _extracts(original)
        unread += not extracts
        for document in documents.filter(original=original) if extracts else ():
            assert document.fund_id
            found = summary_of(_extract_of(document, extracts)) | {"policy": ""}
            by_fund[document.fund_id][str(document.pk)] = found
    funds, memory = [], SheetMemory()
    for fund in _funds(by_fund):
        if corrections := [
            correction.shown for correction in corrections_of(fund, by_fund[fund.pk], memory)
        ]:
            funds.append(
                {"id": fund.pk, "name": fund.name, "mends": corrections, "found": by_fund[fund.pk]}
            )
    return {"pdfs": len(originals), "unread": unread, "funds": funds}


def apply_rereading(
    *, job: Job, by: User | None, fund_ids: Collection[int] | None = None
) -> Import | None:
    """Apply the previewed corrections that still hold, in these funds or in all.

    Returns the import that records them, so that they can be undone, or None if there were none.
    """
    if job.kind != REREAD or job.state != Job.State.DONE or not job.result:
        raise Refused("The PDFs have not all been read again, so there are no corrections yet.")
    memory = SheetMemory()
    chosen = [each for each in job.result["funds"] if fund_ids is None or each["id"] in fund_ids]
    batch = Import(kind=Import.Kind.REREADING, name="Stored PDFs, read again", by=by)
    run_import(batch, steps=[partial(_correct, previewed, memory) for previewed in chosen])
    return batch if batch.pk else None


def corrected_funds(batch: Import | None) -> int:
    return batch.changes.values("fund").order_by().distinct().count() if batch else 0


def _correct(previewed: dict[str, Any], memory: SheetMemory, recorder: Recorder) -> None:
    funds = Fund.every.select_for_update().exclude(state=Fund.State.MERGED)
    if not (fund := funds.filter(pk=previewed["id"]).first()):
        return
    for correction in list(corrections_of(fund, previewed["found"], memory)):
        if correction.shown in previewed["mends"]:
            recorder.watch(fund)
            recorder.list_change(fund, **correction.shown)
            if isinstance(new_fund := correction.make(), Fund):
                recorder.add_new(new_fund)


def _extracts(original: str) -> tuple[Extract, ...]:
    try:
        reading = read_pdf(original, read_original(original))
    except Refused:
        return ()
    if reading.scans:
        store_original(reading)
    return reading.extracts


def _extract_of(document: Document, extracts: tuple[Extract, ...]) -> Extract:
    def likeness(extract: Extract) -> tuple[bool, float]:
        ratio = fuzz.ratio(extract.policy[:COMPARED], document.text[:COMPARED])
        return extract.page == document.page, ratio

    return max(extracts, key=likeness)


def _funds(ids: Collection[int]) -> Iterator[Fund]:
    yield from sorted(Fund.every.in_bulk(list(ids)).values(), key=lambda fund: fund.name.casefold())
