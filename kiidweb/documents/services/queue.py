"""Settling the documents that an import could not read, or was unsure of."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.models import Document, Fund, ShareClass
from kiidweb.corpus.services.attributes import set_attribute, store_facts
from kiidweb.corpus.services.documents import add_document
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.corpus.services.funds import correct_fund, lock_fund, move_to_house
from kiidweb.documents.selectors import imported_fund
from kiidweb.jobs.models import Job
from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.policy_facts import facts_in_text
from kiidweb.transfer import services as imports
from kiidweb.transfer.imports.namesakes import ID_PREFIX, Namesakes, PolicyVersion
from kiidweb.transfer.imports.pdfs import facts_of_share_class
from kiidweb.transfer.imports.recording import Recorder
from kiidweb.transfer.imports.running import run_import
from kiidweb.transfer.models import Import, QueuedDocument
from kiidweb.transfer.selectors import loaded_demo

Settled = QueuedDocument.Settled


@dataclass(frozen=True)
class Completion:
    """A queued document's values, after a person has filled in what was missing."""

    name: str
    house: str
    isins: list[str]
    policy: str
    facts: dict[str, str] = field(default_factory=dict)
    """The facts by attribute name, including `document_type` and `date`."""


class IsinOfAnotherFund(Stale):
    """A person typed an ISIN that belongs to a stored fund, which may be a typo."""

    def __init__(self, fund: Fund) -> None:
        super().__init__(
            f"That ISIN belongs to “{fund}”{f', of {fund.house}' if fund.house else ''}. This "
            "document could replace that fund's policy and facts, so nothing was saved. "
            "Correct the ISIN, or confirm that the document is about that fund."
        )
        self.fund = fund


@transaction.atomic
def complete(
    *, queued: QueuedDocument, given: Completion, by: User | None, confirmed: bool = False
) -> Fund:
    """Add a queued document to the fund that has its ISINs, or to a new fund.

    If a typed ISIN that the PDF does not print leads to a fund that already has a text, this is
    refused unless `confirmed`.
    """
    _lock(queued)
    imported, known = imported_fund(queued), _fund_with(given.isins)
    if imported and known not in (None, imported):
        raise Refused(f"One of these ISINs belongs to “{known}”. Merge the two funds instead.")
    if known and known.has_text and not (imported or confirmed):
        printed = [isin for isin in given.isins if isin in queued.found["isins"]]
        if _fund_with(printed) != known:
            raise IsinOfAnotherFund(known)
    code = _id_without_isin(queued, given)
    stored = imported or known or Fund.every.filter(share_classes__code=code).first()

    def save(recorder: Recorder) -> Fund:
        if stored:
            recorder.watch(fund := lock_fund(stored))
        else:
            recorder.add_new(fund := _new_fund(queued, given, by))
        if imported:
            fund, is_newest = _correct(fund, queued, given, by), True
        else:
            is_newest = _attach(fund, queued, given, by)
        new = _add_share_classes(fund, given, code)
        own = fund.share_classes.filter(isin__in=given.isins) if given.isins else fund.share_classes
        _set_facts(list(own.all()) if is_newest else new, queued, given, by)
        return fund

    return _import(queued, save, by)


@transaction.atomic
def match(*, queued: QueuedDocument, fund: Fund, by: User | None) -> Fund:
    """Add a prospectus's sub-fund to the fund that a person chose. Only its text is added."""
    _lock(queued)
    if queued.kind != QueuedDocument.Kind.MATCH:
        raise Refused("Only a sub-fund of a prospectus is matched. Complete this one instead.")

    def save(recorder: Recorder) -> Fund:
        recorder.watch(locked := lock_fund(fund))
        _attach(locked, queued, as_found(queued), by)
        return locked

    return _import(queued, save, by)


def undo(*, queued: QueuedDocument, by: User | None, here: bool = False) -> Job:
    """Take back what saving a document changed, and put the document back in the queue."""
    if queued.completion is None:
        raise Refused(f"“{queued}” has changed no fund, so there is nothing to undo.")
    return imports.undo(batch=queued.completion, by=by, here=here)


@transaction.atomic
def dismiss(*, queued: QueuedDocument, by: User | None) -> None:
    """Take a document off the queue without changing any fund."""
    _lock(queued)
    queued.settled, queued.settled_by = Settled.DISMISSED, by
    queued.save()


def as_found(queued: QueuedDocument) -> Completion:
    """Return a queued document's values as the PDF reader found them."""
    found = queued.found
    return Completion(
        found["name"], found["house"], found["isins"], found["policy"], found["facts"]
    )


def _lock(queued: QueuedDocument) -> None:
    if not QueuedDocument.objects.waiting().select_for_update(of=["self"]).filter(pk=queued.pk):
        raise Stale("That document is no longer in the queue.")


def _import(queued: QueuedDocument, save: Callable[[Recorder], Fund], by: User | None) -> Fund:
    """Run `save` as an import of its own, and take the document off the queue."""

    def step(recorder: Recorder) -> None:
        fund = queued.fund = save(recorder)
        # Mark the fund as corrected, so that undoing the import that created it does not delete
        # this work.
        Fund.every.filter(pk=fund.pk).update(corrected_at=timezone.now())
        recorder.list_change(fund, "Document", "", f"{queued.file}, page {queued.page}")

    batch = Import(
        kind=Import.Kind.DOCUMENT,
        name=f"{str(queued)[:250]}, from the documents queue",
        files=[queued.file],
        originals=[queued.original],
        by=by,
    )
    run_import(batch, steps=[step])
    queued.settled, queued.settled_by, queued.completion = Settled.COMPLETED, by, batch
    queued.save()
    assert queued.fund
    return queued.fund


def _fund_with(isins: list[str]) -> Fund | None:
    classes = ShareClass.objects.exclude(fund__state=Fund.State.STAGED).select_related("fund")
    funds = {
        each.fund for each in (classes.filter(isin__in=isins) | classes.filter(code__in=isins))
    }
    if len(funds) > 1:
        names = " and ".join(sorted(f"“{fund}”" for fund in funds))
        raise Refused(
            f"These ISINs belong to different funds: {names}. Enter the ISINs of only one fund."
        )
    return next(iter(funds), None)


def _id_without_isin(queued: QueuedDocument, given: Completion) -> str:
    about = _description(given)
    version = PolicyVersion(given.policy, queued.found["language"], about["type"], about["date"])
    return Namesakes().id_of(given.house, given.name, version)


def _new_fund(queued: QueuedDocument, given: Completion, by: User | None) -> Fund:
    if loaded_demo():
        raise Refused(
            "The demo is loaded, and your funds are never mixed with it. Remove it first."
        )
    found = as_found(queued)
    fund = Fund.every.create(name=given.name, name_by=by if given.name != found.name else None)
    move_to_house(fund, given.house, by=by if given.house != found.house else None)
    request_reassignment()
    return fund


def _correct(fund: Fund, queued: QueuedDocument, given: Completion, by: User | None) -> Fund:
    """Apply to a fund only those values that the person changed in the form."""
    found = as_found(queued)
    is_read = fund.has_text and fund.document.original == queued.original
    changes = {
        "name": given.name if given.name not in (found.name, fund.name) else None,
        "house": given.house if given.house not in (found.house, fund.house) else None,
        "text": given.policy if is_read and _was_edited(given, found) else None,
    }
    if any(value is not None for value in changes.values()):
        fund = correct_fund(fund=fund, by=by, seen_document=fund.document.pk, **changes)
    if _was_edited(given, found) and not is_read:
        _attach(lock_fund(fund), queued, given, by)
    own = fund.documents.filter(original=queued.original, page=queued.page)
    own.update(**_description(given))
    return fund


def _was_edited(given: Completion, found: Completion) -> bool:
    return given.policy.splitlines() != found.policy.splitlines()


def _description(given: Completion) -> dict[str, str]:
    return {
        "type": given.facts.get("document_type") or "other",
        "date": given.facts.get("date", ""),
        "isins": " ".join(given.isins),
    }


def _attach(fund: Fund, queued: QueuedDocument, given: Completion, by: User | None) -> bool:
    """Add a document to a fund, and return whether it becomes the fund's current text."""
    is_edited = _was_edited(given, as_found(queued))
    document = Document(
        text="\n".join(given.policy.splitlines()),
        language=(is_edited and language_of(given.policy)) or queued.found["language"],
        original=queued.original,
        page=queued.page,
        recognised=bool(queued.found["ocr_pages"]),
        created_by=by if is_edited else None,
        **_description(given),
    )
    return add_document(fund, document)


def _add_share_classes(fund: Fund, given: Completion, own_id: str) -> list[ShareClass]:
    own = list(fund.share_classes.all())
    isins = [isin for isin in given.isins if all(isin not in (c.isin, c.code) for c in own)]
    if isins and len(own) == 1 and not own[0].isin and own[0].code.startswith(ID_PREFIX):
        own[0].isin = isins.pop(0)
        own[0].save(update_fields=["isin"])
    codes = {isin: isin for isin in isins} if own or isins else {own_id: ""}
    return [
        fund.share_classes.create(code=code, isin=isin, name=given.name)
        for code, isin in codes.items()
    ]


def _set_facts(
    share_classes: list[ShareClass], queued: QueuedDocument, given: Completion, by: User | None
) -> None:
    """Store the facts. Changed ones are credited to the person, and the rest cite the PDF."""
    found = as_found(queued)
    typed = {name: text for name, text in given.facts.items() if text != found.facts.get(name, "")}
    pasted = facts_in_text(given.policy) if _was_edited(given, found) else {}
    for share_class in share_classes:
        read = {
            name: fact._replace(value=fact_text(fact.value), page=queued.page)
            for name, fact in pasted.items()
        } | facts_of_share_class(queued.found, share_class.isin)
        store_facts(share_class, {name: read[name] for name in read if name not in typed})
    for name, text in typed.items() if share_classes else ():
        set_attribute(share_classes=share_classes, name=name, text=text, by=by)
