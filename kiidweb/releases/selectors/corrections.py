"""A correction of some funds: an earlier release, with only those funds as they are today."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db.models import Max

from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.models import CellChange, Profile, Release, ShareClass
from kiidweb.corpus.selectors.clients import clients_of
from kiidweb.corpus.selectors.regroupings import find_share_class
from kiidweb.corpus.selectors.releases import DeliveredRow, find_row, rows_of
from kiidweb.releases.selectors.files import Delivery, DifferingCell, differing_cells
from kiidweb.releases.selectors.rule_reasons import rows_with_reasons
from kiidweb.releases.selectors.today import delivered
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.selectors import exported_share_classes

MOST_NAMED = 2000


class PartialCorrection:
    """A release with some funds corrected.

    It keeps the old one's columns, class names and codes.
    """

    def __init__(self, old: Release, codes: Collection[str]) -> None:
        """`codes` are the ids of share classes, as `share_classes_named` gives them."""
        self.old, self.codes = old, codes
        self.taxonomies = [t for t in live_taxonomies() if str(t.pk) in old.taxonomies]
        self.rows_before = rows_of(old, codes)
        self.rows_after = {
            row.code: self._with_archived_taxonomies(row)
            for batch in batches(codes)
            for today in [list(delivered(exported_share_classes().filter(code__in=batch)))]
            for row in rows_with_reasons(today, self.taxonomies)
        }

    @cached_property
    def release(self) -> Release:
        """The corrected release, unsaved and with no name or signature yet."""
        live, rows = {str(t.pk): t.rules for t in self.taxonomies}, self.rows_after.values()
        taxonomies = []
        for pk, name, version, frozen in self.old.frozen_taxonomies:
            keys = {row.answers[pk] for row in rows if pk in row.answers}
            if pk in live:
                frozen = _with_classes(Rules.from_json(frozen), live[pk], keys).to_json()
            taxonomies.append([pk, name, version, frozen])
        count = self.old.counts["rows"] + len(self.rows_after) - len(self.rows_before)
        return Release(
            base=self.old,
            corrected=sorted(self.codes),
            frozen_taxonomies=taxonomies,
            edits={},
            counts=self.old.counts | {"rows": count},
            has_lifecycle=self.old.has_lifecycle or any(row.lifecycle != LIVE for row in rows),
        )

    def changes(self, profile: Profile | None = None) -> list[DifferingCell]:
        before = Delivery(self.old, profile, lambda: self.rows_before)
        after = Delivery(self.release, profile, lambda: self.rows_after)
        return list(differing_cells(before, after))

    def changes_by_client(self) -> list[tuple[Profile, int]]:
        """Return each client of the old release, with how many of its cells change."""
        return [(profile, len(self.changes(profile))) for _, profile in clients_of(self.old)]

    def preview(self) -> dict[str, Any]:
        """Return a summary of the correction, for the API and the command."""
        changes = [
            {"fund_id": c.row.code, "taxonomy": c.heading, "before": c.before, "after": c.after}
            for c in self.changes()
        ]
        return {"changes": changes, "clients": {p.name: n for p, n in self.changes_by_client()}}

    def check(self) -> None:
        if not self.changes():
            raise Refused(
                f"These funds are today as they were in “{self.old}”, so there is nothing to "
                "correct. Change their classes first, and have that approved if it needs to be."
            )

    def _with_archived_taxonomies(self, row: DeliveredRow) -> DeliveredRow:
        """Keep the released cells of archived taxonomies, which have no class today."""
        if was := self.rows_before.get(row.code):
            for pk in self.old.taxonomies.keys() - {str(t.pk) for t in self.taxonomies}:
                for field in ("answers", "stored", "sources"):
                    if pk in getattr(was, field):
                        getattr(row, field)[pk] = getattr(was, field)[pk]
                row.ruled.extend([pk] if pk in was.ruled else [])
        return row


def share_classes_named(old: Release, names: Collection[str]) -> list[str]:
    """Return the ids of these share classes, and of their funds' other rows in the release."""
    if len(names) > MOST_NAMED:
        raise Refused(f"A correction can name at most {MOST_NAMED:,} funds.")
    codes, funds = [], set()
    for name in names:
        row = find_row(old, name)
        today = find_share_class(row.code if row else name) or find_share_class(name)
        if not (row or today):
            raise Refused(f"No fund has the id or ISIN “{name[:200]}”, today or in “{old}”.")
        # An import may have given the share class another id since.
        earlier = row or (find_row(old, today.isin) if today and today.isin else None)
        codes += [each.code for each in (earlier, today) if each]
        funds |= {today.fund_id} if today else set()
    siblings = ShareClass.objects.filter(fund__in=funds).values_list("code", flat=True)
    return list(dict.fromkeys([*codes, *rows_of(old, siblings)]))


def changed_since(old: Release, most: int) -> dict[str, list[DifferingCell]]:
    """Return the latest changes since a release, by share class id, for an expert to pick from."""
    shown = old
    while shown.corrected and shown.base:
        shown = shown.base
    changes = CellChange.objects.filter(cause__at__gt=shown.at).values("code")
    latest = changes.annotate(last=Max("pk")).order_by("-last").values_list("code", flat=True)
    found: dict[str, list[DifferingCell]] = {}
    for codes in batches(latest, most):
        for cell in PartialCorrection(old, list(rows_of(old, codes))).changes():
            found.setdefault(cell.row.code, []).append(cell)
        if len(found) >= most:
            break
    return dict(list(found.items())[:most])


def _with_classes(frozen: Rules, live: Rules, keys: Iterable[str]) -> Rules:
    """Add to frozen rules those of today's classes that were unknown or merged at the time."""
    answers = list(filter(None, map(live.follow, sorted(keys))))
    parts = {part.key: part for answer in answers for part in answer.parts}
    kept = (replace(c, merged_into=None) if c.key in parts else c for c in frozen.categories)
    new = (part for key, part in parts.items() if not frozen.is_key(key))
    return replace(
        frozen,
        categories=(*kept, *(replace(part, parent=None, split_into=()) for part in new)),
        multiple=frozen.multiple or any(answer.key not in parts for answer in answers),
    )
