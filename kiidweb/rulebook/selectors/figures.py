"""Each rule of a taxonomy, with what it decides today and how it has done in the blind audit."""

from collections import Counter

from django.db.models import Count, Q
from pydantic import BaseModel, Field

from kiidweb.corpus.models import RULE, Conflict, Fund, Status
from kiidweb.review.selectors.rule_audit import audit_records
from kiidweb.taxonomy.models import Taxonomy


class RuleFigures(BaseModel):
    """A rule with its figures. A fund counts if it is live and any of its share classes does."""

    taxonomy: str
    position: int
    name: str
    gives: str
    when: dict[str, str]
    funds: int = Field(0, description="Funds for which this is the first rule that matches.")
    decided_funds: int = Field(0, description="Funds that get their class from this rule.")
    decided_share_classes: int = 0
    exceptions: int = Field(0, description="Funds whose label overrules this rule.")
    audited: int = Field(0, description="Answers in the blind audit.")
    audit_errors: int = 0


def rules_of(taxonomy: Taxonomy) -> list[RuleFigures]:
    rules = taxonomy.rules
    if not rules.decision_table:
        return []
    decided = Q(source=RULE, status=Status.DECIDED)
    outcomes = taxonomy.outcomes.filter(fund__state=Fund.State.LIVE).exclude(rule="")
    counted = outcomes.values("rule").annotate(
        funds=Count("fund", distinct=True),
        decided_funds=Count("fund", filter=decided, distinct=True),
        decided_share_classes=Count("pk", filter=decided),
        exceptions=Count("fund", filter=Q(conflict=Conflict.EXCEPTION), distinct=True),
    )
    counts = {row["rule"]: dict(row) for row in counted}
    audits = audit_records(taxonomy)
    return [
        RuleFigures.model_validate(
            {
                **counts.get(rule.name, {}),
                "taxonomy": taxonomy.name,
                "position": position,
                "name": rule.name,
                "gives": rules.name_of(rule.gives),
                "when": dict(rule.cells),
                "audited": audits.get(rule.name, Counter()).total(),
                "audit_errors": audits.get(rule.name, Counter())[False],
            }
        )
        for position, rule in enumerate(rules.decision_table, 1)
    ]
