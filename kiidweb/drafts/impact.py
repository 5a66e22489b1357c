"""What a draft would do to today's delivery, in total and for each client."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kiidweb.core.bulk import among, batches, ids_in
from kiidweb.corpus.derivation import NO_OUTCOME, Outcomes
from kiidweb.corpus.models import ClientProfile, Fund, OutcomeValue, Release, Status
from kiidweb.corpus.selectors.clients import wording_warnings
from kiidweb.corpus.selectors.previews import previewed_share_classes
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.releases import DeliveredRow
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.drafts.selectors import DraftedTaxonomies
from kiidweb.releases.selectors.files import Delivery, DifferingCell, differing_cells
from kiidweb.releases.selectors.today import delivered, frozen_taxonomies
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.transfer.selectors import exported_share_classes

NOTICE_HEADER = (
    "fund_id",
    "isin",
    "name",
    "taxonomy",
    "before",
    "after",
    "effective_on",
    "explanation",
)
UNSETTLED = (Status.OPEN, Status.SPLIT, Status.CONTRADICTED)


class ClassChangeTotal(NamedTuple):
    taxonomy: str
    before: str
    after: str
    is_move: bool
    """False if the class only gets a new name or code."""
    share_classes: int


class _Derived(NamedTuple):
    id: int
    outcomes: Outcomes


class Impact:
    """Today's delivery beside the one that a draft would give. Nothing is stored."""

    def __init__(self, draft: MethodologyDraft) -> None:
        self.draft, self.drafted = draft, DraftedTaxonomies(draft)
        self.live, self.coming = list(self.drafted.live.values()), self.drafted.taxonomies
        derived = {
            row.code: _Derived(row.id, outcomes)
            for batch in previewed_share_classes(Reader(self.coming))
            for row, outcomes in batch
        }
        share_classes = exported_share_classes()
        reworded = {pk for taxonomy in self.drafted.changed for pk in self._reworded(taxonomy)}
        # A new taxonomy is a question for every fund.
        if all(taxonomy.key in self.drafted.live for taxonomy in self.drafted.changed):
            touched = reworded.union(pk for pk, _ in derived.values())
            share_classes = share_classes.filter(pk__in=among(touched))
        self._cells: dict[ClientProfile | None, list[DifferingCell]] = {}
        self.rows_before: dict[str, DeliveredRow] = {}
        self.rows_after: dict[str, DeliveredRow] = {}
        self._newly_open: set[int] = set()
        for ids in batches(share_classes.values_list("pk", flat=True)):
            for today in delivered(exported_share_classes().filter(pk__in=among(ids))):
                outcomes = derived[today.code].outcomes if today.code in derived else today.outcomes
                self.rows_before[today.code] = today.as_released(self.live)
                then = today._replace(outcomes=outcomes)
                self.rows_after[today.code] = then.as_released(self.coming)
                if self._opens_a_question(today.outcomes, outcomes):
                    self._newly_open.add(today.fund)

    @cached_property
    def for_analysts(self) -> int:
        """The number of live funds that the draft would send to an analyst."""
        return Fund.objects.filter(pk__in=among(self._newly_open)).count()

    def cells(self, client: ClientProfile | None = None) -> list[DifferingCell]:
        if client not in self._cells:
            self._cells[client] = self._compare(client)
        return self._cells[client]

    def _compare(self, client: ClientProfile | None) -> list[DifferingCell]:
        before, after = (
            Release(frozen_taxonomies=frozen_taxonomies(each)) for each in (self.live, self.coming)
        )
        return list(
            differing_cells(
                Delivery(before, client, lambda: self.rows_before),
                Delivery(after, client, lambda: self.rows_after),
            )
        )

    def share_classes_moving(self, client: ClientProfile | None = None) -> int:
        return len({cell.row.code for cell in self.cells(client) if _moves(cell)})

    def by_client(self) -> list[tuple[ClientProfile, int]]:
        return [
            (client, self.share_classes_moving(client)) for client in ClientProfile.objects.all()
        ]

    def totals(self) -> list[ClassChangeTotal]:
        """Count the share classes for each distinct change of class, the commonest first."""
        counts = Counter((c.heading, c.before, c.after, _moves(c)) for c in self.cells())
        return [ClassChangeTotal(*change, count) for change, count in counts.most_common()]

    def warnings(self) -> list[str]:
        gaining = {(c.cell, c.row.answers.get(c.cell)) for c in self.cells() if _moves(c)}
        found: list[str] = []
        for taxonomy in self.drafted.changed:
            live = self.drafted.live.get(taxonomy.key)
            classes = live.rules.classes if live else ()
            settled = (c for c in classes if (str(taxonomy.pk), c.key) not in gaining)
            found += wording_warnings(taxonomy.pk, settled, taxonomy.rules.classes)
        return found

    def notice(self, client: ClientProfile | None = None) -> Iterator[tuple[str, ...]]:
        """Yield the rows of a notice for clients. They name no colleague and no internal reason."""
        day = self.draft.effective_on.isoformat() if self.draft.effective_on else ""
        for cell in self.cells(client):
            row = cell.row
            change = cell.heading, cell.before, cell.after
            yield row.code, row.isin, row.name, *change, day, _explanation(cell)

    def _reworded(self, taxonomy: Taxonomy) -> set[int]:
        """Return the ids of the share classes whose class gets a new name or code."""
        if (live := self.drafted.live.get(taxonomy.key)) is None:
            return set()
        keys = live.outcomes.values_list("category", flat=True).distinct()
        reworded = [key for key in keys if _wordings(live, key) != _wordings(taxonomy, key)]
        return ids_in(live.outcomes.filter(category__in=reworded), "share_class")

    def _opens_a_question(self, before: Outcomes, after: Outcomes) -> bool:
        return any(
            _needs_analyst(after.get(taxonomy.pk, NO_OUTCOME))
            and (
                taxonomy.key not in self.drafted.live
                or not _needs_analyst(before.get(taxonomy.pk, NO_OUTCOME))
            )
            for taxonomy in self.coming
        )


def _wordings(taxonomy: Taxonomy, key: str) -> list[object]:
    answer = taxonomy.rules.follow(key)
    return [(part.name, part.code, part.names) for part in answer.parts] if answer else []


def _needs_analyst(outcome: OutcomeValue) -> bool:
    return outcome.status in UNSETTLED or bool(outcome.conflict)


def _moves(cell: DifferingCell) -> bool:
    """Return whether a cell changes class, and does not merely show a new name or code."""
    assert cell.was and cell.now
    return cell.was.answers.get(cell.cell) != cell.now.answers.get(cell.cell)


def _explanation(cell: DifferingCell) -> str:
    if not _moves(cell):
        return "The class stays the same, under a new name or code."
    if cell.after:
        return "The share class moves to this class under the new methodology."
    if cell.cell in cell.row.ruled:
        return "The taxonomy will no longer apply to the share class."
    return "The share class will be classified again."
