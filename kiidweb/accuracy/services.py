"""Drawing an accuracy sample, checking it blind, and settling the disagreements."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.accuracy import selectors
from kiidweb.accuracy.models import AccuracySample, SampledClass
from kiidweb.accuracy.population import Population
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import clean_text
from kiidweb.corpus.models import (
    NOT_APPLICABLE,
    UNSTATED,
    Changeset,
    Grounds,
    LabelEvent,
    Outcome,
    Proposal,
    Release,
    ShareClass,
    Source,
)
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.selectors.releases import DeliveredRow, rows_of
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.releases.selectors.provenance import Provenance
from kiidweb.taxonomy.classes import JOIN

Verdict = SampledClass.Verdict
USUAL_SIZE = 200
LARGEST_SIZE = 2000


def draw_sample(*, release: Release, size: int, by: User | None) -> AccuracySample:
    """Draw delivered classes at random, each with the same chance, whatever decided it.

    A fund's share classes count once. Closed share classes are left out. So are the answers of a
    taxonomy that does not apply, which would inflate the accuracy.
    """
    if not 1 <= size <= LARGEST_SIZE:
        raise Refused(f"A sample must have between 1 and {LARGEST_SIZE:,} classes.")
    if not selectors.sampling_is_possible():
        raise Refused("A blind check needs a second person with the analyst role or a higher one.")
    population = Population(release)
    if not population.size:
        raise Refused(f"“{release}” has no class to check.")
    drawn = population.draw(size)
    rows = rows_of(release, {code for code, _ in drawn})
    items = [_sampled(release, rows[code], pk) for code, pk in drawn]
    with transaction.atomic():
        sample, is_new = AccuracySample.objects.get_or_create(
            {"population": population.size, "drawn_by": by}, release=release
        )
        if not is_new:
            raise Refused(f"“{release}” has its accuracy sample already.")
        for item, deciders in items:
            item.sample = sample
            item.save()
            item.deciders.add(*deciders)
    return sample


def next_to_check(*, sample: AccuracySample, user: User) -> SampledClass | None:
    """Return the user's next class. It stays the same until answered, so none can be skipped."""
    waiting = selectors.to_check(sample, user)
    item = waiting.filter(holder=user).first() or waiting.filter(holder=None).first()
    if item := item or waiting.first():
        waiting.filter(pk=item.pk).update(holder=user)
    return item


@transaction.atomic
def record_answer(*, item: SampledClass, classes: Sequence[str], by: User) -> None:
    """Record a blind answer. `classes` are names or keys; none means "the text does not say"."""
    sample, answer = _locked(item.sample), _key(item, classes)
    if item.deciders.contains(by):
        raise Refused("You decided or approved this class, so someone else has to check it.")
    verdict = Verdict.RIGHT if item.taxonomy.rules.same(answer, item.delivered) else ""
    waiting = selectors.to_check(sample, by).filter(pk=item.pk)
    if not waiting.update(checked_by=by, answer=answer, verdict=verdict):
        raise Stale("A colleague has checked that one meanwhile, so your answer was not needed.")
    _finish_if_complete(sample)


@transaction.atomic
def settle(*, item: SampledClass, classes: Sequence[str], comment: str, by: User) -> SampledClass:
    """Record which class was right in a disagreement.

    If `classes` is empty, the documents do not say, and the item is left out of the accuracy.
    """
    sample = _locked(item.sample)
    if item not in selectors.disputed(sample):
        raise Stale("That class has no disagreement left to settle.")
    if item not in selectors.to_settle(sample, by):
        raise Refused("You decided or checked this class, so another expert has to settle it.")
    item.refresh_from_db()
    item.settled_by, item.right_answer = by, _key(item, classes)
    item.comment = clean_text(comment, MAX_REASON_LENGTH)
    if item.right_answer == UNSTATED:
        item.verdict = Verdict.UNVERIFIABLE
    elif item.taxonomy.rules.same(item.right_answer, item.delivered):
        item.verdict = Verdict.RIGHT
    else:
        item.verdict, item.correction = Verdict.WRONG, _propose_correction(item, by)
    item.save()
    _finish_if_complete(sample)
    return item


@transaction.atomic
def finish_early(*, sample: AccuracySample) -> None:
    """Finish a sample that still has unchecked classes, or delete it if none was checked."""
    sample = _locked(sample)
    if count := selectors.disputed(sample).count():
        raise Refused(f"Settle the open disagreements first. There are {count:,}.")
    if sample.items.exclude(checked_by=None).exists():
        AccuracySample.objects.filter(pk=sample.pk).update(finished_at=timezone.now())
    else:
        sample.delete()


def _sampled(release: Release, row: DeliveredRow, pk: str) -> tuple[SampledClass, list[int]]:
    """Return an unsaved item, and the ids of the users who decided or approved its class."""
    provenance = Provenance(release, row)
    item = SampledClass(
        code=row.code,
        name=row.name,
        company=row.company,
        document=provenance.document,
        taxonomy_key=pk,
        delivered=row.answers[pk],
        source=provenance.source(pk),
    )
    grounds = step.grounds if (step := provenance.decision(pk)) else Grounds("")
    names = [grounds.approved_by, grounds.by if item.source == Source.PERSON else ""]
    funds = [row.fund, *ShareClass.objects.filter(code=row.code).values_list("fund", flat=True)]
    labelled = LabelEvent.objects.filter(fund__in=funds, taxonomy=int(pk), source=Source.PERSON)
    users = User.objects.filter(Q(username__in=names) | Q(pk__in=labelled.values("changeset__by")))
    return item, list(users.values_list("pk", flat=True))


def _key(item: SampledClass, classes: Sequence[str]) -> str:
    if not classes:
        return UNSTATED
    rules, given = item.taxonomy.rules, JOIN.join(classes)
    key = rules.find(given)
    if key is None or not (rules.can_give(key) or key == item.delivered):
        raise Refused(f"“{given[:200]}” was not a class of {item.taxonomy.name} in this release.")
    return key


def _propose_correction(item: SampledClass, by: User) -> Proposal | None:
    """Propose the right class.

    It always waits for approval, whatever the review rules say. Nothing is proposed if the fund's
    class has changed since the release, or has an open proposal.
    """
    outcomes = Outcome.objects.filter(share_class__code=item.code, taxonomy=int(item.taxonomy_key))
    lock_funds(list(outcomes.values_list("fund", flat=True)))
    today = outcomes.select_related("taxonomy").first()
    if today is None or today.status in NOT_APPLICABLE:
        return None
    rules, place = today.taxonomy.rules, {"fund_id": today.fund_id, "taxonomy": today.taxonomy}
    if (
        not rules.same(today.category, item.delivered)
        or rules.same(today.category, item.right_answer)
        or not rules.can_give(item.right_answer)
        or open_proposals().filter(**place).exists()
    ):
        return None
    changeset = Changeset.objects.create(
        kind=Changeset.Kind.REVIEW, state=Changeset.State.PUBLISHED, by=by
    )
    # Like any new decision, this proposal closes an earlier one that was returned to its author.
    returned = Proposal.objects.filter(**place, state=Proposal.State.RETURNED, ended_by=None)
    returned.filter(source__in=Source.values).update(ended_by=changeset)
    return Proposal.objects.create(
        changeset=changeset,
        **place,
        previous=today.label,
        category=item.right_answer,
        source=Source.PERSON,
        reason=f"{item.sample} found this error. {item.comment}".strip(),
    )


def _locked(sample: AccuracySample) -> AccuracySample:
    found = selectors.open_samples().select_for_update().filter(pk=sample.pk).first()
    if found is None:
        raise Stale(f"{sample} is finished, and no longer changes.")
    return found


def _finish_if_complete(sample: AccuracySample) -> None:
    if not sample.items.filter(verdict="").exists():
        AccuracySample.objects.filter(pk=sample.pk).update(finished_at=timezone.now())
