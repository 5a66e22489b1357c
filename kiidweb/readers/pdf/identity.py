"""Who a document is about: the fund's name and its house."""

import re
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from kiidweb.readers.pdf.headings import (
    Heading,
    has_statement,
    has_title,
    heading_named,
    split_heading,
)
from kiidweb.readers.pdf.houses import AFTER_LABEL, house_in, looks_like_house
from kiidweb.readers.pdf.layout import Line
from kiidweb.readers.pdf.prose import paragraphs
from kiidweb.readers.pdf.wordings import Wording, folded, letters

LARGE_PRINT = 11
LONGEST_NAME = 160

_LABEL = (
    r"(?:<<name>>|<<manufacturer>>|<<manager>>|<<currency>>|(?:code |codice "
    r"|codigo )?isin|site \w+|website)"
)
_AFTER_NAME = (
    r"""[\s,(\[–•|-]*(?:\b(?:codice |code |codigo |wkn ?/ ?)?isin\b|\bwkn\b|\b(?:code )?lei\b"""
    r"""|\b[a-z]{2}(?=[a-z]{0,4}\d)[a-z0-9]{9}\d\b"""
    r"""|\((?:the|il|la|le|l'|el|der|die|het|ci-apres|di seguito|nachfolgend|im folgenden"""
    r"""|en adelante)\b"""
    r"""|\( ?[«"“„]|(?<=[\s,(])<<sub_fund>>|\b(?:is |ist |est |e |es )?(?:an?|eine?"""
    r"""|une?) (?:sub-?fund|teilfonds|compart)"""
    r"""|\b(?:is |est )?(?:an?|eine|una?|une) <<share_class>>\b|\b(?:is |est )?<<managed_by>>"""
    r"""|(?<=,) (?:organisme|fonds commun|fcp|sicav|opcvm)\b"""
    rf"""|(?<= ){_LABEL}{AFTER_LABEL}|\b(?:this|dieser|cet?|este) (?:fund|fonds?|fondo|opc\w*)\b)"""
)
_PROPER_NAME = re.compile(r"[^a-z\s]\S*(?: (?:(?:de|di|du) )?[^a-z\s]\S*){0,6}")


class _Passage(NamedTuple):
    text: str
    size: float
    is_statement: bool
    follows_product: bool
    """Whether it is the first under the heading "Product"."""


class Identity(NamedTuple):
    name: str
    house: str
    text: str
    """The header without its statement, a paragraph on each line."""


def identity_of(header: list[Line], wording: Wording) -> Identity:
    passages = _passages(header, wording)
    told = "\n".join(passage.text for passage in passages if not passage.is_statement)
    house = house_in(told, wording)
    name = (
        _labelled_name(told, wording)
        or _name_under_product(passages, house, wording)
        or _most_prominent(passages, house, wording)
    )
    return Identity(_with_umbrella(name, house, told, wording), house, told)


def _passages(header: list[Line], wording: Wording) -> list[_Passage]:
    is_sub_fund = wording.pattern("<<sub_fund>>")

    def opens(line: Line) -> bool:
        labelled = wording.pattern(_LABEL + AFTER_LABEL).match(folded(line.text))
        return bool(labelled or heading_named(line.text) or is_sub_fund.match(folded(line.text)))

    passages, follows_product = [], False
    for lines in paragraphs(
        _read_across(header, wording), opens, lambda line: bool(heading_named(line.text))
    ):
        heading, run_in = split_heading(lines[0])
        first = run_in if heading in (Heading.TITLE, Heading.PREAMBLE) else lines[0].text
        text = " ".join([first, *(line.text for line in lines[1:])]).strip()
        follows_product |= heading is Heading.PREAMBLE
        if text and not heading_named(text):
            is_statement = has_statement(text)
            passages.append(_Passage(text, lines[0].size, is_statement, follows_product))
            follows_product = False
    return passages


def _read_across(header: list[Line], wording: Wording) -> list[Line]:
    """A form's labels and values may have been taken for two columns. Put each pair on one line."""
    is_label = wording.pattern(rf"{_LABEL}$|<<dated>>\b\D*$|.*:$").match
    labels = [line for line in header if len(line.text) < 60 and is_label(folded(line.text))]
    label_of: dict[Line, Line] = {}
    for label in labels:
        beside = [
            line
            for line in header[header.index(label) + 1 :]
            if line.left > label.right and abs(line.baseline - label.baseline) < 0.7 * label.size
        ]
        if beside and (value := min(beside, key=lambda line: line.left)) not in labels:
            label_of.setdefault(value, label)
    return [
        replace(line, text=f"{label_of[line].text}\t{line.text}", lead=label_of[line].text)
        if line in label_of
        else line
        for line in header
        if line not in label_of.values()
    ]


def _labelled_name(header: str, wording: Wording) -> str:
    for label in wording.pattern(rf"(?:^|\t)<<name>>{AFTER_LABEL}").finditer(folded(header)):
        name = _name_in(header[label.end() :].partition("\n")[0], wording)
        if _may_be_name(name, wording):
            return name
    return ""


def _name_under_product(passages: list[_Passage], house: str, wording: Wording) -> str:
    for passage, following in zip_longest(passages, passages[1:]):
        if passage.follows_product and not passage.is_statement:
            name = _whole_name(passage, following, house, wording)
            if _may_be_name(name, wording) and name != house and not looks_like_house(name):
                return name
    return ""


def _most_prominent(passages: list[_Passage], house: str, wording: Wording) -> str:
    """The name is the largest print that is no title, logo or class; of equals, the first."""
    statement = max((i for i, passage in enumerate(passages) if passage.is_statement), default=-1)
    candidates = []
    for index, (passage, following) in enumerate(zip_longest(passages, passages[1:])):
        name = _whole_name(passage, following, house, wording)
        is_logo = index < statement and (" " not in name or name.casefold() in house.casefold())
        is_house = name == house or looks_like_house(name)
        if _may_be_name(name, wording) and not (is_logo or is_house or passage.is_statement):
            candidates.append((round(passage.size), index > statement, -index, name))
    return max(candidates)[-1] if candidates else ""


def _whole_name(passage: _Passage, following: _Passage | None, house: str, wording: Wording) -> str:
    """In large print, a name may wrap where its line still had room."""
    name = _name_in(passage.text, wording)
    if following is None or name != passage.text:
        return name
    rest = _name_in(following.text, wording)
    is_second_line = (
        following.size == passage.size >= LARGE_PRINT
        and _PROPER_NAME.fullmatch(rest)
        and letters(name) not in letters(rest)
        and not (rest in house or has_title(rest) or has_title(name))
    )
    return _name_in(f"{name} {following.text}", wording) if is_second_line else name


def _name_in(text: str, wording: Wording) -> str:
    if wording.pattern(_LABEL + AFTER_LABEL).match(folded(text)):
        return ""
    after = wording.pattern(_AFTER_NAME).search(folded(text))
    parts = re.split(r"( [-–] )", text[: after.start() if after else None].partition("\t")[0])
    while parts and wording.pattern(r"<<share_class>>\b").match(folded(parts[0])):
        del parts[:2]
    return "".join(parts).strip(" ,:–-")


def _may_be_name(name: str, wording: Wording) -> bool:
    """It is no label, title, address or sentence."""
    words = name.split()
    is_prose = sum(word.islower() for word in words) > max(4, len(words) / 2)
    return (
        bool(re.search(r"[^\W\d]{3}", name))
        and len(name) <= LONGEST_NAME
        and not (is_prose or has_title(name) or (name.endswith(".") and len(words) > 9))
        and not re.search(r"www\.|https?:|@", name)
        and not wording.pattern(rf"{_LABEL}(?:{AFTER_LABEL}|$)|<<dated>> ").match(folded(name))
    )


def _with_umbrella(name: str, house: str, header: str, wording: Wording) -> str:
    """Many houses have a "US Value". A name that bears no brand gets its umbrella's before it."""
    cue = wording.pattern(r"(?:^|, )<<sub_fund>> ?").search(folded(header))
    if not name or not cue:
        return name
    umbrella = re.split(
        r"[,\t\n]|\.(?: |$)| \((?![A-Z]\w+\))| (?!plc|de )[a-zà-ÿ]", header[cue.end() :]
    )[0]
    brands = set(re.findall(r"\w+", folded(f"{umbrella} {house}")))
    is_branded = re.findall(r"\w+", folded(name))[0] in brands - {"global", "euro", "international"}
    return name if is_branded or not umbrella[:1].isupper() else f"{umbrella.strip()} - {name}"
