"""The work that auto-accept saves. A fund counts as saved only if no question on it is open."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from kiidweb.autoaccept.selectors.acceptance import (
    AcceptanceRule,
    left_to_the_model,
    read_candidates,
)
from kiidweb.core.coded_columns import Mask
from kiidweb.corpus.census.columns import LabelFacts
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.models import RULE, Source
from kiidweb.corpus.selectors.readings import Reader, Stored
from kiidweb.review.selectors.waiting_counts import lacking_funds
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


def savings_so_far() -> Savings:
    """Of the funds that came without all their labels, those that rules and the model finished.

    An audit that agrees with the model takes nothing away from that.
    """
    reader, census = Reader(), Census()
    labels = [census.labels(taxonomy) for taxonomy in reader.taxonomies]
    by_model = census.any_of(each.where(_is_the_models) for each in labels)
    automatic = by_model | _answered_by_a_rule(reader, census)
    still_open = {taxonomy.key: census.open_in(taxonomy) for taxonomy in reader.taxonomies}
    decided = (each.where(_took_an_analyst) for each in labels)
    need_someone = census.any_of([*decided, *still_open.values()])
    held_back = {}
    for taxonomy in reader.taxonomies:
        waits_above = census.any_of(still_open[key] for key in _awaited(reader, taxonomy.key))
        held_back[taxonomy] = how_many(still_open[taxonomy.key] & ~waits_above)
    funds = census.live & (automatic | need_someone)
    return Savings(how_many(funds), how_many(funds & ~need_someone), held_back)


def _answered_by_a_rule(reader: Reader, census: Census) -> Mask:
    """What merely follows from a category that came in a file is no work saved, and is left out."""
    return census.any_of(
        outcomes.where(lambda o: o.source == RULE and o.matches_a_rule and not o.is_decision)
        for outcomes in map(census.outcomes, reader.taxonomies if reader.has_rules else ())
    )


def _is_the_models(label: LabelFacts) -> bool:
    """Whether the model gave the label, or someone only agreed with the model's."""
    agrees = label.previous_source == Source.MODEL and label.repeats_previous
    return label.source == Source.MODEL or agrees


def _took_an_analyst(label: LabelFacts) -> bool:
    is_first = label.source == Source.PERSON and label.previous_source in ("", Source.MODEL)
    return is_first and not _is_the_models(label)


def _awaited(reader: Reader, key: str) -> set[str]:
    """Return the taxonomies that must be answered before this one counts as holding a fund back."""
    return {*reader.scheme.above(key), *reader.scheme.rules[key].category_columns}


def forecast(precisions: Mapping[Taxonomy, float]) -> Savings:
    """Estimate how many funds would need no analyst at these target precisions.

    The funds that people or files finished are left out, and those that rules finished count.
    Past a few thousand funds it is worked out on an even sample.
    """
    reader, census = Reader(), Census()
    labels = [census.labels(taxonomy) for taxonomy in reader.taxonomies]
    accepted = census.any_of(each.where(lambda own: own.source == Source.MODEL) for each in labels)
    unfinished = lacking_funds(census, reader.taxonomies) | (accepted & census.live)
    decided = census.any_of(each.where(_took_an_analyst) for each in labels)
    finished_by_rules = how_many(
        census.live & _answered_by_a_rule(reader, census) & ~unfinished & ~decided
    )
    [ids] = unfinished.nonzero()
    sample = ids[:: 1 + len(ids) // SAMPLED_FUNDS].tolist()
    answers = {
        fund_id: {pk: Stored() for pk, r in readings.items() if r.stored.source == Source.MODEL}
        for fund_id, readings in reader.of_funds(sample).items()
    }
    rules: dict[int, AcceptanceRule] = {}
    for taxonomy in sorted(precisions, key=lambda each: reader.scheme.order.index(each.key)):
        is_left = left_to_the_model(census, taxonomy)
        funds = read_candidates(pk for pk in sample if is_left[pk])
        for fund_id, key in AcceptanceRule.of(taxonomy, precisions[taxonomy], rules).cleared(funds):
            answers[fund_id][taxonomy.pk] = Stored(key, Source.MODEL)

    need_nobody, held_back = 0, Counter[str]()
    for readings in reader.of_funds(sample, answers).values():
        still_open = {key for key, pk in reader.ids.items() if readings[pk].is_open}
        need_nobody += not still_open
        held_back.update(key for key in still_open if still_open.isdisjoint(_awaited(reader, key)))
    scale = len(ids) / max(len(sample), 1)
    return Savings(
        finished_by_rules + len(ids),
        finished_by_rules + round(scale * need_nobody),
        {taxonomy: round(scale * held_back[taxonomy.key]) for taxonomy in reader.taxonomies},
    )
