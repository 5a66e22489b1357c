"""What a cell of a decision table matches. A cell is never run as code or as a pattern."""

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
# A spreadsheet writes TRUE and FALSE where a fact read from a document has "yes" and "no".
_SAME_WORD = {"true": "yes", "false": "no"}


class InputValue(NamedTuple):
    """A share class's value for one input. For a date, `number` is its ordinal day number."""

    text: str = ""
    number: float | None = None
    sentence: str = ""
    """The sentence that states the value, if it was read from a document."""


NO_VALUE = InputValue()


class ValueRange(NamedTuple):
    """A range of numbers or dates that includes both of its ends."""

    low: float
    high: float
    type: ValueType
    is_also_text: bool = False
    """True for a band such as 0-35, which in a column of text matches just that text."""


@lru_cache(maxsize=20_000)
def folded(text: str) -> str:
    """Normalise a text for comparison, so that case, spacing and kind of apostrophe are ignored."""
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
    """The `values` that are numbers or dates, as numbers, so that 7 also matches 7.0."""
    ranges: tuple[ValueRange, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        negated, blank, choices = _split(text)
        values, wildcards, ranges = [], [], []
        for choice in choices:
            if quoted := _QUOTED.fullmatch(choice):
                values.append(quoted[1])
            elif band := _BAND.fullmatch(choice):
                values.append(choice)
                low, high = map(float, band.groups())
                ranges.append(ValueRange(low, high, ValueType.NUMBER, is_also_text=True))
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
        )

    @cached_property
    def comparisons(self) -> tuple[ValueRange, ...]:
        """The ranges that make sense only in a column of numbers or dates, such as >7."""
        return tuple(each for each in self.ranges if not each.is_also_text)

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
            return self.negated and not self.comparisons
        return self.negated != any(each.low <= number <= each.high for each in self.ranges)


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
        """Return the start and end of the first phrase or wildcard that the text has, or None."""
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
        # The whole text is tried as a name first, so that a class called "Not applicable" is not
        # read as a negation.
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
    """Return a cell that matches exactly this value, or a blank if no cell can express it."""
    value = " ".join(value.split())
    if JOIN in value or len(value) > MAX_CELL_LENGTH - 2:
        return ""
    is_plain = value[:1].isalpha() and not re.search(r"(?i)^not |\*|\.\.", value)
    return value if is_plain else f'"{value}"'


def _split(text: str) -> tuple[bool, bool, list[str]]:
    """Return whether a cell is negated, whether it allows a blank, and its other choices."""
    negated = text.casefold().startswith(NOT)
    choices = [part.strip() for part in text[len(NOT) * negated :].split(JOIN) if part.strip()]
    if not choices:
        raise Refused("The cell has no value in it.")
    others = [choice for choice in choices if choice.casefold() != BLANK]
    return negated, len(others) < len(choices), others


def _classes_named(choice: str, rules: Rules) -> Iterator[Category]:
    if "*" in choice and not rules.named(choice):
        yield from (c for c in rules.classes if _fits(folded(c.name), folded(choice)))
    elif category := rules.resolve(known_class(rules, _unquoted(choice)).key):
        yield category
    else:
        raise Refused(f"The class “{choice}” is dropped, or would be after this change.")


def _range(choice: str) -> ValueRange | None:
    if compared := _COMPARISON.fullmatch(choice):
        operator, operand = compared.groups()
        bound, kind = _bound(operand), type_of([operand])
        above, below = math.nextafter(bound, math.inf), math.nextafter(bound, -math.inf)
        low = {">": above, ">=": bound, "=": bound}.get(operator, -math.inf)
        high = {"<": below, "<=": bound, "=": bound}.get(operator, math.inf)
        return ValueRange(low, high, kind)
    first, dots, last = (part.strip() for part in choice.partition(".."))
    if not dots or not any(type_of([end]) != ValueType.TEXT for end in (first, last)):
        return None
    kind = type_of([first or last])
    low, high = _bound(first) if first else -math.inf, _bound(last) if last else math.inf
    if low > high:
        raise Refused("Write the lower end of a range first.")
    return ValueRange(low, high, kind)


def _bound(text: str) -> float:
    kind, number = type_of([text]), _number(text)
    if number is None:
        raise Refused(f"“{text}” is neither a number nor a date. Write it like 1.5 or 2026-12-31.")
    if is_ambiguous(text) and (kind == ValueType.DATE or "," in text):
        hint = "2026-12-31" if kind == ValueType.DATE else "1280 or 1.28"
        raise Refused(f"“{text}” can be read in two ways. Write it like {hint}.")
    return number


def _number(text: str) -> float | None:
    return sort_keys([text], type_of([text]), Notation.DECIMAL_POINT)[text]


def _fits(text: str, wildcard: str) -> bool:
    """Match a text against a wildcard, in which each * stands for any characters.

    Unlike a regular expression, this takes linear time however many stars there are.
    """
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
