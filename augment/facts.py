"""The parts of a policy that an augment must leave alone: figures, ratings, names and negations."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

_SPELLED = "one two three four five six seven eight nine ten eleven twelve".split()
_DIGITS = {word: str(number) for number, word in enumerate(_SPELLED, start=1)}
_NUMBER_WORDS = (
    r"zero|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|[mbt]r?illion|half|thirds|twice|" + "|".join(_SPELLED)
)

FIGURE = re.compile(rf"(\d+(?:[.,]\d+)*|\b(?:{_NUMBER_WORDS})\b)(\s*(?:%|per\s?cent\b))?", re.I)
RATING = re.compile(
    r"\b(?:(?:AAA?|BBB?|CCC?)[+−–-]?|[ABC][+−–-]|(?:Aaa|Aa|Baa|Ba|Caa)[123]?|[AB][123])(?!\w)"
)
INDEX = re.compile(
    r"\b(?:S&P|MSCI|FTSE|STOXX|NASDAQ|Nasdaq|Russell|Bloomberg|Barclays|iBoxx|Nikkei|TOPIX|DAX|CAC)\b"
)
NEGATION = re.compile(
    r"\b(?:no|not|non|never|neither|nor|none|nothing|cannot|\w+n['’]t|without|except(?:ing)?|unless"
    r"|ex|exclud(?:e[sd]?|ing)|(?:other|rather)\s+than"
    r"|nicht|kein\w*|ohne|ne|pas|sans|jamais|aucune?|senza|nessun\w?|sin|nunca|niet|geen|zonder)\b",
    re.I,
)

# Each of these decides what the figure or rating beside it means.
_BOUND = re.compile(
    r"\b(?:at\s+(?:least|most)|up\s+to|(?:more|less|fewer|greater|higher|lower)\s+than|between"
    r"|(?:minimum|maximum)(?:\s+of)?|exceed\w*|below|above|outside|rated|(?:double|triple)"
    r"|or\s+(?:more|less|higher|lower|better)|investment[\s-]grade|(?:one|a)\s+(?:third|quarter)"
    r"|zwei|drei|vier|fünf|zehn|deux|trois|cinq|dix|due|tre|cinque|dos|tres|cinco|twee|drie|vijf)\b",
    re.I,
)
# Index names cannot be listed, so every name is locked: a capital that does not just open a
# sentence, and the small words that join names.
_NAME = re.compile(
    r"(?<=\S)[A-Z]|(?<=[^.!?] )[A-Z]|(?<!\S)[A-Z]\S*(?= [A-Z\d&])|&|\b[Ii]ndex\b"
    r"|\b(?:of|and)(?= [A-Z])"
)
_WORD = re.compile(r"\S+")


@dataclass(frozen=True)
class PolicyWord:
    """A word, or a locked run of words, which is never changed or split."""

    text: str
    locked: bool = False


def split_words(policy: str) -> list[PolicyWord]:
    """Split a policy into words, and lock the facts.

    A figure, bound or negation is locked together with the word that follows it.
    """
    text = " ".join(policy.split())
    starts = [match.start() for match in _WORD.finditer(text)]
    locked: set[int] = set()
    for pattern, reach in ((FIGURE, 1), (NEGATION, 1), (_BOUND, 1), (RATING, 0), (_NAME, 0)):
        for match in pattern.finditer(text):
            first, end = bisect(starts, match.start()) - 1, bisect(starts, match.end())
            locked.update(range(first, end + reach))

    words: list[PolicyWord] = []
    for is_locked, run in groupby(enumerate(text.split()), lambda word: word[0] in locked):
        texts = [word for _, word in run]
        words += [PolicyWord(" ".join(texts), locked=True)] if is_locked else map(PolicyWord, texts)
    return words


def join_words(words: Sequence[PolicyWord]) -> str:
    return " ".join(word.text for word in words)


def figures(text: str) -> set[str]:
    """Numbers, ratings and index families, spelled alike: "five per cent" is "5%"."""
    numbers = {
        _DIGITS.get(number.lower(), number.lower()) + ("%" if percent else "")
        for number, percent in FIGURE.findall(text)
    }
    ratings = {re.sub("[−–]", "-", rating) for rating in RATING.findall(text)}
    return numbers | ratings | {name.upper() for name in INDEX.findall(text)}


def changed_figures(text: str, sources: Sequence[str]) -> list[str]:
    """List the figures that a text adds or drops.

    A text made from several sources may drop figures, but may not add any.
    """
    before, after = set().union(*map(figures, sources)), figures(text)
    dropped = before - after if len(sources) == 1 else set()
    return [f"adds {f}" for f in sorted(after - before)] + [f"drops {f}" for f in sorted(dropped)]


def changes_negation(text: str, sources: Sequence[str]) -> bool:
    """Whether a text negates more often than every source, or less often than every source."""
    counts = [len(NEGATION.findall(source)) for source in sources]
    return not min(counts) <= len(NEGATION.findall(text)) <= max(counts)
