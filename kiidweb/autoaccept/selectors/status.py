"""Auto-accept's state in one taxonomy, for the command and the API."""

from dataclasses import dataclass
from typing import Self

from kiidweb.autoaccept.selectors.acceptance import AcceptancePreview
from kiidweb.autoaccept.selectors.policies import count_accepted, policy_of
from kiidweb.autoaccept.selectors.readiness import Readiness
from kiidweb.taxonomy.models import Taxonomy


@dataclass(frozen=True)
class AutoAcceptStatus:
    taxonomy: str
    enabled: bool
    paused: bool
    promise: float
    """The target precision, in percent."""
    accepted: int
    waiting: int
    would_accept: float | None
    """The share of the waiting funds that would be accepted."""
    why_not: str
    labels_used: int
    labels_not_used: dict[str, int]
    more_labels: int
    undecidable: bool
    advice: str

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self:
        policy = policy_of(taxonomy)
        preview = AcceptancePreview.of(taxonomy, policy.precision)
        readiness = Readiness.of(preview.rule, policy.precision)
        return cls(
            taxonomy=taxonomy.name,
            enabled=policy.enabled,
            paused=policy.is_paused,
            promise=float(policy.percent),
            accepted=count_accepted(taxonomy),
            waiting=preview.waiting,
            would_accept=preview.share,
            why_not=preview.rule.why_not,
            labels_used=readiness.used,
            labels_not_used=readiness.unused,
            more_labels=readiness.outlook.more_labels,
            undecidable=readiness.outlook.is_undecidable,
            advice=f"{readiness.advice} {readiness.where}".strip(),
        )
