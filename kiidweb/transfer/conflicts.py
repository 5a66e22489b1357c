"""Settling an import's conflicts, by keeping our value or taking the file's.

A value that is taken becomes part of its import, so undoing the import restores ours.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import UNSTATED, Attribute, Cause, Changeset, Fund, ShareClass
from kiidweb.corpus.models.funds import PROVENANCE
from kiidweb.corpus.selectors.outcomes import ruled_out
from kiidweb.corpus.services.attributes import set_attribute
from kiidweb.corpus.services.documents import add_version
from kiidweb.corpus.services.funds import move_to_house
from kiidweb.corpus.services.imported_taxonomies import publish_import
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.imports.recording import Recorder, recording
from kiidweb.transfer.imports.statements import HOUSE, LABEL, NAME, STATUS, TEXT, is_of_whole_fund
from kiidweb.transfer.imports.texts import ImportedText
from kiidweb.transfer.models import Import, Remark
from kiidweb.transfer.selectors import open_conflicts

Settled = Remark.Settled
CHOICES = {"keep": Settled.KEPT, "take": Settled.TAKEN}
AT_ONCE = 100

TakenLabels = dict[tuple[int, int], tuple[Decision, Remark]]
"""The labels taken from the file, by fund and taxonomy id. They are saved as one bulk edit."""


class Settlement(NamedTuple):
    settled: int
    overtaken: int
    """The conflicts that were left open, because the file's value can no longer be taken."""

    def __str__(self) -> str:
        more = (
            " Conflicts left open, because the fund has changed since the import or a rule "
            f"decides its class: {self.overtaken:,}."
        )
        return f"Conflicts settled: {self.settled:,}.{more if self.overtaken else ''}"


def settle(
    *, batch: Import, choice: str, ids: Collection[int] | None, by: User | None
) -> Settlement:
    """Settle the open conflicts with these ids, or all of them if `ids` is None."""
    if choice not in CHOICES:
        raise Refused(f"Choose one of: {', '.join(CHOICES)}.")
    if batch.state != Import.State.APPLIED:
        raise Refused(f"“{batch}” is not imported, so it has no conflicts to settle.")
    still_open = open_conflicts(batch)
    chosen = [pk for pk in still_open.values_list("pk", flat=True) if ids is None or pk in ids]
    if not chosen:
        raise Refused("Choose some conflicts that are still open.")
    left_open = 0
    for some in batches(chosen, AT_ONCE):
        with recording(batch, Action(Cause.PERSON, by, f"Taken from {batch}.")) as recorder:
            batch.refresh_from_db(from_queryset=Import.objects.select_for_update())
            if batch.state != Import.State.APPLIED or batch.is_busy:
                raise Stale(f"“{batch}” is being undone, so its conflicts cannot be settled.")
            labels: TakenLabels = {}
            for remark in still_open.filter(pk__in=some):
                conflict = _Conflict(remark, batch, by)
                if choice == "take":
                    conflict.take(recorder, labels)
                else:
                    conflict.keep()
            _save_labels(labels, by)
            left_open += still_open.filter(pk__in=some).count()
    return Settlement(len(chosen) - left_open, left_open)


def _save_labels(labels: TakenLabels, by: User | None) -> None:
    if labels:
        changeset = Changeset(kind=Changeset.Kind.BULK, by=by)
        write_labels(changeset=changeset, decisions=[decision for decision, _ in labels.values()])
        remarks = Remark.objects.filter(pk__in=[remark.pk for _, remark in labels.values()])
        remarks.update(changeset=changeset)


class _Conflict:
    def __init__(self, remark: Remark, batch: Import, by: User | None) -> None:
        self.remark, self.batch, self.by = remark, batch, by
        self.field, _, self.key = remark.field.partition(":")
        self.ours, self.theirs = remark.offer["ours"], remark.offer["theirs"]
        self.share_class = ShareClass.objects.filter(code=remark.code).first()

    def keep(self) -> None:
        """Settle as "Kept ours", or as replaced if the fund no longer has that value."""
        now = self._current_value(self.share_class) if self.share_class else self.ours
        self._close(Settled.KEPT if now == self.ours else Settled.REPLACED)

    def take(self, recorder: Recorder, labels: TakenLabels) -> None:
        if self.field == "id":
            self._close(Settled.TAKEN)
        elif share_class := self.share_class:
            now = self._current_value(share_class)
            # A label that only repeated its rule is cleared when that rule stops applying.
            is_unchanged = now == self.ours or (not now and self.remark.offer.get("ruled"))
            if now == self.theirs:
                self._close(Settled.TAKEN)
            elif is_unchanged and self._write(share_class, recorder, labels):
                self._close(Settled.TAKEN)
                self._of_same_value().filter(settled=Settled.KEPT).update(settled=Settled.REPLACED)

    def _close(self, how: str) -> None:
        """Mark this conflict as settled, with its duplicates.

        Earlier versions listed a fund's conflict once for each share class.
        """
        twins = self._of_same_value().filter(settled="", offer__theirs=self.theirs)
        Remark.objects.filter(pk=self.remark.pk).update(settled=how, settled_by=self.by)
        twins.update(settled=how, settled_by=self.by)

    def _of_same_value(self) -> QuerySet[Remark]:
        """The import's remarks on the same field of the same fund or share class."""
        remarks = self.batch.remarks.filter(field=self.remark.field, fund=self.remark.fund_id)
        is_shared = self.remark.fund_id and is_of_whole_fund(self.field)
        return remarks if is_shared else remarks.filter(code=self.remark.code)

    def _current_value(self, share_class: ShareClass) -> str | None:
        """Return the field's current value, in the same form as the remark's `offer`."""
        fund = share_class.fund
        if self.field == "id":
            return str(self.ours)
        if self.field == NAME:
            return share_class.name
        if self.field == STATUS:
            return share_class.lifecycle
        if self.field == HOUSE:
            return fund.house
        if self.field == TEXT:
            current = getattr(fund, self.remark.offer["text"]["kind"])
            return current.digest if current else None
        if self.field == LABEL:
            label = fund.labels.filter(taxonomy__key=self.key).first()
            return label.category if label else ""
        value = share_class.attribute_values.filter(attribute__key=self.key).first()
        return value.text if value else ""

    def _write(self, share_class: ShareClass, recorder: Recorder, labels: TakenLabels) -> bool:
        """Write the file's value, and return whether that was possible."""
        recorder.watch(fund := share_class.fund)
        if self.field == LABEL:
            return self._add_label(fund, labels)
        if self.field == TEXT:
            text = ImportedText(**self.remark.offer["text"])
            about = {name: getattr(text, name) for name in ("language", *PROVENANCE)}
            add_version(fund, text.kind, text.text, by=None, **about)
            return True
        if self.field == NAME:
            ShareClass.objects.filter(pk=share_class.pk).update(name=self.theirs)
            Fund.every.filter(pk=fund.pk, name=self.ours).update(name=self.theirs, name_by=None)
        elif self.field == STATUS:
            share_class.lifecycle, share_class.lifecycle_by = self.theirs, ""
            share_class.save(update_fields=["lifecycle", "lifecycle_by"])
        elif self.field == HOUSE:
            move_to_house(fund, self.theirs, by=None)
        elif attribute := Attribute.objects.filter(key=self.key, archived=False).first():
            set_attribute(
                share_classes=[share_class], name=attribute.name, text=self.theirs, by=None
            )
        else:
            return False
        title = f"{self.key or self.field.capitalize()}, taken from {self.batch}"
        fund.corrections.create(field=title, before=self.ours, after=self.theirs, by=self.by)
        return True

    def _add_label(self, fund: Fund, labels: TakenLabels) -> bool:
        batch, offer = self.batch, self.remark.offer
        taxonomy = live_taxonomies().filter(key=self.key).first()
        if not taxonomy or (fund.pk, taxonomy.pk) in labels:
            return False
        if offer.get("ruled") and Fund.every.filter(ruled_out(taxonomy), pk=fund.pk).exists():
            return False
        if self.theirs != UNSTATED:
            names = [offer["name"]]
            if new := publish_import(taxonomy=taxonomy, names=names, by=self.by, why=str(batch)):
                batch.new_classes.setdefault(str(taxonomy.pk), []).extend(new)
                batch.save(update_fields=["new_classes"])
            if not taxonomy.rules.can_give(self.theirs):
                return False
        label = fund.labels.filter(taxonomy=taxonomy).first()
        seen, reason = label.revision if label else 0, f"Taken from {batch}"
        decision = Decision(fund.pk, taxonomy.pk, self.theirs, seen, reason=reason)
        labels[fund.pk, taxonomy.pk] = decision, self.remark
        return True
