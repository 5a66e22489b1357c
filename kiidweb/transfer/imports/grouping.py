"""Which share classes make up one fund."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache

from kiidweb.corpus.document_order import series_of
from kiidweb.corpus.models import Document, Fund, Source
from kiidweb.readers.sheets.share_classes import fund_key
from kiidweb.readers.substance import are_one_funds
from kiidweb.transfer.imports.changes import changes_of
from kiidweb.transfer.imports.columns import ImportedLabel
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund, PlannedShareClass, Withheld
from kiidweb.transfer.imports.fund_rows import is_fund_row, keep_only_edits
from kiidweb.transfer.imports.namesakes import is_namesakes_id
from kiidweb.transfer.imports.precedence import withhold
from kiidweb.transfer.imports.statements import HOUSE, LABEL, NAME, TEXT
from kiidweb.transfer.imports.stored import NO_LABEL, StoredFund
from kiidweb.transfer.imports.sub_funds import name_key
from kiidweb.transfer.imports.texts import ImportedText
from kiidweb.transfer.models import Remark


def update_fund(plan: ImportPlan, fund: StoredFund, entries: list[PlannedShareClass]) -> None:
    """Add drafts for a stored fund's rows.

    Rows that agree change the whole fund, and those that differ become separate funds.
    """
    drafts: list[PlannedFund] = []
    unchanged = set()
    if is_fund_row(fund, entries):
        keep_only_edits(plan, fund, entries[0])
    for entry in entries:
        withhold(plan, fund, entry)
        if fund.merged_by_hand and drafts:
            _keep_together(plan, fund, drafts[0], entry)
        draft = next((draft for draft in drafts if draft.admits(entry)), None)
        if draft is None:
            drafts.append(draft := PlannedFund(fund))
        draft.add(entry)
        if len(entries) > 1 and not any(changes_of(plan, fund, entry)):
            unchanged.add(draft)
    keeper = next((draft for draft in drafts if draft in unchanged), drafts[0])
    for draft in drafts:
        draft.splits_off = draft is not keeper
    plan.drafts += drafts


def _keep_together(
    plan: ImportPlan, fund: StoredFund, draft: PlannedFund, entry: PlannedShareClass
) -> None:
    """Withhold, as conflicts, any values that would split share classes which a person merged."""

    def conflict(field: str, what: str, ours: str, theirs: str, **more: object) -> None:
        reason = (
            f"{what} of {entry.code} differs from that of {draft.entries[0].code}, but a person "
            "has merged the two into one fund. The fund was not split."
        )
        offer = {"ours": ours, "theirs": theirs, **more}
        kept = plan.memory.settled(entry.code, field, ours, theirs) == Remark.Settled.KEPT
        kind = None if kept else Remark.Kind.CONFLICT
        plan.withheld.append(Withheld(kind, entry.record, fund, entry.code, field, reason, offer))

    if draft.house and entry.house.casefold() not in ("", draft.house.casefold()):
        conflict(HOUSE, "The house", draft.final_house, entry.house)
        entry.house = ""
    for slot in [s for s, own in entry.digests.items() if draft.digests.get(s, own) != own]:
        del entry.digests[slot]
        if text := entry.texts.pop(slot, None):
            ours = draft.final_digests.get(text.kind, "")
            conflict(f"{TEXT}:{slot}", f"The {text.kind}", ours, text.digest, text=text._asdict())
    for key, own in list(entry.labels.items()):
        if (ours := draft.labels.get(key, own).category) != own.category:
            column = plan.columns[key]
            name = column.rules.name_of(own.category)
            conflict(f"{LABEL}:{key}", column.name, ours, own.category, name=name)
            del entry.labels[key]


def is_loose(fund: StoredFund, entries: list[PlannedShareClass]) -> bool:
    """Return whether a fund was only waiting for its text, and so may now join another fund."""
    return (
        fund.state == Fund.State.WAITING
        and len(fund.classes) == 1
        and bool(entries[0].texts)
        and not (fund.name_by or fund.house_by)
        and all(label.source != Source.PERSON for label in fund.labels.values())
    )


class FundFinder:
    """Finds the fund that a new share class belongs to, by keys that are called signs here."""

    def __init__(self, plan: ImportPlan) -> None:
        self.plan = plan
        self._by_sign: dict[Hashable, list[PlannedFund]] = defaultdict(list)
        self._fund_key = cache(fund_key)

    def signs(self, entry: PlannedShareClass) -> list[Hashable]:
        """Return the keys that match an entry to a fund: its PDF, or its house, name and text."""
        record, known = entry.record, entry.share_class
        if record.fund_key:
            return [record.fund_key]
        house, name = entry.house or (known.fund.house if known else ""), entry.final_name
        signs: list[Hashable] = [text for text in entry.texts.values() if text.original]
        if name:
            likeness = house.casefold(), self._fund_key(name)
            signs += [(*likeness, digest) for digest in _main_digests(entry)]
            is_pdf = any(text.original for text in entry.texts.values())
            if is_pdf and not is_namesakes_id(entry.code):
                signs.append(pdf_sign(house, name))
        return signs

    def offer(self, draft: PlannedFund, signs: Iterable[Hashable]) -> None:
        """Register a fund under its signs, so that new share classes can join it."""
        for sign in signs:
            if draft not in self._by_sign[sign]:
                self._by_sign[sign].append(draft)

    def stored_signs(self, draft: PlannedFund, sources: Iterable[str]) -> Iterator[Hashable]:
        """Yield a stored fund's signs, both as it is and as it was before people corrected it."""
        fund = draft.origin
        assert fund
        names, houses = {each.name for each in fund.classes}, {draft.final_house}
        digests = set(draft.final_digests.values())
        digests |= {text.digest for text in fund.versions if not text.by}
        if fund.name_by or fund.house_by:
            for source, code in ((s, each.code) for s in sources for each in fund.classes):
                names.add(self.plan.memory.last_said(source, NAME, code))
                houses.add(self.plan.memory.last_said(source, HOUSE, code) or fund.house)
        if any(t.original for t in fund.versions) or any(t.original for t in draft.texts.values()):
            yield from (pdf_sign(house, name) for house in houses for name in names if name)
        for key in {self._fund_key(name) for name in names if name}:
            yield from ((house.casefold(), key, digest) for house in houses for digest in digests)

    def place(self, entry: PlannedShareClass) -> None:
        """Add a new share class to the matching fund, or to a new fund if none fits."""
        plan, signs = self.plan, self.signs(entry)
        waiting = entry.share_class.fund if entry.share_class else None
        if waiting:
            withhold(plan, waiting, entry)
            entry.labels = _proposals(waiting) | entry.labels
            entry.house = entry.house or waiting.house
        alike = [draft for sign in signs for draft in self._by_sign.get(sign, ())]
        fitting = [d for d in alike if self._fits(d, entry) and not (waiting and d.is_new)]
        if not fitting:
            archived = bool(alike) and all(d.final_state == Fund.State.ARCHIVED for d in alike)
            home = PlannedFund(waiting, archived=archived)
        else:
            home = min(fitting, key=lambda draft: self._disputes(draft, entry))
            if waiting:
                plan.emptied.append(waiting)
            if home.origin:
                withhold(plan, home.origin, entry)
            if not home.admits(entry) or (home.origin and home.origin.house):
                entry.house = ""
        if not home.entries:
            plan.drafts.append(home)
        home.add(entry)
        self.offer(home, signs)

    def _fits(self, draft: PlannedFund, entry: PlannedShareClass) -> bool:
        """Return whether a new share class can join a fund, which it may only fill blanks of.

        If it differs only from a label that a person chose, it still joins, and that is a conflict.
        """
        if not draft.admits_labels(entry) or not _has_a_like_text(draft, entry):
            return False
        for slot, text in entry.texts.items():
            if draft.texts.get(slot, text).digest != text.digest:
                return False
        if not (fund := draft.origin):
            return draft.admits(entry) or any(text.original for text in entry.texts.values())
        known = {text.digest for text in fund.versions} | {t.digest for t in draft.texts.values()}
        return all(
            text.digest in known or text.kind not in fund.texts or text.original
            for text in entry.texts.values()
        ) and not any(
            key not in draft.labels
            and (stored := fund.labels.get(key, NO_LABEL)).category
            and stored.source != Source.PERSON
            and self.plan.differs(fund, key, proposal)
            for key, proposal in entry.labels.items()
        )

    def _disputes(self, draft: PlannedFund, entry: PlannedShareClass) -> int:
        fund = draft.origin
        return sum(self.plan.differs(fund, *label) for label in entry.labels.items()) if fund else 0


def pdf_sign(house: str, name: str) -> tuple[str, str]:
    """Return the key that matches KIDs to one fund.

    It ignores the policy, because each share class has its own KID, and these may differ on hedging
    or fees.
    """
    return house.casefold(), name_key(name)


def _has_a_like_text(draft: PlannedFund, entry: PlannedShareClass) -> bool:
    """Whether the entry's PDF, if it has one, is similar enough to this fund's to belong to it."""
    pdfs = [text for text in entry.texts.values() if text.original]
    stored = draft.origin.versions if draft.origin else []
    digests = {text.digest for text in stored} | {text.digest for text in draft.texts.values()}
    if not pdfs or any(text.digest in digests for text in entry.texts.values()):
        return True
    documents = Document.objects.filter(pk__in=[text.pk for text in stored if text.original])
    others: list[ImportedText | Document] = [
        *documents,
        *(t for t in draft.texts.values() if t.original),
    ]
    pairs = [(own, other) for own in pdfs for other in others if series_of(own) == series_of(other)]
    if not pairs:
        return True
    return any(
        own.original != other.original and are_one_funds(own.text, other.text)
        for own, other in pairs
    )


def _main_digests(entry: PlannedShareClass) -> list[str]:
    texts = list(entry.texts.values())
    return [text.digest for text in texts if text.kind == "policy"] or [t.digest for t in texts]


def _proposals(fund: StoredFund) -> dict[str, ImportedLabel]:
    labels = fund.labels.items()
    return {
        key: ImportedLabel(label.category, label.source) for key, label in labels if label.category
    }
