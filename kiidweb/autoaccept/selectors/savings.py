"""The work that auto-accept saves. A fund counts as saved only if no question on it is open."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q

from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule, candidates
from kiidweb.core.bulk import ids_in
from kiidweb.corpus.models import RULE, Fund, Label, LabelEvent, Outcome, Source
from kiidweb.corpus.selectors.outcomes import open_fund_ids
from kiidweb.corpus.selectors.readings import Reader, Stored
from kiidweb.review.selectors.waiting import lacking
from kiidweb.taxonomy.models import Taxonomy

SAMPLED_FUNDS = 2000


@dataclass(frozen=True)
class Savings:
    funds: int
    need_nobody: int
    held_back: Mapping[Taxonomy, int]
    """How many funds each taxonomy keeps open, except those that wait for a ruling taxonomy."""

    @property
    def share(self) -> float | None:
        return self.need_nobody / self.funds if self.funds else None

    @property
    def bottleneck(self) -> tuple[Taxonomy, int] | None:
        """The taxonomy that keeps the most funds open, and their number."""
        taxonomy = max(self.held_back, key=self.held_back.__getitem__, default=None)
        return (
            (taxonomy, self.held_back[taxonomy]) if taxonomy and self.held_back[taxonomy] else None
        )


def savings_so_far(still_open: Mapping[str, set[int]] | None = None) -> Savings:
    """Of the funds that came without all their labels, those that rules and the model finished.

    An audit that agrees with the model takes nothing away from that. `still_open` is the
    result of `open_fund_ids` for all live funds, where the caller already has it.
    """
    reader, live = Reader(), ids_in(Fund.objects.all())
    labels = Label.objects.filter(taxonomy__in=reader.taxonomies)
    agreeing = LabelEvent.every.filter(previous_source=Source.MODEL, previous=F("category"))
    by_model = ids_in(labels.filter(Q(source=Source.MODEL) | Q(event__in=agreeing)), "fund")
    if reader.has_rules:
        # What merely follows from a category that came in a file is no work saved.
        ruled = Outcome.objects.filter(source=RULE, is_decision=False).exclude(rule="")
        by_model |= ids_in(ruled, "fund")
    decided = labels.filter(source=Source.PERSON, event__previous_source__in=["", Source.MODEL])
    still_open = still_open or open_fund_ids(reader.taxonomies, Fund.objects.all())
    need_someone = ids_in(decided.exclude(event__in=agreeing), "fund").union(*still_open.values())
    held_back = {
        t: len(still_open[t.key].difference(*map(still_open.__getitem__, _awaited(reader, t.key))))
        for t in reader.taxonomies
    }
    funds = live & (by_model | need_someone)
    return Savings(len(funds), len(funds - need_someone), held_back)


def _awaited(reader: Reader, key: str) -> set[str]:
    """Return the taxonomies that must be answered before this one counts as holding a fund back."""
    return {*reader.scheme.above(key), *reader.scheme.rules[key].category_columns}


def forecast(precisions: Mapping[Taxonomy, float]) -> Savings:
    """Estimate how many unfinished funds auto-accept would finish at these target precisions.

    Past a few thousand funds it is worked out on an even sample.
    """
    reader = Reader()
    accepted = Label.objects.filter(fund=OuterRef("pk"), source=Source.MODEL)
    unfinished = Fund.objects.filter(lacking(reader.taxonomies) | Q(Exists(accepted)))
    ids = list(unfinished.order_by("pk").values_list("pk", flat=True))
    sample = ids[:: 1 + len(ids) // SAMPLED_FUNDS]
    answers = {
        fund_id: {pk: Stored() for pk, r in readings.items() if r.stored.source == Source.MODEL}
        for fund_id, readings in reader.of_funds(sample).items()
    }
    rules: dict[int, AcceptanceRule] = {}
    for taxonomy in sorted(precisions, key=lambda each: reader.scheme.order.index(each.key)):
        funds = list(candidates(taxonomy).filter(pk__in=sample))
        for fund_id, key in AcceptanceRule.of(taxonomy, precisions[taxonomy], rules).cleared(funds):
            answers[fund_id][taxonomy.pk] = Stored(key, Source.MODEL)

    need_nobody, held_back = 0, Counter[str]()
    for readings in reader.of_funds(sample, answers).values():
        still_open = {key for key, pk in reader.ids.items() if readings[pk].is_open}
        need_nobody += not still_open
        held_back.update(key for key in still_open if still_open.isdisjoint(_awaited(reader, key)))
    scale = len(ids) / max(len(sample), 1)
    return Savings(
        len(ids),
        round(scale * need_nobody),
        {taxonomy: round(scale * held_back[taxonomy.key]) for taxonomy in reader.taxonomies},
    )
