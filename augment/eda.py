"""The four edits of EDA (Wei and Zou, 2019). Each touches a share of the unlocked words."""

import random
import sys
from collections.abc import Callable, Sequence

from nlpaug.augmenter.word import RandomWordAug, ReservedAug, WordAugmenter

from augment.facts import PolicyWord
from augment.synonyms import SYNONYMS, SYNONYMS_OF

WordEdit = Callable[[Sequence[PolicyWord], float, random.Random], list[PolicyWord]]

# nlpaug's own tokenizer would break "U.S." apart.
_OPTIONS = {"tokenizer": str.split, "reverse_tokenizer": " ".join, "aug_max": sys.maxsize}
# A locked run goes through nlpaug as one token with no letters, since it changes the case even
# of the words that it is told to skip.
_STAND_IN = "\ue000"


def _on_nlpaug(augmenter: WordAugmenter) -> WordEdit:
    def edit(words: Sequence[PolicyWord], share: float, rng: random.Random) -> list[PolicyWord]:
        locked = {f"{_STAND_IN}{place}": word for place, word in enumerate(words) if word.locked}
        tokens = [f"{_STAND_IN}{i}" if word.locked else word.text for i, word in enumerate(words)]
        augmenter.aug_p, augmenter.stopwords = share, locked
        # nlpaug draws from the global generator.
        state = random.getstate()
        random.seed(rng.getrandbits(64))
        try:
            edited = " ".join(augmenter.augment(" ".join(tokens)))
        finally:
            random.setstate(state)
        return [locked.get(token) or PolicyWord(token) for token in edited.split()]

    return edit


def insert(words: Sequence[PolicyWord], share: float, rng: random.Random) -> list[PolicyWord]:
    """Put synonyms of the text's own words at random places."""
    known = [word.text for word in words if not word.locked and word.text in SYNONYMS_OF]
    edited = list(words)
    for word in rng.sample(known, min(len(known), max(1, int(share * len(words))))):
        edited.insert(rng.randint(0, len(edited)), PolicyWord(rng.choice(SYNONYMS_OF[word])))
    return edited


EDITS: dict[str, WordEdit] = {
    "replace": _on_nlpaug(ReservedAug(SYNONYMS, **_OPTIONS)),
    "insert": insert,
    "swap": _on_nlpaug(RandomWordAug("swap", **_OPTIONS)),
    "delete": _on_nlpaug(RandomWordAug("delete", **_OPTIONS)),
}
