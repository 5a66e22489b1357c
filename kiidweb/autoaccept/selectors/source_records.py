"""Auto-accepting a language model's or an external source's suggestions, by its own accuracy."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.auto_accept import fit_thresholds
from classifier.constants import BY_TEXT
from classifier.folds import IN_TEST, NO_HOUSE, house_family
from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule, CandidateFund
from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import ground_truth, trusted
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.base import Opinion
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.runs.sources.selectors import (
    NOT_SAID,
    StoredSource,
    other_opinions,
    standing_answers,
)
from kiidweb.taxonomy.models import Taxonomy

FEWEST_IN_A_LANGUAGE = 20
SURE = 0.9
"""The confidence assumed for every answer, since these sources state none of their own."""


@dataclass(frozen=True)
class SourceRecord:
    """How accurate a source was on the labelled funds that the local model would not accept.

    Those are the hard funds, and the only kind for which the source's answer would be accepted.
    """

    source: SuggestionSource
    checked: int
    right: int
    classes: frozenset[str] = frozenset()
    """The keys of the classes in which the source meets the target precision."""
    languages: frozenset[str] = frozenset()

    @classmethod
    def of(cls, source: SuggestionSource, rule: AcceptanceRule, precision: float) -> Self:
        truth = ground_truth(source.taxonomy)
        asked = standing_answers().filter(source=source).values("fund")
        labelled = trusted(source.taxonomy).filter(fund__in=asked).values("fund")
        funds = Fund.objects.filter(pk__in=labelled).order_by("pk")
        rows = list(map(CandidateFund._make, funds.values_list("pk", "name", text_of("policy"))))
        easy = dict(rule.cleared(rows))
        house_of = {
            pk: (group, house) for pk, group, house in funds.values_list("pk", "group", "house")
        }
        hard = [fund for fund in rows if fund.id in truth and fund.id not in easy]
        said = list(_undisputed(source, rule, hard))
        if not said:
            return cls(source, 0, 0)

        keys = sorted({key for pk, opinion, _ in said for key in (opinion.category.key, truth[pk])})
        given = np.array([keys.index(opinion.category.key) for _, opinion, _ in said])
        true = np.array([keys.index(truth[pk]) for pk, *_ in said])
        houses = np.unique([_house(*house_of[pk]) for pk, *_ in said], return_inverse=True)[1]
        thresholds = fit_thresholds(
            SURE * np.eye(len(keys))[given], true, houses, precision
        ).by_class
        languages = Counter(language for *_, language in said)
        return cls(
            source,
            len(said),
            int((given == true).sum()),
            frozenset(
                key for key, threshold in zip(keys, thresholds, strict=True) if threshold <= SURE
            ),
            frozenset(code for code, funds in languages.items() if funds >= FEWEST_IN_A_LANGUAGE),
        )

    @property
    def class_names(self) -> list[str]:
        return sorted(map(self.source.taxonomy.rules.name_of, self.classes))


def cleared_by_sources(
    rule: AcceptanceRule, precision: float, funds: Sequence[CandidateFund]
) -> dict[int, Opinion]:
    """Return the sources' opinions that can be accepted, by fund id, for funds the model left."""
    cleared = {}
    for source in rule.taxonomy.sources.filter(may_be_accepted=True):
        record = SourceRecord.of(source, rule, precision)
        safe = _free_of_conditions(rule.taxonomy) if record.classes else set()
        for pk, opinion, language in _undisputed(source, rule, [f for f in funds if f.id in safe]):
            if opinion.category.key in record.classes and language in record.languages:
                cleared[pk] = opinion
    return cleared


def _house(group: str, house: str) -> str:
    """Return a key that is equal for related houses, and for all funds with no known house."""
    if group.startswith((BY_TEXT, NO_HOUSE)):
        return house_family(house)
    return group.removesuffix(IN_TEST)


def _free_of_conditions(taxonomy: Taxonomy) -> set[int]:
    """Return the funds to which the taxonomy surely applies, and that have no dependent label."""
    reader, funds = Reader(), Fund.objects.all()
    for other in reader.taxonomies:
        if taxonomy.key in reader.scheme.conditions[other.key]:
            funds = funds.exclude(pk__in=trusted(other).values("fund"))
    return {
        pk
        for batch in batches(funds.values_list("pk", flat=True))
        for pk, readings in reader.of_funds(batch).items()
        if readings[taxonomy.pk].applies
    }


def _undisputed(
    source: SuggestionSource, rule: AcceptanceRule, funds: Collection[CandidateFund]
) -> Iterator[tuple[int, Opinion, str]]:
    """Yield a source's answers that no keyword, other source or confident model disputes.

    Each comes with its fund's id and language.
    """
    taxonomy = rule.taxonomy
    for batch in batches(funds):
        ids, names, documents = zip(*batch, strict=True)
        texts, others = read_texts(names, documents), other_opinions(ids, [taxonomy])
        opinions = StoredSource(source).opinions(ids)
        local = suggestions_for(ids, {taxonomy.pk: rule.fit} if rule.fit else {})
        for pk, name, text, language in zip(
            ids, names, texts.policies, texts.languages, strict=True
        ):
            if (opinion := opinions.get(pk)) and opinion.category != NOT_SAID:
                said = {other.category for other in others.get((pk, taxonomy.pk), ())}
                if (suggested := local.get((pk, taxonomy.pk))) and not suggested.is_weak:
                    said.add(suggested.category)
                flags = taxonomy.rules.flags(f"{name}\n{text}", opinion.category.key)
                if said == {opinion.category} and not flags:
                    yield pk, opinion, language
