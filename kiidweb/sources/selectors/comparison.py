"""The sources of a taxonomy, side by side on the same test funds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from classifier.audit import AuditSample
from classifier.constants import Fold
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.grades import ENOUGH_TO_JUDGE, FEWEST_FOR_A_SCORE
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.base import Opinion, Suggester
from kiidweb.runs.sources.models import SourceKind
from kiidweb.runs.sources.selectors import NOT_SAID, sources_of
from kiidweb.taxonomy.models import Taxonomy


class Answers(NamedTuple):
    """One source's suggestions for the test funds that it was asked about, by fund id."""

    source: Suggester
    opinions: Mapping[int, Opinion | None]


@dataclass(frozen=True)
class SourceScore:
    source: Suggester
    answered: int
    overall: AuditSample
    """The score on all shared funds. A fund that got no class counts as wrong."""
    where_unsure: AuditSample

    @property
    def right_when_answered(self) -> float | None:
        return self.overall.right / self.answered if self.answered else None


@dataclass(frozen=True)
class SourceComparison:
    funds: int
    unsure: int
    """How many of those funds the local model is unsure of."""
    scores: list[SourceScore]
    untested: Sequence[Suggester] = ()
    separate: Sequence["SourceComparison"] = ()
    """For each source with too few funds in common with the rest, a comparison with our model."""

    @property
    def is_firm(self) -> bool:
        return self.funds >= ENOUGH_TO_JUDGE

    @property
    def tables(self) -> list["SourceComparison"]:
        return [each for each in (self, *self.separate) if each.funds]

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self:
        test = set(Fund.objects.filter(fold=Fold.TEST).values_list("pk", flat=True))
        truth = {pk: key for pk, key in ground_truth(taxonomy).items() if pk in test}
        asked = [Answers(source, source.opinions(truth)) for source in sources_of(taxonomy)]
        tested = [answers for answers in asked if answers.opinions]
        small = _too_small_to_join(tested)
        local = [answers for answers in tested if answers.source.kind == SourceKind.MODEL]
        return replace(
            cls._on_shared_funds(taxonomy, truth, [each for each in tested if each not in small]),
            untested=[answers.source for answers in asked if not answers.opinions],
            separate=[cls._on_shared_funds(taxonomy, truth, [*local, each]) for each in small],
        )

    @classmethod
    def _on_shared_funds(
        cls, taxonomy: Taxonomy, truth: Mapping[int, str], sources: Sequence[Answers]
    ) -> Self:
        shared = set(truth).intersection(*(each.opinions for each in sources)) if sources else set()
        fit = active_fit(taxonomy)
        local = suggestions_for(shared, {taxonomy.pk: fit}) if fit else {}
        unsure = {pk for (pk, _), suggested in local.items() if suggested.is_weak}

        scores = []
        for source, opinions in sources:
            given = {pk: opinion.category for pk in shared if (opinion := opinions[pk])}
            wrong = shared - {pk for pk, category in given.items() if category.key == truth[pk]}
            scores.append(
                SourceScore(
                    source,
                    sum(category != NOT_SAID for category in given.values()),
                    AuditSample(len(shared), len(wrong)),
                    AuditSample(len(unsure), len(wrong & unsure)),
                )
            )
        return cls(len(shared), len(unsure), scores)


def _too_small_to_join(sources: Sequence[Answers]) -> list[Answers]:
    """Return the sources that would shrink the set of shared test funds too much.

    The local model and the largest other source are never among them.
    """
    others = [each for each in sources if each.source.kind != SourceKind.MODEL]
    others.sort(key=lambda each: -len(each.opinions))
    shared, small = set(others[0].opinions if others else ()), []
    for answers in others[1:]:
        if len(narrowed := shared & answers.opinions.keys()) < min(len(shared), FEWEST_FOR_A_SCORE):
            small.append(answers)
        else:
            shared = narrowed
    return small
