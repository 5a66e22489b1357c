"""Why one share class had its classes in a release: who or what decided them, and on which text."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.corpus.explanations import Explanation
from kiidweb.corpus.models import Cause, Document, Grounds, Release, Source
from kiidweb.corpus.selectors.releases import DeliveredRow, find_row, grounds_in, rows_with_ids

SOURCES = {
    Source.PERSON.value: "A person",
    Source.IMPORT.value: "An imported file",
    Cause.RULE.value: "A rule",
    Source.MODEL.value: "The model",
}
"""The sources that can decide a class, the strongest first."""


class ReleasedChange(NamedTuple):
    """A change of a cell, and the release that first delivered it."""

    release: str
    grounds: Grounds


class Provenance:
    def __init__(self, release: Release, row: DeliveredRow) -> None:
        self.release, self.row = release, row
        self.history: dict[str, list[ReleasedChange]] = defaultdict(list)
        """Each cell's changes, the oldest first, by taxonomy id or column heading."""
        written = rows_with_ids(release, [row.code])
        for name, stored in written.values_list("release__name", "grounds"):
            for cell, grounds in grounds_in(stored):
                self.history[cell].append(ReleasedChange(name, grounds))

    @classmethod
    def of(cls, release: Release, name: str) -> "Provenance":
        """Find a share class's provenance in a release, by its id or ISIN."""
        if (row := find_row(release, name)) is None:
            raise Refused(f"“{release}” has no share class with the id or ISIN “{name[:200]}”.")
        return cls(release, row)

    def decision(self, taxonomy_id: str) -> ReleasedChange | None:
        """Return the change that decided the class, ignoring later merges of classes."""
        steps, source = self.history[taxonomy_id][::-1], self.row.sources.get(taxonomy_id)
        deciding = (
            step for step in steps if step.grounds.cause in ([source] if source else SOURCES)
        )
        return next(deciding, steps[0] if steps else None)

    def reason(self, taxonomy_id: str, recorded: Grounds) -> Explanation:
        """Return the recorded reason or, if a rule read other values in this release, those."""
        if stored := (self.row.rule_reasons or {}).get(taxonomy_id):
            current = Explanation(*stored)
            # The recorded reason may go on to say which import or edit made the rule match.
            if not recorded.why.startswith(current.why):
                return current
            return Explanation(recorded.why, current.evidence or recorded.evidence)
        return Explanation(recorded.why, recorded.evidence)

    def source(self, taxonomy_id: str) -> str:
        """Return a key of SOURCES.

        For a release by an older version, it is inferred from the cause.
        """
        if source := self.row.sources.get(taxonomy_id):
            return source
        step = self.decision(taxonomy_id)
        return step.grounds.cause if step and step.grounds.cause in SOURCES else Source.IMPORT.value

    @cached_property
    def document(self) -> Document | None:
        """The fund's text at the time, or None if the import that brought it was undone."""
        if self.row.document:
            return Document.objects.filter(pk=self.row.document).first()
        earlier = Document.objects.filter(fund=self.row.fund, created_at__lte=self.release.at)
        return earlier.order_by("kind", "pk").last()

    def document_quoted(self, passage: str) -> Document | None:
        """Return the document that has a quote, which may be older than the released one."""
        if self.document and passage in self.document.text:
            return self.document
        earlier = Document.objects.filter(fund=self.row.fund, created_at__lte=self.release.at)
        return earlier.filter(text__contains=passage).order_by("pk").last()
