"""Drawing accepted labels for a blind audit, and pausing auto-accept when the audit fails."""

import math
import random
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from classifier.audit import AuditSample
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.audit import audit_errors
from kiidweb.autoaccept.selectors.policies import accepted_labels
from kiidweb.corpus.models import Label
from kiidweb.review.models import BlindCheck
from kiidweb.taxonomy.models import Taxonomy

AUDIT_SIZE = 50
LEAST_AUDITED, MOST_AUDITED = 0.02, 0.25
AUDIT_MEMORY = 200
"""Pausing looks only at this many consecutive answers, so a good past cannot hide a bad week."""


class AcceptedLabel(NamedTuple):
    fund: int
    category: str
    at: datetime


def draw_audit(*, taxonomy: Taxonomy, labels: QuerySet[Label]) -> None:
    """Draw a random sample of newly accepted labels for blind checks."""
    standing = max(accepted_labels(taxonomy).count(), 1)
    share = min(max(AUDIT_SIZE / standing, LEAST_AUDITED), MOST_AUDITED)
    accepted = list(
        map(AcceptedLabel._make, labels.values_list("fund", "category", "changeset__at"))
    )
    size = math.floor(share * len(accepted) + random.random())
    # Every taxonomy uses the same random order, so that reading one fund checks several of its
    # labels.
    accepted.sort(key=lambda label: salted_hmac("audit", str(label.fund)).digest())
    BlindCheck.objects.bulk_create(
        BlindCheck(
            kind=BlindCheck.Kind.AUDIT, fund_id=pk, taxonomy=taxonomy, first=key, first_at=at
        )
        for pk, key, at in accepted[:size]
    )


def pause_or_resume(*, taxonomy: Taxonomy) -> None:
    """Pause auto-accept if the audit shows too many errors, and resume it if those are undone."""
    stored = AutoAcceptPolicy.objects.filter(taxonomy=taxonomy).exclude(since=None)
    policy = stored.first()
    if policy is None:
        return
    wrong = audit_errors(policy)
    looks = (wrong[max(0, n - AUDIT_MEMORY) : n] for n, error in enumerate(wrong, 1) if error)
    if not any(AuditSample(len(look), sum(look)).breaks(policy.precision) for look in looks):
        stored.update(paused_at=None)
    elif policy.is_running:
        stored.update(paused_at=timezone.now())
