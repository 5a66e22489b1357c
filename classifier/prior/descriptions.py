"""Describing a class's meaning in plain words, for the pages."""

from collections import defaultdict
from collections.abc import Iterable

from classifier.prior.facets import KNOWN, broader, facet_of
from classifier.prior.meanings import Meaning
from classifier.reading.stated_ranges import STEPS, YEARS

PROPER_NAMES = ("region", "place", "country")


def describe(meaning: Meaning) -> list[str]:
    """Return a line per facet, such as "Region: Asia-Pacific, but not Japan"."""
    by_facet = defaultdict(list)
    for concept in meaning.concepts:
        if broader(concept).isdisjoint(meaning.concepts):
            by_facet[facet_of(concept)].append(concept)
    lines = []
    for facet in dict.fromkeys([*by_facet, *map(facet_of, meaning.excluded)]):
        excluded = _listed(c for c in meaning.excluded if facet_of(c) == facet)
        exception = f", but not {excluded}" if excluded else ""
        lines.append(f"{facet.title}: {_listed(by_facet[facet]) or 'any'}{exception}")
    return lines


def _listed(concepts: Iterable[str]) -> str:
    words, steps = [], defaultdict(list)
    for concept in concepts:
        family, _, member = concept.partition(":")
        if family in STEPS:
            steps[family].append(int(member))
        else:
            own = member.replace("_", " ")
            words.append(
                KNOWN["words"].get(concept, own.title() if family in PROPER_NAMES else own)
            )
    return " or ".join([*words, *(_range(family, own) for family, own in steps.items())])


def _range(family: str, steps: list[int]) -> str:
    low, high = min(steps), max(steps) + STEPS[family].step
    if family != YEARS:
        return f"{low}% to {high}% in equities"
    return f"over {low} years" if high == STEPS[family].stop else f"{low} to {high} years"
