"""Making a release. It stores only the share classes that differ from the one it builds on."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches, delete_rows, insert_rows, one_instant
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.corpus.models import WHOLE_ROW, Release, ReleasedRow
from kiidweb.corpus.selectors.releases import DeliveredRow, find_release, newest_release, rows_of
from kiidweb.jobs.models import Job
from kiidweb.jobs.progress import Progress
from kiidweb.jobs.services import enqueue, start_job
from kiidweb.releases.models import Webhook
from kiidweb.releases.selectors.causes import (
    CellGrounds,
    causes_of_changes,
    causes_of_edits,
    causes_of_removals,
)
from kiidweb.releases.selectors.corrections import PartialCorrection, share_classes_named
from kiidweb.releases.selectors.findings import findings, totals
from kiidweb.releases.selectors.rule_reasons import rows_with_reasons
from kiidweb.releases.selectors.today import delivered, frozen_taxonomies
from kiidweb.releases.services.clients import freeze_profiles
from kiidweb.releases.services.webhooks import announce
from kiidweb.releases.signals import release_starting
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.selectors import exported_share_classes

CREATE = "releases.create"
DRY_RUN = "releases.dry_run"
ROWS_AT_ONCE = 2000
ROW_FIELDS = ("release", "removed", *DeliveredRow._fields, "grounds")
COMPACT_JSON = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)

StoredRow = tuple[Any, ...]
"""The values of ROW_FIELDS, without the first, which is the release."""


def request_findings_file(*, form: str, by: User) -> Job:
    """Start the job that lists the dry run's findings in a file."""
    return enqueue(DRY_RUN, by=by, form=form)


def request_release(
    *,
    name: str,
    by: User | None,
    note: str = "",
    supersedes: Release | None = None,
    only: Sequence[str] = (),
    here: bool = False,
) -> Job:
    """Start the job that signs a release of what is approved. With `here`, a command runs it.

    With `only`, a list of ids or ISINs, the new release is `supersedes` with only those funds as
    they are today.
    """
    name = clean_name(name)
    check_release(name, supersedes, only)
    arguments = {"name": name, "note": note, "supersedes": supersedes and supersedes.pk}
    return start_job(
        CREATE, arguments | {"only": only}, title=f"Release {name}", by=by, key=CREATE, here=here
    )


def check_release(name: str, supersedes: Release | None, only: Sequence[str] = ()) -> None:
    if taken := find_release(name):
        raise Refused(
            f"There is a release “{taken}”, and a release never changes. To correct it, make "
            "one with another name that supersedes it."
        )
    if supersedes and (newer := Release.objects.filter(supersedes=supersedes).first()):
        raise Refused(f"“{supersedes}” is superseded by “{newer}” already. Supersede that one.")
    if only:
        correction_of(supersedes, only).check()
    elif not exported_share_classes().exists():
        raise Refused("There are no funds to release. Import some first.")


def correction_of(old: Release | None, only: Sequence[str]) -> PartialCorrection:
    if old is None:
        raise Refused("To correct only some funds, also name the release that is superseded.")
    return PartialCorrection(old, share_classes_named(old, only))


def make_release(
    *,
    name: str,
    note: str,
    supersedes: Release | None = None,
    only: Sequence[str] = (),
    by: User | None,
    progress: Progress,
) -> Release:
    """Make and sign a release. This runs in a job whose key lets only one run at a time."""
    delete_releases(Release.every.filter(number=None))
    check_release(name, supersedes, only)
    if not only:
        release_starting.send(Release)
    progress(0, "Reading the funds")
    with one_instant():
        at = timezone.now()
        release, rows = _freeze_some(correction_of(supersedes, only)) if only else _freeze_all()
    release.name, release.key, release.note = name, spelling_key(name), note
    release.at, release.signed_by = at, str(by or "the command line")
    release.save()
    try:
        progress(0.8, "Writing what changed")
        insert_rows(ReleasedRow, ROW_FIELDS, ((release.pk, *row) for row in rows))
        with transaction.atomic():
            progress.confirm()
            last = Release.objects.values_list("number", flat=True).first() or 0
            release.number, release.supersedes = last + 1, supersedes
            release.save(update_fields=["number", "supersedes"])
            freeze_profiles(release)
            announce(Webhook.Event.RELEASE, described(release))
    finally:
        delete_releases(Release.every.filter(pk=release.pk, number=None))
    return release


def described(release: Release) -> dict[str, Any]:
    return {
        "id": release.pk,
        "name": release.name,
        "at": release.at.isoformat(),
        "signed_by": release.signed_by,
        "supersedes": release.supersedes.name if release.supersedes else None,
        "note": release.note,
        "counts": release.counts,
        "methodology": release.methodology,
    }


def delete_releases(releases: QuerySet[Release]) -> None:
    """Delete releases. This is only for those that were never signed, and for the demo's."""
    for release in releases.order_by("-pk"):
        Release.every.filter(pk=release.pk).update(number=None)
        delete_rows(release.rows.all())
        release.delete()


def _freeze_all() -> tuple[Release, list[StoredRow]]:
    last, taxonomies = newest_release(), list(live_taxonomies())
    ids = list(exported_share_classes().values_list("pk", flat=True))
    release = Release(
        base=last,
        frozen_taxonomies=frozen_taxonomies(taxonomies),
        edits=causes_of_edits(last, taxonomies) if last else {},
        counts={"rows": len(ids), **totals(findings())},
    )
    chunks = (ids[start : start + ROWS_AT_ONCE] for start in range(0, len(ids), ROWS_AT_ONCE))
    share_classes = (exported_share_classes().filter(pk__in=chunk) for chunk in chunks)
    today = (list(rows_with_reasons(list(delivered(some)), taxonomies)) for some in share_classes)
    return release, list(_differing_rows(rows_of(last) if last else {}, today))


def _freeze_some(correction: PartialCorrection) -> tuple[Release, list[StoredRow]]:
    before, today = dict(correction.rows_before), [list(correction.rows_after.values())]
    return correction.release, list(_differing_rows(before, today))


def _differing_rows(
    before: dict[str, DeliveredRow], today: Iterable[list[DeliveredRow]]
) -> Iterator[StoredRow]:
    """Yield the rows that differ from `before`, and then those that are gone. This empties it."""
    for batch in today:
        changed = [(was, now) for now in batch if (was := before.pop(now.code, None)) != now]
        for (_, now), grounds in zip(changed, causes_of_changes(changed), strict=True):
            yield _stored(now, grounds, removed=False)
    for gone in batches(before):
        for code, why in causes_of_removals(gone).items():
            yield _stored(before[code], [(WHOLE_ROW, why)], removed=True)


def _stored(row: DeliveredRow, grounds: CellGrounds, *, removed: bool) -> StoredRow:
    cells = defaultdict(list)
    for cell, why in grounds:
        cells[why].append(cell)
    values = (*row, [(alike, why) for why, alike in cells.items()])
    return removed, *(COMPACT_JSON.encode(v) if isinstance(v, dict | list) else v for v in values)
