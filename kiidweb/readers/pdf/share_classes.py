"""A share class's designation, such as "A EUR Hgd", and whether the class is hedged."""

import re
from collections.abc import Iterator

from kiidweb.readers.pdf.currencies import CODES
from kiidweb.readers.pdf.sentences import Fact, Sentence, is_denied, sentences_in
from kiidweb.readers.pdf.wordings import Wording, folded

_TOKEN = re.compile(r"[^\s()\[\]«»\"“”„,:;–]+")
_CODE = re.compile(r"[A-Z]{1,3}(?:\d{1,2}[A-Z]?)?[a-z]?|\d[A-Z]{1,2}")
# Short words of funds' names, which look like a class's code.
_NOT_A_CODE = frozenset(
    "ETF ETC ETN ESG ISR SRI PEA PME PAB US USA UK EU EM FCP FCPR FIA FIO SFIO FI II III IV ISIN "
    "WKN LEI PLC SA AG DR MSCI FTSE FUND BOND PLUS".split()
)
_CURRENCY = "|".join(CODES)
# "(H)", "EUR-H1", "H-EUR" and "AH EUR". A bare "H" may be any class's letter.
_HEDGE_MARK = re.compile(
    rf"\([Hh][A-Z\d]?\)|\b(?:{_CURRENCY})[ -]?\(?[Hh]\d?\b|\b[Hh]\d?-?(?:{_CURRENCY})\b"
    rf"|\b(?!{_CURRENCY})(?:[A-Z]{{1,2}}\d?[Hh][A-Z]?|H[A-Z]{{1,2}})[ -]\(?(?:{_CURRENCY})\b"
)
_MAY_BE_HEDGED = re.compile(r"\b[A-Z]{0,2}\d?[Hh]\d?[A-Z]?\b")
_AFTER_DEFINED_TERM = re.compile(r"[\"”»] ?\)(?:,| [-–])")
_BETWEEN_PARTS = re.compile(r"[,;–\t\"“”»]")
_ISIN = re.compile(r"\b[A-Z]{2}[A-Z0-9]{9}\d\b")
_LETTER_AFTER_ISIN = re.compile(rf"{_ISIN.pattern} ?\(")


def facts_of_class(name: str, header: str, policy: str, wording: Wording) -> dict[str, Fact]:
    """For a KID or KIID of one share class. The header has a paragraph on each line."""
    designation = _designation(name, header, wording)
    titles = [designation.value] if designation else []
    beside_isin = [line for line in header.splitlines() if _ISIN.search(line) and len(line) < 120]
    lines = [_without_strategy(title, wording) for title in (name, *beside_isin)]
    hedged = hedged_by_title(titles + lines, wording) or hedged_by_policy(policy, wording)
    is_read = name and policy.strip()
    if is_read and not hedged and _shows_no_hedging(titles, f"{name}\n{header}", policy, wording):
        hedged = Fact(False, designation.sentence if designation else name)
    found = {"share_class": designation, "hedged": hedged}
    return {field: fact for field, fact in found.items() if fact}


def _designation(name: str, header: str, wording: Wording) -> Fact | None:
    """Find the share class's designation.

    It is looked for at the end of the name, then after a label such as "Class", and then on a line
    of its own.
    """
    if tail := designation_in_name(name, wording):
        return Fact(tail, name)
    lines = header.splitlines()
    found = [Fact(each, line) for line in lines for each in _designations(line, wording)]
    fullest = max(found, key=lambda fact: len(fact.value), default=None)
    is_one_class = fullest and all(fact.value in fullest.value for fact in found)
    return fullest if is_one_class else None


def is_designation(text: str, wording: Wording) -> bool:
    """Whether it only describes a share class, as "Class A Accumulation Shares in EUR" does."""
    kinds = [_kind(word, wording) for word in _TOKEN.findall(text) if not word.islower()]
    return "label" in kinds and all(kinds)


def designation_in_name(name: str, wording: Wording) -> str:
    run: list[re.Match[str]] = []
    for token in reversed(list(_TOKEN.finditer(name))):
        kind = _kind(token[0], wording)
        if run and (
            kind == "label" or token[0] == "-" or "–" in name[token.end() : run[0].start()]
        ):
            return _text_of(name, run)
        has_code = any(_kind(each[0], wording) == "code" and _is_bare(name, each) for each in run)
        if not kind or (has_code and not _is_hedge_letter(run)):
            break
        run.insert(0, token)
    kinds = [_kind(token[0], wording) for token in run]
    # "Income" and "Cap" end many funds' own names, and so does a lone abbreviation.
    is_plain = len(run) > 1 or (
        run and (not _is_bare(name, run[0]) or run[0][0] in ("Acc", "Dist"))
    )
    is_class = is_plain and run[0].start() > 0 and (set(kinds) != {"word"} or len(run) == 1)
    return _text_of(name, run) if is_class else ""


def designations_by_isin(header: str, isins: tuple[str, ...], wording: Wording) -> dict[str, Fact]:
    """For a document of several classes, which prints each one's letter before its ISIN."""
    found = {}
    for line in header.splitlines():
        if _LETTER_AFTER_ISIN.search(line):
            continue
        start = 0
        for match in _ISIN.finditer(line):
            before = line[start : match.start()].strip().partition("\t")[0]
            run = [
                word
                for word in _TOKEN.finditer(before)
                if _kind(word[0], wording) not in ("", "label")
            ]
            codes = [word for word in run if _kind(word[0], wording) == "code"]
            if match[0] in isins and len(codes) == 1 and len(before) < 50:
                found[match[0]] = Fact(_text_of(before, run), line)
            start = match.end()
    return found


def hedged_by_title(titles: list[str], wording: Wording) -> Fact | None:
    for title in titles:
        plain = folded(title)
        if wording.pattern(r"\b<<unhedged>>\b").search(plain):
            return Fact(False, title)
        if wording.pattern(r"\b<<hedged>>\b").search(plain) or _HEDGE_MARK.search(title):
            return Fact(True, title)
    return None


def hedged_by_policy(policy: str, wording: Wording) -> Fact | None:
    """Return whether the policy says that this share class is hedged, or None if it is silent.

    Sentences about hedging the portfolio do not count, because most funds may do that.
    """
    for sentence in _about_class_hedging(policy, wording):
        match = wording.pattern(r"\b<<hedging>>\b").search(sentence.plain)
        if match and not wording.pattern(r"\b<<may>>\b").search(sentence.plain, 0, match.start()):
            return sentence.states(not is_denied(sentence.plain, *match.span(), wording))
    return None


def _shows_no_hedging(titles: list[str], header: str, policy: str, wording: Wording) -> bool:
    """A KID or KIID must say so if its class is hedged, so one that gives no sign of it is not."""
    index_is_hedged = wording.pattern(rf"\b<<hedged>> (?:\w+ )?(?:{_CURRENCY.lower()}|euros?)\b")
    return not (
        any(_MAY_BE_HEDGED.search(title) for title in titles)
        or hedged_by_title([header], wording)
        or any(_about_class_hedging(policy, wording))
        or index_is_hedged.search(folded(policy))
    )


def _without_strategy(name: str, wording: Wording) -> str:
    """Cut a name after a "hedged" that describes the fund, as in "Rate Hedged Bond Fund"."""
    of_currency = wording.pattern(rf"\b(?:{_CURRENCY.lower()})[ -]\(?<<hedged>>|<<hedged>>\W*$")
    word = wording.pattern(r"\b<<hedged>>\b").search(folded(name))
    return name[word.end() :] if word and not of_currency.search(folded(name)) else name


def _about_class_hedging(policy: str, wording: Wording) -> Iterator[Sentence]:
    of_currency = r"<<exchange>>|<<share_class>>(?: <<is>>)? <<hedged>>|<<hedged>> <<share_class>>"
    cues = [wording.pattern(rf"\b(?:{x})") for x in ("<<this_class>>", "<<hedging>>", of_currency)]
    # Most policies never mention hedging, and a search with no word boundary finds that fastest.
    if wording.pattern("<<hedging>>").search(folded(policy)):
        for sentence in sentences_in(policy):
            if all(cue.search(sentence.plain) for cue in cues):
                yield sentence


def _designations(line: str, wording: Wording) -> Iterator[str]:
    """Runs of a class's words that follow its label, or that stand by themselves."""
    line = _ISIN.sub("|", line)
    plain, tokens = folded(line), list(_TOKEN.finditer(line))
    labels = {x.end() for x in wording.pattern(r"\b<<share_class>>(?![\w'])").finditer(plain)}
    for start in sorted({0, *labels, *(x.end() for x in _AFTER_DEFINED_TERM.finditer(line))}):
        run: list[re.Match[str]] = []
        for token in (token for token in tokens if token.start() >= start):
            is_apart = run and _BETWEEN_PARTS.search(line, run[-1].end(), token.start())
            if is_apart or not _kind(token[0], wording):
                break
            run.append(token)
        if not run or wording.pattern("<<share_class>>").match(plain, run[0].start()):
            continue
        end = run[-1].end()
        is_list = wording.pattern(r"(?:,| <<and>>) [a-z]\d?\b").match(plain, end)
        is_alone = wording.pattern(r"\W*(?:<<isin>>\b|\||$)| \(<<determiner>>").match(plain, end)
        is_in_a_name = not is_alone and re.match(r" [A-Z]\w", line[end:])
        if not (is_list or is_in_a_name) and (start in labels or (is_alone and len(run) > 1)):
            yield _text_of(line, run)


def _kind(token: str, wording: Wording) -> str:
    """Which part of a designation the word can be. Blank if it can be none."""
    parts, plain = re.split(r"[-/]", token.rstrip(".")), folded(token.rstrip("."))
    if wording.pattern("<<share_class>>").fullmatch(plain):
        return "label"
    is_word = wording.pattern("<<class_word>>|<<hedged>>|<<unhedged>>").fullmatch
    if token.rstrip(".") in CODES or is_word(plain):
        return "currency" if token.rstrip(".") in CODES else "word"
    is_code = all(
        (_CODE.fullmatch(part) and part not in _NOT_A_CODE and (part.isupper() or "h" in part))
        or is_word(folded(part))
        for part in parts
    )
    return "code" if is_code else ""


def _is_bare(text: str, token: re.Match[str]) -> bool:
    return text[token.start() - 1 : token.start()] != "("


def _is_hedge_letter(run: list[re.Match[str]]) -> bool:
    return run[0][0] in ("H", "H1", "H2")


def _text_of(text: str, run: list[re.Match[str]]) -> str:
    """With the brackets that open or close inside it made whole."""
    start, end = run[0].start(), run[-1].end()
    own = text[start:end]
    if own.rfind("(") > own.rfind(")"):
        own += ")"
    return f"({own}" if ")" in own.partition("(")[0] else own
