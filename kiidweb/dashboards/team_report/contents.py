"""What the report says, from the figures that the overview shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils import timezone

from kiidweb.core.formats import percent
from kiidweb.core.tables import Share
from kiidweb.corpus.models import Cause, Release
from kiidweb.dashboards.selectors.overview import Overview, TaxonomyRow
from kiidweb.releases.selectors.differences import changes_between
from kiidweb.releases.selectors.findings import KINDS

Cell = str | int | Share | None

CAUSES = {
    Cause.NEW_FUND: "The fund is new",
    Cause.REMOVED: "The fund was removed",
    Cause.PERSON: "A person decided",
    Cause.IMPORT: "An imported file said so",
    Cause.MODEL: "The model's answer was accepted",
    Cause.RULE: "It follows from another taxonomy's answer",
    Cause.RENAME: "The class was renamed, and the fund did not move",
    Cause.TAXONOMY: "Classes were merged, split or dropped",
}


class Section(NamedTuple):
    title: str
    meaning: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class TeamReport:
    overview: Overview

    @property
    def title(self) -> str:
        today = timezone.localdate()
        return f"Fund classification, {today.day} {today:%B %Y}"

    def sections(self) -> list[Section]:
        found = [self._summary(), self._coverage(), self._quality(), self._audit()]
        if release := self.overview.release:
            found += _release(release)
        return found

    def _summary(self) -> Section:
        overview, savings = self.overview, self.overview.savings
        assert savings is not None
        tested = f"Of {overview.tested:,} decisions on funds that the model never saw."
        saved = (
            f"The model alone finished {savings.need_nobody:,} of the {savings.funds:,} funds that "
            "came without all their labels. That is the work saved."
        )
        rows: list[Sequence[Cell]] = [
            ("Suggestions that are right", _share(overview.right), tested),
            ("Funds that need nobody", _share(savings.share, digits=0), saved),
            ("Funds waiting", overview.throughput.waiting, "They lack at least one answer."),
        ]
        if delivery := overview.delivery:
            verdict = {True: "On time", False: "Late", None: "Just begun"}[delivery.on_time]
            due = f"{delivery.batch} is due on {delivery.batch.due}, with {delivery.left:,} to go."
            rows.append(("Next delivery", verdict, due))
        concerns = enumerate(overview.concerns[:5], 1)
        rows += [("Needs attention" * (n == 1), "", f"{each.text}.") for n, each in concerns]
        return Section("In short", "", ("What", "Figure", "Meaning"), rows)

    def _coverage(self) -> Section:
        meaning = (
            "How many of the funds have an answer in each taxonomy, and who gave it. A fund to "
            "which a taxonomy does not apply needs none."
        )
        header = (
            "Taxonomy",
            "Labelled",
            "By people or files",
            "By the model",
            "Does not apply",
            "Text does not say",
            "Waiting",
        )
        rows: list[Sequence[Cell]] = []
        for row in self.overview.rows:
            of = row.coverage
            counts = of.decided, of.auto_accepted, of.ruled, of.unstated, of.waiting
            rows.append((row.taxonomy.name, _share(of.share, digits=0), *counts))
        return Section("Coverage", meaning, header, rows)

    def _quality(self) -> Section:
        meaning = (
            "How often the active model gives the team's own label, on funds that it never learned "
            "from. The range is what other houses would likely give. A near miss is a neighbouring "
            "class, by the experts' links."
        )
        header = ("Taxonomy", "Model", "Funds tested", "Right", "Likely range", "Near misses")
        return Section("How often right", meaning, header, list(map(_grade, self.overview.rows)))

    def _audit(self) -> Section:
        meaning = (
            "Analysts label a random sample of what the model accepted, without seeing its answer. "
            "If they find more errors than the promise allows, auto-accept pauses."
        )
        header = ("Taxonomy", "Accepted", "Promised right", "Checked", "Found right", "State")
        rows = [
            (
                audit.taxonomy.name,
                audit.accepted,
                Share(audit.promise.precision),
                audit.sample.checked,
                _share(audit.sample.precision),
                "Paused" if audit.promise.is_paused else "On" if audit.promise.enabled else "Off",
            )
            for audit in self.overview.audits
        ]
        off = "Auto-accept has never been on, so the model has given no label by itself."
        return Section("Audit", meaning if rows else off, header, rows)


def _grade(row: TaxonomyRow) -> Sequence[Cell]:
    if (grade := row.grade) is None:
        return row.taxonomy.name, "None tested", None, None, None, None
    start = row.taxonomy.name, str(grade.fit.run), grade.funds
    if not grade.is_firm:
        return *start, f"{grade.right} of {grade.funds}", "Too few to tell", None
    right = grade.intervals["accuracy"]
    near = Share(grade.scores.near_miss_rate) if grade.has_links else "No links set"
    likely = f"{percent(right.low)} to {percent(right.high)}" if right.low < right.high else None
    return *start, Share(right.value), likely, near


def _release(release: Release) -> Iterator[Section]:
    signed = f"{release} was signed by {release.signed_by} on {timezone.localdate(release.at)}."
    rows = [
        ("Share classes", release.counts["rows"], "The rows of its file."),
        *((title, n, meaning) for k, (title, meaning) in KINDS.items() if (n := release.counts[k])),
    ]
    yield Section("Latest release", signed, ("What", "Figure", "Meaning"), rows)

    header = ("Cause", "Cells", "Meaning")
    if (previous := Release.objects.filter(pk__lt=release.pk).first()) is None:
        yield Section("Changes", "It is the first release, so nothing has changed.", header, [])
        return
    counts = Counter(change.cause for change in changes_between(previous, release))
    meaning = f"{counts.total():,} cells differ between {previous} and {release}."
    causes = [(str(c.label), counts[c], f"{text}.") for c, text in CAUSES.items() if counts[c]]
    yield Section("Changes", meaning, header, causes)


def _share(value: float | None, digits: int = 1) -> Share | None:
    return None if value is None else Share(value, digits)
