"""Work out what an import would change, without changing anything."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from kiidweb.corpus.models import Document, Fund, Source
from kiidweb.readers.sheets.records import Record
from kiidweb.readers.sheets.share_classes import fund_key
from kiidweb.readers.sheets.table import Rejection
from kiidweb.transfer.imports.columns import LabelColumn, label_columns
from kiidweb.transfer.imports.drafts import Draft, Entry, Proposal, main_digest
from kiidweb.transfer.imports.sources import Contents
from kiidweb.transfer.imports.stored import (
    StoredClass,
    StoredFund,
    StoredLabel,
    load_labels,
    stored_funds,
)

Likeness = tuple[str, str, str]
"""What the share classes of one fund have in common: house, text, and name without its suffix."""


@dataclass
class Plan:
    stored: list[StoredFund]
    columns: dict[str, LabelColumn]  # by taxonomy key
    archived: list[str]  # taxonomies whose column is left out
    rejections: list[Rejection]
    entries: list[Entry] = field(default_factory=list)  # in the order of the file
    drafts: list[Draft] = field(default_factory=list)
    conflicts: list[tuple[Rejection, StoredFund]] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)

    def changed_labels(self, draft: Draft) -> dict[str, Proposal]:
        return {
            taxonomy: proposal
            for taxonomy, proposal in draft.labels.items()
            if not draft.origin or self.differs(draft.origin, taxonomy, proposal)
        }

    def differs(self, fund: StoredFund, taxonomy: str, proposal: Proposal) -> bool:
        stored = fund.labels.get(taxonomy, StoredLabel())
        return self.columns[taxonomy].meaning(stored.category) != proposal.meaning


def make_plan(contents: Contents) -> Plan:
    every = label_columns(contents.label_columns, contents.records)
    by_heading = {heading: column for heading, column in every.items() if not column.is_archived}
    plan = Plan(
        stored=stored_funds(),
        columns={column.key: column for column in by_heading.values()},
        archived=[column.name for column in every.values() if column.is_archived],
        rejections=list(contents.rejections),
    )
    known: dict[StoredFund, list[Entry]] = defaultdict(list)
    unknown: list[Entry] = []
    for entry, fund in _identify(plan, contents.records, by_heading):
        plan.entries.append(entry)
        (known[fund] if fund else unknown).append(entry)

    texts = {main_digest(entry.digests) for entry in unknown}
    lookalikes = [fund for fund in plan.stored if main_digest(fund.digests) in texts]
    load_labels({*known, *lookalikes})
    for fund, entries in known.items():
        _update(plan, fund, entries)
    _group(plan, unknown, [fund for fund in lookalikes if fund not in known])
    plan.rejections.sort(key=lambda rejection: (rejection.file, rejection.row))
    plan.conflicts.sort(key=lambda conflict: (conflict[0].file, conflict[0].row))
    return plan


def _identify(
    plan: Plan, records: Iterable[Record], columns: dict[str, LabelColumn]
) -> Iterator[tuple[Entry, StoredFund | None]]:
    """Each acceptable record, with the fund that its id or its ISIN already belongs to."""
    by_code = {c.code: c for fund in plan.stored for c in fund.classes}
    by_isin = by_code | {c.isin: c for c in by_code.values() if c.isin}
    firsts: dict[StoredClass | str, Record] = {}
    digest = cache(Document.digest_of)

    @cache
    def propose(heading: str, name: str | None, source: str) -> Proposal:
        key = columns[heading].class_key(name)
        return Proposal(key, source, columns[heading].meaning(key))

    for record in records:
        share_class = by_code.get(record.id) or by_isin.get(record.id)
        relative = share_class or by_isin.get(record.isin)
        if not relative and not record.texts:
            plan.rejections.append(record.rejected(f"{record.id} is new, and has no text."))
        elif (first := firsts.setdefault(share_class or record.id, record)) is not record:
            plan.rejections.append(record.rejected(_repeats(record, first)))
        else:
            digests = {kind: digest(text) for kind, text in record.texts.items()}
            labels = {
                columns[heading].key: propose(heading, answer.name, answer.source)
                for heading, answer in record.labels.items()
                if heading in columns
            }
            yield Entry(record, share_class, digests, labels), relative.fund if relative else None


def _repeats(record: Record, first: Record) -> str:
    said = [(r.name, r.house, r.texts, r.labels) for r in (record, first)]
    how = "the same" if said[0] == said[1] else "other"
    return f"The id {record.id} is already in {first.place}, with {how} values. That one counts."


def _update(plan: Plan, fund: StoredFund, entries: list[Entry]) -> None:
    """Rows that agree change the whole fund. Those that differ become funds of their own."""
    drafts: list[Draft] = []
    settled = set()
    for entry in entries:
        _withhold(plan, fund, entry)
        draft = next((draft for draft in drafts if draft.admits(entry)), None)
        if draft is None:
            drafts.append(draft := Draft(fund))
        draft.add(entry)
        if entry.share_class is None:
            plan.outcomes["created"] += 1
        elif _changes(plan, fund, entry):
            plan.outcomes["updated"] += 1
        else:
            plan.outcomes["unchanged"] += 1
            settled.add(draft)
    keeper = next((draft for draft in drafts if draft in settled), drafts[0])
    for draft in drafts:
        draft.splits_off = draft is not keeper
    plan.drafts += drafts


def _withhold(plan: Plan, fund: StoredFund, entry: Entry) -> None:
    """Take out of a row what must not replace the stored fund's."""
    record = entry.record
    corrected = entry.digests.items() & fund.uncorrected.items()
    for kind, _ in corrected:
        entry.digests[kind] = fund.digests[kind]
    if entry.share_class and (corrected or record.original):
        # What a PDF says, or what a person has since corrected, is no better than what is known.
        for part, known in (("name", entry.share_class.name), ("house", fund.house)):
            said = getattr(record, part)
            setattr(record, part, known or said)
            if corrected and known and said.casefold() not in ("", known.casefold()):
                reason = (
                    f"The {part} of {record.id}: the file says “{said}”, but a person has "
                    f"corrected this fund, so “{known}” stays."
                )
                plan.conflicts.append((record.rejected(reason), fund))
    for taxonomy, proposal in list(entry.labels.items()):
        stored = fund.labels.get(taxonomy, StoredLabel())
        outranked = stored.source == Source.PERSON or (
            stored.source == Source.IMPORT and proposal.source == Source.MODEL
        )
        if outranked and plan.differs(fund, taxonomy, proposal):
            column = plan.columns[taxonomy]
            who = "a person chose" if stored.source == Source.PERSON else "an import gave"
            reason = (
                f"{column.name} of {record.id}: the file says "
                f"{column.describe(proposal.category)}, but {who} "
                f"{column.describe(stored.category)}, which stays."
            )
            plan.conflicts.append((record.rejected(reason), fund))
            del entry.labels[taxonomy]


def _changes(plan: Plan, fund: StoredFund, entry: Entry) -> bool:
    assert entry.share_class
    record = entry.record
    return (
        entry.name != entry.share_class.name
        or record.isin not in ("", entry.share_class.isin, entry.share_class.code)
        or record.house.casefold() not in ("", fund.house.casefold())
        or record.split not in ("", fund.split or Fund.side_of(fund.group, fund.fold))
        or not entry.digests.items() <= fund.digests.items()
        or any(plan.differs(fund, *label) for label in entry.labels.items())
    )


def _group(plan: Plan, entries: list[Entry], lookalikes: list[StoredFund]) -> None:
    """Put each new id into the fund whose share class it is, or else into a new one."""
    untouched = [Draft(fund) for fund in lookalikes]
    alike: dict[Likeness, list[Draft]] = defaultdict(list)
    for draft in [*plan.drafts, *untouched] if entries else ():
        assert draft.origin
        if draft.origin.state == Fund.State.LIVE:
            names = [share_class.name for share_class in draft.origin.classes]
            for likeness in {_likeness(draft.final_house, draft.final_digests, n) for n in names}:
                alike[likeness].append(draft)
    # A PDF with one known ISIN speaks for its other ISINs too.
    by_pdf = {_pdf_page(e.record): d for d in plan.drafts for e in d.entries if e.record.original}

    for entry in entries:
        record = entry.record
        siblings = alike[_likeness(record.house, entry.digests, record.name)] if record.name else []
        home = by_pdf.get(_pdf_page(record)) or next(
            (draft for draft in siblings if _fits(plan, draft, entry)), None
        )
        if home is None:
            siblings.append(home := Draft())
        if not home.entries:
            plan.drafts.append(home)
        home.add(entry)
    plan.outcomes["created"] += len(entries)


def _likeness(house: str, digests: dict[str, str], name: str) -> Likeness:
    return house.casefold(), main_digest(digests), fund_key(name)


def _pdf_page(record: Record) -> tuple[object, ...]:
    return record.original, record.page, *record.texts.values()


def _fits(plan: Plan, draft: Draft, entry: Entry) -> bool:
    """A new share class may fill a blank of the fund that it joins, and change nothing else."""
    if not draft.admits(entry):
        return False
    fund = draft.origin
    return fund is None or (
        all(draft.final_digests.get(kind, own) == own for kind, own in entry.digests.items())
        and not any(
            fund.labels.get(taxonomy, StoredLabel()).category
            and taxonomy not in draft.labels
            and plan.differs(fund, taxonomy, proposal)
            for taxonomy, proposal in entry.labels.items()
        )
    )
