"""How a sentence means what it names: "mainly shares", "up to 10% in bonds", "ex Japan"."""

import re
from enum import IntEnum

import numpy as np

from classifier.dataset import Indices, Mask
from classifier.reading.gazetteer import Mentions
from classifier.reading.tokens import Tokens

NUMBER = re.compile(r"\d{1,3}(?:[.,]\d+)?")
EXCLUSION, FLOOR, CEILING = "cue:exclusion", "cue:floor", "cue:ceiling"
MAINLY, ASIDE = "cue:mainly", "cue:aside"
BEFORE, AFTER, NEAR = 6, 3, 3
"""In tokens: how far a cue may stand before and after its percentage, and before an exclusion."""
RANGE = 3
"""A percentage this close after another ends a range, as in "between 0% and 30%"."""
LIST_GAP = 2
"""Between two places in a list there may be this many words, as in "Canada and the US"."""
AHEAD = 8
"""A limit within this many tokens after a mention applies to it, as in "bonds, up to 10%"."""


class MentionRole(IntEnum):
    PLAIN = 0
    MAIN = 1
    PART = 2
    MINOR = 3
    EXCLUDED = 4


def read_roles(tokens: Tokens, mentions: Mentions) -> Indices:
    """Return each mention's role, from the last amount before it in its sentence or one
    just after.
    """
    places, given = _amounts(tokens, mentions)
    roles = np.full(len(mentions.starts), MentionRole.PLAIN, dtype=np.int64)
    if len(places):
        rows, following = tokens.rows[mentions.starts], np.searchsorted(places, mentions.starts + 1)
        after, before = following.clip(max=len(places) - 1), (following - 1).clip(min=0)
        trails = _ends_clause(tokens, mentions, places)[after] & (places[after] > mentions.starts)
        trails &= (tokens.rows[places[after]] == rows) & (places[after] - mentions.starts <= AHEAD)
        roles[trails] = given[after[trails]]
        leads = (tokens.rows[places[before]] == rows) & (following > 0)
        roles[leads] = given[before[leads]]
    roles[_excluded(tokens, mentions)] = MentionRole.EXCLUDED
    return roles


def _ends_clause(tokens: Tokens, mentions: Mentions, places: Indices) -> Mask:
    """Whether an amount ends its clause, unlike the one in "up to 10% in bonds"."""
    is_cue = np.array([all(c.startswith("cue:") for c in m) for m in mentions.meanings])
    starts = np.append(mentions.starts[~is_cue[mentions.senses]], len(tokens.ids))
    next_named = starts[np.searchsorted(starts, places)]
    in_sentence = np.append(tokens.rows, -1)[next_named] == tokens.rows[places]
    return ~in_sentence | (next_named - places > AHEAD)


def _excluded(tokens: Tokens, mentions: Mentions) -> list[int]:
    """An exclusion runs on through a list of one kind: "ex Japan, China and India"."""
    families = [{concept.partition(":")[0] for concept in m} for m in mentions.meanings]
    rows, excluded = tokens.rows[mentions.starts], []
    for cue in np.flatnonzero(mentions.naming(EXCLUSION)).tolist():
        reach, kind = mentions.ends[cue] + NEAR, None
        for mention in range(cue + 1, len(rows)):
            own = families[mentions.senses[mention]]
            if rows[mention] != rows[cue] or mentions.starts[mention] > reach or "cue" in own:
                break
            if kind is not None and not kind & own:
                break
            reach, kind = mentions.ends[mention] + LIST_GAP, own
            excluded.append(mention)
    return excluded


def _amounts(tokens: Tokens, mentions: Mentions) -> tuple[Indices, Indices]:
    """The places at which sentences say how much, in order, and the role that each gives."""
    places, percents = _percentages(tokens)
    floor, ceiling = (_distance(tokens, places, mentions, cue) for cue in (FLOOR, CEILING))
    at_most = np.select(
        [percents < 35, percents < 90], [MentionRole.MINOR, MentionRole.PART], MentionRole.PLAIN
    )
    at_least = np.where(
        percents > np.where(np.isfinite(floor), 50, 65), MentionRole.MAIN, MentionRole.PART
    )
    roles = np.where(ceiling < floor, at_most, at_least)
    lows = np.flatnonzero((np.diff(places) <= RANGE) & (np.diff(percents) > 0))
    roles[lows] = roles[lows + 1] = np.where(
        percents[lows] >= 60, MentionRole.MAIN, at_most[lows + 1]
    )

    mainly, aside = (mentions.starts[mentions.naming(cue)] for cue in (MAINLY, ASIDE))
    places = np.concatenate([places, mainly, aside])
    roles = np.concatenate(
        [roles, np.repeat([MentionRole.MAIN, MentionRole.MINOR], [len(mainly), len(aside)])]
    )
    order = np.argsort(places, kind="stable")
    return places[order], roles[order]


def _percentages(tokens: Tokens) -> tuple[Indices, np.ndarray]:
    """The place and value of each number that a percent sign follows."""
    values = [float(s.replace(",", ".")) if NUMBER.fullmatch(s) else -1 for s in tokens.spellings]
    numbers = np.array(values, dtype=np.float64)[tokens.ids]
    is_sign = np.array([s == "%" for s in tokens.spellings], dtype=bool)[tokens.ids]
    places = np.flatnonzero(is_sign[1:] & (numbers[:-1] >= 0))
    return places, numbers[places]


def _distance(tokens: Tokens, places: Indices, mentions: Mentions, cue: str) -> np.ndarray:
    """From each percentage to the cue that is about it; infinite where there is none."""
    ends = mentions.ends[mentions.naming(cue)] - 1
    distance = np.full(len(places), np.inf)
    if len(ends):
        following = np.searchsorted(ends, places)
        for nearest in (ends[following.clip(max=len(ends) - 1)], ends[(following - 1).clip(min=0)]):
            gap = nearest - places
            about = (
                (gap >= -BEFORE) & (gap <= AFTER) & (tokens.rows[nearest] == tokens.rows[places])
            )
            distance[about] = np.minimum(distance, np.abs(gap))[about]
    return distance
