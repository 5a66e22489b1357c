"""Comparing funds with classes by embedding, where concepts cannot tell the classes apart."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from classifier.dataset import Texts
from classifier.encoders.embedding import embed
from classifier.prior.matching import Matches, phrases_found
from classifier.prior.meanings import Meaning
from classifier.recipes.base import Workspace

Similarities = NDArray[np.float32]
"""A row per fund and a column per class, each row centred on its own mean."""

ANY_FUND = "An investment fund."
TEMPERATURE = 0.04
CLEARLY_CLOSER = 0.1
"""The similarity at which a class with no known concepts gets half of a fund's match."""
OPENING_WORDS = 120
"""How much of a policy is embedded. The rest of a KID is mostly boilerplate, and slow to read."""


def needs_encoder(meanings: Sequence[Meaning]) -> bool:
    """Return whether some class has no known concepts, or the same ones as another class."""
    return any(not m.is_understood for m in meanings) or any(_twins(meanings))


def similarities(
    texts: Texts, described: Sequence[str], encoder: str, work: Workspace
) -> Similarities:
    """Compare each fund with each class. `described` has each class's name and definition."""

    def read(field: list[str], start: float, span: float) -> NDArray[np.float32]:
        def report(share: float) -> None:
            work.progress(start + span * share, "Comparing funds with the definitions")

        return embed(field, encoder, work.cache, report, int8=True)

    openings = [" ".join(policy.split()[:OPENING_WORDS]) for policy in texts.policies]
    funds = read(texts.names, 0, 0.2) + read(openings, 0.2, 0.8)
    funds /= np.linalg.norm(funds, axis=1, keepdims=True)
    alike = funds @ embed([ANY_FUND, *described], encoder, work.cache, int8=True).T
    return alike[:, 1:] - alike.mean(axis=1, keepdims=True)


def with_similarities(
    matches: Matches, meanings: Sequence[Meaning], alike: Similarities, texts: Texts
) -> Matches:
    """Return the matches, with similarity deciding where the concepts could not.

    A class's own phrases, if the text has them, still outweigh the similarity.
    """
    matches, found = matches.copy(), phrases_found(meanings, texts)
    scores = alike / TEMPERATURE + 8 * found
    for twins in _twins(meanings):
        shared = matches[:, twins].sum(axis=1, keepdims=True).clip(max=1)
        matches[:, twins] = shared * softmax(scores[:, twins], axis=1)

    unknown = np.array([not meaning.is_understood for meaning in meanings])
    if unknown.any():
        if any(meaning.is_catch_all for meaning in meanings):
            catch_all = [meaning.is_catch_all for meaning in meanings].index(True)
            matches[:, catch_all] += (matches - found)[:, unknown].sum(axis=1).clip(min=0)
        explained = matches[:, ~unknown].sum(axis=1, keepdims=True).clip(1e-30, 1)
        # Among many classes, one is close by chance, so the bar rises with their number.
        others = CLEARLY_CLOSER / TEMPERATURE + np.log(explained * np.sqrt(unknown.sum()))
        shares = softmax(np.hstack([others, scores[:, unknown]]), axis=1)
        matches[:, ~unknown] *= shares[:, :1] / explained
        matches[:, unknown] = shares[:, 1:]
    return matches


def _twins(meanings: Sequence[Meaning]) -> list[list[int]]:
    """Return the groups of classes that have exactly the same concepts, as column indices."""
    alike = defaultdict(list)
    for column, meaning in enumerate(meanings):
        if meaning.concepts:
            alike[meaning.concepts, meaning.excluded].append(column)
    return [columns for columns in alike.values() if len(columns) > 1]
