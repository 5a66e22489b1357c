"""The companies that a document might mean as its house: the manufacturer or management company."""

import re
from collections import Counter
from collections.abc import Iterator

from kiidweb.readers.pdf.candidates import Candidate, Support, chosen, merged
from kiidweb.readers.pdf.companies import company_at, has_legal_form, looks_like_house, own_words
from kiidweb.readers.pdf.header import AFTER_COLON, DEFINITION
from kiidweb.readers.pdf.wordings import Wording, folded, letters

LONGEST_ABBREVIATION = 5  # letters

_IS = r"""["”»]?(?: [^:.,\n]{0,45}?)??(?: ?:| <<is>>\b)"""
_ROLE_BEFORE = {
    Support.MANUFACTURER: rf"\b(?:<<manufacturer>>(?:{AFTER_COLON}|{_IS})|<<made_by>>)",
    Support.MANAGER: rf"\b(?:<<manager>>(?:{AFTER_COLON}|{_IS})|<<managed_by>>)",
    Support.SUPERVISED: r"\b<<supervising>>",
    Support.ISSUER: rf"\b<<issuer>>{AFTER_COLON}",
}
# With no colon or verb, the next words may be another label, so they have to look like a company.
_BARE_ROLE_BEFORE = {
    Support.MANUFACTURER: r"\b<<manufacturer>>\s",
    Support.MANAGER: r"""\b<<manager>>(?:["”»],?| <<name>>)?\s""",
    Support.DEFINED: r"""["“„«]<<manager>>["”»](?:,| <<is>>)?\s""",
}
_ROLE_AFTER = {
    Support.MANUFACTURER: rf"{DEFINITION}<<manufacturer>>",
    Support.MANAGER: rf"(?:{DEFINITION}|, (?:\w+ ){{0,3}})<<manager>>(?!\w| ?:)",
    Support.AUTHORISED: r"(?: \([^)]*\))? <<authorised>>",
}
_OPENING = re.compile(r"(?m)^(?:• )?|\t")
_PROPER_NAME = re.compile(r"(?:(?<=[.,] )|(?<=[a-zà-ÿ] ))(?=[^\W\da-zà-ÿ])")
_SHORT_FORM = re.compile(r""" \((?:[^()"“„«]{0,20}["“„«] ?)?([^()"“”„«»]{2,30}?) ?["”“»]?\)""")
_DOMAIN = re.compile(r"(?:www\.|https?://|@)((?:[a-z0-9-]+\.)+[a-z]{2,12})\b")
_ROLES = frozenset({*_ROLE_BEFORE, *_ROLE_AFTER})


def house_candidates(header: str, text: str, wording: Wording) -> list[Candidate]:
    """Return the possible names of the fund's house.

    `header` has a paragraph on each line. The whole `text` is searched only if the header does not
    settle the name.
    """
    mentions = list(_mentions(header, wording))
    found = _candidates(mentions, header, text)
    if not chosen(found):
        found = _candidates(mentions + _stated_in_prose(text, wording), header, text)
    return found


def houses_in_prose(texts: list[str], wording: Wording) -> list[Candidate]:
    """The companies that running text calls the manager, as a prospectus does."""
    mentions = [mention for text in texts for mention in _stated_in_prose(text, wording)]
    return _candidates([x for x in mentions if Support.MANAGER in x.support], "", " ".join(texts))


def web_address(text: str) -> str:
    """The one that the document prints most, without its host and its country."""
    names = Counter(_sites(text))
    return names.most_common(1)[0][0] if names else ""


def _sites(text: str) -> list[str]:
    words = (word for word in text.split() if "." in word[1:-2])
    return [_site_name(domain) for word in words for domain in _DOMAIN.findall(word.lower())]


def _site_name(domain: str) -> str:
    labels = reversed(domain.split(".")[:-1])
    return next((label for label in labels if label not in ("www", "co", "com")), "")


def _stated_in_prose(text: str, wording: Wording) -> list[Candidate]:
    mentions = _mentions(text, wording, after_a_role=True)
    return [x for x in mentions if x.support & _ROLES and looks_like_house(x.value)]


def _candidates(mentions: list[Candidate], header: str, text: str) -> list[Candidate]:
    sites, plain = set(map(letters, _sites(text))), folded(header)
    found = []
    for house in merged(sorted(mentions, key=_spelling_rank, reverse=True), _is_same):
        brand = own_words(house.value)[0]
        if any(site.startswith(brand) or (len(brand) > 3 and brand in site) for site in sites):
            house = house.with_support(Support.BRAND)
        of_companies = sum(looks_like_house(x.value) and brand in folded(x.value) for x in mentions)
        if plain.count(brand) > max(1, of_companies):
            house = house.with_support(Support.FUNDS_BRAND)
        if text.count(house.value) > 1:
            house = house.with_support(Support.REPEATED)
        is_abbreviation = house.value.isupper() and len(house.value) <= LONGEST_ABBREVIATION
        if is_abbreviation and Support.BRAND not in house.support:
            continue
        if house.support & _ROLES or looks_like_house(house.value):
            found.append(_without_run_on(house, mentions))
    return found


def _spelling_rank(mention: Candidate) -> tuple[bool, ...]:
    """A company is spelled as in the mention that says most about it."""
    roles = (Support.MANUFACTURER, Support.MANAGER, Support.SUPERVISED)
    return (*(role in mention.support for role in roles), looks_like_house(mention.value))


def _without_run_on(house: Candidate, mentions: list[Candidate]) -> Candidate:
    """The sentence about supervision ends a name cleanly, where a label's value may not."""
    for mention in mentions:
        is_shorter = house.value.startswith(f"{mention.value} ")
        if (
            is_shorter
            and Support.SUPERVISED in mention.support
            and not looks_like_house(house.value)
        ):
            return house._replace(value=mention.value)
    return house


def _is_same(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=lambda name: len(own_words(name)))
    start, words = own_words(shorter), own_words(longer)
    return start == words or (words[: len(start)] == start and not has_legal_form(shorter))


def _mentions(text: str, wording: Wording, *, after_a_role: bool = False) -> Iterator[Candidate]:
    """Each proper name, with the support that the words on either side of it give."""
    plain = folded(text)
    starts = _starts_after_roles(text, plain, wording)
    if not after_a_role:
        openings = {match.end(): {Support.OWN_LINE} for match in _OPENING.finditer(text)}
        starts = {match.end(): set() for match in _PROPER_NAME.finditer(text)} | openings | starts
    umbrellas = {
        company_at(text, plain, cue.end(), wording)[0]
        for cue in (wording.pattern(r"\b<<sub_fund>>").finditer(plain) if starts else ())
    }
    full_names: dict[str, str] = {}
    covered = 0
    for start, support in sorted(starts.items()):
        has_role = bool(support & _ROLES)
        if start < covered and not has_role:
            continue
        name, end = company_at(text, plain, start, wording)
        if not name:
            continue
        covered = end
        is_fund = wording.pattern(r"\b<<umbrella>>(?: plc)?$").search(folded(name))
        if (
            is_fund
            or name in umbrellas
            or (not has_role and _has_other_role(plain, start, wording))
        ):
            continue
        if short := _SHORT_FORM.match(text, end):
            full_names[short[1]] = name
        name = full_names.get(name, name)
        support |= {x for x, cue in _ROLE_AFTER.items() if wording.pattern(cue).match(plain, end)}
        support |= {Support.LEGAL_FORM} if has_legal_form(name) else set()
        yield Candidate(name, frozenset(support))


def _starts_after_roles(text: str, plain: str, wording: Wording) -> dict[int, set[Support]]:
    """The places after a label or a prescribed phrase, with the role that it gives."""
    starts: dict[int, set[Support]] = {}
    other = wording.pattern(r"\b<<other_role>>")
    for cues in (_ROLE_BEFORE, _BARE_ROLE_BEFORE):
        for role, cue in cues.items():
            for match in wording.pattern(cue).finditer(plain):
                start, end = match.span()
                # An "investment manager" is not the "manager".
                near = other.finditer(plain, max(0, start - 20), end + 20)
                if not any(each.start() <= start < each.end() for each in near) and (
                    cues is _ROLE_BEFORE
                    or looks_like_house(company_at(text, plain, end, wording)[0])
                ):
                    starts.setdefault(end, set()).add(role)
    return starts


def _has_other_role(plain: str, start: int, wording: Wording) -> bool:
    cue = wording.pattern(r"\b<<other_role>>(?: ?:| <<is>>)?(?:\s+(?:<<of>>|<<determiner>>))*\s*$")
    return bool(cue.search(plain, max(0, start - 50), start))
