"""Rules that people's labels already follow."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import BaseModel, Field

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.selectors.outcomes import fund_outcomes, open_in
from kiidweb.readers.sheets.values import ValueType
from kiidweb.taxonomy.cells import folded, literal_cell
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.tables import MASTER_ISIN, NAME

FEWEST_FUNDS, FEWEST_HOUSES = 8, 3
FEWEST_FOR_A_WORD, FEWEST_HOUSES_FOR_A_WORD = 20, 5
"""A word needs more evidence than an attribute.

There are so many words that some agree with the labels of a few houses by chance.
"""
LEAST_AGREEMENT = 0.98
BY_CHANCE = 0.001
"""No rule is proposed if funds drawn at random would agree as well with a higher probability."""
MOST_PROPOSED = 20
_WORD = re.compile(r"(?<!\w)[^\W\d_]{3,}(?!\w)")


class ProposedRule(BaseModel):
    name: str
    gives: str
    when: dict[str, str]
    agreeing: int
    labelled: int = Field(description="Labelled funds that have the value.")
    houses: int
    open_funds: int = Field(description="Funds with the value that still have no class.")


class CandidateCondition(NamedTuple):
    """A cell that a new rule could have, and the ids of the funds that it matches."""

    heading: str
    cell: str
    funds: set[int]


def proposed_rules(taxonomy: Taxonomy) -> list[ProposedRule]:
    """Propose rules, those on attributes before those on the name, and the widest first.

    A candidate is skipped if existing or already proposed rules cover over half of its funds.
    """
    truth = ground_truth(taxonomy)
    if not truth:
        return []
    houses = dict(Fund.objects.values_list("pk", "house"))
    covered = set(fund_outcomes(taxonomy).exclude(rule="").values_list("fund", flat=True))
    waiting = set(Fund.objects.filter(open_in(taxonomy)).values_list("pk", flat=True))
    sizes, proposed = Counter(truth.values()), list[ProposedRule]()
    candidates = [*_values(), *_words()]
    for candidate in sorted(candidates, key=lambda c: (c.heading == NAME, -len(c.funds), c.cell)):
        labelled = candidate.funds & truth.keys()
        if len(proposed) == MOST_PROPOSED or 2 * len(candidate.funds - covered) < len(
            candidate.funds
        ):
            continue
        if key := _followed(candidate, labelled, truth, houses, sizes):
            covered |= candidate.funds
            proposed.append(
                ProposedRule(
                    name=f"{candidate.heading}: {candidate.cell}"[:MAX_NAME_LENGTH],
                    gives=taxonomy.rules.name_of(key),
                    when={candidate.heading: candidate.cell},
                    agreeing=sum(truth[pk] == key for pk in labelled),
                    labelled=len(labelled),
                    houses=len({folded(houses[pk]) for pk in labelled}),
                    open_funds=len(candidate.funds & waiting),
                )
            )
    return proposed


def _followed(
    candidate: CandidateCondition,
    labelled: set[int],
    truth: Mapping[int, str],
    houses: Mapping[int, str],
    sizes: Counter[str],
) -> str:
    """Return the key of the class that nearly all of a candidate's labelled funds have.

    The result is blank if there is no such class, or too little evidence for it.
    """
    is_word = candidate.heading == NAME
    if len(labelled) < (FEWEST_FOR_A_WORD if is_word else FEWEST_FUNDS):
        return ""
    [(key, agreeing)] = Counter(truth[pk] for pk in labelled).most_common(1)
    spread = len({folded(houses[pk]) for pk in labelled})
    is_telling = (sizes[key] / len(truth)) ** agreeing <= BY_CHANCE
    is_spread = spread >= (FEWEST_HOUSES_FOR_A_WORD if is_word else FEWEST_HOUSES)
    return key if is_telling and is_spread and agreeing >= LEAST_AGREEMENT * len(labelled) else ""


def _values() -> Iterator[CandidateCondition]:
    for attribute in visible_attributes().filter(type=ValueType.TEXT).exclude(key=MASTER_ISIN):
        funds, spellings = defaultdict(set), dict[str, str]()
        values = attribute.values.filter(share_class__fund__state=Fund.State.LIVE).exclude(text="")
        for fund_id, text in values.values_list("share_class__fund", "text"):
            funds[spellings.setdefault(folded(text), text)].add(fund_id)
        for text, own in funds.items():
            if len(own) >= FEWEST_FUNDS and (cell := literal_cell(text)):
                yield CandidateCondition(attribute.name, cell, own)


def _words() -> Iterator[CandidateCondition]:
    funds = defaultdict(set)
    share_classes = ShareClass.objects.filter(fund__state=Fund.State.LIVE).order_by()
    for fund_id, name in share_classes.values_list("fund", "name"):
        for word in _WORD.findall(name.lower()):
            funds[word].add(fund_id)
    return (
        CandidateCondition(NAME, w, own)
        for w, own in funds.items()
        if len(own) >= FEWEST_FOR_A_WORD
    )
