"""Switching auto-accept on and off, and writing the labels that it gives."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule, candidates, with_unread_texts
from kiidweb.autoaccept.selectors.grounds import LabelOrigin, grounds_of
from kiidweb.autoaccept.selectors.origins import reason_for
from kiidweb.autoaccept.selectors.policies import accepted_labels, last_withdrawal, policy_of
from kiidweb.autoaccept.selectors.source_records import cleared_by_sources
from kiidweb.autoaccept.services.audit import draw_audit
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Changeset, Fund, Source
from kiidweb.corpus.selectors.labels import readable
from kiidweb.corpus.services.labels import (
    Decision,
    discard_labels,
    publish_labels,
    stage_labels,
)
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.jobs.progress import Progress
from kiidweb.review.models import BlindCheck
from kiidweb.review.selectors.waiting import live_claims, open_referrals
from kiidweb.review.services.blind_checks import drop_lapsed_checks
from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.taxonomy.models import Taxonomy


@transaction.atomic
def set_target_precision(*, taxonomy: Taxonomy, precision: float, enabled: bool) -> None:
    """Save a taxonomy's policy.

    Switching on, resuming or changing the precision starts a new audit.
    """
    policy = policy_of(taxonomy)
    if enabled and not (policy.is_running and policy.precision == precision):
        policy.since, policy.paused_at = timezone.now(), None
        taxonomy.checks.filter(kind=BlindCheck.Kind.AUDIT, rule="", second_action=None).delete()
    policy.precision, policy.enabled = precision, enabled
    policy.save()
    request_rebuild()


def withdraw_accepted(*, taxonomy: Taxonomy, by: User) -> int:
    """Switch auto-accept off, clear every label that it gave, and return how many."""
    stored = AutoAcceptPolicy.objects.filter(taxonomy=taxonomy)
    stored.update(enabled_before_withdrawal=F("enabled"), enabled=False)
    labels = taxonomy.labels.filter(source=Source.MODEL).values_list("fund", "revision")
    changeset = Changeset.objects.create(kind=Changeset.Kind.WITHDRAW, withdraws=taxonomy, by=by)
    cleared = [Decision(pk, taxonomy.pk, "", revision, Source.MODEL) for pk, revision in labels]
    stage_labels(changeset=changeset, decisions=cleared)
    with transaction.atomic():
        withdrawn = publish_labels(changeset=changeset)
        drop_lapsed_checks()
        request_rebuild()
    return withdrawn


def undo_withdrawal(*, taxonomy: Taxonomy, by: User) -> int:
    """Undo a withdrawal, except for labels decided since. Return how many were restored."""
    withdrawal = last_withdrawal(policy_of(taxonomy))
    if withdrawal is None:
        raise Refused("There is no withdrawal to undo, or auto-accept was switched on since.")
    undone = undo_labels(changeset=withdrawal, by=by)
    with transaction.atomic():
        stored = AutoAcceptPolicy.objects.filter(taxonomy=taxonomy)
        stored.update(enabled=F("enabled_before_withdrawal"))
        # A label whose withdrawal was never approved still has its audit check.
        restored = accepted_labels(taxonomy).filter(changeset=undone.changeset)
        draw_audit(taxonomy=taxonomy, labels=restored)
        request_rebuild()
    return undone.restored


def reconsider(*, policy: AutoAcceptPolicy, progress: Progress) -> None:
    """Withdraw the labels that the active model no longer clears and, if running, add new ones.

    Nothing changes while the audit has paused auto-accept: an expert must then decide.
    """
    if policy.paused_at:
        return
    taxonomy = policy.taxonomy
    revisions = dict(taxonomy.labels.values_list("fund", "revision"))
    # Include labels whose class is gone. They no longer count as accepted, but must be cleared.
    own = readable(taxonomy).filter(source=Source.MODEL, fund__state=Fund.State.LIVE)
    standing = {
        fund_id: category.key if (category := taxonomy.rules.resolve(key)) else key
        for fund_id, key in own.values_list("fund", "category")
    }
    if not (standing or policy.is_running):
        return
    funds = candidates(taxonomy)
    rule = AcceptanceRule.of(taxonomy, policy.precision)
    cleared = dict(rule.cleared(funds))
    others = cleared_by_sources(rule, policy.precision, [f for f in funds if f.id not in cleared])
    cleared |= {pk: opinion.category.key for pk, opinion in others.items()}
    if not policy.is_running:
        cleared = {pk: key for pk, key in cleared.items() if standing.get(pk) == key}
    # Leave funds that people have open. Changing their labels now would make their save fail.
    left_alone = {
        *live_claims().values_list("fund", flat=True),
        *open_referrals().values_list("fund", flat=True),
    }
    # Also leave funds whose new text is not scored yet. This runs again once it is.
    left_alone.update(with_unread_texts(rule.fit) if rule.fit else ())

    # A label whose quote comes from an earlier text is given again, with a quote from today's.
    quoted = dict(own.values_list("fund", "event__evidence_document"))
    changed = [
        fund
        for fund in funds
        if cleared.get(fund.id) != standing.get(fund.id)
        or quoted.get(fund.id) not in (None, fund.document)
        if fund.id not in left_alone
    ]
    grounds = {pk: LabelOrigin(opinion.signature, opinion.quote) for pk, opinion in others.items()}
    by_model = [fund for fund in changed if fund.id in cleared and fund.id not in others]
    grounds |= grounds_of(rule.fit, by_model) if rule.fit else {}

    def decision(pk: int, document_id: int) -> Decision:
        plain = Decision(pk, taxonomy.pk, cleared.get(pk, ""), revisions.get(pk, 0), Source.MODEL)
        if not (plain.category and pk in grounds):
            return plain
        return plain._replace(
            reason=reason_for(grounds[pk].origin),
            evidence=grounds[pk].quote,
            evidence_document=document_id if grounds[pk].quote else None,
        )

    decisions = [decision(fund.id, fund.document) for fund in changed]
    changeset = Changeset.objects.create(kind=Changeset.Kind.AUTO)
    try:
        stage_labels(changeset=changeset, decisions=decisions)
        _publish(changeset, policy, progress)
    finally:
        discard_labels(changeset=changeset)


@transaction.atomic
def _publish(changeset: Changeset, policy: AutoAcceptPolicy, progress: Progress) -> None:
    progress.confirm()
    taxonomy, now = (
        policy.taxonomy,
        AutoAcceptPolicy.objects.select_for_update().get(pk=policy.pk),
    )
    if now.paused_at or (now.enabled, now.since) != (policy.enabled, policy.since):
        return
    if changeset.events.exists():
        publish_labels(changeset=changeset)
    audit = taxonomy.checks.filter(kind=BlindCheck.Kind.AUDIT, rule="")
    drop_lapsed_checks()
    if policy.is_running:
        accepted = accepted_labels(taxonomy)
        if audit.filter(drawn_at__gte=policy.since).exists():
            accepted = accepted.filter(changeset=changeset)
        draw_audit(taxonomy=taxonomy, labels=accepted)
