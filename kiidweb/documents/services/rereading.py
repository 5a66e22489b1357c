"""Reading stored PDFs again: a job that previews the mends, and then making them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

from django.db import transaction
from rapidfuzz import fuzz

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.originals import read_original
from kiidweb.corpus.services.funds import announce_change
from kiidweb.corpus.services.originals import store_original
from kiidweb.documents.mends import Found, SheetMemory, mends_of
from kiidweb.documents.selectors import REREAD, stored_pdfs
from kiidweb.documents.services.jobs import start
from kiidweb.jobs.models import Job
from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.results import Extract
from kiidweb.transfer.imports.pdfs import summary_of

COMPARED = 1000  # characters, to tell which of a PDF's policies a stored text is


def preview_rereading(*, by: User | None, fund: Fund | None = None, here: bool = False) -> Job:
    """Of one fund's PDFs, or of all."""
    if not (stored_pdfs().filter(fund=fund) if fund else stored_pdfs()).exists():
        raise Refused("There is no stored PDF to read again.")
    return start(REREAD, by=by, here=here, fund_id=fund.pk if fund else None)


def reread(*, fund_id: int | None, progress: Callable[[float, str], None]) -> dict[str, Any]:
    """What each PDF says today, and the mends that follow. It changes no fund."""
    documents = stored_pdfs().filter(fund=fund_id) if fund_id else stored_pdfs()
    originals = list(documents.order_by("original").values_list("original", flat=True).distinct())
    by_fund: defaultdict[int, dict[str, Found]] = defaultdict(dict)
    unread = 0
    for done, original in enumerate(originals):
        progress(0.9 * done / len(originals), "Reading PDFs")
        extracts = _extracts(original)
        unread += not extracts
        for document in documents.filter(original=original) if extracts else ():
            found = summary_of(_extract_of(document, extracts)) | {"policy": ""}
            by_fund[document.fund_id][str(document.pk)] = found
    funds, memory = [], SheetMemory()
    for fund in _funds(by_fund):
        if mends := [mend.shown for mend in mends_of(fund, by_fund[fund.pk], memory)]:
            funds.append(
                {"id": fund.pk, "name": fund.name, "mends": mends, "found": by_fund[fund.pk]}
            )
    return {"pdfs": len(originals), "unread": unread, "funds": funds}


def apply_rereading(*, job: Job, fund_ids: Collection[int] | None = None) -> int:
    """Make the previewed mends that still hold, in these funds or all. Returns how many funds."""
    if job.kind != REREAD or job.state != Job.State.DONE or not job.result:
        raise Refused("That reading has not finished, so it has no mends to make.")
    mended, memory = 0, SheetMemory()
    for previewed in job.result["funds"]:
        if fund_ids is not None and previewed["id"] not in fund_ids:
            continue
        with transaction.atomic():
            funds = Fund.every.select_for_update().exclude(state=Fund.State.MERGED)
            fund = funds.filter(pk=previewed["id"]).first()
            mends = list(mends_of(fund, previewed["found"], memory)) if fund else []
            due = [mend for mend in mends if mend.shown in previewed["mends"]]
            for mend in due:
                mend.make()
            mended += bool(due)
    if mended:
        announce_change()
    return mended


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
