"""A suggestion as users see it: making one of a model's ranking, and reading the stored ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import NamedTuple, Self

import numpy as np
from django.db.models import IntegerField
from django.db.models.functions import Cast

from classifier.dataset import Probabilities
from kiidweb.core.bulk import among
from kiidweb.corpus.explanations import Explanation
from kiidweb.corpus.models import RULE
from kiidweb.runs.models import Fit, Suggestion
from kiidweb.runs.sources.models import SourceKind
from kiidweb.taxonomy.rules import MAX_CLASSES, Category, Rules

RANKED = 4
WEAK_BELOW = 0.7
SURE_OF_PARENT = 0.85
FAINT = 0.01
"""Added to each heir's share before a split class's share is divided, to damp random noise."""

Ranking = list[tuple[str, float]]
"""Class keys with their probabilities, the likeliest first."""


class ScoredClass(NamedTuple):
    category: Category
    confidence: float


@dataclass(frozen=True)
class Suggested:
    category: Category
    confidence: float
    runners_up: list[ScoredClass]
    from_definition: bool
    """Whether its class has too few labels, so that it rests on what the class means."""
    parent: ScoredClass | None = None
    """The parent class, if the model is sure of it and unsure only between its children."""
    from_split: bool = False
    """Whether it comes from a class that has since been split, so that its accuracy is unknown."""
    ruled_by: int | None = None
    """The id of the taxonomy whose answer rules this one out. The category is then the rule's."""
    saw_label: bool = False
    """Whether its model learned the fund's label, so that agreeing with it proves nothing."""
    by_table: Explanation | None = None
    """Set where a rule or a category table gives the class, and no model."""
    rests_on: tuple[int, ...] = ()
    """The ids of the taxonomies whose suggestions that table has read."""
    from_samples: bool = False
    """Whether, beside the definition, the model learned the class from invented funds."""

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        fit: Fit,
        *,
        from_definition: bool = False,
        split: Category | None = None,
    ) -> Self | None:
        """Turn a model's ranking into a suggestion in today's classes, or None if none is left.

        Merged classes add up. Dropped ones are left out without making the rest any surer. If a
        merge that the model learned is undone, its classes get equal parts. A fund whose label is a
        `split` class is given one of its heirs.
        """
        rules = fit.taxonomy.rules
        shares: dict[Category, float] = defaultdict(float)
        for key, share in ranking:
            keys = (*fit.unmerged.get(key, ()), key)
            parts = dict.fromkeys(filter(None, map(rules.follow, keys)))
            for category in (part for part in parts if not part.dropped):
                shares[category] += share / len(parts)
        if split:
            shares = {heir: shares[heir] for heir in _successors(rules, split)}
            shares[split] = max(1 - sum(shares.values()), 0)
        own = dict(shares)
        for old in [category for category in shares if not category.is_live]:
            _divide_among_heirs(shares, old, _successors(rules, old))
        if not shares:
            return None
        likeliest = sorted(shares, key=shares.__getitem__, reverse=True)[:RANKED]
        best, *others = (ScoredClass(c, min(round(shares[c], 4), 1.0)) for c in likeliest)
        return cls(
            *best,
            others,
            from_definition,
            parent=None if from_definition else _sure_parent(rules, best, shares),
            from_split=shares[best.category] - own.get(best.category, 0) > FAINT,
            from_samples=best.category.key in fit.learned_from_samples,
        )

    @property
    def choices(self) -> list[ScoredClass]:
        return [ScoredClass(self.category, self.confidence), *self.runners_up]

    @property
    def ranking(self) -> Ranking:
        return [(category.key, confidence) for category, confidence in self.choices]

    def among(self, choices: Sequence[ScoredClass]) -> Self:
        """With only some of its choices, the first as the suggestion. None gets any surer."""
        (category, confidence), *others = choices
        parent = self.parent if category is self.category else None
        return replace(
            self, category=category, confidence=confidence, runners_up=others, parent=parent
        )

    def rolled_up(self, rules: Rules, level: int | None) -> Self:
        """Return the suggestion at a higher level, adding up runners-up that have the same
        ancestor.
        """
        if not level:
            return self
        above = rules.roll_up(self.category, level)
        others = (c for c in self.runners_up if rules.roll_up(c.category, level) == above)
        confidence = min(round(self.confidence + sum(c.confidence for c in others), 4), 1.0)
        return replace(self, category=above, confidence=confidence, runners_up=[], parent=None)

    @property
    def source(self) -> str:
        if self.by_table:
            return RULE
        return (SourceKind.DEFINITION if self.from_definition else SourceKind.MODEL).value

    @property
    def basis(self) -> str:
        """What the suggestion rests on in place of labels. It is blank if it rests on labels."""
        if not self.from_definition:
            return ""
        return "from samples and its definition" if self.from_samples else "from its definition"

    @property
    def is_weak(self) -> bool:
        """Too unsure to be confirmed without a second look."""
        return self.from_definition or self.confidence < WEAK_BELOW


def _successors(rules: Rules, answer: Category) -> list[Category]:
    """The answers that can be given in place of one with a split class."""
    choices = product(*map(rules.heirs, answer.parts))
    return list(dict.fromkeys(map(rules.combine, islice(choices, MAX_CLASSES))))


def _divide_among_heirs(
    shares: dict[Category, float], old: Category, heirs: list[Category]
) -> None:
    weights = [shares.get(heir, 0) + FAINT for heir in heirs]
    share = shares.pop(old)
    for heir, weight in zip(heirs, weights, strict=True):
        shares[heir] = shares.get(heir, 0) + share * weight / sum(weights)


def _sure_parent(
    rules: Rules, best: ScoredClass, shares: Mapping[Category, float]
) -> ScoredClass | None:
    if best.confidence >= WEAK_BELOW or rules.levels == 1 or rules.multiple:
        return None
    for parent in reversed(rules.path(best.category)):
        within = sum(share for c, share in shares.items() if rules.is_within(c, parent))
        if within >= SURE_OF_PARENT:
            return ScoredClass(parent, min(round(within, 4), 1.0))
    return None


def rank(classes: Sequence[str], probabilities: Probabilities) -> list[Ranking]:
    """Each row's likeliest classes, without those that the model never learned."""
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :RANKED]
    shares = np.take_along_axis(probabilities, best, axis=1).astype(float)
    keys = np.array(classes, dtype=object)[best]
    pairs = list(zip(keys.ravel().tolist(), shares.round(4).ravel().tolist(), strict=True))
    width, learned = best.shape[1], (shares > 0).sum(axis=1).tolist()
    return [pairs[row * width : row * width + count] for row, count in enumerate(learned)]


def suggestions_for(
    fund_ids: Iterable[int], fits: Mapping[int, Fit], *, with_runners_up: bool = True
) -> dict[tuple[int, int], Suggested]:
    """Return the stored suggestions of the active `fits`, by fund id and taxonomy id.

    These are the models' own, whether or not a taxonomy applies: see `ruled_suggestions`.
    """
    taxonomies = {fit.pk: fit.taxonomy for fit in fits.values()}
    rules = {pk: taxonomy.rules for pk, taxonomy in taxonomies.items()}
    from_samples = {fit.pk: fit.learned_from_samples for fit in fits.values()}
    # Read the flags as integers, because Django's conversion of each Boolean is slow.
    flags = (Cast(flag, IntegerField()) for flag in ("from_definition", "from_split", "saw_label"))
    rows = Suggestion.objects.filter(fund__in=among(fund_ids), fit__in=taxonomies).values_list(
        "fund", "fit", "category", "confidence", *flags, *["runners_up"] * with_runners_up
    )
    return {
        (fund_id, taxonomies[fit_id].pk): suggested
        for fund_id, fit_id, *stored in rows
        if (suggested := _as_stored(rules[fit_id], from_samples[fit_id], *stored))
    }


def _as_stored(
    rules: Rules,
    learned_from_samples: frozenset[str],
    key: str,
    confidence: float,
    from_definition: int,
    from_split: int,
    saw_label: int,
    runners_up: Sequence[tuple[str, float]] = (),
) -> Suggested | None:
    """Build a suggestion from its stored row, or return None if its class has just been retired."""
    category = rules.resolve(key)
    if category is None or not category.is_live:
        return None
    others = [ScoredClass(c, share) for other, share in runners_up if (c := rules.resolve(other))]
    best = ScoredClass(category, confidence)
    return Suggested(
        *best,
        others,
        bool(from_definition),
        parent=None if from_definition else _sure_parent(rules, best, dict([best, *others])),
        from_split=bool(from_split),
        saw_label=bool(saw_label),
        from_samples=key in learned_from_samples,
    )
