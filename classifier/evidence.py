"""The sentence to quote for a class, or the reason why there is none."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Probabilities, Texts
from classifier.prior.citations import MOST_SENTENCES, Citations
from classifier.reading.sentences import Span, sentence_spans

MOST_WORDS = 90
FEWEST_WORDS = 4
"""A heading or a stray word proves little, so the model never picks a shorter quote than this."""
CLEAR_LEAD = 0.25
"""To be quoted, a sentence must favour the class by this much more than a blank text does."""

Key = TypeVar("Key", bound=Hashable)
Predicted = Mapping[Key, tuple[Sequence[Hashable], Probabilities]]
"""For each taxonomy, the class of each column and the probabilities, with a row per text."""


@dataclass(frozen=True)
class Evidence:
    spans: tuple[Span, ...] = ()
    """Sentences of the policy that speak about the class, in reading order."""
    from_name: bool = False
    """The fund's name decided the class, so there is no quote."""
    from_silence: bool = False
    """The text says nothing on the question, so the default class was given and has no quote."""

    def sentences(self, policy: str) -> list[str]:
        return [policy[start:end] for start, end in self.spans]

    @property
    def note(self) -> str:
        if self.spans:
            return "The model's quote"
        if self.from_name:
            return "Suggested from the fund's name, so there is no quote"
        if self.from_silence:
            return "The text says nothing on this, so the default class is suggested"
        return "No sentence states this class, so there is no quote"


@dataclass(frozen=True)
class ClassClaim(Generic[Key]):
    """A claim that a text has a class. `premises` are the answers that make its taxonomy apply."""

    row: int
    taxonomy: Key
    answer: Hashable
    premises: tuple[tuple[Key, Hashable], ...] = ()


def find_evidence(
    texts: Texts,
    cited: Mapping[ClassClaim[Key], Sequence[Citations] | None],
    predict: Callable[[Texts], Predicted[Key]],
) -> dict[ClassClaim[Key], Evidence]:
    """Find the quote, or the reason for having none, for each claim.

    `cited` has the sentences that state a claim's class, or None if the class's meaning is not
    understood. The first of those sentences that leads the model to the same class is quoted. For a
    class that is not understood, the sentence that favours it most is quoted.
    """
    candidates = {
        claim: sentence_spans(texts.policies[claim.row])[:MOST_SENTENCES]
        if parts is None
        else [span for part in parts for span in part.spans]
        for claim, parts in cited.items()
    }
    reading = _Predictions(texts, candidates, predict)
    found = {}
    for claim, parts in cited.items():
        if reading.name_decided(claim):
            found[claim] = Evidence(from_name=True)
        elif parts is None:
            found[claim] = _by_model(claim, candidates[claim], reading)
        else:
            found[claim] = _by_concepts(claim, parts, reading)
    return found


def _by_concepts(
    claim: ClassClaim[Key], parts: Sequence[Citations], reading: "_Predictions[Key]"
) -> Evidence:
    spans: list[Span] = []
    for part in (part for part in parts if part.spans):
        convincing = (span for span in part.spans if reading.lead(claim, span) > 0)
        best = next(convincing, part.spans[0])
        if best not in spans and (not spans or reading.words(claim, *spans, best) <= MOST_WORDS):
            spans.append(best)
    if spans:
        return Evidence(tuple(sorted(spans)))
    in_name = any(part.in_name for part in parts)
    return Evidence((), in_name, not in_name and all(part.is_silent for part in parts))


def _by_model(
    claim: ClassClaim[Key], spans: Sequence[Span], reading: "_Predictions[Key]"
) -> Evidence:
    of_blank = reading.lead(claim, None)
    long_enough = (span for span in spans if reading.words(claim, span) >= FEWEST_WORDS)
    best = max(long_enough, key=lambda span: reading.lead(claim, span), default=None)
    if best and reading.lead(claim, best) > max(0, of_blank + CLEAR_LEAD):
        return Evidence((best,))
    return Evidence(from_silence=of_blank > 0)


class _Predictions(Generic[Key]):
    """The model's predictions for a blank text, and for each policy and sentence with no name."""

    def __init__(
        self,
        texts: Texts,
        candidates: Mapping[ClassClaim[Key], Sequence[Span]],
        predict: Callable[[Texts], Predicted[Key]],
    ) -> None:
        self.texts = texts
        asked = dict.fromkeys(
            (claim.row, span)
            for claim, spans in candidates.items()
            for span in (None, self._whole(claim), *spans)
        )
        self.places = {key: place for place, key in enumerate(asked)}
        passages = [texts.policies[row][slice(*span)] if span else "" for row, span in asked]
        languages = [texts.languages[row] for row, _ in asked]
        self.predicted = predict(Texts([""] * len(asked), passages, languages)) if asked else {}
        self._margins: dict[tuple[Key, Hashable], NDArray[np.floating]] = {}

    def lead(self, claim: ClassClaim[Key], span: Span | None) -> float:
        """Return the class's margin over the runner-up, capped at zero if a premise fails."""
        place = self.places[claim.row, span]
        own, *premises = (
            float(self._margin(*each)[place])
            for each in ((claim.taxonomy, claim.answer), *claim.premises)
        )
        return own if all(premise >= 0 for premise in premises) else min(own, 0)

    def name_decided(self, claim: ClassClaim[Key]) -> bool:
        """Return whether the policy without the fund's name leads the model to another class."""
        place = self.places[claim.row, self._whole(claim)]
        has_name = bool(self.texts.names[claim.row])
        return has_name and bool(self._margin(claim.taxonomy, claim.answer)[place] < 0)

    def words(self, claim: ClassClaim[Key], *spans: Span) -> int:
        return sum(len(self.texts.policies[claim.row][start:end].split()) for start, end in spans)

    def _whole(self, claim: ClassClaim[Key]) -> Span:
        return 0, len(self.texts.policies[claim.row])

    def _margin(self, taxonomy: Key, answer: Hashable) -> NDArray[np.floating]:
        """Return each text's margin for a class, or zeros if no model can suggest the class."""
        if (taxonomy, answer) not in self._margins:
            blank = (), np.zeros((len(self.places), 0), dtype=np.float32)
            answers, probabilities = self.predicted.get(taxonomy, blank)
            is_own = np.array([each == answer for each in answers], dtype=bool)
            own = probabilities[:, is_own].sum(axis=1)
            rival = probabilities[:, ~is_own].max(axis=1, initial=0)
            self._margins[taxonomy, answer] = (own - rival) * own.any()
        return self._margins[taxonomy, answer]
