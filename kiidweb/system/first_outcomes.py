"""The one-off step of an upgrade from a release that stored no outcomes.

It runs after all the migrations, because it needs today's code. Those releases wrote down no
causes, so this step reads them from the labels' history and the taxonomies' versions.
"""

from collections.abc import Collection, Iterator
from functools import cache

from kiidweb.core.bulk import among, batches
from kiidweb.corpus.actions import Action, Causes
from kiidweb.corpus.derivation import NO_OUTCOME, Outcomes
from kiidweb.corpus.fund_inputs import ShareClassRow
from kiidweb.corpus.models import (
    WHOLE_ROW,
    Cause,
    Changeset,
    Fund,
    Grounds,
    Label,
    OutcomeValue,
    Release,
    Status,
)
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.releases import DeliveredRow, rows_of
from kiidweb.corpus.services.outcomes import DELIVERED, Differences
from kiidweb.releases.models import Feed
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.services.revisions import revise_suggestions
from kiidweb.taxonomy.models import TaxonomyVersion
from kiidweb.transfer.models import Import

IMPORTED = Grounds(Cause.IMPORT.value)


def build_first_outcomes() -> None:
    reader, last = Reader(), Release.objects.first()
    released = rows_of(last) if last else {}
    history = _History(last)
    for batch in batches(Fund.every.values_list("pk", flat=True)):
        causes = Causes(IMPORTED, history.of_labels(batch), dict(history.edits))
        differences, funds = Differences(reader, causes), reader.inputs_of(batch)
        differences.compare_outcomes(
            funds, new={row.id for fund in funds.values() for row in fund.share_classes}
        )
        for fund in funds.values():
            for row, outcomes in reader.outcomes(fund):
                if was := released.get(row.code):
                    for grounds, *change in history.since(was, row, outcomes, reader, causes):
                        differences.cells[grounds].append((row.code, row.fund, *change))
        differences.save()
    # This makes the change feed compare every share class on its next run.
    Feed.objects.update(rules_read="")
    for fit in active_fits().values():
        revise_suggestions(fit=fit)


class _History:
    def __init__(self, last: Release | None) -> None:
        self.files = dict(Import.objects.exclude(changeset=None).values_list("changeset", "name"))
        self.of_changeset = cache(self._of_changeset)
        versions = TaxonomyVersion.objects.filter(at__gt=last.at) if last else ()
        self.edits = {
            version.taxonomy_id: Grounds(
                Cause.TAXONOMY.value,
                str(version.by or ""),
                why=f"{version.summary}. {version.why}".strip(),
            )
            for version in sorted(versions, key=lambda version: version.number)
            if version.kind != TaxonomyVersion.Kind.IMPORT
        }

    def of_labels(self, fund_ids: Collection[int]) -> dict[tuple[int, int], Grounds]:
        rows = Label.objects.filter(fund__in=among(fund_ids)).values_list(
            "fund",
            "taxonomy",
            "changeset",
            "changeset__kind",
            of_decision(),
            "event__reason",
            "event__evidence",
        )
        found = {}
        for fund_id, pk, touched_in, kind, decided_in, reason, evidence in rows:
            grounds = self.of_changeset(decided_in)
            why = reason or grounds.why
            if kind == Changeset.Kind.UNDO:
                undo = self.of_changeset(touched_in)
                grounds = undo._replace(approved_by=grounds.approved_by)
                why = f"{undo.why} {reason}".strip()
            found[fund_id, pk] = grounds._replace(why=why, evidence=evidence)
        return found

    def since(
        self,
        was: DeliveredRow,
        row: ShareClassRow,
        outcomes: Outcomes,
        reader: Reader,
        causes: Causes,
    ) -> Iterator[tuple[Grounds, str, str, str]]:
        """Yield a share class's changes since the last release: grounds, cell, before and after."""
        for pk in reader.by_id:
            cell, now = str(pk), outcomes.get(pk, NO_OUTCOME)
            if (before := was.answers.get(cell, "")) != now.category:
                status = Status.RULED_OUT if cell in was.ruled else Status.DECIDED
                then = OutcomeValue(status=status, label=was.label_key(cell))
                grounds = causes.of_outcome(reader, row.fund, pk, then, now)
                if then.label == now.label and grounds.cause != Cause.RULE:
                    grounds = self.edits.get(pk, grounds)
                yield grounds, cell, before, now.category
        if (was.name, was.company) != (row.name, row.company) or row.fund_state not in DELIVERED:
            fund = Fund.every.get(pk=row.fund)
            merge = fund.taken_in.filter(undone=False).last() if was.fund != row.fund else None
            for cell, by in (
                ("name", fund.name_by),
                ("company", merge.by if merge else fund.house_by),
            ):
                if by and getattr(was, cell) != getattr(row, cell):
                    yield (
                        Grounds(Cause.PERSON.value, str(by)),
                        cell,
                        getattr(was, cell),
                        getattr(row, cell),
                    )
            if row.fund_state not in DELIVERED:
                by_name, why = str(fund.archived_by or ""), "The fund was archived."
                yield Grounds(Cause.REMOVED.value, by_name, why=why), WHOLE_ROW, "", ""

    def _of_changeset(self, pk: int) -> Grounds:
        changeset = Changeset.objects.get(pk=pk)
        return Action.of(changeset, self.files.get(changeset.undoes_id or pk, "")).grounds
