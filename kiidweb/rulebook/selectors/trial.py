"""What a rule would do, while an expert is still writing it.

Every stored outcome names the first rule that matches it, so only the new rule has to be tested.
"""

from collections import Counter
from collections.abc import Collection
from functools import cache
from heapq import nsmallest
from typing import NamedTuple

from pydantic import BaseModel, Field

from kiidweb.core.bulk import among
from kiidweb.core.errors import Refused
from kiidweb.corpus.deciding import BY_PEOPLE, agrees
from kiidweb.corpus.models import NOT_APPLICABLE, UNSTATED, AttributeValue, Fund, ShareClass, Status
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.rule_inputs import only, share_classes_by_isin, share_classes_matching
from kiidweb.corpus.services.outcomes import DELIVERED
from kiidweb.taxonomy.decision_tables import PreparedRule
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.table_edits import SetRule, place_of
from kiidweb.taxonomy.tables import MASTER, MASTER_ISIN
from kiidweb.workshop.services import edited_rules

LISTED = 20


class _StoredOutcome(NamedTuple):
    category: str = ""
    source: str = ""
    status: str = ""
    is_decision: bool = False
    rule: str = ""


class DisagreeingFund(BaseModel):
    id: int
    name: str
    label: str


class EarlierRule(BaseModel):
    """An earlier rule that decides some of the share classes which this one matches."""

    rule: str
    share_classes: int


class RulePreview(BaseModel):
    matches: int = Field(description="Share classes that match, where the taxonomy applies.")
    decides: int = Field(description="Matches that no label and no earlier rule decides.")
    changes: int = Field(description="Decided share classes that have another class today.")
    agreeing: int = Field(description="Labelled funds for which it is the first match, and right.")
    disagreeing: int
    disagreements: list[DisagreeingFund] = Field(description=f"The first {LISTED} of those.")
    shadowed_by: list[EarlierRule]

    @property
    def labelled(self) -> int:
        return self.agreeing + self.disagreeing


def try_rule(taxonomy: Taxonomy, edit: SetRule) -> RulePreview:
    """Work out what a rule would decide if it were saved. Nothing is stored."""
    if taxonomy.is_archived:
        raise Refused(f"The taxonomy “{taxonomy}” is archived. Bring it back first.")
    rules = edited_rules(taxonomy, edit)
    reader = Reader().with_taxonomy(taxonomy.with_rules(rules))
    table = [rule for rule in reader.scheme.decision_tables.rules if rule.taxonomy == taxonomy.key]
    place = place_of(rules, edit.name)
    matching = _matching(reader, taxonomy, table[place])
    earlier = {rule.name for rule in table[:place]}
    # If the edit moves the rule down the table, it now comes after some rules that it used to
    # precede. The stored outcomes do not show what those match, so they are tested here.
    passed = table[place_of(taxonomy.rules, edit.replaces) : place] if edit.replaces else []
    taken = {pk: rule.name for rule in passed[::-1] for pk in _matching(reader, taxonomy, rule)}

    outcomes = taxonomy.outcomes.filter(only(matching, "share_class"))
    rows = outcomes.values_list("share_class", *_StoredOutcome._fields)
    stored = {pk: _StoredOutcome(*fields) for pk, *fields in rows}

    @cache
    def is_alike(own: str, key: str) -> bool:
        ruled = rules.resolve(key)
        return ruled is not None and agrees(rules, rules.resolve(own), ruled)

    counts, shadows = Counter[str](), Counter[str]()
    agreeing, labels = set[int](), dict[int, str]()
    for pk, (fund_id, key) in matching.items():
        today = stored.get(pk, _StoredOutcome())
        if today.status in NOT_APPLICABLE:
            continue
        counts["matches"] += 1
        if shadow := today.rule if today.rule in earlier else taken.get(pk):
            shadows[shadow] += 1
        elif not (today.source in BY_PEOPLE or (today.is_decision and today.category)):
            counts["decides"] += 1
            counts["changes"] += today.category not in ("", key)
        elif is_alike(today.category, key):
            agreeing.add(fund_id)
        else:
            labels[fund_id] = today.category or UNSTATED
    listed = Fund.every.filter(pk__in=nsmallest(LISTED, labels)).order_by("pk")
    return RulePreview(
        matches=counts["matches"],
        decides=counts["decides"],
        changes=counts["changes"],
        agreeing=len(agreeing - labels.keys()),
        disagreeing=len(labels),
        disagreements=[
            DisagreeingFund(id=pk, name=name, label=answer_name(taxonomy, labels[pk]))
            for pk, name in listed.values_list("pk", "name")
        ],
        shadowed_by=[EarlierRule(rule=name, share_classes=n) for name, n in shadows.most_common()],
    )


def _matching(reader: Reader, taxonomy: Taxonomy, rule: PreparedRule) -> dict[int, tuple[int, str]]:
    """Map each share class that a rule matches to its fund's id and the class that it would get."""
    others = Fund.every.exclude(state__in=DELIVERED).values("pk")
    found = share_classes_matching(reader, rule, ShareClass.objects.exclude(fund__in=others))
    if rule.gives != MASTER:
        return {pk: (fund_id, rule.gives) for pk, fund_id in found.items()}
    return {pk: (found[pk], key) for pk, key in _classes_of_masters(taxonomy, found).items()}


def _classes_of_masters(taxonomy: Taxonomy, feeders: Collection[int]) -> dict[int, str]:
    """Map each feeder share class to its master's class, where the master has one."""
    links = AttributeValue.objects.filter(only(feeders, "share_class"), attribute__key=MASTER_ISIN)
    isins = {pk: text.upper() for pk, text in links.values_list("share_class", "text") if text}
    found = share_classes_by_isin(set(isins.values()))
    masters = {isin: ids.share_class_id for isin, ids in found.items()}
    decided = taxonomy.outcomes.filter(
        share_class__in=among(masters.values()), status=Status.DECIDED
    )
    classes = dict(decided.values_list("share_class", "category"))
    return {
        pk: key
        for pk, isin in isins.items()
        if pk in feeders and (key := classes.get(masters.get(isin, 0)))
    }
