"""Rewriting a policy, sentence by sentence."""

from collections.abc import Sequence
from random import Random

from augment.swap.changes import (
    ChosenWords,
    ConceptSpan,
    FacetChange,
    MarkedText,
    Swap,
    cannot_stay,
    lists_of_rivals,
)
from augment.swap.phrasebook import Phrasebook, Replacement, is_in_a_title

MOST_REWRITTEN = 2
"""How many sentences are rewritten. Later ones tend to explain the old concept, and are removed."""
LEAST_KEPT = 0.4
"""The share of a policy's characters that must be left for the fund to be a useful source."""
ALSO_STATED = 0.3
"""The chance that a policy which already names its new concept also gets a sentence about it."""


def new_sentences(
    sentences: Sequence[MarkedText],
    swap: Swap,
    choices: Sequence[ChosenWords],
    book: Phrasebook,
    rng: Random,
) -> list[str] | None:
    """Return the sentences of the new policy, or None if too few of the old ones can be kept."""
    kept: list[tuple[MarkedText, dict[Replacement, ChosenWords]]] = []
    for sentence in sentences:
        edits = _replacements(sentence, swap, choices, book)
        if edits is not None and (not edits or sum(bool(e) for _, e in kept) < MOST_REWRITTEN):
            kept.append((sentence, edits))
        elif not kept:
            return None  # The other sentences refer to the first one.
    if sum(len(s.text) for s, _ in kept) <= LEAST_KEPT * sum(len(s.text) for s in sentences):
        return None

    statements = []
    for choice in choices:
        if not any(choice in edits.values() for _, edits in kept):
            _qualify_first_noun(kept, choice, book)
        if not _is_stated(kept, choice, book) or rng.random() < ALSO_STATED:
            options = book.statements(choice.concept, choice.change.facet, choice.term)
            statements.append(rng.choice(options))
    first, *others = (_edited(sentence.text, list(edits)) for sentence, edits in kept)
    return [first, *statements, *others] if first.endswith(".") else [*statements, first, *others]


def _replacements(
    sentence: MarkedText, swap: Swap, choices: Sequence[ChosenWords], book: Phrasebook
) -> dict[Replacement, ChosenWords] | None:
    """Return the edits that a sentence needs, or None if it has to be removed."""
    if any(mention.concepts & swap.clashes for mention in sentence.mentions):
        return None
    edits: dict[Replacement, ChosenWords] = {}
    for choice in choices:
        if any(cannot_stay(mention, choice.change) for mention in sentence.mentions):
            return None
        lists = lists_of_rivals(sentence, choice.change, book)
        if sum(not is_in_a_title(sentence.text, m.start, m.end) for m in lists) > 1:
            return None  # "Equities such as common stocks" would become "bonds such as bonds".
        for rivals in lists:
            edit = book.substitute(sentence.text, rivals.start, rivals.end, choice.term)
            if edit is None or any(_overlap(edit, other) for other in edits):
                return None
            edits[edit] = choice
    return edits


def _qualify_first_noun(
    sentences: Sequence[tuple[MarkedText, dict[Replacement, ChosenWords]]],
    choice: ChosenWords,
    book: Phrasebook,
) -> None:
    """Add the concept to the first noun that it can describe, if the grammar allows that."""
    for sentence, edits in sentences:
        if noun := _first_noun(sentence, choice.change):
            edit = book.qualify(sentence.text, noun.start, noun.end, choice.term)
            if edit is not None and not any(_overlap(edit, other) for other in edits):
                edits[edit] = choice
            return


def _is_stated(
    sentences: Sequence[tuple[MarkedText, dict[Replacement, ChosenWords]]],
    choice: ChosenWords,
    book: Phrasebook,
) -> bool:
    """Whether the concept is written as a fact, and not only as in "sectors such as insurance"."""
    return any(
        # An edit starts at the word before its term, which may itself be the end of a hedge.
        written == choice and not book.is_hedged(sentence.text[: edit.start] + edit.text)
        for sentence, edits in sentences
        for edit, written in edits.items()
    )


def _first_noun(passage: MarkedText, change: FacetChange) -> ConceptSpan | None:
    nouns = (m for m in passage.mentions if m.concepts & change.qualifies and not m.is_aside)
    return next(nouns, None)


def _overlap(first: Replacement, second: Replacement) -> bool:
    return first.start <= second.end and second.start <= first.end


def _edited(text: str, edits: list[Replacement]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
