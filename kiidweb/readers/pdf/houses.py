"""The house that a document names: its manufacturer or management company."""

import re
from collections.abc import Iterator

from kiidweb.readers.pdf.wordings import Wording, folded, letters

# What may stand between a label and its value: a remark in brackets, then a colon or a rule.
_AFTER_COLON = r"(?: \([^)]{0,90}\))?(?: ?:[ \t\n]*| [|i] )"
AFTER_LABEL = rf"(?:{_AFTER_COLON}| ?\t)"

_LEGAL_FORM = re.compile(
    r"""(?x),?\ (?:
    Limited|LIMITED|Ltd\.?|LLP|LLC|plc|PLC|Inc\.|DAC|GmbH|m\.?b\.?H\.?|AG|KGaA|SE|[NB]\.?V\.?
    |S\.?\ ?p\.?\ ?A\.?|S\.?A\.?S\.?U?|S\.?\ ?A\.?(?:U\.?)?|S\.?\ ?[àa]\.?\ ?r\.?\ ?l\.?|S\.C\.A\.
    |AB|A/S|ASA?|Oyj?|Zrt\.?|a\.\ ?s\.|d\.o\.o\.|d\.d\.|UAB|Е?АД|Α\.?Ε\.?Δ\.?Α\.?Κ\.?
    )(?![\w/])"""
)
_TOKEN = re.compile(r",? ?(\([^()\n]{1,30}\)|[\w&'’/+-]+(?:\.\w+)*(?:(?<=\.\w)\.)?)")
_CONNECTORS = frozenset("& + de di du des of and et für van la".split())
# Words of the trade, which some houses write in lower case.
_TRADE_WORDS = frozenset(
    "asset management invest investment investments gestion finance capital partners fonder".split()
)
_LICENCES = re.compile(r"S\.?G\.?(?:R|I\.?I\.?C)\.?$")
_NEXT_LABEL = re.compile(
    r"(?:lei|isin|code|site|web\w*|www|tel|contact|appele[rz]|call|adresse|address|siege|rcs)\b"
)
_ROLE = (
    r"(?:<<manufacturer>>|<<manager>>|produit|product|priip|sicav|opc\w*|compartiment"
    r"|ce|cet|this|societe anonyme|societe par|fonds commun)\b"
)
_ROLE_ALONE = frozenset("societe company fonds fund".split())
# What opens the next sentence or an address, where no full stop has closed the name.
_NOT_OF_A_NAME = frozenset(
    """
    pour veuillez contactez telephone le les ce cet cette date autorite part classe devise agreee
    the this for please weitere rufen per para rue avenue boulevard place quai street road via
    """.split()
)
_ARTICLE = re.compile(
    r"\s*(?:(?:de la|de|du|della|di|del|da|a|the|der|die|la|le)\s+|d['’] ?)?"
    r"(?:société(?: de gestion)?(?: de portefeuille)?,? )?"
)
_NOT_A_PLACE = re.compile(r"(?i)group|grupp|«|\"|“|^\((?:the|la|le|il|el|der|die|ci)\b")
_UMBRELLA = re.compile(
    r"(?i)\b(?:sicav|icav|umbrella|fcp|oeic|ucits|etf|series|fund|funds plc)(?: plc)?$"
)
_TRADE_ENDING = re.compile(
    r"(?i)\b(?:asset management|investment managers?|investors?|gestion|SGR)$"
)
_WEB_ADDRESS = re.compile(r"\.(?:com|fr|lu|de|eu)\b")
MOST_WORDS = 10


def house_in(header: str, wording: Wording) -> str:
    """The best-attested company in a header, which has a paragraph on each line."""
    supervised = next(companies_after(header, wording.pattern(r"\b<<supervising>>"), wording), "")
    umbrellas = set(companies_after(header, wording.pattern(r"\b<<sub_fund>>"), wording))
    for house in _candidates(header, supervised, wording):
        if house and house not in umbrellas and not _UMBRELLA.search(house):
            # The sentence about supervision ends the name cleanly, where a label's value may not.
            runs_on = (
                supervised and house.startswith(f"{supervised} ") and not _has_legal_form(house)
            )
            return supervised if runs_on else house
    return ""


def stated_house(text: str, wording: Wording) -> str:
    """The company that running text calls the manager, for a document whose header names none."""
    cue = wording.pattern(r"\b(?:<<managed_by>>|<<manager>>[\"”»]?(?: ?:|,| is| means| ist| est))")
    found = companies_after(text, cue, wording)
    return next((h for h in found if looks_like_house(h) and not _UMBRELLA.search(h)), "")


def looks_like_house(name: str) -> bool:
    return _has_legal_form(name) or bool(_TRADE_ENDING.search(name))


def companies_after(text: str, cue: re.Pattern[str], wording: Wording) -> Iterator[str]:
    for match in cue.finditer(folded(text)):
        article = _ARTICLE.match(text, match.end())
        if company := _company_at(text, article.end() if article else match.end(), wording):
            yield company


def _candidates(header: str, supervised: str, wording: Wording) -> Iterator[str]:
    """From the surest kind of mention to the least."""
    for role in ("<<manufacturer>>", "<<manager>>"):
        yield from companies_after(header, wording.pattern(rf"\b{role}{_AFTER_COLON}"), wording)
    role = r"\b(?:<<manufacturer>>|<<manager>>)"
    yield from companies_after(header, wording.pattern(rf"{role} (?:is|ist|est|es|e)\b"), wording)
    yield from companies_after(header, wording.pattern(r"\b<<managed_by>>"), wording)
    yield supervised
    is_named = wording.pattern(rf"{role}\b[^:.,\n]{{0,45}}?(?::|\b(?:is|ist|est|es|e)\b)")
    yield from companies_after(header, is_named, wording)
    yield from filter(looks_like_house, companies_after(header, wording.pattern(role), wording))
    openings = list(companies_after(header, re.compile(r"(?m)^|(?<=[.,] )|\t"), wording))
    yield from filter(_has_legal_form, openings)
    yield from filter(looks_like_house, openings)
    yield from companies_after(header, wording.pattern(role + AFTER_LABEL), wording)
    for opening in openings:
        if wording.pattern(r" <<authorised>>").match(folded(header.partition(f"{opening}")[2])):
            yield opening


def _company_at(text: str, start: int, wording: Wording) -> str:
    """The proper name that starts here, up to its legal form or to the first word that is prose."""
    end = position = start
    for count in range(MOST_WORDS):
        if end > start and position == end and (form := _LEGAL_FORM.match(text, end)):
            end = form.end()
            break
        token = _TOKEN.match(text, position)
        if not token or (token[0].startswith(",") and not _LICENCES.match(token[1])):
            break
        word, position = token[1], token.end()
        # These belong to the name only if more of it follows.
        if word.isdigit() or (count and word in _CONNECTORS):
            continue
        if not _is_of_name(word, text[position : position + 40], is_first=not count):
            break
        end = position
    name = _without_full_stop(text[start:end].strip())
    is_role = folded(name) in _ROLE_ALONE or wording.pattern(_ROLE).match(folded(text[start:][:60]))
    return name if len(letters(name)) > 1 and not (name.islower() or is_role) else ""


def _is_of_name(word: str, after: str, *, is_first: bool) -> bool:
    plain = folded(word)
    if after.lstrip(" ").startswith(":") or _NEXT_LABEL.match(plain) or _WEB_ADDRESS.search(word):
        return False
    if word.startswith("("):
        return not is_first and word[1].isupper() and not _NOT_A_PLACE.search(word)
    if word.islower():
        return word in _TRADE_WORDS or (is_first and _is_brand(after))
    return any(map(str.isalpha, word)) and (is_first or plain not in _NOT_OF_A_NAME)


def _is_brand(after: str) -> bool:
    """Whether a word in lower case opens a company's name, as in "abrdn Investments Limited"."""
    following = _TOKEN.match(after)
    return bool(following and following[1].istitle() and following[1].lower() in _TRADE_WORDS)


def _without_full_stop(name: str) -> str:
    """ "SA." ends a sentence, and "S.A." does not."""
    return name[:-1] if re.search(r" (?:SA|SAS|NV|BV|SpA|mbH)\.$", name) else name


def _has_legal_form(name: str) -> bool:
    return any(form.end() == len(name) for form in _LEGAL_FORM.finditer(name))
