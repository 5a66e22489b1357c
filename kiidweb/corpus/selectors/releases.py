"""Reading what was released."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.core.lifecycle import LIVE
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import Grounds, Release, ReleasedRow, ShareClass


class DeliveredRow(NamedTuple):
    """A share class as it is delivered. `ReleasedRow` describes the fields."""

    code: str
    isin: str
    name: str
    company: str
    fund: int
    answers: dict[str, str]
    stored: dict[str, str]
    ruled: list[str]
    sources: dict[str, str]
    document: int | None = None
    lifecycle: str = LIVE
    rule_reasons: dict[str, list[str]] | None = None

    @property
    def naming(self) -> tuple[str, str, str, str]:
        """The first cells of its row in a file."""
        return self.code, self.isin, self.name, self.company

    def label_key(self, taxonomy_id: str) -> str:
        """What the label itself held, before any merge, drop or condition."""
        return self.stored.get(taxonomy_id, self.answers.get(taxonomy_id, ""))


def find_release(name: str) -> Release | None:
    return Release.objects.filter(key=spelling_key(name)).first()


def get_release(name: str) -> Release:
    release = find_release(name)
    if release is None:
        newest = ", ".join(Release.objects.values_list("name", flat=True)[:10])
        hint = f"The newest are: {newest}." if newest else "There are none yet."
        raise Refused(f"There is no release “{name}”. {hint}")
    return release


def newest_release() -> Release | None:
    """Return the latest delivery or its correction, but not a late correction of an older one."""
    releases = Release.objects.defer("frozen_taxonomies")
    release = releases.filter(corrected__isnull=True).first()
    while release and (correction := releases.filter(supersedes=release).first()):
        release = correction
    return release


def lineage(release: Release) -> list[int]:
    """The ids of the releases whose rows it is made of, the oldest first and itself last."""
    bases = dict(Release.objects.values_list("pk", "base"))
    ids = [release.pk]
    while base := bases.get(ids[-1]):
        ids.append(base)
    return ids[::-1]


def rows_until(release: Release) -> QuerySet[ReleasedRow]:
    """Everything that it and the releases that it builds on wrote, the oldest first."""
    return ReleasedRow.objects.filter(release__in=lineage(release)).order_by("pk")


def rows_with_ids(release: Release, codes: Iterable[str]) -> QuerySet[ReleasedRow]:
    """Those of `rows_until` that have these ids."""
    # Adding zero hides the index of releases, by which SQLite would read a whole release.
    rows = ReleasedRow.objects.filter(code__in=codes).alias(written_by=F("release_id") + 0)
    return rows.filter(written_by__in=lineage(release)).order_by("pk")


def rows_of(release: Release, codes: Iterable[str] | None = None) -> dict[str, DeliveredRow]:
    """A release's rows by their ids, in the order of its file: all of them, or those asked for."""
    if codes is None:
        return _replay(_written(rows_until(release)))
    parts = (rows_with_ids(release, batch) for batch in batches(codes))
    return _replay(chain.from_iterable(map(_written, parts)))


def rows_rewritten_by(release: Release, others: Collection[int]) -> dict[str, DeliveredRow]:
    """Those of a release's rows for whose id one of the `others` wrote a row, in the same order."""
    codes = ReleasedRow.objects.filter(release__in=others).values_list("code", flat=True)
    return _replay(_written(rows_with_ids(release, codes)))


def _replay(history: Iterable[tuple[Any, ...]]) -> dict[str, DeliveredRow]:
    rows: dict[str, DeliveredRow] = {}
    for removed, *fields in history:
        row = DeliveredRow._make(fields)
        if removed:
            del rows[row.code]
        else:
            rows[row.code] = row
    return rows


def _written(rows: QuerySet[ReleasedRow]) -> Iterator[tuple[Any, ...]]:
    return rows.values_list("removed", *DeliveredRow._fields).iterator()


def find_row(release: Release, name: str) -> DeliveredRow | None:
    """Return the row with the id or ISIN that a share class had in the release, or None."""
    name = name.strip()
    if row := rows_of(release, [name]).get(name):
        return row
    codes = rows_until(release).exclude(isin="").filter(isin=name.upper())
    rows = rows_of(release, set(codes.values_list("code", flat=True)))
    return next((row for row in rows.values() if row.isin == name.upper()), None)


def grounds_in(stored: Sequence[Any]) -> Iterator[tuple[str, Grounds]]:
    """Each cell of a `ReleasedRow.grounds`: a taxonomy's id, another heading, or WHOLE_ROW."""
    for cells, fields in stored:
        grounds = Grounds(*fields)
        for cell in cells:
            yield cell, grounds


def released_classes(fund_ids: Iterable[int]) -> dict[tuple[int, int], str]:
    """The class keys of the newest release, by fund id and taxonomy id. Blanks are left out."""
    newest = newest_release()
    if newest is None:
        return {}
    classes: dict[tuple[int, int], str] = {}
    for batch in batches(fund_ids):
        funds = dict(ShareClass.objects.filter(fund__in=batch).values_list("code", "fund"))
        for row in rows_of(newest, funds).values():
            classes |= {(funds[row.code], int(pk)): key for pk, key in row.answers.items()}
    return classes
