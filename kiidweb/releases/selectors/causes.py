"""Finding the recorded cause of each cell that differs from the previous release."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from kiidweb.core.bulk import among
from kiidweb.corpus.models import (
    LIFECYCLE,
    WHOLE_ROW,
    Cause,
    CauseRecord,
    CellChange,
    Grounds,
    Outcome,
    Release,
    ReleasedRow,
)
from kiidweb.corpus.selectors.releases import DeliveredRow
from kiidweb.corpus.services.outcomes import NAMING_CELLS
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion

ABSENT = DeliveredRow("", "", "", "", 0, {}, {}, [], {})
UNEXPLAINED = Grounds(Cause.IMPORT.value)
"""The cause assumed when none was recorded, as when one import drops a row and one restores it."""

CellGrounds = Sequence[tuple[str, Grounds]]
"""Pairs of a cell and its grounds. If a cell appears twice, the later entry changed its value."""


class ClassStep(NamedTuple):
    before: str
    after: str
    grounds: Grounds


def causes_of_changes(
    changed: Sequence[tuple[DeliveredRow | None, DeliveredRow]],
) -> Iterator[CellGrounds]:
    """Yield the grounds of each share class's changes, given its released and current rows."""
    codes = [now.code for _, now in changed]
    history, decisions = _history(codes), _decisions(codes)
    left = {code for (code, cell) in history if cell == WHOLE_ROW}
    released_before = set(ReleasedRow.objects.filter(code__in=left).values_list("code", flat=True))
    for was, now in changed:
        found, answers = {}, (was or ABSENT).answers
        for pk in dict.fromkeys([*now.answers, *answers]):
            before, after = answers.get(pk, ""), now.answers.get(pk, "")
            if before != after:
                recorded = _decisive(history[now.code, pk], before, after) if was else None
                found[pk] = recorded or decisions.get((now.code, pk), UNEXPLAINED)
        for cell in (*NAMING_CELLS, LIFECYCLE) if was else ():
            if (before := getattr(was, cell)) != (after := getattr(now, cell)):
                found[cell] = _decisive(history[now.code, cell], before, after) or UNEXPLAINED
        if not was and now.code in released_before:
            last = history[now.code, WHOLE_ROW][-1].grounds
            found |= {WHOLE_ROW: last} if last.cause == Cause.BROUGHT_BACK else {}
        # A source can change while the class stays, as when a person confirms the model's class.
        confirmed = [
            (pk, decision)
            for pk, source in now.sources.items()
            if was and was.sources.get(pk, source) != source
            if (decision := decisions.get((now.code, pk))) and decision != found.get(pk)
        ]
        yield [*confirmed, *found.items()]


def causes_of_removals(codes: Collection[str]) -> dict[str, Grounds]:
    history = _history(codes)
    return {
        code: steps[-1].grounds
        if (steps := history[code, WHOLE_ROW])
        else Grounds(Cause.REMOVED.value)
        for code in codes
    }


def causes_of_edits(last: Release, taxonomies: Iterable[Taxonomy]) -> dict[str, dict[str, Grounds]]:
    """Return who has renamed a class or archived a taxonomy since, for `Release.edits`."""
    live = {str(taxonomy.pk) for taxonomy in taxonomies}
    edits: dict[str, dict[str, Grounds]] = defaultdict(dict)
    for pk, then in last.taxonomies.items():
        rules = then.rules
        versions = TaxonomyVersion.objects.filter(taxonomy=int(pk), number__gt=then.version)
        for version in versions.select_related("by").order_by("number"):
            why = f"{version.summary}. {version.why}".strip()
            grounds = Grounds(Cause.TAXONOMY.value, str(version.by or ""), why=why)
            if pk not in live:
                edits[pk][""] = grounds
            for category in version.rules.categories:
                if rules.is_key(category.key) and rules.name_of(category.key) != category.name:
                    edits[pk][category.key] = grounds._replace(cause=Cause.RENAME.value)
            rules = version.rules
    return edits


def _decisive(steps: Sequence[ClassStep], released: str, now: str) -> Grounds | None:
    """Return the grounds of the step that took a cell from its released value to today's.

    A change that was later undone does not count. If a label was corrected and its class was then
    merged, the correction is the cause.
    """
    path: list[ClassStep] = []
    for step in steps:
        reached = [each.after for each in path]
        if step.after == released:
            path = []
        elif step.before == released:
            path = [step]
        elif step.after in reached:
            path = path[: reached.index(step.after) + 1]
        elif path:
            path.append(step)
    if not path or path[-1].after != now:
        return None
    while now and len(path) > 1 and path[-1].grounds.cause == Cause.TAXONOMY:
        path.pop()
    return path[-1].grounds


def _history(codes: Collection[str]) -> dict[tuple[str, str], list[ClassStep]]:
    """Return each cell's changes, the oldest first, by share class id and cell."""
    changes = CellChange.objects.filter(code__in=codes).order_by("pk")
    rows = list(changes.values_list("code", "cell", "before", "after", "cause"))
    grounds = _grounds({cause for *_, cause in rows})
    history = defaultdict(list)
    for code, cell, before, after, cause in rows:
        history[code, cell].append(ClassStep(before, after, grounds[cause]))
    return history


def _decisions(codes: Collection[str]) -> dict[tuple[str, str], Grounds]:
    """Return the grounds of each current outcome, by share class id and taxonomy id."""
    outcomes = Outcome.objects.filter(share_class__code__in=codes)
    rows = list(outcomes.values_list("share_class__code", "taxonomy", "cause"))
    grounds = _grounds({cause for *_, cause in rows})
    return {(code, str(pk)): grounds[cause] for code, pk, cause in rows}


def _grounds(ids: Collection[int]) -> dict[int, Grounds]:
    return {record.pk: record.grounds for record in CauseRecord.objects.filter(pk__in=among(ids))}
