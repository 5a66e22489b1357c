"""Who a document is about: the fund's name, its house and its ISINs."""

import re
from itertools import zip_longest
from typing import NamedTuple

from stdnum import isin

from kiidweb.readers.pdf.headings import (
    Heading,
    has_statement,
    has_title,
    heading_named,
    split_heading,
)
from kiidweb.readers.pdf.layout import Line
from kiidweb.readers.pdf.prose import paragraphs

LARGE_PRINT = 11


def _any_of(patterns: str) -> str:
    """One pattern from several, written with semicolons between them."""
    return "(?:" + "|".join(pattern.strip() for pattern in patterns.split(";")) + ")"


_ISIN = re.compile(r"(?=([A-Z]{2} ?(?:[A-Z0-9] ?){9}\d)(?!\d))(?:(?<![A-Z0-9])|(?<=ISIN))")

_NAME_LABEL = _any_of("""
    (?:product|fund|sub-fund|priip) name; name of (?:the )?(?:product|fund|priip);
    (?:nome|denominazione) del (?:prodotto|fondo); name des (?:produkte?s|fonds|priip);
    produktname; fondsname; (?:nom|dénomination) du (?:produit|fonds);
    (?:nombre|denominación) del (?:producto|fondo);
    (?:name|nome|nom|nombre|denominazione|dénomination|denominación)(?= ?:)""")
_SHARE_CLASS = _any_of("""
    share class; classe?; clase; anteils?klasse; klasse; tranche; parts?; actions? [a-z]{1,2}""")
_MANAGED_BY = _any_of(r"""
    (?:managed|manufactured) by; (?:gestit|ideat|istituit)[oa] da(?:lla)?;
    verwaltet (?:von|durch); wird (?:von|durch)(?=.{5,120}verwaltet); gérée? par;
    gestionad[oa] por""")
_HOUSE_ROLE = _any_of("""
    management company; manufacturer; (?<!investment )manager; authorised corporate director;
    società di gestione; ideatore; gestore;
    (?:kapital)?verwaltungsgesellschaft; kapitalanlagegesellschaft; hersteller;
    société de gestion; initiateur; gestora; productor; fabricante""")
_HOUSE_CUE = re.compile(
    rf"(?i)\b(?:{_MANAGED_BY}|{_HOUSE_ROLE}\b[^:.,\n]{{0,45}}?(?::|\b(?:is|ist|est|es|è)\b)"
    rf"|(?P<bare>{_HOUSE_ROLE}))"
    r"\s*(?:(?-i:the|der|die|la société(?: de gestion)?|la)\s+)?"
)
_LEGAL_FORM = _any_of(r"""
    Limited; Ltd\.?; LLP; LLC; plc; PLC; Inc\.; DAC; GmbH; m\.?b\.?H\.?; AG; KGaA; SE; [NB]\.V\.;
    S\.? ?p\.? ?A\.?; S\.? ?A\.? ?S\.?; S\.? ?A\.?(?:U\.?)?; S\.? ?[àa]\.? ?r\.? ?l\.?""")
_NAME_WORD = r"(?:[A-ZÀ-Ý0-9][\w&'’/-]*(?:\.\w+)*|[a-z]+[A-Z]\w+|\([A-Z][\w .]*\)|&)"
_COMPANY = re.compile(
    rf"{_NAME_WORD}(?: (?:(?:de|di|du|of|and|et|für) )?{_NAME_WORD}){{0,8}}?"
    rf"(?:,? S\.?G\.?(?:R|I\.?I\.?C)\.?)?,? {_LEGAL_FORM}(?!\w)"
)
_PROPER_NAME = re.compile(rf"{_NAME_WORD}(?: (?:(?:de|di|du) )?{_NAME_WORD}){{0,6}}")
_HOUSE_WORDS = re.compile(r"(?i)\b(asset management|investment managers?|investors|SGR)$")

_AFTER_NAME = re.compile(
    r"(?i)[\s,(\[–-]*"
    + _any_of(rf"""
        \b(?:codice |code |código |wkn ?/ ?)?ISIN\b; \bWKN\b; (?-i:\b[A-Z]{{2}}[A-Z0-9]{{9}}\d\b);
        \((?:the|il|la|le|el|der|die|ci-après|di seguito|nachfolgend|im folgenden|en adelante)\b;
        \([«"“„]; \b(?:is |ist |est |è |es )?(?:an?|eine?|une?) (?:sub-?fund|teilfonds|compart);
        \b(?:is |est )?(?:an?|eine|una?|une) {_SHARE_CLASS}\b; \b(?:is )?{_MANAGED_BY};
        \b{_HOUSE_ROLE} ?:;
        (?-i:\b(?:This|The|Dieser|Der|Cet?|Este|Il) [Ff](?:und|onds?|ondo)\b)""")
)


class _Passage(NamedTuple):
    text: str
    size: float
    is_statement: bool


def isins_in(text: str) -> list[str]:
    """Each ISIN whose country and check digit are right, once, in order."""
    codes = (isin.compact(code) for code in _ISIN.findall(text))
    return list(dict.fromkeys(code for code in codes if isin.is_valid(code)))


def name_and_house(header: list[Line], whole_text: str) -> tuple[str, str]:
    passages = _passages(header)
    told = "\n".join(passage.text for passage in passages if not passage.is_statement)
    house = _house_by_cue(told) or _house_by_form(told) or _house_by_cue(whole_text)
    return _labelled_name(told) or _most_prominent(passages, house), house


def _passages(header: list[Line]) -> list[_Passage]:
    passages = []
    for lines in paragraphs(header):
        heading, run_in = split_heading(lines[0])
        first = run_in if heading in (Heading.TITLE, Heading.PREAMBLE) else lines[0].text
        text = " ".join([first, *(line.text for line in lines[1:])]).strip()
        if text and not heading_named(text):
            passages.append(_Passage(text, lines[0].size, has_statement(text)))
    return passages


def _labelled_name(header: str) -> str:
    match = re.search(rf"(?im)^{_NAME_LABEL}\s*:?\s*(.+)", header)
    return _name_in(match[1]) if match else ""


def _most_prominent(passages: list[_Passage], house: str) -> str:
    """The name is the largest print that is no title, logo or class; of equals, the first."""
    statement = max((i for i, passage in enumerate(passages) if passage.is_statement), default=-1)
    candidates = []
    for index, (passage, following) in enumerate(zip_longest(passages, passages[1:])):
        name = _name_in(passage.text)
        if name == passage.text and following and _is_second_line(following, passage, house):
            name = _name_in(f"{name} {following.text}")
        is_logo = index < statement and (" " not in name or name.casefold() in house.casefold())
        is_house = name == house or _HOUSE_WORDS.search(name)
        is_prose = passage.is_statement or (name.endswith(".") and name.count(" ") > 8)
        is_other = is_logo or is_house or is_prose or has_title(name)
        if re.search(r"[^\W\d]{3}", name) and not is_other:
            candidates.append((round(passage.size), index > statement, -index, name))
    return max(candidates)[-1] if candidates else ""


def _is_second_line(passage: _Passage, first: _Passage, house: str) -> bool:
    name = _name_in(passage.text)
    return (
        passage.size == first.size >= LARGE_PRINT
        and bool(_PROPER_NAME.fullmatch(name))
        and not (name in house or has_title(name) or has_title(first.text))
    )


def _name_in(text: str) -> str:
    parts = re.split(r"( [-–] )", _AFTER_NAME.split(text)[0].partition("\t")[0])
    while parts and re.match(rf"(?i){_SHARE_CLASS}\b", parts[0]):
        del parts[:2]
    return "".join(parts).strip(" ,:–-")


def _house_by_cue(text: str) -> str:
    for cue in _HOUSE_CUE.finditer(text):
        if company := _COMPANY.match(text, cue.end()):
            return company[0]
        name = _PROPER_NAME.match(text, cue.end())
        if name and (not cue["bare"] or _HOUSE_WORDS.search(name[0])):
            return name[0]
    return ""


def _house_by_form(header: str) -> str:
    named = (match[0] for match in _PROPER_NAME.finditer(header) if _HOUSE_WORDS.search(match[0]))
    company = _COMPANY.search(header)
    return company[0] if company else next(named, "")
