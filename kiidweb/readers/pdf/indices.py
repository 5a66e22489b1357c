"""The benchmark that a policy names, as it is printed."""

import re
from itertools import pairwise
from typing import NamedTuple

from kiidweb.readers.pdf.sentences import Fact, Sentence, is_denied
from kiidweb.readers.pdf.wordings import Wording, folded

NEAR = 220  # characters between an index and the words that make it the benchmark
LONGEST_LABEL = 4  # words
LONGEST_LIST = 8  # lines under "The benchmark is:"

_PROVIDER = (
    r"MSCI|S&P|Standard & Poor['’´]?s|FTSE|Bloomberg|Barclays|BarCap|ICE ?BofA(?:ML)?|ICE|BofA"
    r"|Merrill Lynch|JPM|J\.? ?P\.? ?Morgan|Markit|iBoxx|Russell|Solactive|Dow Jones|DJ|Nasdaq"
    r"|(?:Euro ?)?i?Stoxx|Morningstar|Refinitiv|Euronext|Nikkei|Hang Seng|CAC|SBF|IBEX|WilderHill"
    r"|Credit Suisse|EPRA|HFRX|CSI|Exane|EFFAS|CRSP|Citigroup|Nifty|(?:Euro ?)?MTS|Cboe|NYSE|MVIS"
)
_RATE = (
    r"€ ?(?:STR|STER|[Ss]ter|str)|ESTE?R|EONIA|Eonia|SONIA|SOFR|SARON|[A-Z]{1,4}IB(?:OR|ID)|Euribor"
)
_WHOLE_NAME = (
    r"E(?i:uro ?stoxx)|BEL ?20|PSI ?20|SIX\w*RX|TOPI[Xx]|Topix|[MS]?DAX|AEX|SMI|SPI|ATX|[ms]?WIG\w*"
    rf"|TBSP(?:\.Index)?|OMX\w+|OSE[BF]X|{_RATE}"
)
_WORD = (
    r"(?:\d% (?:Issuer|Cap\w*|Constrained)\b|(?:ex-)?U\.S\."
    r"|[A-Z€$£][\w&®™/+-]*|\d[\w®™/+-]*(?![\w,.]* ?%)|ex(?:-\w+)?\b|iBoxx|&"
    r"|[<>+–®-](?= Index| \d+ Y| [A-Z][a-z]+ [A-Z])|®|\([A-Z]{2,3}\))"
)
_KNOWN = re.compile(
    rf"(?<![\w€])(?:(?=[A-Zi])(?i:{_PROVIDER})®?(?:-?\d+(?: {_WORD}){{0,12}}|(?: {_WORD}){{1,12}})"
    rf"|(?:{_WHOLE_NAME})\b(?: {_WORD}){{0,6}})"
)
# That of a provider who is not listed is known by the word "index" beside it, or by its weight.
_BEFORE_INDEX = re.compile(rf"\b[A-Z][\w&®-]*(?: {_WORD}){{1,9}}? Index\b")
_AFTER_CUE = re.compile(rf"[A-Z][\w&®-]*(?: {_WORD}){{1,12}}")
_CUE_BEFORE = r"""(?:\b<<index>>|\d ?%(?= [^.]*\d ?%)) (?:<<determiner>> )?(?:[«"“„] ?)?"""
_NO_INDEX = re.compile(
    r"Research|Ratings?\b|Limited|Inc\b|LLC|Ltd|UCITS|ETF|Asset Management|Indices|Services L"
    r"|\b(?:AG|GmbH|SA|Funds?|Exchange)\b"
)
_WEIGHT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d{1,2})?) ?%")
_WEIGHT_AFTER = re.compile(r"(?: \([^()%]*\))?[ ,(]*(?:[^\W\d]+ ){0,3}\d[\d,.]* ?%")
_MARGIN = re.compile(r"(?: [^\W\d]+){0,3} ?(?:\+|plus) ?(\d(?:[.,]\d+)?) ?%")
_TICKER = re.compile(r"(?:code|ticker)(?: \w+)?\W*$")
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_AFTER_INDEX = re.compile(r"(?<=Index) (?!Global|Broad|Total|Net|Europe|\().*")


class _Index(NamedTuple):
    name: str
    start: int
    end: int


def benchmark_in(sentences: list[Sentence], fund: str, wording: Wording) -> Fact | None:
    """The first index that is called the benchmark. A blend is given whole, or not at all."""
    cue = wording.pattern(r"\b<<benchmark>>(?!\w)")
    has_none = wording.pattern(
        r"\b<<negation>> (?:\w{1,2}[ '])?<<benchmark>> ?[.,]|<<benchmark>>[^:.]{0,25}: <<none>>\b"
    )
    for place, sentence in enumerate(sentences):
        if not cue.search(sentence.plain):
            continue
        if has_none.search(sentence.plain):
            return None
        sentence = _with_its_list(sentence, sentences[place + 1 :])
        indices = [
            index
            for index in _indices(sentence, fund, wording)
            if not is_denied(sentence.plain, index.start, index.end, wording)
        ]
        if not indices:
            continue
        name, start, end = indices[0]
        # An interest rate is often mentioned for other reasons.
        reach = start if re.match(_RATE, name) and "(" not in sentence.plain[end:] else end + NEAR
        if cue.search(sentence.plain, max(0, start - NEAR), reach):
            whole = _whole(sentence, indices, wording)
            return sentence.states(whole) if whole else None
    return None


def _with_its_list(sentence: Sentence, later: list[Sentence]) -> Sentence:
    is_label = len(sentence.text.split()) <= LONGEST_LABEL and not sentence.text.endswith(".")
    if not later or not (sentence.text.endswith(":") or is_label):
        return sentence
    items = [sentence, later[0]]
    for item in later[1:LONGEST_LIST]:
        if not re.match(r"(?:• |\+ ?)?\d+(?:[.,]\d+)? ?%", item.text):
            break
        items.append(item)
    return Sentence(" ".join(x.text for x in items), " ".join(x.plain for x in items))


def _indices(sentence: Sentence, fund: str, wording: Wording) -> list[_Index]:
    # An index fund's own name holds a part of its index's.
    text, own = sentence.text, sentence.plain.find(folded(fund)) if fund else -1
    if own >= 0:
        text = text[:own] + " " * len(fund) + text[own + len(fund) :]
    matches = list(_KNOWN.finditer(text))
    cues = wording.pattern(_CUE_BEFORE).finditer(sentence.plain)
    others = [*_BEFORE_INDEX.finditer(text if "Index" in text else "")]
    others += filter(None, (_AFTER_CUE.match(text, cue.end()) for cue in cues))
    is_term = wording.pattern(r"\b(?:<<benchmark>>|<<determiner>>|<<defined_term>>)\b").search
    for match in others:
        is_apart = all(match.end() <= x.start() or x.end() <= match.start() for x in matches)
        if is_apart and not is_term(folded(_trimmed(match[0], wording))):
            matches.append(match)
    found = []
    for match in sorted(matches, key=re.Match.start):
        name = _trimmed(match[0], wording)
        is_ticker = _TICKER.search(sentence.plain, max(0, match.start() - 25), match.start())
        if not (is_ticker or _NO_INDEX.search(name)):
            found.append(_Index(name, match.start(), match.start() + len(name)))
    return found


def _trimmed(name: str, wording: Wording) -> str:
    """Remove the start of the next sentence from a name that no full stop ended."""
    name = _AFTER_INDEX.sub("", name)
    opening = wording.pattern(r" (?!a\b)(?:<<determiner>>(?: |$)|(?:ex|&|l)$)").search(folded(name))
    return name[: opening.start() if opening else None].strip(" -–")


def _whole(sentence: Sentence, indices: list[_Index], wording: Wording) -> str | None:
    plain, first = sentence.plain, indices[0]
    edges = [0, *(edge for index in indices for edge in (index.start, index.end)), len(plain)]
    gaps = [plain[start:end] for start, end in list(pairwise(edges))[::2]]
    weights = [[_number(m[1]) for m in _WEIGHT.finditer(gap)] for gap in gaps]
    leading, trailing = [each[-1:] for each in weights[:-1]], [each[:1] for each in weights[1:]]
    if blend := _blend(indices, leading) or _blend(indices, trailing):
        return blend
    is_weighted = wording.pattern(r"(?:\d ?%|\b1/\d)(?: (?:<<glue>>|<<index>>)(?= |'))*[ ']*$")
    if is_weighted.search(gaps[0]):
        return None
    if margin := _MARGIN.match(gaps[1]):
        return f"{first.name} + {margin[1]}%"
    if _WEIGHT_AFTER.match(gaps[1]):
        return None
    joiner = r"(?:,|\+|/|\b<<and>>) (?:(?:<<glue>>|<<index>>)[ '])*"
    names = [first.name]
    for gap, index in zip(gaps[1:], indices[1:], strict=False):
        if wording.pattern(joiner).fullmatch(" ".join(_REMARK.sub("", gap).split()) + " "):
            names.append(index.name)
        elif index.name not in first.name and wording.pattern(f"{joiner}$").search(gap):
            return None  # It is a list, and a part of it was not understood.
    is_composite = wording.pattern(r"\b<<composite>>\b").search(gaps[0])
    return None if is_composite and len(names) == 1 else " + ".join(dict.fromkeys(names))


def _blend(indices: list[_Index], weights: list[list[float]]) -> str | None:
    """The first indices, if each has a weight and those add up to 100."""
    parts, total = [], 0.0
    for index, weight in zip(indices, weights, strict=True):
        if not weight:
            break
        parts.append(f"{weight[0]:g}% {index.name}")
        if abs((total := total + weight[0]) - 100) < 0.2:
            return " + ".join(parts) if len(parts) > 1 else index.name
    return None


def _number(text: str) -> float:
    return float(text.replace(",", "."))
