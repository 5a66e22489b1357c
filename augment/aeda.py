"""AEDA (Karimi et al., 2021): punctuation at random places, with every word kept."""

from collections.abc import Sequence
from random import Random

from augment.facts import PolicyWord

MARKS = ".,!?;:"
MOST_MARKS = 0.3
"""The most punctuation marks to insert, as a share of the number of words."""


def punctuate(words: Sequence[PolicyWord], rng: Random) -> list[PolicyWord]:
    length = sum(len(word.text.split()) for word in words)
    edited = list(words)
    for _ in range(rng.randint(1, max(1, int(MOST_MARKS * length)))):
        edited.insert(rng.randint(0, len(edited)), PolicyWord(rng.choice(MARKS)))
    return edited
