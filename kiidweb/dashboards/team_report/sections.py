"""The report's tables, each with a heading and a few sentences that explain it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple, Self

import pandas as pd
from django.utils import timezone

from kiidweb.accuracy.selectors import Accuracy
from kiidweb.autoaccept.selectors.audit import Audit
from kiidweb.core.formats import percent
from kiidweb.core.tables import Percentage
from kiidweb.corpus.models import Cause, Release
from kiidweb.dashboards.selectors.deciders import DECIDERS
from kiidweb.dashboards.selectors.totals import TaxonomyRow
from kiidweb.dashboards.wording import counted, long_date
from kiidweb.releases.selectors.differences import changes_between
from kiidweb.releases.selectors.findings import KINDS

Cell = str | int | Percentage | None

CAUSES = {
    Cause.NEW_FUND: "The fund is new",
    Cause.REMOVED: "The fund was removed",
    Cause.BROUGHT_BACK: "The fund was brought back",
    Cause.PERSON: "A person decided",
    Cause.IMPORT: "An imported file changed it",
    Cause.MODEL: "The model's suggestion was accepted",
    Cause.RULE: "A rule or a condition decided",
    Cause.RENAME: "The class was renamed",
    Cause.TAXONOMY: "Classes were merged, split or dropped",
    Cause.CLOSED: "The share class was closed",
    Cause.MERGED: "The share class was merged into another",
    Cause.REOPENED: "The share class is live again",
}


class Section(NamedTuple):
    """`title` also names the worksheet, so it has at most 31 characters."""

    title: str
    explanation: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    widths: Sequence[float] = ()

    @classmethod
    def of_frame(cls, title: str, explanation: str, frame: pd.DataFrame) -> Self:
        split = frame.reset_index().to_dict("split", index=False)
        return cls(title, explanation, split["columns"], split["data"])


def quality(rows: Sequence[TaxonomyRow]) -> Section:
    explanation = (
        "How often the model's suggestion is the team's own label, on funds that the model never "
        "learned from. A near miss is a class that the experts have linked as a neighbour of the "
        "right one. A far error is any other wrong class. The likely range is a 95% confidence "
        "interval for the share that is right."
    )
    header = (
        "Taxonomy",
        "Right",
        "Near misses",
        "Far errors",
        "Funds tested",
        "Likely range",
        "Model",
    )
    widths = 1.5, 1.05, 1.1, 1, 1.2, 1.3, 1.45
    return Section("Suggestions", explanation, header, [_scores(row) for row in rows], widths)


def coverage(rows: Sequence[TaxonomyRow]) -> Section:
    explanation = (
        "How many funds have an answer in each taxonomy. The share counts only the funds to which "
        "the taxonomy applies. “The text does not say” counts as an answer."
    )
    header = "Taxonomy", "Applies to", "Labelled", "Share labelled", "Waiting", "Does not apply"
    lines = [
        (
            row.taxonomy.name,
            of.applicable,
            of.labelled,
            share(of.share),
            of.waiting,
            of.not_applicable,
        )
        for row in rows
        for of in [row.coverage]
    ]
    return Section("Coverage", explanation, header, lines)


def deciders(months: Mapping[date, Counter[str]]) -> Section:
    if not months:
        return Section("Who decided", "No answer has been given in the last twelve months.")
    explanation = (
        "The answers that would be delivered today, by who gave them and in which month. A fund "
        "has one answer in each taxonomy that applies to it, so “Not applicable” from a "
        "condition is not counted."
    )
    counts = pd.DataFrame(
        [[by_source[source] for source in DECIDERS] for by_source in months.values()],
        index=pd.Index([f"{month:%b %Y}" for month in months], name="Month"),
        columns=list(DECIDERS.values()),
    )
    counts = counts[counts.any(axis="columns").cummax()]  # Start at the first month with answers.
    counts["Total"] = counts.sum(axis="columns")
    counts.loc["Total"] = counts.sum()
    return Section.of_frame("Who decided", explanation, counts)


def audit(audits: Sequence[Audit]) -> Section:
    title = "Auto-accept"
    if not audits:
        return Section(title, "Auto-accept has never been switched on.")
    explanation = (
        "Analysts label a random sample of the suggestions that were accepted automatically, "
        "without seeing them. Auto-accept pauses if they find more errors than was promised."
    )
    header = "Taxonomy", "Status", "Labels accepted", "Promised", "Labels checked", "Found right"
    rows = [
        (
            each.taxonomy.name,
            "Paused" if each.policy.is_paused else "On" if each.policy.enabled else "Off",
            each.accepted,
            Percentage(each.policy.precision),
            each.sample.checked,
            share(each.sample.precision),
        )
        for each in audits
    ]
    return Section(title, explanation, header, rows)


def latest_release(release: Release) -> Section:
    day = long_date(timezone.localdate(release.at))
    signed = (
        f"Release {release} was signed by {release.signed_by} on {day}. What was unresolved on "
        "that day is counted once for each fund and taxonomy."
    )
    rows = [
        ("Share classes", release.counts["rows"], "Each is one row of the delivered file."),
        *(
            (title, count, meaning)
            for kind, (title, meaning) in KINDS.items()
            if (count := release.counts.get(kind))
        ),
    ]
    return Section("Latest release", signed, ("What", "Number", "Meaning"), rows, (1.6, 0.8, 4))


def changes(release: Release) -> Section:
    title = "Changes"
    if (previous := release.base) is None:
        return Section(
            title, f"{release} is the first release, so there is none to compare it with."
        )
    cells = pd.DataFrame(changes_between(previous, release))
    explanation = (
        f"{counted(len(cells), 'value differs,values differ')} between "
        f"the releases {previous} and {release}."
    )
    if cells.empty:
        return Section(title, explanation)
    counts = cells.groupby(cells["cause"].replace(CAUSES).rename("Cause"))["fund_id"].agg(
        **{"Values changed": "size", "Share classes": "nunique"}
    )
    return Section.of_frame(
        title, explanation, counts.sort_values("Values changed", ascending=False)
    )


def delivered_accuracy(accuracy: Accuracy) -> Section:
    explanation = (
        f"A random sample of the classes in release {accuracy.sample.release} was decided again, "
        "by colleagues who did not see what was delivered. An expert settled each disagreement. "
        "The likely range is a 95% confidence interval, so it is wide where few were judged."
    )
    if accuracy.unverifiable:
        left_out = counted(accuracy.unverifiable, "class is,classes are")
        explanation += f" {left_out} left out because the fund's documents give no answer."
    if accuracy.unchecked:
        left_out = counted(accuracy.unchecked, "class is,classes are")
        explanation += f" {left_out} left out because the sample was finished early."
    by_source = (each._replace(name=f"From {each.name.lower()}") for each in accuracy.by_source)
    rows = [
        (name, judged, share(value), share(low), share(high))
        for name, judged, _, value, low, high in (
            accuracy.overall,
            *accuracy.by_taxonomy,
            *by_source,
        )
    ]
    header = ("Classes", "Judged", "Right", "Likely at least", "Likely at most")
    return Section("Accuracy of the delivery", explanation, header, rows)


def share(value: float | None) -> Percentage | None:
    return None if value is None else Percentage(value)


def _scores(row: TaxonomyRow) -> Sequence[Cell]:
    name = row.taxonomy.name
    if (grade := row.grade) is None:
        return name, None, None, None, 0, None, row.why_no_score
    model = str(grade.fit.run)
    if not grade.is_firm:
        return (
            name,
            f"{grade.right} of {grade.funds}",
            None,
            None,
            grade.funds,
            "Too few funds",
            model,
        )
    scores, right = grade.scores, grade.intervals["accuracy"]
    near = Percentage(scores.near_miss_rate) if grade.has_links else None
    likely = f"{percent(right.low)} to {percent(right.high)}" if right.low < right.high else None
    return (
        name,
        Percentage(scores.accuracy),
        near,
        Percentage(scores.far_error_rate),
        grade.funds,
        likely,
        model,
    )
