"""What the blind audit has shown of each rule."""

from collections import Counter, defaultdict

from kiidweb.corpus.deciding import agrees
from kiidweb.review.models import BlindCheck
from kiidweb.review.selectors.blind_checks import answered_checks
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules


def audit_records(taxonomy: Taxonomy) -> dict[str, Counter[bool]]:
    """Count the audit answers that agreed (True) and disagreed (False) with each rule, by name."""
    checks = answered_checks(BlindCheck.Kind.AUDIT).filter(taxonomy=taxonomy).exclude(rule="")
    records: dict[str, Counter[bool]] = defaultdict(Counter)
    for rule, ruled, answer in checks.values_list("rule", "first", "second"):
        records[rule][confirms(taxonomy.rules, answer, ruled)] += 1
    return dict(records)


def confirms(rules: Rules, answer: str, ruled: str) -> bool:
    category = rules.resolve(ruled)
    return category is not None and agrees(rules, rules.resolve(answer), category)
