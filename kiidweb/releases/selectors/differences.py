"""Every cell in which two releases differ, with the grounds that were frozen when it changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple

from kiidweb.core.lifecycle import LIVE, Lifecycle
from kiidweb.corpus.models import LIFECYCLE, WHOLE_ROW, Cause, Grounds, Release, ReleasedRow
from kiidweb.corpus.selectors.releases import DeliveredRow, grounds_in, lineage, rows_rewritten_by
from kiidweb.releases.selectors.causes import UNEXPLAINED
from kiidweb.releases.selectors.files import OF_FUND, Delivery, DifferingCell, differing_cells

EDITS = (Cause.TAXONOMY, Cause.RULE)
EXPLANATIONS: dict[str, str] = {
    Cause.NEW_FUND: "The fund is new in this delivery.",
    Cause.REMOVED: "The fund is no longer covered.",
    Cause.BROUGHT_BACK: "The fund is covered again.",
    Cause.PERSON: "An analyst reviewed the fund.",
    Cause.IMPORT: "New data on the fund came in.",
    Cause.MODEL: "The fund was classified automatically from its documents.",
    Cause.RULE: "It follows from a rule of the methodology.",
    Cause.RENAME: "The class is the same, under a new name or code.",
    Cause.TAXONOMY: "The methodology changed.",
    Cause.CLOSED: "The share class was closed.",
    Cause.MERGED: "The share class was merged into another.",
    Cause.REOPENED: "The share class is live again.",
    Cause.ADDED_TO_LIST: "The ISIN was added to your list.",
    Cause.TAKEN_OFF_LIST: "The ISIN was taken off your list.",
    Cause.PROFILE: "You now receive other taxonomies, codes or names.",
}
"""Each cause in the words that a client reads."""


class ChangedCell(NamedTuple):
    """One row of a difference.

    `taxonomy` is the column's heading, which may be `name` or `status`.
    """

    fund_id: str
    isin: str
    taxonomy: str
    before: str
    after: str
    cause: str
    by: str
    approved_by: str
    why: str
    evidence: str
    name: str

    @property
    def explanation(self) -> str:
        return EXPLANATIONS[self.cause]


FOR_CLIENTS = ("fund_id", "isin", "taxonomy", "before", "after", "cause", "name", "explanation")
"""The columns of a client's file. Who decided, and their reasons, stay inside the firm."""
FOR_THE_FIRM = tuple(field for field in ChangedCell._fields if field != "name")


def changes_between(old: Release, new: Release) -> list[ChangedCell]:
    """Return the cells that differ. The last result is cached for paging, as it never changes."""
    return _remembered(old, new, old.at, new.at)


@lru_cache(maxsize=1)
def _remembered(old: Release, new: Release, *instants: datetime) -> list[ChangedCell]:
    return list(Difference(Delivery(old), Delivery(new)))


class Difference:
    """The cells that differ from `old` to `new`. Either release may be the earlier one."""

    def __init__(self, old: Delivery, new: Delivery) -> None:
        apart = set(lineage(old.release)) ^ set(lineage(new.release))
        if old.is_written_like(new) and not (old.read_rows or new.read_rows):
            # Then only the rows that were written between the two releases can differ.
            old, new = (
                replace(each, read_rows=partial(rows_rewritten_by, each.release, apart))
                for each in (old, new)
            )
        self.old, self.new = old, new
        self.between = list(Release.objects.filter(pk__in=apart).order_by("pk"))
        self.archivings = {
            pk: Grounds(*edits[""])
            for release in self.between
            for pk, edits in release.edits.items()
            if "" in edits
        }
        self.grounds: dict[str, list[Sequence[object]]] = defaultdict(list)
        written = ReleasedRow.objects.filter(release__in=apart).order_by("pk")
        for code, grounds in written.values_list("code", "grounds").iterator():
            self.grounds[code] += grounds

    def __iter__(self) -> Iterator[ChangedCell]:
        for cell in differing_cells(self.old, self.new):
            row, grounds = cell.row, self._grounds(cell)
            yield ChangedCell(
                row.code, row.isin, cell.heading, cell.before, cell.after, *grounds, row.name
            )

    @property
    def header(self) -> Sequence[str]:
        return FOR_CLIENTS if self.new.profile else FOR_THE_FIRM

    def table(self) -> Iterator[list[str]]:
        return ([getattr(change, column) for column in self.header] for change in self)

    def _grounds(self, differing: DifferingCell) -> Grounds:
        was, now, cell = differing.was, differing.now, differing.cell
        if not was:
            return self._of_new(differing.row, cell)
        if not now:
            return self._of_removed(was)
        if cell == LIFECYCLE:
            status = Lifecycle.parse(now.lifecycle).status
            cause = Cause.REOPENED.value if status == LIVE else status
            return self._history(now, cell)[-1]._replace(cause=cause)
        return self._history(now, cell)[-1] if cell in OF_FUND else self._of_class(was, now, cell)

    def _of_new(self, row: DeliveredRow, cell: str) -> Grounds:
        if row.code in self.old.every_row and not self.old.holds(row):
            return Grounds(Cause.ADDED_TO_LIST.value)
        if (of_row := self._history(row, WHOLE_ROW)[-1]).cause == Cause.BROUGHT_BACK:
            return of_row
        return self._history(row, cell)[-1]._replace(cause=Cause.NEW_FUND.value)

    def _of_removed(self, row: DeliveredRow) -> Grounds:
        if not self.new.holds(row):
            return Grounds(Cause.TAKEN_OFF_LIST.value)
        return self._history(row, WHOLE_ROW)[-1]._replace(cause=Cause.REMOVED.value)

    def _of_class(self, was: DeliveredRow, now: DeliveredRow, pk: str) -> Grounds:
        old, new, key = self.old, self.new, now.answers.get(pk)
        in_both_releases = pk in old.release.taxonomies and pk in new.release.taxonomies
        if in_both_releases and not (pk in old.taxonomies and pk in new.taxonomies):
            return Grounds(Cause.PROFILE.value)
        if key and key == was.answers.get(pk):
            if old.writing != new.writing:
                return Grounds(Cause.PROFILE.value)
            renames = (release.renaming(pk, key) for release in reversed(self.between))
            return next(filter(None, renames), Grounds(Cause.RENAME.value))
        if not in_both_releases and (archiving := self.archivings.get(pk)):
            return archiving
        # Over several releases a cell may have changed more than once, so pick the cause that
        # explains the net change.
        history, same_label = self._history(now, pk), was.label_key(pk) == now.label_key(pk)
        if pk in now.ruled:
            decisive = [each for each in history if pk in was.ruled or each.cause == Cause.RULE]
        else:
            decisive = [each for each in history if (each.cause in EDITS) == same_label]
        return (decisive or history)[-1]

    def _history(self, row: DeliveredRow, cell: str) -> list[Grounds]:
        stored = self.grounds.get(row.code, ())
        return [grounds for own, grounds in grounds_in(stored) if own == cell] or [UNEXPLAINED]
