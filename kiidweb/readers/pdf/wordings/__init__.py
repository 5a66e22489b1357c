"""What the documents say in each language: a TOML file per language, beside this one.

`[phrases]` are the headings that Regulations (EU) 583/2010, 1286/2014 and 2017/653 prescribe, and
the variants that issuers print. Case, accents, spacing and punctuation do not count in them.

`[cues]` are regular expressions for the words beside a value, in lower case. They are matched
against `folded` text. The English ones count in every language, which may borrow them.

`[grammar]` is written like the cues, and holds the small words of a sentence. These are never
borrowed, because the English "no" means "in the" in Portuguese.

`months` has the first letters of each month's name.
"""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

_PLACEHOLDER = re.compile(r"<<(\w+)>>")
_NEVER = "(?!)"


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = unicodedata.normalize("NFD", chr(code).lower())[0]
        return self[code]


class _Letters(dict[int, str | None]):
    def __missing__(self, code: int) -> str | None:
        self[code] = letter if (letter := _FOLDING[code]).isalpha() else None
        return self[code]


_LETTERS = _Letters()
_LETTERS_AND_DIGITS = _Letters({ord(digit): digit for digit in "0123456789"})
_FOLDING = _Folding(zip(map(ord, "’‘ʼ´`ςº"), "'''''σ°", strict=True))


def folded(text: str) -> str:
    """Return the text in lower case and without accents, with each character at the same index."""
    return text.translate(_FOLDING)


def letters(text: str) -> str:
    """Return only the text's `folded` letters, which are the same however it was typeset."""
    return text.translate(_LETTERS)


def letters_and_digits(text: str) -> str:
    return text.translate(_LETTERS_AND_DIGITS)


@dataclass(frozen=True, eq=False)
class Wording:
    language: str
    tesseract: str
    months: list[str]
    phrases: dict[str, list[str]]
    cues: dict[str, str]
    grammar: dict[str, str] = field(default_factory=dict)

    def pattern(self, template: str) -> re.Pattern[str]:
        """The regular expression, with this language's cue in place of each `<<name>>`."""
        return _compiled(self, template)

    def keys(self, *kinds: str) -> list[str]:
        """The `letters` of the phrases of these kinds."""
        return [key for kind in kinds for key in _keys(self, kind)]


@cache
def wordings() -> dict[str, Wording]:
    found = {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in files(__name__).iterdir()
        if file.name.endswith(".toml")
    }
    return {language: Wording(language, **found[language]) for language in sorted(found)}


def wording_of(language: str) -> Wording:
    """The English wording stands in for a language that has none."""
    return wordings().get(language) or wordings()["en"]


@cache
def any_language() -> Wording:
    """The cues of all languages at once, for text whose language is unknown or is mixed."""
    cues: dict[str, list[str]] = {}
    for wording in wordings().values():
        for name, cue in (wording.cues | wording.grammar).items():
            cues.setdefault(name, []).append(cue)
    joined = {name: "|".join(dict.fromkeys(each)) for name, each in cues.items()}
    return Wording("", "", [], {}, joined)


@cache
def keys_in_any_language(*kinds: str) -> tuple[str, ...]:
    return tuple(key for wording in wordings().values() for key in wording.keys(*kinds))


@cache
def _keys(wording: Wording, kind: str) -> list[str]:
    return [letters(phrase) for phrase in wording.phrases.get(kind, ())]


@cache
def _compiled(wording: Wording, template: str) -> re.Pattern[str]:
    def cue(match: re.Match[str]) -> str:
        name = match[1]
        own = wording.cues.get(name) or wording.grammar.get(name)
        return _any_of([own, wordings()["en"].cues.get(name)])

    return re.compile(_PLACEHOLDER.sub(cue, template), re.MULTILINE)


def _any_of(cues: list[str | None]) -> str:
    return f"(?:{folded('|'.join(dict.fromkeys(filter(None, cues)))) or _NEVER})"
