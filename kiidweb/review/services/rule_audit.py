"""Drawing each rule's outcomes for the blind audit."""

from collections import Counter, defaultdict

from django.db.models import F
from django.utils.crypto import salted_hmac

from kiidweb.corpus.models import RULE, Fund, Status
from kiidweb.review.models import BlindCheck
from kiidweb.taxonomy.models import Taxonomy

ONE_IN = 20
MOST_OF_A_RULE = 30


def draw_rule_audit(*, taxonomy: Taxonomy) -> None:
    """Draw more checks until each rule's sample is one in twenty of the funds that it decides."""
    if not taxonomy.rules.decision_table:
        return
    outcomes = taxonomy.outcomes.filter(fund__state=Fund.State.LIVE)
    classes = defaultdict(set)
    for fund_id, key in outcomes.values_list("fund", "category"):
        classes[fund_id].add(key)
    checks = list(taxonomy.checks.exclude(rule="").values_list("rule", "fund"))
    drawn, checked = Counter(rule for rule, _ in checks), {fund_id for _, fund_id in checks}
    decided = outcomes.filter(
        for_fund=True, source=RULE, status=Status.DECIDED, is_decision=False, conflict=""
    )
    classes_by_rule: dict[str, dict[int, str]] = defaultdict(dict)
    for rule, fund_id, key in decided.filter(category=F("rule_category")).values_list(
        "rule", "fund", "category"
    ):
        # An auditor answers for a whole fund, so a fund whose share classes differ cannot be
        # checked.
        if len(classes[fund_id]) == 1:
            classes_by_rule[rule][fund_id] = key
    for rule, own in classes_by_rule.items():
        wanted = min(round(len(own) / ONE_IN), MOST_OF_A_RULE) - drawn[rule]
        unchecked = own.keys() - checked if wanted > 0 else ()
        # The model's audit uses the same random order, so that reading one fund checks several
        # classes.
        shuffled = sorted(unchecked, key=lambda pk: salted_hmac("audit", str(pk)).digest())
        BlindCheck.objects.bulk_create(
            BlindCheck(
                kind=BlindCheck.Kind.AUDIT, fund_id=pk, taxonomy=taxonomy, first=own[pk], rule=rule
            )
            for pk in shuffled[:wanted]
        )
