"""STA (Guo et al., 2022): each word's role for a class decides which edits may touch it."""

import string
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from random import Random

import numpy as np

from augment.facts import PolicyWord
from augment.geometry import centroid
from augment.samples import Embed, Original, by_class, representatives

THINNING = 0.3
"""The share of the other words that positive selection leaves out."""


class WordRole(StrEnum):
    GOLD = "gold"
    VENTURE = "venture"
    BONUS = "bonus"
    TRIVIAL = "trivial"


Roles = Mapping[str, WordRole]

_BY_CORRELATED_AND_SIMILAR = {
    (True, True): WordRole.GOLD,
    (True, False): WordRole.VENTURE,
    (False, True): WordRole.BONUS,
    (False, False): WordRole.TRIVIAL,
}
MAY_TOUCH = {
    "replace": {WordRole.VENTURE, WordRole.BONUS},
    "insert": {WordRole.BONUS},
    "swap": {WordRole.TRIVIAL},
    "delete": {WordRole.TRIVIAL},
}


def bare(word: str) -> str:
    """Return a word in lower case without punctuation, which is how roles are looked up."""
    return word.strip(string.punctuation + "“”‘’").lower()


def correlations(inside: Counter[str], outside: Counter[str]) -> dict[str, float]:
    """p(w|c) · log(p(w|c) ÷ p(w|not c)). A word unseen outside the class counts as half a use."""
    n_inside, n_outside = inside.total(), max(1, outside.total())
    return {
        word: uses
        / n_inside
        * float(np.log(uses / n_inside / ((outside[word] or 0.5) / n_outside)))
        for word, uses in inside.items()
    }


def find_roles(
    originals: Sequence[Original], labels: Collection[str], embed: Embed
) -> dict[str, Roles]:
    """For each of `labels`, the role of every word in its policies."""
    classes = by_class(originals)
    uses = {
        label: Counter(filter(None, (bare(w) for fund in funds for w in fund.policy.split())))
        for label, funds in classes.items()
    }
    everywhere = sum(uses.values(), Counter[str]())
    vocabulary = sorted({word for label in labels for word in uses[label]})
    vectors = dict(zip(vocabulary, embed(vocabulary), strict=True))

    roles: dict[str, Roles] = {label: {} for label in labels}
    for label in (label for label in labels if uses[label]):
        scores = correlations(uses[label], everywhere - uses[label])
        centre = centroid(embed([fund.policy for fund in representatives(classes[label], seed=0)]))
        correlation = np.array(list(scores.values()))
        similarity = np.array([vectors[word] for word in scores]) @ centre
        halves = zip(
            correlation >= np.median(correlation), similarity >= np.median(similarity), strict=True
        )
        roles[label] = {
            word: _BY_CORRELATED_AND_SIMILAR[half]
            for word, half in zip(scores, halves, strict=True)
        }
    return roles


def steer(words: Sequence[PolicyWord], roles: Roles, edit: str) -> list[PolicyWord]:
    """Lock the words whose role keeps them from an edit."""
    return [
        PolicyWord(word.text, word.locked or roles.get(bare(word.text)) not in MAY_TOUCH[edit])
        for word in words
    ]


def select_positive(words: Sequence[PolicyWord], roles: Roles, rng: Random) -> list[PolicyWord]:
    """Keep the Gold words and thin out the rest."""
    return [
        word
        for word in words
        if word.locked or roles.get(bare(word.text)) == WordRole.GOLD or rng.random() >= THINNING
    ]
