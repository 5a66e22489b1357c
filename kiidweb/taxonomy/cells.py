"""What a cell of a decision table matches. A cell is only ever data: no code and no pattern."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from classifier.phrases import longest_words, phrase_pattern
from kiidweb.core.errors import Refused
from kiidweb.readers.sheets.values import Notation, ValueType, is_ambiguous, sort_keys, type_of
from kiidweb.taxonomy.classes import JOIN, Category
from kiidweb.taxonomy.edits import known_class
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.tables import MAX_CELL_LENGTH

BLANK = "(blank)"
NOT = "not "
_COMPARISON = re.compile(r"(<=|>=|<|>|=)\s*(.+)")
_BAND = re.compile(r"(\d+(?:\.\d{1,2})?) ?[-–] ?(\d+(?:\.\d{1,2})?)")
_QUOTED = re.compile(r'["“](.+)["”]')
_SIGNS = str.maketrans({"≤": "<=", "≥": ">="})
# A spreadsheet writes TRUE where a document's fact has "yes".
_SAME_WORD = {"true": "yes", "false": "no"}


class InputValue(NamedTuple):
    """An input of a share class. `number` is a number's value, or a date's day count."""

    text: str = ""
    number: float | None = None
    sentence: str = ""
    """The words of a document that state it."""


NO_VALUE = InputValue()


class ValueRange(NamedTuple):
    """Both ends are included."""

    low: float
    high: float
    type: ValueType


@lru_cache(maxsize=20_000)
def folded(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    return _SAME_WORD.get(plain, plain)


@dataclass(frozen=True)
class ValueCell:
    """A cell under an attribute or under `company`."""

    negated: bool = False
    blank: bool = False
    values: frozenset[str] = frozenset()
    wildcards: tuple[str, ...] = ()
    numbers: frozenset[float] = frozenset()
    """Those of the values that are numbers or dates, so that 7 also matches 7.0."""
    ranges: tuple[ValueRange, ...] = ()
    bands: tuple[tuple[float, float], ...] = ()
    """A value such as 0-35 matches that text and, in a column of numbers, that range."""

    @classmethod
    def parse(cls, text: str) -> Self:
        negated, blank, choices = _split(text)
        values, wildcards, ranges = [], [], []
        for choice in choices:
            if quoted := _QUOTED.fullmatch(choice):
                values.append(quoted[1])
            elif found := _range(choice.translate(_SIGNS)):
                ranges.append(found)
            elif "*" in choice:
                wildcards.append(folded(choice))
            else:
                values.append(choice)
        exact = (_number(value) for value in values if not is_ambiguous(value))
        return cls(
            negated,
            blank,
            frozenset(map(folded, values)),
            tuple(wildcards),
            frozenset(number for number in exact if number is not None),
            tuple(ranges),
            tuple((float(m[1]), float(m[2])) for m in map(_BAND.fullmatch, choices) if m),
        )

    def matches(self, value: InputValue) -> bool:
        if not value.text:
            return self.blank and not self.negated
        text, number = folded(value.text), value.number
        if (
            text in self.values
            or number in self.numbers
            or any(_fits(text, wildcard) for wildcard in self.wildcards)
        ):
            return not self.negated
        if number is None:
            # "n/a" is neither above 7 nor "not above 7".
            return self.negated and not self.ranges
        spans = (*(each[:2] for each in self.ranges), *self.bands)
        return self.negated != any(low <= number <= high for low, high in spans)


@dataclass(frozen=True)
class PhraseCell:
    """A cell under `name` or `policy`: whole words, in any case and spacing."""

    negated: bool = False
    blank: bool = False
    phrases: tuple[str, ...] = ()
    wildcards: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        negated, blank, choices = _split(text)
        if not all(any(map(str.isalnum, choice)) for choice in choices):
            raise Refused("A phrase needs a word, and not punctuation alone.")
        phrases = [_unquoted(choice) for choice in choices if "*" not in choice]
        wildcards = [_lowered(choice) for choice in choices if "*" in choice]
        return cls(negated, blank, tuple(phrases), tuple(wildcards))

    def matches(self, value: InputValue) -> bool:
        if not value.text:
            return self.blank and not self.negated
        return self.negated != (self.place_in(value.text) is not None)

    def place_in(self, text: str) -> tuple[int, int] | None:
        lowered = _lowered(text)
        for word in self._longest_words:
            if word in lowered:
                if match := self._pattern.search(_straight(text)):
                    return match.span()
                break
        for wildcard in self.wildcards:
            if _fits(lowered, wildcard):
                start = lowered.find(word := max(wildcard.split("*"), key=len))
                return start, start + len(word)
        return None

    @cached_property
    def _longest_words(self) -> set[str]:
        return longest_words(map(_straight, self.phrases))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return phrase_pattern(map(_straight, self.phrases))


@dataclass(frozen=True)
class ClassCell:
    """A cell under a taxonomy. It also matches the classes under those that it names."""

    negated: bool = False
    blank: bool = False
    keys: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str, rules: Rules) -> Self:
        # "Not applicable" is a class wherever a taxonomy has one of that name.
        negated, blank, choices = (False, False, [text]) if rules.named(text) else _split(text)
        classes = (each for choice in choices for each in _classes_named(choice, rules))
        return cls(negated, blank, frozenset(category.key for category in classes))

    def matches(self, answer: Category | None, rules: Rules) -> bool:
        if answer is None:
            return self.blank and not self.negated
        wanted = filter(None, map(rules.resolve, self.keys))
        return rules.matches(answer, wanted) is (not self.negated)


Cell = ValueCell | PhraseCell | ClassCell


def literal_cell(value: str) -> str:
    """The cell that matches just this value. Blank if none can."""
    value = " ".join(value.split())
    if JOIN in value or len(value) > MAX_CELL_LENGTH - 2:
        return ""
    is_plain = value[:1].isalpha() and not re.search(r"(?i)^not |\*|\.\.", value)
    return value if is_plain else f'"{value}"'


def _split(text: str) -> tuple[bool, bool, list[str]]:
    """Whether the cell is negated, whether it allows a blank, and its other choices."""
    negated = text.casefold().startswith(NOT)
    choices = [part.strip() for part in text[len(NOT) * negated :].split(JOIN) if part.strip()]
    if not choices:
        raise Refused("It names no value.")
    others = [choice for choice in choices if choice.casefold() != BLANK]
    return negated, len(others) < len(choices), others


def _classes_named(choice: str, rules: Rules) -> Iterator[Category]:
    if "*" in choice and not rules.named(choice):
        yield from (c for c in rules.classes if _fits(folded(c.name), folded(choice)))
    elif category := rules.resolve(known_class(rules, _unquoted(choice)).key):
        yield category
    else:
        raise Refused(f"“{choice}” would be a dropped class.")


def _range(choice: str) -> ValueRange | None:
    if compared := _COMPARISON.fullmatch(choice):
        bound, kind = _bound(compared[2])
        above, below = math.nextafter(bound, math.inf), math.nextafter(bound, -math.inf)
        low = {">": above, ">=": bound, "=": bound}.get(compared[1], -math.inf)
        high = {"<": below, "<=": bound, "=": bound}.get(compared[1], math.inf)
        return ValueRange(low, high, kind)
    first, dots, last = (part.strip() for part in choice.partition(".."))
    if not dots or not any(type_of([end]) != ValueType.TEXT for end in (first, last)):
        return None
    kind = _bound(first or last)[1]
    low, high = _bound(first)[0] if first else -math.inf, _bound(last)[0] if last else math.inf
    if low > high:
        raise Refused("Write the lower end of a range first.")
    return ValueRange(low, high, kind)


def _bound(text: str) -> tuple[float, ValueType]:
    kind, number = type_of([text]), _number(text)
    if number is None:
        raise Refused(f"“{text}” is neither a number nor a date. Write it like 1.5 or 2026-12-31.")
    if is_ambiguous(text) and (kind == ValueType.DATE or "," in text):
        hint = "2026-12-31" if kind == ValueType.DATE else "1280 or 1.28"
        raise Refused(f"“{text}” can be read in two ways. Write it like {hint}.")
    return number, kind


def _number(text: str) -> float | None:
    return sort_keys([text], type_of([text]), Notation.DECIMAL_POINT)[text]


def _fits(text: str, wildcard: str) -> bool:
    """Each * stands for any characters. The time is linear, however many there are."""
    first, *middle, last = wildcard.split("*")
    if not text.startswith(first):
        return False
    at = len(first)
    for part in middle:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.endswith(last, at)


def _unquoted(choice: str) -> str:
    return quoted[1] if (quoted := _QUOTED.fullmatch(choice)) else choice


def _straight(text: str) -> str:
    return text.replace("’", "'")


@lru_cache(maxsize=8)
def _lowered(text: str) -> str:
    return _straight(text).lower()
