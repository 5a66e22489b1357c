"""The corrections that follow from reading a fund's PDFs again.

A value that a person typed or that a sheet gave is never corrected.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, partial
from typing import Any, NamedTuple

from kiidweb.corpus.document_order import counting
from kiidweb.corpus.models import Document, Fund, Regrouping, ShareClass
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.services.attributes import store_facts
from kiidweb.corpus.services.documents import set_current_text
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.corpus.services.funds import move_to_house
from kiidweb.readers.pdf.results import FACTS, DocumentType
from kiidweb.readers.pdf.sentences import Fact
from kiidweb.readers.sheets.share_classes import fund_name
from kiidweb.readers.substance import are_one_funds
from kiidweb.transfer.imports.memory import Memory
from kiidweb.transfer.imports.namesakes import ID_PREFIX, id_by_name, is_namesakes_id
from kiidweb.transfer.imports.pdfs import SOURCE, facts_of_share_class
from kiidweb.transfer.imports.statements import HOUSE, NAME
from kiidweb.transfer.imports.sub_funds import name_key
from kiidweb.transfer.models import Statement

Found = dict[str, Any]
"""What was read from one document, as `summary_of` returns it."""


class ProposedCorrection(NamedTuple):
    field: str
    before: str
    after: str
    make: Callable[[], object]
    """Applies the correction. If that creates a fund, it returns the fund."""

    @property
    def shown(self) -> dict[str, str]:
        return {"field": self.field, "before": self.before, "after": self.after}


class SheetMemory:
    """Tells whether any imported sheet has ever given a field of a share class."""

    def __init__(self) -> None:
        self._memory = Memory()

    @cached_property
    def _sheets(self) -> list[str]:
        return list(
            Statement.objects.exclude(source=SOURCE).values_list("source", flat=True).distinct()
        )

    def has_said(self, field: str, code: str) -> bool:
        return any(self._memory.last_said(sheet, field, code) for sheet in self._sheets)


def corrections_of(
    fund: Fund, found: dict[str, Found], memory: SheetMemory
) -> Iterator[ProposedCorrection]:
    """Yield a fund's corrections. `found` has what was reread, by document id."""
    review = _FundCheck(fund, found, memory)
    if not review.classes:
        return
    yield from review.strays()
    yield from review.descriptions()
    yield from review.names()
    yield from review.house()
    yield from review.facts()
    yield from review.isins()


class _FundCheck:
    """Compares a stored fund with what its PDFs say today.

    Each method yields one kind of change.
    """

    def __init__(self, fund: Fund, found: dict[str, Found], memory: SheetMemory) -> None:
        self.fund, self.memory = fund, memory
        # Share classes that a person merged in are left alone, because their documents stayed with
        # their former fund.
        merges = fund.taken_in.filter(kind=Regrouping.Kind.MERGE, undone=False)
        self.merged_in = [
            pk for ids in merges.values_list("share_classes", flat=True) for pk in ids
        ]
        self.classes = list(fund.share_classes.exclude(pk__in=self.merged_in))
        self.documents = list(fund.documents.defer("text").order_by("version"))
        self.found = {each: found[str(each.pk)] for each in self.documents if str(each.pk) in found}
        self.has_sheet = any(not (each.original or each.created_by_id) for each in self.documents)
        self.stray = [each for each in self.found if not self.merged_in and self._is_stray(each)]
        self.own = [_described(d, found) for d, found in self.found.items() if d not in self.stray]

    def strays(self) -> Iterator[ProposedCorrection]:
        """Move each document that is about another product to a fund of its own."""
        for document in self.stray:
            found = self.found[document]
            make = partial(_move_away, self.fund, document, found)
            yield ProposedCorrection(
                "Another product's document", found["name"], "a fund of its own", make
            )

    def descriptions(self) -> Iterator[ProposedCorrection]:
        """Record the type, date and ISINs of documents that were stored without them."""
        for document, found in self.found.items():
            new = _description(found)
            if document not in self.stray and not document.type:
                rows = self.fund.documents.filter(original=document.original, page=document.page)
                after = f"{new['type']} {new['date']}".strip()
                yield ProposedCorrection(
                    f"Version {document.version}", "PDF", after, partial(rows.update, **new)
                )

    def names(self) -> Iterator[ProposedCorrection]:
        if self.fund.name_by_id or self._a_sheet_said(NAME):
            return
        names = {each: self._said_of(each).get("name") or each.name for each in self.classes}
        distinct = list(dict.fromkeys(names.values()))
        name = fund_name(distinct[0]) if distinct[1:] else distinct[0]
        if any(each.name != new for each, new in names.items()):
            yield ProposedCorrection(
                "Name", self.fund.name, name, partial(_rename, self.fund, name, names)
            )

    def house(self) -> Iterator[ProposedCorrection]:
        said = self._said_of(None)
        is_open = not (self.fund.house_by_id or self._a_sheet_said(HOUSE))
        if said and is_open and (house := said["house"]).casefold() != self.fund.house.casefold():
            yield ProposedCorrection(
                "House", self.fund.house, house, partial(move_to_house, self.fund, house, by=None)
            )

    def facts(self) -> Iterator[ProposedCorrection]:
        for each in self.classes:
            said = self._said_of(each)
            stored = {
                value.attribute.name: value
                for value in each.attribute_values.select_related("attribute")
            }
            read = facts_of_share_class(said, each.isin) if said else {}
            # A stored fact that the PDF reader no longer finds was wrong or doubtful, so it is
            # cleared.
            gone = {name: Fact("") for name in stored if said and name in FACTS}
            # Sorted because PostgreSQL reorders JSON keys, and a correction is applied only if its
            # text equals the preview's.
            new = {
                name: fact
                for name, fact in sorted((gone | read).items())
                if not (old := stored.get(name))
                or (not old.by_id and old.text != fact.value and (old.page or not old.text))
            }
            if new and each not in self._false_classes:
                before = ", ".join(f"{name} {stored[name].text}" for name in new if name in stored)
                after = ", ".join(f"{name} {fact.value or 'blank'}" for name, fact in new.items())
                yield ProposedCorrection(
                    f"Facts of {each}", before, after, partial(store_facts, each, new)
                )

    def isins(self) -> Iterator[ProposedCorrection]:
        if not self._may_correct_ids or not (said := self._said_of(None)):
            return
        printed = list(dict.fromkeys(i for each in self.own for i in each.isins.split()))
        codes = printed or [id_by_name(said["house"], said["name"] or self.fund.name)]
        taken = ShareClass.objects.filter(code__in=codes) | ShareClass.objects.filter(
            isin__in=codes
        )
        known = {value for pair in taken.values_list("code", "isin") for value in pair}
        free, false = [code for code in codes if code not in known], list(self._false_classes)
        if len(false) == len(self.classes) and not free:
            return
        for code in free:
            reused = false.pop(0) if false else None
            make = partial(_identify, self.fund, reused, code, said)
            yield ProposedCorrection(
                "Id" if code.startswith(ID_PREFIX) else "ISIN", str(reused or ""), code, make
            )
        for each in false:
            yield ProposedCorrection("ISIN", each.code, "", each.delete)

    @cached_property
    def _may_correct_ids(self) -> bool:
        """Whether ids may be corrected, which is only if all came from PDFs that were reread."""
        read_all = len(self.found) == len(self.documents) and not self.merged_in
        is_namesake = any(is_namesakes_id(each.code) for each in self.classes)
        return read_all and not (is_namesake or self.fund.corrected_at or self._a_sheet_said(NAME))

    @cached_property
    def _false_classes(self) -> list[ShareClass]:
        """The share classes whose id came from a PDF, but that none of the fund's PDFs has now."""
        if not self._may_correct_ids or any(
            each.type == DocumentType.PROSPECTUS for each in self.own
        ):
            return []
        said = self._said_of(None)
        true = {isin for each in self.own for isin in each.isins.split()}
        true = true or {id_by_name(said.get("house", ""), said.get("name") or self.fund.name)}
        by_pdfs = (c for c in self.classes if c.code == c.isin or c.code.startswith(ID_PREFIX))
        return [each for each in by_pdfs if true.isdisjoint((each.code, each.isin))]

    def _is_stray(self, document: Document) -> bool:
        """Whether a document joined this fund by a misread name, or an ISIN that it only cites."""
        isins = {each.isin for each in self.classes if each.isin}
        if not isins:
            return self._was_joined_by_a_wrong_name(document)
        if document.type or not isins.isdisjoint(self.found[document]["isins"]):
            return False
        return self.has_sheet or any(isins.intersection(f["isins"]) for f in self.found.values())

    def _was_joined_by_a_wrong_name(self, document: Document) -> bool:
        """Whether both a document's name and its policy differ from the fund's current ones."""
        current = next((each for each in self.found if each.pk == self.fund.policy_id), None)
        if not current or (current.language, current.type) != (document.language, document.type):
            return False
        names = [self.found[each]["name"] for each in (current, document)]
        return (
            all(names)
            and name_key(names[0]) != name_key(names[1])
            and not are_one_funds(current.text, document.text)
        )

    def _a_sheet_said(self, field: str) -> bool:
        return self.has_sheet or any(self.memory.has_said(field, c.code) for c in self.classes)

    def _said_of(self, share_class: ShareClass | None) -> Found:
        """Return what the preferred document says, choosing among those that name a share class."""
        own = [d for d in self.own if share_class and share_class.isin in d.isins.split()]
        general = [each for each in self.own if not (share_class and each.isins)]
        is_lost = share_class and len(self.classes) == 1
        best = counting(own or general or (self.own if is_lost else []), language_order())
        return self.found[best] if best else {}


def _description(found: Found) -> dict[str, Any]:
    return {
        "type": found["facts"]["document_type"],
        "date": found["facts"].get("date", ""),
        "isins": " ".join(found["isins"]),
    }


def _described(document: Document, found: Found) -> Document:
    described = copy(document)
    vars(described).update(_description(found))
    return described


def _rename(fund: Fund, name: str, names: dict[ShareClass, str]) -> None:
    Fund.every.filter(pk=fund.pk).update(name=name)
    for share_class, own in names.items():
        ShareClass.objects.filter(pk=share_class.pk).update(name=own)


def _identify(fund: Fund, share_class: ShareClass | None, code: str, found: Found) -> None:
    share_class = share_class or ShareClass(fund=fund)
    share_class.code, share_class.isin = code, "" if code.startswith(ID_PREFIX) else code
    share_class.name = found["name"] or fund.name
    share_class.save()
    store_facts(share_class, facts_of_share_class(found, share_class.isin))


def _move_away(fund: Fund, document: Document, found: Found) -> Fund | None:
    """Move a document to the fund that it is about. Return that fund if it had to be created."""
    name = found["name"] or f"A product that mentions {fund}"[:300]
    codes = found["isins"] or [id_by_name(found["house"], name)]
    home = Fund.every.filter(share_classes__code__in=codes).first()
    created = None
    if home is None:
        home = created = Fund.every.create(name=name, policy=document)
        move_to_house(home, found["house"], by=None)
        for code in codes:
            _identify(home, None, code, found)
    fund.documents.filter(original=document.original).update(fund=home, **_description(found))
    fund.policy = Document.objects.filter(pk=fund.policy_id or 0).first()
    if fund.policy and fund.policy.fund_id != fund.pk:
        rest = fund.documents.filter(kind=Document.Kind.POLICY).order_by("version")
        corrected = last if (last := rest.last()) and last.created_by_id else None
        set_current_text(
            fund, corrected or counting(rest.filter(created_by=None), language_order())
        )
    request_reassignment()
    return created
