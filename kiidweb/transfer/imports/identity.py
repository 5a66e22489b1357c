"""Finding the share class that each record is about. Doubtful matches are reported, not guessed."""

from collections.abc import Mapping, Sequence
from functools import cache

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import Document
from kiidweb.readers.sheets.identifiers import loose_id, valid_isin
from kiidweb.readers.sheets.records import Record
from kiidweb.readers.sheets.share_classes import fund_key
from kiidweb.transfer.imports.columns import ImportedLabel, LabelColumn
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass, Withheld
from kiidweb.transfer.imports.stored import StoredClass
from kiidweb.transfer.imports.texts import ImportedText, texts_of
from kiidweb.transfer.models import Remark


class Lookalike(Exception):
    """The id may be a stored one that a spreadsheet has changed."""

    def __init__(self, twin: StoredClass) -> None:
        self.twin = twin


def identify(plan: ImportPlan, records: Sequence[Record], columns: dict[str, LabelColumn]) -> None:
    """Add an entry to the plan for each share class that the records name."""
    register = _Register(plan, records)
    entries: dict[
        StoredClass | str, PlannedShareClass
    ] = {}  # a new share class is listed under both its id and its ISIN
    reader = _Entries(columns)
    for record in records:
        try:
            share_class = register.find(record)
            entry = reader.entry(record, share_class)
            _check_successor(entry)
            key = share_class or record.id
            by_id, by_isin = entries.get(key), entries.get(record.isin)
            if first := by_id or by_isin:
                _combine(first, entry, is_one=by_isin in (None, first))
            elif not share_class and not _says_anything(entry):
                raise Refused(
                    f"{record.id} is a new id, but its row has no name, house, text or other value."
                )
            else:
                plan.entries.append(entry)
            entries[key] = entries[record.isin or key] = kept = first or entry
            found_by_isin = by_isin or record.isin in register.by_isin
            if found_by_isin and record.id != kept.code and valid_isin(record.id) != record.isin:
                plan.ignored_ids[record.id] = kept.code
        except Lookalike as doubt:
            plan.withheld.append(_lookalike(record, doubt.twin))
        except Refused as refusal:
            plan.rejections.append(record.rejected(str(refusal)))
    for entry in plan.entries:
        if lifecycle := entry.record.lifecycle:
            if successor := lifecycle.successor:
                heir = entries.get(successor) or register.by_code.get(successor)
                successor = (heir and heir.isin) or valid_isin(successor) or successor
            entry.lifecycle = str(lifecycle._replace(successor=successor))


def _check_successor(entry: PlannedShareClass) -> None:
    successor = entry.record.lifecycle.successor if entry.record.lifecycle else ""
    isin = entry.isin or (entry.share_class.isin if entry.share_class else "")
    if successor and (successor == entry.code or successor.upper() == isin):
        raise Refused(f"{entry.code} cannot be merged into itself. Correct its successor.")


class _Register:
    def __init__(self, plan: ImportPlan, records: Sequence[Record]) -> None:
        funds = plan.stored.named_in(records)
        classes = [each for fund in reversed(funds) for each in reversed(fund.classes)]
        self.memory = plan.memory
        self.by_code = {each.code: each for each in classes}
        self.by_loose_code = {loose_id(each.code): each for each in classes}
        self.by_isin = {each.code.upper(): each for each in classes}
        self.by_isin |= {each.isin: each for each in classes if each.isin}

    def find(self, record: Record) -> StoredClass | None:
        by_id = self.by_code.get(record.id)
        by_isin = self.by_isin.get(record.isin) if record.isin else None
        if by_id is None:
            return by_isin or self._twin(record)
        if record.isin and record.isin in (by_id.isin, by_id.code.upper()):
            return by_id
        if by_isin and by_isin.fund is by_id.fund and record.is_of_view:
            # A view shows the fund's only ISIN, which belongs to another of its share classes.
            record.isin = ""
            return by_id
        if by_isin:
            raise Refused(
                f"The id {record.id} belongs to {_named(by_id)}, but the ISIN {record.isin} "
                f"belongs to {_named(by_isin)}. Correct the id or the ISIN."
            )
        if not record.name or record.name.casefold() == by_id.name.casefold():
            return by_id
        if record.isin and (own := valid_isin(by_id.isin) or valid_isin(by_id.code)):
            raise Refused(
                f"The id {record.id} belongs to “{by_id.name}” with the ISIN {own}, but this row "
                f"is “{record.name}” with {record.isin}. Give this row a different id."
            )
        if record.doubtful_id and by_id.name and _is_another_fund(record, by_id):
            raise Refused(
                f"{record.id} is not a valid ISIN, and is the id of “{by_id.name}”, but this row "
                f"is “{record.name}”. Give this row a different id."
            )
        return by_id

    def _twin(self, record: Record) -> StoredClass | None:
        if not self.by_code or not (twin := self.by_loose_code.get(loose_id(record.id))):
            return None
        if settled := self.memory.settled(record.id, "id", twin.code, record.id):
            return twin if settled == Remark.Settled.KEPT else None
        raise Lookalike(twin)


def _is_another_fund(record: Record, stored: StoredClass) -> bool:
    same_text = any(
        Document.digest_of(text) in stored.fund.digests.values() for text in record.texts.values()
    )
    return not same_text and fund_key(record.name) != fund_key(stored.name)


def _named(share_class: StoredClass) -> str:
    return f"“{share_class.name or share_class.fund.name}” ({share_class.code})"


class _Entries:
    """Makes entries from records. Rows repeat texts and labels, so each is worked out once."""

    def __init__(self, columns: dict[str, LabelColumn]) -> None:
        self.columns = columns
        self.digest = cache(Document.digest_of)
        # keyed by the `id()` of a record's labels
        self.labels: dict[int, dict[str, ImportedLabel]] = {}
        self.last_said: object = None
        self.last_texts: dict[str, ImportedText] = {}
        self.last_digests: dict[str, str] = {}

    def entry(self, record: Record, known: StoredClass | None) -> PlannedShareClass:
        values, pages = record.attributes, record.pages
        entry = PlannedShareClass(
            record,
            known,
            _code(record, known) if known else record.id,
            record.isin,
            record.name,
            record.house,
            *self._texts(record),
            self._labels(record),
            {spelling_key(name): text for name, text in values.items()} if values else {},
            pages and {spelling_key(name): page for name, page in pages.items()},
        )
        if record.sentences:
            entry.sentences = {spelling_key(name): text for name, text in record.sentences.items()}
        if known and (record.original or record.names_only_blanks):
            # A name or house from a PDF or an EET only fills a blank, and never replaces ours.
            entry.name = "" if known.name else entry.name
            entry.house = "" if known.fund.house else entry.house
        return entry

    def _texts(self, record: Record) -> tuple[dict[str, ImportedText], dict[str, str]]:
        said = record.texts, record.language
        if record.original or said != self.last_said:
            self.last_said = None if record.original else said
            self.last_texts = texts_of(record, self.digest)
            self.last_digests = {slot: text.digest for slot, text in self.last_texts.items()}
        return self.last_texts.copy(), self.last_digests.copy()

    def _labels(self, record: Record) -> dict[str, ImportedLabel]:
        if (labels := self.labels.get(id(record.labels))) is None:
            labels = self.labels[id(record.labels)] = {
                column.key: column.propose(answer)
                for heading, answer in record.labels.items()
                if (column := self.columns.get(heading))
            }
        return labels.copy()


def _code(record: Record, known: StoredClass) -> str:
    """Return the id to store.

    A share class that was known only from PDFs takes the sheet's id, as if the sheet had been
    imported first.
    """
    versions = known.fund.versions
    from_pdfs = known.code == known.isin and versions and all(text.original for text in versions)
    return record.id if from_pdfs and valid_isin(record.id) != known.isin else known.code


def _says_anything(entry: PlannedShareClass) -> bool:
    return bool(entry.texts or entry.labels or entry.values or entry.name or entry.house)


def _classes_and_sources(entry: PlannedShareClass) -> dict[str, tuple[str, str]]:
    return {key: (label.category, label.source) for key, label in entry.labels.items()}


def _combine(first: PlannedShareClass, later: PlannedShareClass, *, is_one: bool) -> None:
    """Add what a later file says about a share class to an earlier file's entry, or refuse it."""
    record = later.record
    agrees = (
        is_one
        and _agree(first.isin, later.isin)
        and _agree_where_both_say(first.digests, later.digests)
        and _agree_where_both_say(_classes_and_sources(first), _classes_and_sources(later))
        and (
            bool(record.original)
            or (
                _agree(first.name, later.name)
                and _agree(first.house, later.house)
                and _agree(str(first.record.lifecycle or ""), str(record.lifecycle or ""))
                and _agree_where_both_say(first.values, later.values)
            )
        )
    )
    if not agrees or (record.row and record.file == first.record.file):
        which = f"id {record.id}" if record.id == first.record.id else f"ISIN {record.isin}"
        raise Refused(
            f"The {which} is already in {first.record.place}, with "
            f"{'the same' if agrees else 'other'} values. Only that first one is used."
        )
    first.isin = first.isin or later.isin
    first.record.lifecycle = first.record.lifecycle or record.lifecycle
    first.name = first.name or later.name
    first.house = first.house or later.house
    if later.pages:
        pages = {key: page for key, page in later.pages.items() if key not in first.values}
        first.pages = pages | (first.pages or {})
        said = {key: text for key, text in (later.sentences or {}).items() if key in pages}
        first.sentences = said | (first.sentences or {})
    first.texts, first.digests = later.texts | first.texts, later.digests | first.digests
    first.labels, first.values = later.labels | first.labels, later.values | first.values


def _agree(first: str, later: str) -> bool:
    return not first or not later or first == later


def _agree_where_both_say(first: Mapping[str, object], later: Mapping[str, object]) -> bool:
    return all(later.get(key, value) == value for key, value in first.items())


def _lookalike(record: Record, twin: StoredClass) -> Withheld:
    reason = (
        f"The id {record.id} is new, but differs only in case or leading zeros from that of "
        f"{_named(twin)}. The row was left out. Correct the id, or settle this conflict and import "
        "again: choose "
        "“Keep ours” if they are one share class, or “Take the file's” if they are two."
    )
    offer: dict[str, object] = {"ours": twin.code, "theirs": record.id}
    return Withheld(Remark.Kind.CONFLICT, record, twin.fund, record.id, "id", reason, offer)
