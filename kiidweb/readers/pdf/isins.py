"""ISINs as they are printed: one token, with a real prefix and the right check digit."""

import re
from itertools import product

from stdnum import isin

_TOKEN = re.compile(r"(?:(?<![^\W_])|(?<=ISIN))[A-Z]{2}[A-Z0-9]{9}\d(?![^\W_])")
# Set in groups, as "FR 0000 0000 10". Words never are: each group has a digit.
_GROUPED = re.compile(r"\b[A-Z]{2} ?(?:[A-Z]*\d[A-Z0-9]* ?){1,5}")
_RECOGNISED = re.compile(r"\b[A-Z1l|][A-Z0] ?[A-Z0-9o]{10,12}\b")
# These countries' codes never hold the letters O or I.
_NO_VOWELS = ("LU", "IE", "GB", "BE", "IT", "CH", "SE", "DK", "FI", "NO", "ES", "XS", "LI")
_FIRST_FRENCH_LETTERS = "00140"
_TO_DIGITS = str.maketrans("OoI", "001")
FEWEST_DIGITS = 3
LENGTH = 12


def isins_in(text: str, *, recognised: bool = False) -> list[str]:
    """Each once, in order. `recognised` text comes from OCR, which confuses O with 0."""
    if recognised:
        text = _RECOGNISED.sub(lambda match: _mended(match[0]), text)
    found = [(match.start(), match[0]) for match in _TOKEN.finditer(text)]
    found += [(match.start(), _ungrouped(match[0])) for match in _GROUPED.finditer(text)]
    return list(dict.fromkeys(code for _, code in sorted(found) if _is_isin(code)))


def _is_isin(code: str) -> bool:
    return (
        len(code) == LENGTH and sum(map(str.isdigit, code)) >= FEWEST_DIGITS and isin.is_valid(code)
    )


def _ungrouped(text: str) -> str:
    code = ""
    for group in text.split():
        if len(code) < LENGTH:
            code += group
    return code


def _mended(token: str) -> str:
    """The ISIN that was misread as this token, if only one fits. Otherwise the token is spoilt."""
    country = token[:2].translate(str.maketrans("1l|0", "IIIO"))
    number = token[2:].strip()
    if sum(map(str.isdigit, number)) < FEWEST_DIGITS:
        return token
    # A zero is often read twice, as "O0".
    while len(number) > LENGTH - 2 and (twice := re.search("[Oo]0|0[Oo]", number)):
        number = f"{number[: twice.start()]}0{number[twice.end() :]}"
    if len(number) != LENGTH - 2:
        return token
    digits = number.translate(_TO_DIGITS)
    has_no_letters = country in _NO_VOWELS or (country == "FR" and digits < _FIRST_FRENCH_LETTERS)
    sure = len(number) if has_no_letters else 6 if country == "FR" else 3
    choices = [{"O": "0O", "o": "0O", "I": "1I"}.get(read, read) for read in number[sure:]]
    fitting = [
        code
        for each in product(*choices)
        if _is_isin(code := country + digits[:sure] + "".join(each))
    ]
    if country + number in fitting and not re.search("[OI]", number):
        return country + number
    return fitting[0] if len(fitting) == 1 else "?"
