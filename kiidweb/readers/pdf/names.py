"""The phrases of a header that might be the fund's name."""

import re
from collections.abc import Iterator
from statistics import median_low

from kiidweb.readers.pdf.candidates import Candidate, Support, merged
from kiidweb.readers.pdf.companies import is_defined_term, looks_like_house, own_words
from kiidweb.readers.pdf.header import AFTER_LABEL, DEFINITION, LABEL, HeaderBlock, text_of
from kiidweb.readers.pdf.headings import has_title, heading_named
from kiidweb.readers.pdf.share_classes import is_designation
from kiidweb.readers.pdf.wordings import Wording, folded, letters

LARGE_PRINT = 11
LONGEST_NAME = 160
MOST_LINES = 3
ALIKE = 0.7  # the share of their words that two spellings of one name have in common

_ISIN = r"\b[a-z]{2}(?=[a-z]{0,4}\d)[a-z0-9]{9}\d\b"
_AFTER_NAME = (
    rf"""[\s,(\[–•|-]*(?:\b<<isin>>\b|\bwkn\b|\b(?:\w+ (?=lei ?:))?lei\b|{_ISIN}"""
    r"""|\((?:<<determiner>>(?:(?<=')| )|<<hereafter>>\b|<<former>>\b)"""
    r"""|\((?:[a-z]{1,4})? ?[«"“„]|(?<=[\s,(])<<sub_fund>>"""
    r"""|\b(?:<<is>> )?<<determiner>> (?:<<sub_fund_word>>|<<share_class>>)\b"""
    r"""|\b(?:<<is>> )?<<managed_by>>|(?<=,) (?:<<legal_type>>|<<sub_fund_word>>)\b"""
    r"""|(?<=,) <<share_class>>(?::| \w\d?(?:,| [a-z]{1,4} ))"""
    rf"""|(?<= ){LABEL}{AFTER_LABEL}|(?<= )<<this>> <<defined_term>>\b)"""
)
_PROPER_NAME = re.compile(r"[^a-z\s]\S*(?: (?:[a-z]{1,3} )?[^a-z\s]\S*){0,7}")
# Names of many houses' funds begin with these, so they are no brand.
_NO_BRAND = frozenset({"global", "euro", "international"})


def name_candidates(
    passages: list[HeaderBlock], houses: list[str], printed: str, wording: Wording
) -> list[Candidate]:
    """`houses` are the candidates for the house and its web address.

    `printed` is the `letters` of the whole document.
    """
    header = text_of(passages)
    umbrella = _umbrella(passages, wording)
    labelled = list(_labelled(header, wording))
    is_umbrella = wording.pattern(r"<<umbrella>>$").search
    labelled = [x for x in labelled if not is_umbrella(folded(x.value))] or labelled
    mentions = [*labelled, *_printed(passages, houses, umbrella, wording)]
    found = []
    for name in merged(sorted(mentions, key=_spelling_rank, reverse=True), _is_same):
        if printed.count(letters(name.value)) > 1:
            name = name.with_support(Support.REPEATED)
        if name.support and houses and own_words(name.value)[:1] == own_words(houses[0])[:1]:
            name = name.with_support(Support.HOUSES_BRAND)
        if name.support:
            found.append(name._replace(value=branded(name.value, umbrella, houses, wording)))
    return found


def _spelling_rank(mention: Candidate) -> list[bool]:
    return [
        x in mention.support for x in (Support.LABELLED_NAME, Support.UNDER_PRODUCT, Support.TITLE)
    ]


def _is_same(one: str, other: str) -> bool:
    """One may have the share class or the umbrella too."""
    ones, others = (set(folded(name).split()) for name in (one, other))
    is_alike = len(ones & others) >= ALIKE * len(ones | others)
    return is_alike or letters(one) in letters(other) or letters(other) in letters(one)


def _labelled(header: str, wording: Wording) -> Iterator[Candidate]:
    for label in wording.pattern(rf"(?:^|\t)<<name>>{AFTER_LABEL}").finditer(folded(header)):
        name = _name_in(header[label.end() :].partition("\n")[0], wording)
        if _may_be_name(name, wording):
            yield Candidate(name, frozenset({Support.LABELLED_NAME}))


def _printed(
    passages: list[HeaderBlock], houses: list[str], umbrella: str, wording: Wording
) -> Iterator[Candidate]:
    """The names that open a paragraph, with what their place and their type say of them."""
    statement = max((i for i, passage in enumerate(passages) if passage.is_statement), default=-1)
    names: dict[int, str] = {}
    for index, passage in enumerate(passages):
        name = "" if passage.is_statement else _whole_name(passages[index:], houses, wording)
        is_logo = index < statement and " " not in name
        if _may_be_name(name, wording) and not (is_logo or _is_of_house(name, houses)):
            names[index] = name
    names = {index: name for index, name in names.items() if name != umbrella} or names
    title = max(names, key=lambda i: (round(passages[i].size), i > statement, -i), default=None)
    for index, name in names.items():
        passage = passages[index]
        near = folded(" ".join(each.text for each in passages[index : index + 2]))
        called = rf"^<<sub_fund_word>> |{DEFINITION}<<fund>>|[ ,]<<sub_fund>>"
        holds = {
            Support.UNDER_PRODUCT: passage.follows_product,
            Support.TITLE: index == title and _stands_out(passage, passages),
            Support.OPENS: index == statement + 1 and not passage.follows_product,
            Support.CALLED_THE_FUND: wording.pattern(called).search(near, 0, len(name) + 40),
            Support.BESIDE_ISIN: re.search(_ISIN, near),
        }
        yield Candidate(name, frozenset(support for support in holds if holds[support]))


def _stands_out(passage: HeaderBlock, passages: list[HeaderBlock]) -> bool:
    body = max(passages, key=lambda each: len(each.text))
    smallest = min(body.size, median_low(each.size for each in passages))
    return passage.size > smallest + 0.5 or passage.font != body.font


def _is_of_house(name: str, houses: list[str]) -> bool:
    """A company's name, or its brand alone."""
    return looks_like_house(name) or any(letters(name) in letters(house) for house in houses)


def _whole_name(passages: list[HeaderBlock], houses: list[str], wording: Wording) -> str:
    """The name that opens the first passage. In large print it may wrap where its line had room."""
    text = passages[0].text
    for following in passages[1:MOST_LINES]:
        name, rest = _name_in(text, wording), _name_in(following.text, wording)
        if not (
            name == text
            and following.size == passages[0].size >= LARGE_PRINT
            and _PROPER_NAME.fullmatch(rest)
            and letters(name) not in letters(rest)
            and not (_is_of_house(rest, houses) or has_title(rest) or has_title(name))
        ):
            break
        text = f"{text} {following.text}"
    return _name_in(text, wording)


def _name_in(text: str, wording: Wording) -> str:
    plain = folded(text)
    if wording.pattern(rf"•|{LABEL}{AFTER_LABEL}|<<sub_fund>>").match(plain):
        return ""
    after = wording.pattern(_AFTER_NAME).search(plain, 0, 2 * LONGEST_NAME)
    parts = re.split(r"( [-–] )", text[: after.start() if after else None].partition("\t")[0])
    while parts and wording.pattern(r"\W*<<share_class>>(?!\w)").match(folded(parts[0])):
        del parts[:2]
    return "".join(parts).strip(" ,:–-")


def _may_be_name(name: str, wording: Wording) -> bool:
    """It is no label, title, address, sentence or defined term."""
    words, plain = name.split(), folded(name)
    lower_case = sum(word.islower() and len(word) > 1 for word in words)
    is_prose = lower_case > max(4, len(words) / 2) or (name.endswith(".") and lower_case > 1)
    is_other = wording.pattern(
        rf"{LABEL}(?:{AFTER_LABEL}|$)|<<dated>>[ :]|<<other_role>>.{{0,20}}:|<<sub_fund_word>>$"
        r"|<<website>>\b"
        r"|<<determiner>> ?<<defined_term>> (?:<<is>>|<<managed_by>>)\b|.* <<authorised>>"
    )
    return (
        bool(re.search(r"[^\W\d]{3}", name))
        and len(name) <= LONGEST_NAME
        and not (is_prose or name.islower() or has_title(name) or is_defined_term(name, wording))
        and not (re.search(r"www\.|https?:|@", name) or is_other.match(plain))
        and not is_designation(name, wording)
        # OCR reads a rule beside a heading as a bar.
        and not heading_named(name.lstrip("| "))
    )


def _umbrella(passages: list[HeaderBlock], wording: Wording) -> str:
    """The fund of which the header says that this one is a sub-fund."""
    header = text_of(passages)
    plain = folded(header)
    if cue := wording.pattern(r"(?:^|, )<<sub_fund>> ?").search(plain):
        end = r"[,\t\n]|\.(?: |$)| \((?![A-Z]\w+\))|(?: [-–])? (?!plc|de )[a-zà-ÿ]"
        name = re.split(end, header[cue.end() :])[0].strip()
        return name if name[:1].isupper() else ""
    if wording.pattern(r"^<<sub_fund_word>> ").search(plain):
        # The sub-fund is called so, and its umbrella has a line to itself.
        line = wording.pattern(r"^(?!<<sub_fund_word>>)[^\n,:]{3,60} <<umbrella>>$").search(plain)
        return header[line.start() : line.end()] if line else ""
    return ""


def branded(name: str, umbrella: str, houses: list[str], wording: Wording) -> str:
    """Many houses have a "US Value". A name that bears no brand gets its umbrella's before it."""
    word = wording.pattern(r"<<sub_fund_word>> ").match(folded(name))
    own = name[word.end() if word else 0 :]
    brand = "".join(own_words(next(iter(houses), ""))[:1])
    brands = set(re.findall(r"\w+", folded(f"{umbrella} {brand}"))) - _NO_BRAND
    if brands.intersection(re.findall(r"\w+", folded(own))[:1]):
        return own
    return f"{umbrella} - {name}" if umbrella and letters(umbrella) not in letters(name) else name
