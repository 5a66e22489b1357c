"""What the blind audit of accepted labels has shown."""

from collections.abc import Mapping
from dataclasses import dataclass

from classifier.audit import AuditSample
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.policies import count_accepted
from kiidweb.corpus.selectors.outcomes import ruled_out
from kiidweb.review.models import BlindCheck
from kiidweb.review.selectors.blind_checks import answered_checks, open_checks, with_unchanged_label
from kiidweb.taxonomy.models import Taxonomy


@dataclass(frozen=True)
class Audit:
    taxonomy: Taxonomy
    policy: AutoAcceptPolicy
    accepted: int
    waiting: int
    sample: AuditSample


def audits(accepted: Mapping[Taxonomy, int] | None = None) -> list[Audit]:
    """Return the audit of each taxonomy in which auto-accept has ever been switched on.

    `accepted` has the number of accepted labels in each, where the caller has counted them.
    """
    accepted = accepted or {}
    policies = AutoAcceptPolicy.objects.filter(taxonomy__state=Taxonomy.State.LIVE).exclude(
        since=None
    )
    waiting = with_unchanged_label(open_checks().filter(kind=BlindCheck.Kind.AUDIT, rule=""))
    return [
        Audit(
            taxonomy=policy.taxonomy,
            policy=policy,
            accepted=accepted[policy.taxonomy]
            if policy.taxonomy in accepted
            else count_accepted(policy.taxonomy),
            waiting=waiting.filter(taxonomy=policy.taxonomy).count(),
            sample=audit_sample(policy),
        )
        for policy in policies.select_related("taxonomy").order_by("taxonomy_id")
    ]


def audit_sample(policy: AutoAcceptPolicy) -> AuditSample:
    wrong = audit_errors(policy)
    return AuditSample(checked=len(wrong), wrong=sum(wrong))


def audit_errors(policy: AutoAcceptPolicy) -> list[bool]:
    """Return whether each audit answer disagreed with the model, the oldest first.

    Only checks drawn since auto-accept was last switched on count.
    """
    rules = policy.taxonomy.rules
    checks = answered_checks(BlindCheck.Kind.AUDIT).filter(
        ~ruled_out(policy.taxonomy, "fund"),
        taxonomy=policy.pk,
        rule="",
        drawn_at__gte=policy.since,
    )
    pairs = checks.order_by("second_action_id").values_list("first", "second")
    return [not rules.same(first, second) for first, second in pairs]
