"""The least and the most of a fund that its policy puts in equities, in percent."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kiidweb.readers.pdf.sentences import Fact, Sentence, agreed, clause_before
from kiidweb.readers.pdf.wordings import Wording

HIGHEST = 300  # percent; derivatives can take a fund past 100
MOST_ADJECTIVES = 4  # between a limit and the asset that it is about
MAIN_PART = 50  # percent

_NUMBER = r"(?:(?<![\w%])[-+–] ?)?(?<![\d.,])\d{1,3}(?:[.,]\d{1,2})?"
_LIMIT = (
    rf"(?:(?P<low>{_NUMBER})(?: ?%)?(?: <<at_least>>)?(?: <<range_to>> ?| ?[-–] ?))?"
    rf"(?P<number>{_NUMBER}) ?%|\b(?:<<two_thirds>>|2/3|(?P<quarters><<three_quarters>>|3/4))\b"
)
_REMARK = re.compile(r"\([^()%]*\)")
_WORD = re.compile(r"[^\W\d]+")


class _Limit(NamedTuple):
    low: float | None
    high: float | None
    is_exposure: bool
    """Exposure counts derivatives and other funds too, so it outranks what is held directly."""
    is_whole: bool
    """Whether it is about all equities, and not those of one region, size or sector."""
    sentence: Sentence


def equity_range(sentences: list[Sentence], wording: Wording) -> dict[str, Fact | None]:
    """Return the facts `equity_min` and `equity_max` that the sentences state.

    A minimum for the fund's main kind of equities is also a minimum for all equities. A maximum for
    one kind says nothing about the others.
    """
    equity = wording.pattern(r"\b<<equity>>\b")
    share = wording.pattern("%|[23]/|<<two_thirds>>|<<three_quarters>>")
    limits = [
        limit
        for sentence in sentences
        if share.search(sentence.plain) and equity.search(sentence.plain)
        for limit in _limits(sentence, wording)
    ]
    floors = [
        (x, x.low) for x in limits if x.low is not None and (x.is_whole or x.low >= MAIN_PART)
    ]
    caps = [
        (x, x.high)
        for x in limits
        if x.high is not None and (x.is_whole or ((x.low or 0) >= MAIN_PART and x.high >= 100))
    ]
    # Each floor on a kind of equities is a floor on all of them, so only the highest matters.
    floors = [
        (limit, low)
        for limit, low in floors
        if limit.is_whole or low == max(n for x, n in floors if x.is_exposure == limit.is_exposure)
    ]
    low, high = _best(floors), _best(caps)
    if low and high and low.value > high.value:
        return {}
    return {"equity_min": low, "equity_max": high}


def _best(bounds: list[tuple[_Limit, float]]) -> Fact | None:
    top = max(((limit.is_exposure, limit.is_whole) for limit, _ in bounds), default=None)
    return agreed(
        limit.sentence.states(value)
        for limit, value in bounds
        if (limit.is_exposure, limit.is_whole) == top
    )


def _limits(sentence: Sentence, wording: Wording) -> Iterator[_Limit]:
    plain = _REMARK.sub("", sentence.plain)
    # As in "70% of its assets, directly or indirectly, in shares".
    plain = wording.pattern(r", (?:<<glue>> |<<and>> ){0,2}<<manner>>[^,%]{0,60},").sub("", plain)
    matches = list(wording.pattern(_LIMIT).finditer(plain))
    free = 0  # where the words begin that no earlier limit has taken
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        before = plain[free : match.start()]
        after = plain[match.end() : following.start() if following else None]
        asset = _asset_after(after, wording)
        free = match.end() + (asset.end() if asset else 0)
        if asset:
            leading, trailing = after[: asset.start()], after[asset.end() :]
        elif (asset := _asset_before(before, wording)) and _is_whole("", after, wording):
            leading = " ".join(before[: asset.start()].split()[-1:])
            trailing = re.sub(r"[,:()]", " ", before[asset.end() :])
        else:
            continue
        clause = clause_before(plain, match.start(), wording)
        is_aside = wording.pattern(r"\b(?:<<not_allocation>>|<<of_which>>|<<former>>)\b")
        if not asset["equity"] or is_aside.search(f"{before[-45:]} {leading}"):
            continue
        low, high = _bounds(match, before, after, clause, wording)
        is_shared = wording.pattern(
            r",? <<and>>(?:/\w+)? (?:<<glue>> )*(?!<<equity_like>>)<<other_assets>>\b"
        )
        if low and is_shared.match(trailing):
            continue  # "At least 70% in equities and bonds" may all be in bonds.
        if max(abs(low or 0), high or 0) <= HIGHEST:
            exposure = wording.pattern(r"\b<<exposure>>\b").search(f"{before} {leading}")
            yield _Limit(low, high, bool(exposure), _is_whole(leading, trailing, wording), sentence)


def _assets(wording: Wording) -> re.Pattern[str]:
    return wording.pattern(r"\b(?:<<other_assets>>|(?P<equity><<equity>>))\b")


def _asset_after(after: str, wording: Wording) -> re.Match[str] | None:
    """Find the asset that follows a percentage, as in "70% of its assets in shares"."""
    asset = _assets(wording).search(after)
    if not asset or wording.pattern(r"[,;)]|\b<<and>>\b(?! indire)").search(
        after, 0, asset.start()
    ):
        return None
    return (
        asset if len(_content_words(after[: asset.start()], wording)) <= MOST_ADJECTIVES else None
    )


def _asset_before(before: str, wording: Wording) -> re.Match[str] | None:
    """Find the asset before a percentage, as in "its exposure to equities is 70%".

    Returns None if the percentage follows a list of different assets.
    """
    assets = list(_assets(wording).finditer(before, before.rfind(";") + 1))
    is_alone = all(asset["equity"] for asset in assets[-2:])
    return assets[-1] if assets and is_alone else None


def _content_words(text: str, wording: Wording) -> list[str]:
    bare = wording.pattern(r"\b(?:<<at_least>>|<<at_most>>|<<more_than>>|<<less_than>>)(?!\w)")
    is_glue = wording.pattern("<<glue>>|<<negation>>").fullmatch
    return [word for word in _WORD.findall(bare.sub(" ", text)) if not is_glue(word)]


def _is_whole(before: str, after: str, wording: Wording) -> bool:
    """Whether no word on either side narrows "equities"."""
    related = wording.pattern(r"^ <<and>> (?:<<glue>> )*<<equity>>")
    own = wording.pattern(r"[,;.:()]|\b<<and>>\b(?! <<equity>>)").split(after)[0]
    return not _content_words(f"{before} {related.sub('', own)}", wording)


def _bounds(
    match: re.Match[str], before: str, after: str, clause: str, wording: Wording
) -> tuple[float | None, float | None]:
    number = _percent(match["number"]) if match["number"] else 75 if match["quarters"] else 66.7
    if match["low"]:
        low = _percent(match["low"])
        return (low, number) if low < number else (None, None)

    def precedes(cue: str) -> bool:
        return bool(
            wording.pattern(rf"\b{cue} ?(?:\w{{1,3}} |<<glue>> ){{0,3}}$").search(before[-40:])
        )

    def follows(cue: str) -> bool:
        return bool(wording.pattern(rf" (?:<<glue>>[ ']){{0,5}}{cue}(?!\w| ?$)").match(f"{after}."))

    is_negated = bool(wording.pattern(r"\b<<negation>>\b").search(clause[-80:]))
    if precedes("<<at_least>>"):
        return number, None
    if precedes("<<at_most>>"):
        return None, number
    if precedes("<<more_than>>"):
        return (None, number) if is_negated else (number, None)
    if precedes("<<less_than>>"):
        return (number, None) if is_negated else (None, number)
    if follows("<<at_least>>"):
        return number, None
    return None, number if follows("<<at_most>>") else None


def _percent(text: str) -> float:
    number = float(text.replace(",", ".").replace("–", "-").replace(" ", ""))
    return int(number) if number.is_integer() else number
