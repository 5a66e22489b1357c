"""Deciding which suggestions are safe to accept unseen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from django.db.models import Exists, OuterRef, QuerySet

from classifier.auto_accept import Thresholds, fit_thresholds
from classifier.familiarity import Familiarity
from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Fund, Source
from kiidweb.corpus.selectors.conditions import ruled_out
from kiidweb.corpus.selectors.labels import closed_to, trusted
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.review.selectors.waiting import policy_of
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fit, current_held_out
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.models import Taxonomy

SAMPLED_FUNDS = 4000


@dataclass(frozen=True)
class AcceptanceRule:
    """A taxonomy's active model, held to a precision. With no model to judge, it clears nothing."""

    taxonomy: Taxonomy
    fit: Fit | None = None
    thresholds: Thresholds | None = None
    familiarity: Familiarity | None = None
    classes: tuple[str, ...] = ()
    """The keys that `thresholds` has a bar for: of classes, or of combinations."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, precision: float | None = None) -> Self:
        """At the precision given, or else the one set, whether or not auto-accept is on."""
        fit, held_out = active_fit(taxonomy), current_held_out(taxonomy)
        if fit is None or not held_out:
            return cls(taxonomy)
        precision = precision or policy_of(taxonomy).precision
        thresholds = fit_thresholds(
            held_out.probabilities, held_out.truth, held_out.groups, precision
        )
        familiarity = _familiarity(fit, fit.labels_digest, fit.texts_digest)
        return cls(taxonomy, fit, thresholds, familiarity, held_out.classes)

    @property
    def bars(self) -> list[tuple[str, float | None]]:
        """Each class's name, and how sure the model must be of it; None for never."""
        least = self.thresholds.by_class.tolist() if self.thresholds else []
        pairs = zip(self.taxonomy.rules.answers(self.classes), least, strict=False)
        return [(category.name, bar if bar <= 1 else None) for category, bar in pairs]

    def clears(self, suggested: Suggested | None, *, name: str, policy: str, language: str) -> bool:
        if not (suggested and self.fit and self.thresholds and self.familiarity):
            return False
        rules, category = self.taxonomy.rules, suggested.category
        return (
            not (suggested.from_definition or suggested.from_split)
            and category.key in self.classes
            and bool(
                suggested.confidence >= self.thresholds.by_class[self.classes.index(category.key)]
            )
            and (language in self.fit.languages or not self.fit.languages)
            and not rules.flags(f"{name}\n{policy}", category.key)
            and self.familiarity.covers(policy)
        )

    def cleared(self, funds: Sequence[tuple[int, str, int]]) -> Iterator[tuple[int, str]]:
        """The id and class key of each fund that it clears, of those that `candidates` gave."""
        for batch in batches(funds) if self.fit else ():
            assert self.fit is not None
            ids, names, documents = zip(*batch, strict=True)
            texts = read_texts(names, documents)
            found = suggestions_for(ids, {self.taxonomy.pk: self.fit})
            for pk, name, policy, language in zip(
                ids, names, texts.policies, texts.languages, strict=True
            ):
                suggested = found.get((pk, self.taxonomy.pk))
                if suggested and self.clears(
                    suggested, name=name, policy=policy, language=language
                ):
                    yield pk, suggested.category.key


def candidates(taxonomy: Taxonomy) -> QuerySet[Fund, tuple[int, str, int]]:
    """The id, name and document id of each fund to which it applies, with no person's answer."""
    decided = closed_to(taxonomy, Source.MODEL).filter(fund=OuterRef("pk"))
    return (
        Fund.objects.filter(~Exists(decided), ~ruled_out(taxonomy))
        .order_by("pk")
        .values_list("pk", "name", text_of("policy"))
    )


@dataclass(frozen=True)
class Preview:
    rule: AcceptanceRule
    waiting: int
    share: float | None
    """Of the waiting funds, how many it would clear. Past a few thousand, from an even sample."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, precision: float) -> Self:
        rule, funds = AcceptanceRule.of(taxonomy, precision), list(candidates(taxonomy))
        sample = funds[:: 1 + len(funds) // SAMPLED_FUNDS]
        share = len(list(rule.cleared(sample))) / len(sample) if sample else None
        return cls(rule, len(funds), share)


@lru_cache(maxsize=16)
def _familiarity(fit: Fit, *digests: str) -> Familiarity:
    labelled = Fund.objects.filter(Exists(trusted(fit.taxonomy).filter(fund=OuterRef("pk"))))
    rows = list(labelled.order_by("pk").values_list("name", text_of("policy"), "group"))
    names, documents, groups = zip(*rows[:: 1 + len(rows) // SAMPLED_FUNDS], strict=True)
    return Familiarity.of(read_texts(names, documents).policies, groups)
