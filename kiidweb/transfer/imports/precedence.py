"""Removing from a row the values that must not replace ours: people's work, and newer values."""

from collections import defaultdict
from dataclasses import dataclass

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.document_order import Rank, rank_of
from kiidweb.corpus.models import Source
from kiidweb.corpus.precedence import may_replace
from kiidweb.readers.pdf.results import FACTS
from kiidweb.readers.sheets.records import EXPORT
from kiidweb.transfer.imports.columns import ImportedLabel
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass, Withheld
from kiidweb.transfer.imports.memory import decided_at
from kiidweb.transfer.imports.revisions import revised
from kiidweb.transfer.imports.statements import (
    ATTRIBUTE,
    HOUSE,
    LABEL,
    NAME,
    STATUS,
    TEXT,
    is_of_whole_fund,
)
from kiidweb.transfer.imports.stored import NO_LABEL, NO_VALUE, StoredFund, StoredLabel, StoredText
from kiidweb.transfer.imports.texts import (
    ImportedText,
    has_newer_facts,
    is_news,
    last_imported,
    outranks,
)
from kiidweb.transfer.models import Edit, Remark


def list_once(withheld: list[Withheld]) -> list[Withheld]:
    """Keep one conflict per fund, even if the rows of several share classes have it."""
    groups = defaultdict(list)
    for each in withheld:
        owner = each.fund.pk if each.fund and is_of_whole_fund(each.field) else each.code
        groups[owner, each.field, each.offer["ours"], each.offer["theirs"]].append(each)
    # An expert's "Keep ours" is remembered under one share class, and holds for them all.
    return [next((e for e in same if e.kind is None), same[0]) for same in groups.values()]


def withhold(plan: ImportPlan, fund: StoredFund, entry: PlannedShareClass) -> None:
    comparison = _RowComparison(plan, fund, entry)
    comparison.name()
    comparison.house()
    comparison.status()
    if entry.pages:
        comparison.facts(entry.pages)
    for slot, text in list(entry.texts.items()):
        comparison.text(slot, text)
    for key, proposal in list(entry.labels.items()):
        stored = fund.labels.get(key, NO_LABEL)
        if stored.source == Source.MODEL and comparison.confirms(key, proposal):
            entry.labels[key] = proposal._replace(source=Source.IMPORT.value, confirms=True)
        elif stored.category != proposal.category:
            comparison.label(key, proposal)
        elif plan.memory.waiting_labels:
            comparison.note_retraction(key)
    for key, value in list(entry.values.items()):
        comparison.value(key, value)


@dataclass(frozen=True)
class _Clash:
    """A field in which the file and the corpus differ."""

    field: str
    title: str
    ours: str
    theirs: str
    ours_shown: str
    theirs_shown: str


@dataclass(frozen=True)
class _RowComparison:
    """Compares one row with its stored fund, and withholds what must not apply.

    An outdated value is reset to the stored one, so that it does not split the fund's share
    classes.
    """

    plan: ImportPlan
    fund: StoredFund
    entry: PlannedShareClass

    def name(self) -> None:
        entry, known = self.entry, self.entry.share_class
        if known and entry.name not in ("", known.name):
            clash = _plain(NAME, "The name", known.name, entry.name)
            if self._outranked(clash, known.is_named_by_hand) or self._is_stale(
                clash, self._was_held(Edit.Field.SHARE_CLASS_NAME, known.pk, entry.name)
            ):
                entry.name = ""

    def house(self) -> None:
        entry, fund = self.entry, self.fund
        if entry.house.casefold() not in ("", fund.house.casefold()):
            clash = _plain(HOUSE, "The house", fund.house, entry.house)
            if self._outranked(clash, bool(fund.house_by)):
                entry.house = ""
            elif self._is_stale(clash, self._was_held(Edit.Field.HOUSE, fund.pk, entry.house)):
                entry.house = fund.house

    def status(self) -> None:
        entry, known = self.entry, self.entry.share_class
        if known and entry.lifecycle not in ("", known.lifecycle):
            clash = _plain(STATUS, "The status", known.lifecycle, entry.lifecycle)
            if self._outranked(clash, bool(known.lifecycle_by)) or self._is_stale(
                clash, self._was_held(Edit.Field.LIFECYCLE, known.pk, entry.lifecycle)
            ):
                entry.lifecycle = ""

    def facts(self, pages: dict[str, int]) -> None:
        """Take a share class's facts from its best PDF, and clear those of an earlier one."""
        entry, known = self.entry, self.entry.share_class
        pdfs = [text for text in entry.texts.values() if text.original]
        if not known or not pdfs:
            return
        best = max(pdfs, key=lambda text: (-rank_of(text), text.date))
        is_outdated = has_newer_facts(self.fund, best)
        entry.values = dict(entry.values)
        for name, key in ((name, spelling_key(name)) for name in ("document_type", *FACTS)):
            stored = known.values.get(key, NO_VALUE)
            yields = rank_of(best) is Rank.PROSPECTUS and stored.text and not stored.page
            if key in pages and (is_outdated or yields):
                entry.values.pop(key, None)
            elif key not in entry.values and stored.page and not (is_outdated or stored.by):
                entry.values[key] = ""
                self.plan.attributes.setdefault(key, name)

    def value(self, key: str, said: str) -> None:
        known = self.entry.share_class
        if known and (stored := known.values.get(key, NO_VALUE)).text != said:
            clash = _plain(f"{ATTRIBUTE}:{key}", self.plan.attributes[key], stored.text, said)
            if self._outranked(clash, bool(stored.by)) or self._is_stale(
                clash, self._was_held(Edit.Field.ATTRIBUTE_TEXT, stored.pk, said)
            ):
                del self.entry.values[key]

    def text(self, slot: str, text: ImportedText) -> None:
        entry, fund, current = self.entry, self.fund, self.fund.texts.get(text.kind)
        if is_news(fund, text):
            if not current or (text.original and not self._disputes(text, current)):
                return
            field, title, more = f"{TEXT}:{slot}", f"The {text.kind}", {"text": text._asdict()}
            shown = f"“{text.text[:120]}{'…' * (len(text.text) > 120)}”"
            clash = _Clash(field, title, current.digest, text.digest, "another text", shown)
            held = any(version.digest == text.digest for version in fund.versions)
            if not self._outranked(clash, bool(current.by), "a person entered", **more) and (
                not self._is_stale(clash, held, **more)
            ):
                return
        del entry.texts[slot]
        last = last_imported(fund, slot)
        entry.digests[slot] = last.digest if last else ""

    def _disputes(self, text: ImportedText, current: StoredText) -> bool:
        """Whether this changed policy would become current but for a person's correction."""
        return bool(current.by and outranks(text, current) and revised([(self.fund, text)]))

    def label(self, key: str, proposal: ImportedLabel) -> None:
        column, labels = self.plan.columns[key], self.entry.labels
        stored, said = self.fund.labels.get(key, NO_LABEL), proposal.category
        # For a stored fund, a file's label counts as imported even if the file says that a person
        # decided it.
        if proposal.source == Source.PERSON or (
            proposal.source == Source.MODEL and self._is_a_correction(key, said)
        ):
            proposal = labels[key] = proposal._replace(source=Source.IMPORT.value)
        outranked = not may_replace(stored.source, proposal.source)
        if column.repeats(said, stored.category) or (
            outranked and column.rules.same(said, stored.category)
        ):
            if column.is_merged(said, stored.category):
                self.plan.merged_repeats[key].add(self.fund.pk)
            labels[key] = proposal._replace(category=stored.category)
            return
        shown = column.describe(stored.category), column.describe(said)
        clash = _Clash(f"{LABEL}:{key}", column.name, stored.category, said, *shown)
        who = "a person chose" if stored.source == Source.PERSON else "an import gave"
        waiting = self.plan.memory.waiting_labels.get((self.fund.pk, key))
        if waiting and column.repeats(said, waiting.category):
            del labels[key]
        elif waiting and not outranked and not may_replace(waiting.source, proposal.source):
            why = f"but a change to {column.describe(waiting.category)} is waiting for approval"
            self._list(Remark.Kind.CONFLICT, clash, why, {"name": column.rules.name_of(said)})
            del labels[key]
        elif self._outranked(clash, outranked, who, name=column.rules.name_of(said)):
            del labels[key]
        elif self._is_stale_label(clash, key, proposal, stored):
            labels[key] = proposal._replace(category=stored.category)
            if not stored.category:
                del labels[key]

    def confirms(self, key: str, proposal: ImportedLabel) -> bool:
        """Whether the row's label takes the place of the model's label of the same class.

        A file that does not say who decided may be a copy of a release. If its labels were taken,
        the model would be trained and scored on its own answers, so they are only counted.
        """
        place, stored = (self.fund.pk, key), self.fund.labels[key].category
        if (
            proposal.source == Source.MODEL
            or not self.plan.columns[key].rules.same(proposal.category, stored)
            or place in self.plan.memory.waiting_labels
        ):
            return False
        if not proposal.is_attested:
            self.plan.model_repeats.add(place)
        return proposal.is_attested

    def note_retraction(self, key: str) -> None:
        """Withdraw a proposal if the source that made it now sends our label again."""
        waiting = self.plan.memory.waiting_labels.get((self.fund.pk, key))
        if waiting and waiting.source == Source.IMPORT:
            field, source = f"{LABEL}:{key}", self.entry.record.source
            if self.plan.memory.last_said(source, field, self.entry.code) == waiting.category:
                self.plan.retracted.add(waiting.pk)

    def _is_a_correction(self, key: str, said: str) -> bool:
        """Whether a row marked `model` has a class that the model never gave this fund."""
        given = [
            earlier.category
            for earlier in self.plan.memory.earlier_labels(self.fund.pk)
            if earlier.taxonomy == key and earlier.source == Source.MODEL
        ]
        column = self.plan.columns[key]
        alike = (column.rules.same(said, c) or column.rolls_up(said, c) for c in given)
        return bool(given) and not any(alike)

    def _is_stale_label(
        self, clash: _Clash, key: str, said: ImportedLabel, stored: StoredLabel
    ) -> bool:
        name = self.plan.columns[key].rules.name_of(said.category)
        if self.entry.record.source != EXPORT:
            return stored.source != Source.MODEL and self._is_stale(clash, False, name=name)
        held = any(
            earlier.taxonomy == key
            and self.plan.columns[key].repeats(said.category, earlier.category)
            for earlier in self.plan.memory.earlier_labels(self.fund.pk)
        )
        # If a row has the timestamp of the current label, it was edited after it was exported.
        is_old = held and said.at != decided_at(self.fund.pk, key)
        return self._is_stale(clash, is_old, name=name)

    def _was_held(self, field: Edit.Field, row: int, value: str) -> bool:
        is_export = self.entry.record.source == EXPORT
        return is_export and (row, value) in self.plan.memory.earlier_values(field)

    def _outranked(
        self, clash: _Clash, by_person: bool, who: str = "a person entered", **offer: object
    ) -> bool:
        if by_person:
            self._list(Remark.Kind.CONFLICT, clash, f"but {who} {clash.ours_shown}", offer)
        return by_person

    def _is_stale(self, clash: _Clash, was_held: bool, **offer: object) -> bool:
        """Whether a value is outdated, in which case it is listed.

        It is outdated if the source only repeats what it sent last time, or an export holds a value
        that we have since replaced.
        """
        source = self.entry.record.source
        if source == EXPORT:
            stale, why = was_held, "which is an earlier value of ours"
        else:
            last = self.plan.memory.last_said(source, clash.field, self.entry.code)
            stale, why = bool(clash.ours) and last == clash.theirs, "as it did last time"
        if stale:
            self._list(
                Remark.Kind.REPEAT,
                clash,
                f"{why}. We have since changed to {clash.ours_shown}",
                offer,
            )
        return stale

    def _list(self, kind: Remark.Kind, clash: _Clash, why: str, more: dict[str, object]) -> None:
        code = self.entry.code
        settled = self.plan.memory.settled(code, clash.field, clash.ours, clash.theirs)
        listed_as = None if settled == Remark.Settled.KEPT else kind
        reason = (
            f"{clash.title} of {code}: the file says {clash.theirs_shown}, {why}. Our value was "
            "kept."
        )
        offer = {"ours": clash.ours, "theirs": clash.theirs, **more}
        self.plan.withheld.append(
            Withheld(listed_as, self.entry.record, self.fund, code, clash.field, reason, offer)
        )


def _plain(field: str, title: str, ours: str, theirs: str) -> _Clash:
    shown = (f"“{value[:300]}”" if value else "a blank" for value in (ours, theirs))
    return _Clash(field, title, ours, theirs, *shown)
