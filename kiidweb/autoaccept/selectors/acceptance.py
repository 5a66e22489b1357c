"""Deciding which suggestions are safe to accept without review."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from classifier.auto_accept import FEWEST_HOUSES, Thresholds, fit_thresholds
from classifier.dataset import Indices, Mask, Texts
from classifier.held_out import HeldOut
from classifier.several import is_learned
from kiidweb.autoaccept.familiarities import familiarity_of
from kiidweb.autoaccept.selectors.policies import policy_of
from kiidweb.autoaccept.selectors.track_record import on_other_houses
from kiidweb.core.bulk import among, batches
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import RULE, Document, Fund, Source, Status
from kiidweb.corpus.precedence import may_replace
from kiidweb.corpus.selectors.labels import readable, trusted
from kiidweb.corpus.selectors.outcomes import fund_outcomes
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.first_model import first_model_is_coming
from kiidweb.runs.selectors.fits import active_fit, current_held_out
from kiidweb.runs.selectors.outputs import linear_part
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.models import Taxonomy

SAMPLED_FUNDS = 4000

NO_MODEL = "There is no model yet, or too few labels to judge it by."
STILL_TRAINING = "The first model is still being trained. Look again when that job is done."
DECIDED_BY_RULES = "Rules or a category table decide this taxonomy, so it needs no model."
NO_HOUSES = (
    "The model has not been tested on other houses, so its accuracy on a new house is unknown. A "
    f"test needs funds of at least six unrelated houses, {FEWEST_HOUSES} of them with labels. "
    "Import funds of more houses, with a column that names each fund’s house."
)
NO_PROOF = (
    "{judged:,} labelled funds of {houses:,} houses are not yet enough to show that the model is "
    "{percent:g}% right on a new house."
)


class CandidateFund(NamedTuple):
    """A fund whose suggestion may be accepted."""

    id: int
    name: str
    document: int


@dataclass(frozen=True)
class AcceptanceRule:
    """Decides which of a taxonomy's suggestions can be accepted at a target precision."""

    taxonomy: Taxonomy
    reader: Reader
    fit: Fit | None = None
    record: HeldOut | None = None
    """The held-out predictions, with their labels, from which the thresholds were set."""
    thresholds: Thresholds | None = None
    why_not: str = ""
    """Why nothing is accepted, or blank if anything is."""
    ruling: Mapping[str, Self] = field(default_factory=dict)
    """The acceptance rules of the taxonomies in this one's conditions, by taxonomy key."""

    @classmethod
    def of(
        cls,
        taxonomy: Taxonomy,
        precision: float | None = None,
        known: dict[int, Self] | None = None,
    ) -> Self:
        """Build the rule for this precision or the stored one, even if auto-accept is off.

        `known` caches the rules by taxonomy id, so that a ruling taxonomy's is built only once.
        """
        known, reader = {} if known is None else known, Reader()
        above = reader.scheme.conditions.get(taxonomy.key, {})
        ruling = {
            other.key: known.get(other.pk) or cls.of(other, known=known)
            for other in reader.taxonomies
            if other.key in above
        }
        rule = cls(taxonomy, reader, active_fit(taxonomy), ruling=ruling)
        known[taxonomy.pk] = rule._tested(precision or policy_of(taxonomy).precision)
        return known[taxonomy.pk]

    @property
    def stands_alone(self) -> bool:
        """Whether the taxonomy has no condition, and is in no other taxonomy's condition."""
        conditions = self.reader.scheme.conditions.values()
        return not (self.ruling or any(self.taxonomy.key in each for each in conditions))

    @property
    def class_thresholds(self) -> list[tuple[str, float | None]]:
        """Each class's name with the confidence that it needs, or None if it is never accepted."""
        return [
            (category.name, threshold if threshold <= 1 else None)
            for key, threshold in self._thresholds_by_key.items()
            if (category := self.taxonomy.rules.resolve(key))
        ]

    def clears(self, suggestions: Sequence[Suggested | None], texts: Texts) -> list[bool]:
        """Return whether each suggestion is safe to accept, assuming that the taxonomy applies."""
        fit, thresholds, rules = self.fit, self._thresholds_by_key, self.taxonomy.rules
        if fit is None or self.why_not:
            return [False] * len(texts)
        familiarity = familiarity_of(fit)
        rows = [
            row
            for row, s in enumerate(suggestions)
            if s and not (s.from_definition or s.from_split or s.ruled_by or s.by_table)
            if s.confidence >= thresholds.get(s.category.key, np.inf)
            and (texts.languages[row] in fit.languages or not fit.languages)
            and not rules.flags(f"{texts.names[row]}\n{texts.policies[row]}", s.category.key)
            and familiarity.covers(texts.policies[row])
        ]
        cleared = np.zeros(len(texts), dtype=bool)
        cleared[rows] = ~_seem_unstated(fit, texts.take(rows))
        return list(map(bool, cleared))

    def cleared(self, funds: Sequence[CandidateFund]) -> Iterator[tuple[int, str]]:
        """Yield the id and class key of each of these funds that is safe to accept."""
        for batch in () if self.why_not else batches(funds):
            ids, names, documents = zip(*batch, strict=True)
            yield from self._cleared(ids, read_texts(names, documents)).items()

    def _cleared(self, ids: Sequence[int], texts: Texts) -> dict[int, str]:
        fits = {self.taxonomy.pk: self.fit} if self.fit else {}
        found = suggestions_for(ids, fits, with_runners_up=False)
        suggestions = [found.get((pk, self.taxonomy.pk)) for pk in ids]
        verdicts = zip(ids, suggestions, self.clears(suggestions, texts), strict=True)
        cleared = {pk: s.category.key for pk, s, is_safe in verdicts if s and is_safe}
        for key, rule in self.ruling.items():
            settled = rule._settled(ids, texts)
            cleared = {
                pk: own
                for pk, own in cleared.items()
                if self._meets(self.taxonomy.key, key, settled.get(pk))
            }
        # If a person gave a class in a dependent taxonomy, that taxonomy applies, so an answer that
        # would rule it out is not accepted.
        for other in self.reader.taxonomies:
            if self.taxonomy.key in self.reader.scheme.conditions[other.key]:
                for pk in trusted(other).filter(fund__in=cleared).values_list("fund", flat=True):
                    if self._meets(other.key, self.taxonomy.key, cleared[pk]) is False:
                        del cleared[pk]
        return cleared

    def _settled(self, ids: Sequence[int], texts: Texts) -> dict[int, str]:
        """Return the class keys that are already decided or would be accepted, by fund id."""
        given = dict(readable(self.taxonomy).filter(fund__in=ids).values_list("fund", "category"))
        given = {pk: key for pk, key in given.items() if key}
        by_rule = fund_outcomes(self.taxonomy).filter(source=RULE, status=Status.DECIDED)
        given |= dict(by_rule.filter(fund__in=ids).values_list("fund", "category"))
        rows = [row for row, pk in enumerate(ids) if pk not in given]
        if policy_of(self.taxonomy).is_paused:
            return given
        return given | self._cleared([ids[row] for row in rows], texts.take(rows))

    def _meets(self, key: str, ruling: str, answer: str | None) -> bool | None:
        scheme = self.reader.scheme
        return scheme.meets(key, ruling, scheme.rules[ruling].resolve(answer))

    @property
    def _thresholds_by_key(self) -> dict[str, float]:
        if self.record is None or self.thresholds is None:
            return {}
        return dict(zip(self.record.classes, self.thresholds.by_class.tolist(), strict=True))

    def _tested(self, precision: float) -> Self:
        if not (held_out := current_held_out(self.taxonomy)):
            return replace(self, why_not=_why_no_model(self.taxonomy))
        record = on_other_houses(held_out)
        if (houses := len(np.unique(record.groups))) < FEWEST_HOUSES:
            return replace(self, record=record, why_not=NO_HOUSES)
        thresholds = fit_thresholds(
            record.probabilities,
            record.truth,
            record.groups,
            precision,
            without_any_class=self.stands_alone,
            wrongly_ruled=self._wrongly_ruled(record.ids),
        )
        no_proof = NO_PROOF.format(judged=len(record), houses=houses, percent=100 * precision)
        why_not = "" if thresholds.cleared else no_proof
        return replace(self, record=record, thresholds=thresholds, why_not=why_not)

    def _wrongly_ruled(self, ids: Indices) -> Mask:
        """Return which of these funds an accepted answer in another taxonomy would rule out."""
        wrong = np.zeros(len(ids), dtype=bool)
        for key, rule in self.ruling.items():
            if (record := rule.record) is not None and rule.thresholds:
                fails = [self._meets(self.taxonomy.key, key, c) is False for c in record.classes]
                accepted = rule.thresholds.clears(record.predicted, record.confidence)
                wrong |= np.isin(ids, record.ids[accepted & np.take(fails, record.predicted)])
        return wrong


def clear_texts(
    texts: Texts, suggestions: Mapping[Taxonomy, Sequence[Suggested | None]]
) -> dict[Taxonomy, list[bool]]:
    """Return which of `classify`'s answers auto-accept would take. A paused taxonomy takes none.

    An answer from a condition or a table is accepted if the answers that it rests on are. An answer
    in a dependent taxonomy is accepted only if the ruling answers are too.
    """
    known: dict[int, AcceptanceRule] = {}
    cleared: dict[int, list[bool]] = {}
    by_key = {taxonomy.key: taxonomy for taxonomy in suggestions}
    for taxonomy in (by_key[key] for key in Reader(list(suggestions)).scheme.order):
        rule, column = AcceptanceRule.of(taxonomy, known=known), suggestions[taxonomy]
        own, is_paused = rule.clears(column, texts), policy_of(taxonomy).is_paused
        above = [cleared[other.taxonomy.pk] for other in rule.ruling.values()]
        by_model = [is_safe and not is_paused for is_safe in own]
        cleared[taxonomy.pk] = [
            cleared[s.ruled_by][row]
            if s and s.ruled_by
            else all(ruling[row] for ruling in above)
            and (
                all(pk in cleared and cleared[pk][row] for pk in s.rests_on)
                if s and s.by_table
                else by_model[row]
            )
            for row, s in enumerate(column)
        ]
    return {taxonomy: cleared[taxonomy.pk] for taxonomy in suggestions}


def _why_no_model(taxonomy: Taxonomy) -> str:
    if first_model_is_coming(taxonomy):
        return STILL_TRAINING
    return DECIDED_BY_RULES if taxonomy.rules.needs_no_model else NO_MODEL


def _seem_unstated(fit: Fit, texts: Texts) -> Mask:
    model = linear_part(fit.run)
    for name in model.unstated_heads if model and texts else ():
        if model and is_learned(fit.taxonomy.key, [name]):
            return model.seems_unstated(name, texts)
    return np.zeros(len(texts), dtype=bool)


def left_to_the_model(census: Census, taxonomy: Taxonomy) -> Mask:
    """The live funds to which the taxonomy applies, and that no person, file or rule decides."""
    decided = census.labels(taxonomy).where(
        lambda label: label.source and not may_replace(label.source, Source.MODEL)
    )
    by_rule = census.outcomes(taxonomy).where(lambda outcome: outcome.source == RULE)
    return census.live & ~decided & ~by_rule


def candidates(taxonomy: Taxonomy) -> list[CandidateFund]:
    return read_candidates(np.flatnonzero(left_to_the_model(Census(), taxonomy)).tolist())


def with_unread_texts(fit: Fit) -> list[int]:
    """The ids of the funds whose current text was added after the fit last scored them."""
    newer = Document.objects.filter(created_at__gt=fit.activated_at)
    funds = Fund.objects.alias(text=text_of(fit.run.configured_recipe.text_kind))
    return list(funds.filter(text__in=newer.values("pk")).values_list("pk", flat=True))


def read_candidates(fund_ids: Iterable[int]) -> list[CandidateFund]:
    funds = Fund.objects.filter(pk__in=among(fund_ids)).order_by("pk")
    return list(map(CandidateFund._make, funds.values_list("pk", "name", text_of("policy"))))


@dataclass(frozen=True)
class AcceptancePreview:
    rule: AcceptanceRule
    waiting: int
    share: float | None
    """The share of the waiting funds that would be accepted, estimated on a sample if many."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, precision: float) -> Self:
        rule = AcceptanceRule.of(taxonomy, precision)
        funds = np.flatnonzero(left_to_the_model(Census(), taxonomy))
        sample = read_candidates(funds[:: 1 + len(funds) // SAMPLED_FUNDS].tolist())
        share = len(list(rule.cleared(sample))) / len(sample) if sample else None
        return cls(rule, len(funds), share)
