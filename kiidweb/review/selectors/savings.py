"""The work that auto-accept saves, in funds: someone must open a fund if any decision is open."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q

from kiidweb.corpus.models import Fund, Label, Source
from kiidweb.corpus.selectors.labels import open_in
from kiidweb.corpus.selectors.readings import Reader, Stored
from kiidweb.review.selectors.auto_accept import AcceptanceRule, candidates
from kiidweb.review.selectors.waiting import lacking
from kiidweb.taxonomy.models import Taxonomy

SAMPLED_FUNDS = 2000


@dataclass(frozen=True)
class Savings:
    funds: int
    need_nobody: int
    held_back: Mapping[Taxonomy, int]
    """How many of the funds have each taxonomy open, leaving out those whose ruling one is."""

    @property
    def share(self) -> float | None:
        return self.need_nobody / self.funds if self.funds else None

    @property
    def bottleneck(self) -> tuple[Taxonomy, int] | None:
        """The taxonomy that holds back most funds, and how many."""
        taxonomy = max(self.held_back, key=self.held_back.__getitem__, default=None)
        return (
            (taxonomy, self.held_back[taxonomy]) if taxonomy and self.held_back[taxonomy] else None
        )


def savings_so_far() -> Savings:
    """Of the funds that came without all their labels, those that the model alone has finished.

    An audit that agrees with the model takes nothing away from that.
    """
    reader, labels = Reader(), Label.objects.filter(fund=OuterRef("pk"))
    labels = labels.filter(taxonomy__in=reader.taxonomies)
    agreed = Q(event__previous_source=Source.MODEL, event__previous=F("category"))
    by_model = Q(Exists(labels.filter(Q(source=Source.MODEL) | agreed)))
    decided = labels.filter(source=Source.PERSON, event__previous_source__in=["", Source.MODEL])
    needs_someone = lacking(reader.taxonomies) | Q(Exists(decided.exclude(agreed)))
    need_nobody = Fund.objects.filter(by_model & ~needs_someone).count()
    by_key = {taxonomy.key: taxonomy for taxonomy in reader.taxonomies}
    held_back = {
        taxonomy: Fund.objects.filter(
            open_in(taxonomy), *(~open_in(by_key[key]) for key in reader.scheme.above(taxonomy.key))
        ).count()
        for taxonomy in reader.taxonomies
    }
    return Savings(need_nobody + Fund.objects.filter(needs_someone).count(), need_nobody, held_back)


def forecast(precisions: Mapping[Taxonomy, float]) -> Savings:
    """Of the funds that no person has finished, those that these promises would.

    Past a few thousand funds it is worked out on an even sample.
    """
    reader = Reader()
    accepted = Label.objects.filter(fund=OuterRef("pk"), source=Source.MODEL)
    unfinished = Fund.objects.filter(lacking(reader.taxonomies) | Q(Exists(accepted)))
    ids = list(unfinished.order_by("pk").values_list("pk", flat=True))
    sample = ids[:: 1 + len(ids) // SAMPLED_FUNDS]
    answers = {
        fund_id: {pk: r.stored for pk, r in readings.items() if r.stored.source != Source.MODEL}
        for fund_id, readings in reader.of_funds(sample).items()
    }
    rules: dict[int, AcceptanceRule] = {}
    for taxonomy in sorted(precisions, key=lambda each: reader.scheme.order.index(each.key)):
        funds = list(candidates(taxonomy).filter(pk__in=sample))
        for fund_id, key in AcceptanceRule.of(taxonomy, precisions[taxonomy], rules).cleared(funds):
            answers[fund_id][taxonomy.pk] = Stored(key, Source.MODEL)

    need_nobody, held_back = 0, Counter[str]()
    for labels in answers.values():
        readings = reader.read(labels)
        still_open = {key for key, pk in reader.ids.items() if readings[pk].is_open}
        need_nobody += not still_open
        held_back.update(
            key for key in still_open if still_open.isdisjoint(reader.scheme.above(key))
        )
    scale = len(ids) / max(len(sample), 1)
    return Savings(
        len(ids),
        round(scale * need_nobody),
        {taxonomy: round(scale * held_back[taxonomy.key]) for taxonomy in reader.taxonomies},
    )
