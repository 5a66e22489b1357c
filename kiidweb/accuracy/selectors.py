"""Who may check or settle what in an accuracy sample, and the sample's result."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.accounts.models import User
from kiidweb.accuracy.models import AccuracySample, SampledClass
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.proposals import team
from kiidweb.releases.selectors.provenance import SOURCES

Verdict = SampledClass.Verdict


def sampling_is_possible() -> bool:
    """Return whether the team has a second person, which a blind check needs."""
    return team()[1:].exists()


def find_sample(release: Release) -> AccuracySample | None:
    return AccuracySample.objects.filter(release=release).select_related("release").first()


def get_sample(release: Release) -> AccuracySample:
    if (sample := find_sample(release)) is None:
        raise Refused(f"No accuracy sample has been drawn of “{release}”.")
    return sample


def open_samples() -> QuerySet[AccuracySample]:
    return AccuracySample.objects.filter(finished_at=None)


def unchecked(sample: AccuracySample) -> QuerySet[SampledClass]:
    return sample.items.none() if sample.finished_at else sample.items.filter(checked_by=None)


def disputed(sample: AccuracySample) -> QuerySet[SampledClass]:
    return sample.items.filter(checked_by__isnull=False, verdict="").select_related("checked_by")


def to_check(sample: AccuracySample, user: User) -> QuerySet[SampledClass]:
    """Return the classes that a user may check: never one that they decided or approved."""
    return unchecked(sample).exclude(deciders=user) if user.is_analyst else sample.items.none()


def to_settle(sample: AccuracySample, user: User) -> list[SampledClass]:
    """Return the disagreements that a user may settle.

    An expert who decided or checked a class may settle it only if every other expert did too.
    """
    if not user.is_expert:
        return []
    experts = {each for each in team() if each.is_expert}
    return [
        item
        for item in disputed(sample).prefetch_related("deciders")
        if user in (experts - {item.checked_by, *item.deciders.all()} or experts)
    ]


class ShareRight(NamedTuple):
    """The share of judged classes that were right, with its exact 95% confidence interval.

    `share`, `low` and `high` are None if nothing was judged.
    """

    name: str
    judged: int
    right: int
    share: float | None = None
    low: float | None = None
    high: float | None = None


class Accuracy(NamedTuple):
    sample: AccuracySample
    overall: ShareRight
    by_taxonomy: list[ShareRight]
    by_source: list[ShareRight]
    unverifiable: int
    unchecked: int
    """The number of classes that were left unchecked because the sample was finished early."""


def accuracy_of(sample: AccuracySample) -> Accuracy | None:
    """Return a sample's result, or None until it is finished.

    An earlier figure would be too high, because the errors are among the unsettled disagreements.
    """
    if not sample.finished_at:
        return None
    items = list(sample.items.all())
    by_taxonomy = (
        _share_right(taxonomy.name, (item for item in items if item.taxonomy_key == key))
        for key, taxonomy in sample.release.taxonomies.items()
    )
    by_source = (
        _share_right(name, (item for item in items if item.source == source))
        for source, name in SOURCES.items()
    )
    return Accuracy(
        sample,
        _share_right("All classes", items),
        [each for each in by_taxonomy if each.judged],
        [each for each in by_source if each.judged],
        unverifiable=sum(item.verdict == Verdict.UNVERIFIABLE for item in items),
        unchecked=sum(not item.verdict for item in items),
    )


def latest_accuracy() -> Accuracy | None:
    """Return the accuracy of the newest release that has a finished sample."""
    sample = AccuracySample.objects.exclude(finished_at=None).order_by("release_id").last()
    return accuracy_of(sample) if sample else None


def _share_right(name: str, items: Iterable[SampledClass]) -> ShareRight:
    # Imported here because SciPy is slow to import, and the home page loads this module.
    from scipy.stats import binomtest

    verdicts = [item.verdict for item in items]
    right = verdicts.count(Verdict.RIGHT)
    if not (judged := right + verdicts.count(Verdict.WRONG)):
        return ShareRight(name, 0, 0)
    low, high = binomtest(right, judged).proportion_ci(0.95, method="exact")
    return ShareRight(name, judged, right, right / judged, float(low), float(high))
