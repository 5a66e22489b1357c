"""Every fund's class as people and files gave it, from the census."""

from kiidweb.core.coded_columns import CodedColumn
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import NOT_APPLICABLE, RULE, UNSTATED, Status
from kiidweb.corpus.selectors.previews import previewed_outcomes
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies


def ground_truth_column(taxonomy: Taxonomy, rules: Rules | None = None) -> CodedColumn[str]:
    """What models train on and are scored against: each fund's class key, or blank.

    With other `rules` than the taxonomy's own, it is what an edit would make of today's labels.
    """
    census, rules = Census(), rules or taxonomy.rules
    keys = trusted_keys(census, taxonomy)
    if any(taxonomy.key in other.rules.category_columns for other in live_taxonomies()):
        # Models also learn the classes that a person's or a file's category fixes.
        outcomes = census.outcomes(taxonomy)
        is_implied = outcomes.where(
            lambda each: each.is_decision and (each.source, each.status) == (RULE, Status.DECIDED)
        )
        implied = outcomes.map(lambda each: each.category).only(is_implied & census.live)
        keys = keys.combine(implied, lambda given, fixed: fixed or given)
    if rules != taxonomy.rules:
        edited = {}
        for fund_id, previewed in previewed_outcomes(taxonomy.with_rules(rules)):
            outcome = previewed.get(taxonomy.pk)
            is_decision = outcome and outcome.is_decision
            edited[fund_id] = outcome.label or outcome.category if outcome and is_decision else ""
        keys = keys.updated({pk: key for pk, key in edited.items() if pk < census.size - 1})
    return keys.map(lambda key: answer.key if (answer := rules.resolve(key)) else "")


def trusted_keys(census: Census, taxonomy: Taxonomy) -> CodedColumn[str]:
    """The stored key of each label that `labels.trusted` finds, and blank for the other funds."""
    keys = census.labels(taxonomy).map(
        lambda label: (
            label.category if label.source in BY_PEOPLE and label.category != UNSTATED else ""
        )
    )
    if taxonomy.rules.applies_when:
        keys = keys.only(census.outcomes(taxonomy).where(lambda outcome: outcome.is_decision))
    return keys.only(census.live)


def label_keys(census: Census, taxonomy: Taxonomy) -> CodedColumn[str]:
    """Each live fund's label or, where the taxonomy does not apply, the class for that case."""
    keys = census.labels(taxonomy).map(lambda label: label.category)
    if taxonomy.rules.applies_when:
        otherwise = taxonomy.rules.otherwise or ""
        applies = census.outcomes(taxonomy).map(lambda each: each.status not in NOT_APPLICABLE)
        keys = keys.combine(applies, lambda key, it_applies: key if it_applies else otherwise)
    return keys.only(census.live)
