"""Loading what the decision tables read: by fund for outcomes, and by column for a single rule."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce, Upper

from kiidweb.core.bulk import among, batches
from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.fund_inputs import ShareClassRow
from kiidweb.corpus.models import (
    RULE,
    Attribute,
    AttributeValue,
    Fund,
    Outcome,
    Proposal,
    ShareClass,
)
from kiidweb.readers.sheets.values import is_ambiguous
from kiidweb.taxonomy.cells import NO_VALUE, ClassCell, InputValue, PhraseCell, ValueCell
from kiidweb.taxonomy.decision_tables import PreparedRule
from kiidweb.taxonomy.tables import COMPANY, MASTER_ISIN, NAME, OF_THE_FUND, POLICY

MASTER_DEPTH = 3
"""How far a chain of masters is followed. It also ends a circle of them."""
FEW_TO_LIST = 20_000
TEXT = Coalesce("policy__text", "excerpt__text")


def facts_of(
    keys: Collection[str], rows: Sequence[ShareClassRow]
) -> dict[int, dict[str, InputValue]]:
    """Return each share class's values for these input keys, by its id."""
    facts = {row.id: {NAME: InputValue(row.name), COMPANY: InputValue(row.company)} for row in rows}
    if POLICY in keys:
        funds = Fund.every.filter(pk__in=among({row.fund for row in rows}))
        texts = dict(funds.values_list("pk", TEXT))
        for row in rows:
            facts[row.id][POLICY] = InputValue(texts[row.fund] or "")
    attributes = Attribute.objects.filter(key__in=set(keys).difference(OF_THE_FUND)).in_bulk()
    values = AttributeValue.objects.filter(share_class__in=among(facts), attribute__in=attributes)
    for share_class, pk, text, number, sentence in values.values_list(
        "share_class", "attribute", "text", "number", "sentence"
    ):
        attribute = attributes[pk]
        facts[share_class][attribute.key] = _value(attribute, text, number, sentence)
    return facts


def _value(attribute: Attribute, text: str, number: float | None, sentence: str = "") -> InputValue:
    """Return a rule's input. An ambiguous number or date gets no value, so no rule compares it."""
    is_guess = number is not None and not attribute.notation and is_ambiguous(text)
    return InputValue(text, None if is_guess else number, sentence)


def holds() -> QuerySet[Proposal]:
    """Return the rules' proposals that keep a share class in its old class."""
    states = [Proposal.State.OPEN, Proposal.State.RETURNED, Proposal.State.FROZEN]
    return Proposal.objects.filter(source=RULE, state__in=states)


class ShareClassIds(NamedTuple):
    share_class_id: int
    fund_id: int


def share_classes_by_isin(isins: Iterable[str]) -> dict[str, ShareClassIds]:
    """Return the ids of the oldest share class with each ISIN, and of its fund."""
    found = {}
    for batch in batches(isins, 900):
        rows = ShareClass.objects.filter(isin__in=batch).exclude(fund__state=Fund.State.STAGED)
        for isin, pk, fund_id in rows.order_by("-pk").values_list("isin", "pk", "fund"):
            found[isin] = ShareClassIds(pk, fund_id)
    return found


def masters_first(fund_ids: Collection[int], former_isins: Collection[str]) -> list[list[int]]:
    """These funds and their feeders, in groups of which each comes after its masters.

    `former_isins` are those that the funds had before, whose feeders may have lost their master.
    """
    links = AttributeValue.objects.filter(attribute__key=MASTER_ISIN).exclude(text="")
    feeders = links.annotate(isin=Upper("text")).values_list("share_class__fund", "isin")
    place = dict.fromkeys(fund_ids, 0)
    if former_isins:
        place |= {pk: 0 for pk, isin in feeders if pk and isin in former_isins}
    masters = set(place)
    for depth in range(1, MASTER_DEPTH + 1):
        isins = ShareClass.objects.filter(fund__in=among(masters)).values("isin")
        if not (masters := {pk for pk, _ in feeders.filter(isin__in=isins) if pk}):
            break
        place |= dict.fromkeys(masters, depth)
    groups = defaultdict(list)
    for pk in sorted(place):
        groups[place[pk]].append(pk)
    return [groups[depth] for depth in sorted(groups)]


def share_classes_matching(
    methodology: Methodology, rule: PreparedRule, among_those: QuerySet[ShareClass]
) -> dict[int, int]:
    """Those that match every cell of one rule, each with its fund's id. Classes are as stored."""
    left = dict(among_those.order_by().values_list("pk", "fund"))
    # Texts take the longest to read, so they come when the fewest share classes are left.
    for key, cell in sorted(rule.cells, key=lambda item: (item[0] == POLICY, item[0] == NAME)):
        if isinstance(cell, ClassCell):
            verdicts = dict(_class_verdicts(methodology, key, cell, left))
            if_missing = cell.matches(None, methodology.scheme.rules[key])
        else:
            verdicts = dict(_value_verdicts(key, cell, left))
            if_missing = cell.matches(NO_VALUE)
        left = {pk: fund_id for pk, fund_id in left.items() if verdicts.get(pk, if_missing)}
    return left


def _class_verdicts(
    methodology: Methodology, key: str, cell: ClassCell, left: Collection[int]
) -> Iterator[tuple[int, bool]]:
    rules = methodology.scheme.rules[key]
    matches = cache(lambda answer: cell.matches(rules.resolve(answer), rules))
    outcomes = Outcome.objects.filter(only(left, "share_class"), taxonomy=methodology.ids[key])
    return ((pk, matches(answer)) for pk, answer in outcomes.values_list("share_class", "category"))


def _value_verdicts(
    key: str, cell: ValueCell | PhraseCell, left: dict[int, int]
) -> Iterator[tuple[int, bool]]:
    rows: QuerySet[Any]
    if key == POLICY:
        rows = Fund.every.filter(only(set(left.values()), "pk")).values_list("pk", TEXT)
        by_fund = {pk: cell.matches(InputValue(text or "")) for pk, text in rows.iterator(5000)}
        yield from ((pk, by_fund.get(fund_id, False)) for pk, fund_id in left.items())
    elif key in OF_THE_FUND:
        column = "name" if key == NAME else "fund__house"
        rows = ShareClass.objects.filter(only(left, "pk")).order_by().values_list("pk", column)
        yield from ((pk, cell.matches(InputValue(text))) for pk, text in rows)
    elif attribute := Attribute.objects.filter(key=key).first():
        matches = cache(lambda text, number: cell.matches(_value(attribute, text, number)))
        rows = attribute.values.filter(only(left, "share_class"))
        for pk, text, number in rows.values_list("share_class", "text", "number"):
            yield pk, matches(text, number)


def only(ids: Collection[int], field: str) -> Q:
    """Narrows a query to a few ids. For many, reading every row is quicker."""
    return Q(**{f"{field}__in": among(ids)}) if len(ids) <= FEW_TO_LIST else Q()
