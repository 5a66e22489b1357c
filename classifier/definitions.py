"""Suggestions for classes with too few labels to learn, from their names and definitions alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer, TfidfTransformer

from classifier.dataset import Indices, Mask, Probabilities, Texts
from classifier.encoders.embedding import embed
from classifier.encoders.hub import MINILM
from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept
from classifier.terms.wording import words

Similarities = NDArray[np.float32]
"""A row per fund and a column per class."""

TEMPERATURE = 0.05
OPENING_WORDS = 120
"""The encoder reads no further. The rest of a KID is mostly boilerplate, and takes most time."""


@dataclass(frozen=True)
class Guesses:
    probabilities: Probabilities
    by_definition: Mask
    """The funds whose likeliest class is one that no model has learned."""


def similarities(
    texts: Texts,
    taxonomies: Mapping[str, Sequence[Concept]],
    work: Workspace,
    encoder: str = MINILM,
) -> dict[str, Similarities]:
    """How alike each fund and each class are: in meaning, plus in the words that they share."""

    def read(field: list[str], start: float, span: float) -> NDArray[np.float32]:
        def report(share: float) -> None:
            work.progress(start + span * share, "Comparing funds with the definitions")

        return embed(field, encoder, work.cache, report, int8=True)

    openings = [" ".join(policy.split()[:OPENING_WORDS]) for policy in texts.policies]
    meanings = read(texts.names, 0, 0.2) + read(openings, 0.2, 0.8)
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True)

    # Each fund is weighed alone, so that its suggestion does not depend on the funds beside it.
    hasher = HashingVectorizer(analyzer=_ngrams, alternate_sign=False, binary=True)
    wordings = hasher.transform(texts.names) + hasher.transform(texts.policies)

    def compare(classes: Sequence[Concept]) -> Similarities:
        described = [concept.described for concept in classes]
        rarity = TfidfTransformer().fit(hasher.transform(described))
        by_name = rarity.transform(hasher.transform(concept.name for concept in classes))
        by_definition = rarity.transform(hasher.transform(described))
        shared = (wordings @ (by_name + by_definition).T).toarray() / 2
        return meanings @ embed(described, encoder, work.cache, int8=True).T + shared

    return {taxonomy: compare(classes) for taxonomy, classes in taxonomies.items()}


def guess(alike: Similarities, sizes: Indices, trained: Probabilities | None = None) -> Guesses:
    """Probabilities over all of a taxonomy's classes.

    `sizes` counts each class's labels, and `trained` is zero for the classes that the model has
    not learned. Those take the share that their definitions earn, and the model deals out the
    rest. The counts are the prior: the more labels there are without a class among them, the
    better a fund must match its definition.
    """
    guessed = softmax(alike / TEMPERATURE + np.log(sizes + 1), axis=1)
    if trained is None:
        return Guesses(guessed.astype(np.float32), np.ones(len(alike), dtype=bool))
    learned = trained.max(axis=0) > 0
    shared = np.where(learned, trained * guessed[:, learned].sum(axis=1, keepdims=True), guessed)
    return Guesses(shared.astype(np.float32), ~learned[shared.argmax(axis=1)])


def among_heirs(
    guesses: Guesses, alike: Similarities, trained: Probabilities, heirs: Mask, share: Probabilities
) -> Guesses:
    """Deal out a split class's `share` of each fund among its heirs, by their definitions.

    Once the model has learned every heir, it chooses among them itself.
    """
    if (trained.max(axis=0) > 0)[heirs].all():
        return guesses
    dealt = softmax(np.where(heirs, alike / TEMPERATURE, -np.inf), axis=1)
    rest = guesses.probabilities
    rest = rest / rest.sum(axis=1, keepdims=True).clip(min=1e-9)
    shared = share[:, None] * dealt + (1 - share[:, None]) * rest
    return Guesses(shared.astype(np.float32), guesses.by_definition | (share > 0.5))


def _ngrams(text: str) -> list[str]:
    telling = [word for word in words(text) if word not in ENGLISH_STOP_WORDS]
    return telling + [" ".join(pair) for pair in pairwise(telling)]
