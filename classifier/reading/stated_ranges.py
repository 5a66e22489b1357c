"""The ranges that say what a fund holds, as concepts: its bonds' years, and its share of equities.

A fund's range becomes the concept of its middle, such as `years:2` for "1 to 3 years". A class's
range becomes every concept within it.
"""

import re
from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from classifier.dataset import Indices
from classifier.reading.concepts import Named
from classifier.reading.gazetteer import Mentions, passages_naming
from classifier.reading.ranges import Range, find_ranges
from classifier.reading.roles import MentionRole
from classifier.reading.tokens import TOKEN, Tokens, numbered

YEARS, EQUITY_PERCENT = "years", "equity_percent"
STEPS = {YEARS: range(16), EQUITY_PERCENT: range(0, 100, 5)}
"""Each concept covers the values from its own step up to the next. The last has no end."""
FLEXIBLE, FLEXIBLE_FROM = "profile:flexible", 60
"""A share of equities that may move by this many points says only that the fund is flexible."""
LONGEST_ENTRY_RULE = 3
"""In years. Most bond indices ask for "at least one year to maturity", whatever their duration."""
REACH = 9
"""In tokens: how far a percentage may stand from the equities that it speaks of."""
_BARE_YEARS = re.compile(r"(?<![\w.,/-])(\d{1,2})\s?[-–]\s?(\d{1,2})(?![\w/-]|[.,]\d|\s*%)")
"""As in "Euro Aggregate 1-3"."""


def range_concepts() -> list[str]:
    return [f"{family}:{step}" for family, steps in STEPS.items() for step in steps]


def concepts_within(family: str, low: float, high: float) -> list[str]:
    """Return the concepts for a class's range, or the step that holds a very narrow range."""
    within = [f"{family}:{step}" for step in STEPS[family] if low <= step < high]
    return within or [_concept_at(family, low)]


def stated_ranges(
    passages: Sequence[str], tokens: Tokens, mentions: Mentions, *, are_names: bool
) -> Named:
    found = [*_years(passages, tokens, mentions, are_names), *_equities(passages, tokens, mentions)]
    concepts, ids = numbered(concept for concept, _, _ in found)
    first, last = np.array([places for _, *places in found], dtype=np.int64).reshape(-1, 2).T
    return Named(concepts, ids, np.full(len(ids), MentionRole.PLAIN, dtype=np.int64), first, last)


def _years(
    passages: Sequence[str], tokens: Tokens, mentions: Mentions, are_names: bool
) -> Iterator[tuple[str, int, int]]:
    """Yield the ranges of years near a maturity or a bond index, but no holding period."""
    titled = passages_naming("asset:bond" if are_names else "index:bond", tokens, mentions)
    about_maturity = titled | passages_naming("cue:maturity", tokens, mentions)
    horizons = np.append(mentions.starts[mentions.naming("cue:horizon")], -REACH)
    for row in np.flatnonzero(about_maturity).tolist():
        ranges = [each for each in find_ranges(passages[row]) if each.unit == YEARS]
        if titled[row] and not ranges:
            bare = _BARE_YEARS.finditer(passages[row])
            ranges = [Range(int(m[1]), int(m[2]), YEARS, *m.span()) for m in bare]
        for each in ranges:
            first, last = _places(passages[row], each, tokens.rows, row)
            is_horizon = ((horizons > first - 6) & (horizons <= last + 2)).any()
            is_entry_rule = each.high == inf and each.low <= LONGEST_ENTRY_RULE
            if each.low <= each.high and not (is_horizon or is_entry_rule):
                middle = each.low * 1.4 if each.high == inf else (each.low + each.high) / 2
                yield _concept_at(YEARS, middle), first, last


def _equities(
    passages: Sequence[str], tokens: Tokens, mentions: Mentions
) -> Iterator[tuple[str, int, int]]:
    """Yield the percentages that are about equities.

    A percentage belongs to the first asset after it or, if there is none, to the one before it.
    """
    is_asset = np.array([any(c.startswith("asset:") for c in m) for m in mentions.meanings], bool)
    assets = np.flatnonzero(is_asset[mentions.senses])
    starts = mentions.starts[assets]
    is_equity = (mentions.naming("asset:equity") & ~mentions.naming("index:equity"))[assets]
    for row in np.unique(tokens.rows[starts[is_equity]]).tolist():
        if "%" not in passages[row]:
            continue
        for each in find_ranges(passages[row]):
            first, last = _places(passages[row], each, tokens.rows, row)
            after = int(np.searchsorted(starts, last))
            near = (
                asset
                for asset in (after, after - 1)
                if 0 <= asset < len(starts) and tokens.rows[starts[asset]] == row
                if first - REACH <= starts[asset] <= last + REACH
            )
            asset, concept = next(near, None), _share_concept(each.low, each.high)
            if each.unit != YEARS and concept and asset is not None and is_equity[asset]:
                yield concept, first, last


def _share_concept(low: float, high: float) -> str | None:
    """Return the concept for a share of equities, or None for a low floor such as "at least 25%".

    Such a floor is mostly there for tax purposes, and says little about the usual share.
    """
    if high == inf and low <= 50:
        return None
    high = min(high, 100)
    return (
        FLEXIBLE if high - low >= FLEXIBLE_FROM else _concept_at(EQUITY_PERCENT, (low + high) / 2)
    )


def _concept_at(family: str, value: float) -> str:
    return f"{family}:{max(step for step in STEPS[family] if step <= value)}"


def _places(passage: str, found: Range, rows: Indices, row: int) -> tuple[int, int]:
    """Return a range's first and last token, as indices among the tokens of all passages."""
    start = int(np.searchsorted(rows, row))
    before, through = (len(TOKEN.findall(passage, 0, end)) for end in (found.start, found.end))
    return start + min(before, through - 1), start + through - 1
