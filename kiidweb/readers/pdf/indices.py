"""The benchmark that a policy names."""

import re

from kiidweb.readers.pdf.wordings import Wording, folded

NEAR = 200  # characters between an index and the words that make it the benchmark

_FAMILY = (
    r"MSCI|S&P|FTSE|Bloomberg|Barclays|ICE|BofA|J\.? ?P\.? ?Morgan|JPM|Markit|iBoxx"
    r"|Russell|Solactive"
    r"|(?:E(?:uro|URO) ?)?S(?:TOXX|toxx)|Dow Jones|DJ|Nasdaq|NASDAQ|Morningstar|Refinitiv|Euronext"
    r"|Nikkei|Hang Seng|CAC|SBF|IBEX|OMX\w*|WilderHill|Credit Suisse|EPRA|HFRX|CSI|WIG\w*"
)
_WHOLE_NAMES = (
    r"E(?:uro|URO) S(?:toxx|TOXX)|SBF\d+|TOPI[Xx]|Topix|[MS]?DAX|AEX|SMI|€STR|€ster|ESTR"
    r"|ESTER|EONIA|SONIA|SOFR|EURIBOR|Euribor"
)
_WORD = (
    r"(?:[A-Z€$£][\w&®™/+-]*|U\.S\.|\d[\w/+-]*(?![\w,.]* ?%)|ex(?:-\w+)?|iBoxx|&"
    r"|\+(?= Index)|\((?:[A-Z]{2,3})\))"
)
_INDEX = re.compile(
    rf"(?:(?P<weight>\d{{1,3}}) ?% (?:\S+ ){{0,3}}?(?:l['’](?:indice )?)?)?(?<![\w€])"
    rf"(?P<name>(?:{_FAMILY})®?(?: (?:U\.S\.|{_WORD})){{1,12}}"
    rf"|(?:{_WHOLE_NAMES})\b(?: {_WORD}){{0,6}})"
)
_NO_INDEX = re.compile(r"Research|Ratings?\b|Limited|Inc\b|LLC|Ltd|UCITS|Asset Management|Indices")
# "Euribor plus 3%" is not Euribor.
_RATE = re.compile(r"(?i)€?e?str|€?e?ster|eonia|sonia|sofr|euribor")
_MARGIN = re.compile(r"(?:\+|plus|majore de|augmente de|zzgl\.?) ?\d")
_TICKER = re.compile(r"(?:code|ticker)\W*$")
_NEXT_SENTENCE = re.compile(
    r"(?<=Index) (?!Global|Broad|Total|Net|\().*| (?:Le|La|Les|L|The|Der|Die|Il|El|ex|&)$"
    r"| (?:Le|La|Les|The) .*"
)


def benchmark_in(policy: str, fund: str, wording: Wording) -> str | None:
    """The first index that is called the benchmark. A blend is given whole, or not at all."""
    # An index fund's own name holds a part of its index's.
    text = re.sub(re.escape(fund), "", policy, flags=re.IGNORECASE) if fund else policy
    plain = folded(text)
    if wording.pattern(r"\b<<negation>> (?:d')?<<benchmark>>[.,]").search(plain):
        return None
    found = [match for match in _INDEX.finditer(text) if not _NO_INDEX.search(match["name"])]
    for position, match in enumerate(found):
        before = plain[: match.start("name")]
        if wording.pattern(r"\b<<negation>> (?:\S+ )?(?:d')?<<benchmark>>").search(before):
            return None
        sentence = re.split(r"[\w)]{2}\. (?!morgan)|(?<!:)\n", before[-NEAR:])[-1]
        rest = re.split(r"[\w)]{2}\. |\n", plain[match.end() :][:NEAR])[0]
        if _TICKER.search(sentence) or not wording.pattern(r"\b<<benchmark>>\b").search(
            f"{sentence} {rest}"
        ):
            continue
        if _RATE.match(match["name"]) and _MARGIN.search(plain):
            return None
        if match["weight"]:
            return _blend(found[position:])
        return None if _is_part_of_blend(text, match, found[position + 1 :]) else _name(match)
    return None


def _name(match: re.Match[str]) -> str:
    return _NEXT_SENTENCE.sub("", match["name"]).strip(" -")


def _blend(matches: list[re.Match[str]]) -> str | None:
    parts, total = [], 0
    for match in matches:
        if not match["weight"]:
            break
        parts.append(f"{match['weight']}% {_name(match)}")
        if (total := total + int(match["weight"])) == 100:
            return " + ".join(parts) if len(parts) > 1 else _name(match)
    return None


def _is_part_of_blend(text: str, match: re.Match[str], later: list[re.Match[str]]) -> bool:
    """Whether a weight, a margin or another index follows at once."""
    has_weight = re.match(
        r" ?(?:\w+ )?(?:\(|\+|pour|à|for|zu|plus)? ?\+? ?\d[\d,.]* ?%", text[match.end() :]
    )
    between = text[match.end() : later[0].start()] if later else "."
    return bool(
        has_weight or re.fullmatch(r"(?:,| et| and| und| e| y| ?\+)(?: \S+){0,2} ", between)
    )
