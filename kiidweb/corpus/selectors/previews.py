"""Which funds an edit of the methodology can affect, and what it would make of them."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from kiidweb.core.bulk import batches
from kiidweb.corpus.comparison import affects_label, can_affect_every_fund
from kiidweb.corpus.derivation import Methodology, Outcomes
from kiidweb.corpus.fund_inputs import ShareClassRow
from kiidweb.corpus.models import Fund, Label, Outcome, OutcomeValue, ShareClass
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.rule_inputs import holds, masters_first, share_classes_matching
from kiidweb.taxonomy.decision_tables import PreparedRule
from kiidweb.taxonomy.models import Taxonomy

MOST_RULES_TO_SEARCH = 8
"""With more new rules than this, deriving every fund is quicker than searching for each rule."""


def funds_affected(before: Methodology, after: Methodology) -> set[int]:
    """The ids of the funds whose outcomes may differ between two methodologies, feeders aside."""
    gone, new = _changed_rules(before, after)
    if can_affect_every_fund(before, after) or len(new) > MOST_RULES_TO_SEARCH:
        return set(Fund.every.values_list("pk", flat=True))
    affected: set[int] = set()
    for pk in before.by_id | after.by_id:
        labels = Label.objects.filter(taxonomy=pk)
        keys = labels.values_list("category", flat=True).distinct()
        if changed := [key for key in keys if affects_label(before, after, pk, key)]:
            affected.update(labels.filter(category__in=changed).values_list("fund", flat=True))
    for key in {rule.taxonomy for rule in gone}:
        names = [rule.name for rule in gone if rule.taxonomy == key]
        outcomes = Outcome.objects.filter(taxonomy=before.ids[key], rule__in=names)
        affected.update(outcomes.values_list("fund", flat=True))
    for rule in new:
        affected.update(share_classes_matching(after, rule, ShareClass.objects.all()).values())
    if gone or new:
        affected.update(holds().values_list("fund", flat=True))
    return affected


def _changed_rules(
    before: Methodology, after: Methodology
) -> tuple[list[PreparedRule], list[PreparedRule]]:
    """The rules that went, and those that came. One that was changed or moved is in both."""
    was, now = (each.scheme.decision_tables.rules for each in (before, after))
    gone: list[PreparedRule] = []
    new: list[PreparedRule] = []
    opcodes = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
    for kind, was_start, was_end, now_start, now_end in opcodes:
        if kind != "equal":
            gone += was[was_start:was_end]
            new += now[now_start:now_end]
    return gone, new


def previewed_share_classes(other: Reader) -> Iterator[list[tuple[ShareClassRow, Outcomes]]]:
    """Batch by batch, the share classes that another methodology may affect, with its outcomes."""
    affected = funds_affected(Reader(), other)
    if other.scheme.decision_tables.following_masters:
        affected = {pk for group in masters_first(affected, ()) for pk in group}
    for batch in batches(affected):
        yield [each for fund in other.inputs_of(batch).values() for each in other.outcomes(fund)]


def previewed_outcomes(changed: Taxonomy) -> Iterator[tuple[int, Outcomes]]:
    """For a copy with other rules: each live fund that they may affect, with its outcomes."""
    for share_classes in previewed_share_classes(Reader().with_taxonomy(changed)):
        funds: dict[int, dict[int, OutcomeValue]] = {}
        for row, outcomes in share_classes:
            if row.fund_state == Fund.State.LIVE:
                own = funds.setdefault(row.fund, {})
                own |= {pk: outcome for pk, outcome in outcomes.items() if outcome.for_fund}
        yield from funds.items()
