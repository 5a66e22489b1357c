"""Tell a fund's name from the suffix of one of its share classes."""

import re
import unicodedata
from functools import lru_cache

_CLASS = frozenset("class classe clase klasse anteilklasse anteilsklasse cl".split())
# Words that only a share class adds to the end of a name.
_SUFFIX_WORDS = _CLASS | frozenset(
    """
    share shares shs unit units part parts series serie tranche
    acc accum accumulation accumulating capitalisation capitalization thesaurierend thes
    inc dis dist distr distribution distributing ausschuttend
    accumulazione distribuzione acumulacion distribucion
    hedged unhedged hdg hgd
    institutional instl inst retail investor advisor adviser adv admiral admin administrative
    administrator administration service servicing
    eur usd gbp chf jpy aud cad sek nok dkk sgd hkd cnh cny nzd pln czk huf zar
    heur husd hgbp hchf haud
    """.split()
)
# Words that can also set two funds apart: "Acme Income" is not "Acme Growth".
_AMBIGUOUS_WORDS = frozenset(
    """
    income growth dividend div bonus payout reinvestment cap option plan direct regular
    retirement premier premium select plus classic ordinary clean net gross load no etf
    daily weekly monthly quarterly annual euro sterling dollar
    """.split()
)
_CODE = re.compile(r"[a-z]{1,2}|[a-z]{1,3}\d{1,2}[a-z]?|\d[a-z]|529[a-z]?")
# As short as a class code, but they name a market, a strategy or a vintage.
_NOT_CODES = frozenset("us uk eu em dm jp cn ch de fr it es hy ig ii iv vi".split())
_WORD = re.compile(r"([^\W_]+(?:[.'’][^\W_]+)*)")
_NUMBER = re.compile(r"\d{1,2}|ii|iii|iv")


@lru_cache(maxsize=2**18)
def fund_name(name: str) -> str:
    """The name without its class suffix: `Acme Bond Fund Class A` gives `Acme Bond Fund`."""
    pieces = _WORD.split(name)  # what lies between words, and the words, in turn
    words = list(map(str.lower if name.isascii() else _fold, pieces[1::2]))
    end = len(words)
    while end > 1 and (_may_be_suffix(words[end - 1]) or _follows_class(words, end - 1)):
        end -= 1
    while end < len(words) and not _starts_suffix(words, end):
        end += 1
    if _is_named_class(words, end):
        end -= 1
    return "".join(pieces[: 2 * end + 1]).rstrip(" -–—,([/:") if end < len(words) else name


def fund_key(name: str) -> str:
    """Return a key that is equal for the names of all share classes of one fund."""
    return "".join(filter(str.isalnum, _fold(fund_name(name)))).removesuffix("fund")


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _is_code(word: str) -> bool:
    return word not in _NOT_CODES and bool(_CODE.fullmatch(word))


@lru_cache(maxsize=4096)
def _may_be_suffix(word: str) -> bool:
    return (
        word in _SUFFIX_WORDS
        or word in _AMBIGUOUS_WORDS
        or _is_code(word)
        or bool(_NUMBER.fullmatch(word))
    )


def _follows_class(words: list[str], index: int) -> bool:
    """Whether a word follows "class", and so names a share class. "Asset class" does not count."""
    return words[index - 1] in _CLASS and "asset" not in words[index - 2 : index - 1]


def _starts_suffix(words: list[str], index: int) -> bool:
    word = words[index]
    if word in _AMBIGUOUS_WORDS:
        return words[index - 1] == "fund"
    return word in _SUFFIX_WORDS or _is_code(word)


def _is_named_class(words: list[str], end: int) -> bool:
    """Return whether the word before "Class" names the class, as in "… Fund Legacy Class"."""
    return (
        2 < end < len(words)
        and words[end - 2] in ("fund", "portfolio")
        and set(words[end:]) <= {"class", "shares"}
    )
