"""A release as a table: whole, or as one client gets it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from kiidweb.core.lifecycle import Lifecycle
from kiidweb.corpus.models import LIFECYCLE, WHOLE_ROW, Profile, Release, ReleasedTaxonomy
from kiidweb.corpus.selectors.releases import DeliveredRow, rows_of
from kiidweb.readers.sheets.export_columns import lifecycle_headings

OF_FUND = ("fund_id", "isin", "name", "company")


@dataclass(frozen=True)
class Delivery:
    release: Release
    profile: Profile | None = None
    read_rows: Callable[[], Mapping[str, DeliveredRow]] | None = None
    """Supplies the rows if they have been read already, or if the release is only a preview."""

    def to(self, profile: Profile) -> "Delivery":
        """Return this release as another client gets it, without reading its rows again."""
        return Delivery(self.release, profile, lambda: self.every_row)

    @cached_property
    def taxonomies(self) -> dict[str, ReleasedTaxonomy]:
        every = self.release.taxonomies
        return {pk: every[pk] for pk in every if not self.profile or self.profile.receives(int(pk))}

    @cached_property
    def every_row(self) -> Mapping[str, DeliveredRow]:
        return self.read_rows() if self.read_rows else rows_of(self.release)

    @cached_property
    def rows(self) -> Mapping[str, DeliveredRow]:
        if not self._isins:
            return self.every_row
        return {code: row for code, row in self.every_row.items() if row.isin in self._isins}

    def holds(self, row: DeliveredRow) -> bool:
        """Whether the client's list covers this share class."""
        return not self._isins or row.isin in self._isins

    @property
    def missing(self) -> list[str]:
        """The client's ISINs that this release does not have."""
        found = {row.isin for row in self.rows.values()}
        return [isin for isin in self.profile.isins if isin not in found] if self.profile else []

    @property
    def writing(self) -> str:
        return self.profile.writing if self.profile else ""

    @property
    def taxonomy_names(self) -> list[str]:
        return [taxonomy.name for taxonomy in self.taxonomies.values()]

    @property
    def header(self) -> list[str]:
        header = [*OF_FUND, *self.taxonomy_names]
        return header + (lifecycle_headings(header) if self.release.has_lifecycle else [])

    @cached_property
    def cells(self) -> Callable[[str, str | None], str]:
        """A function from a taxonomy's id and a class key to the text of the cell."""

        @cache
        def written(pk: str, key: str | None) -> str:
            taxonomy = self.taxonomies.get(pk)
            return taxonomy.written(key, self.writing) if key and taxonomy else ""

        return written

    def is_written_like(self, other: "Delivery") -> bool:
        """Whether a row that both releases share is sure to have the same cells in both files."""
        return (
            self._isins == other._isins
            and self.writing == other.writing
            and self.taxonomies.keys() == other.taxonomies.keys()
            and all(
                ours.rules == other.taxonomies[pk].rules
                if ours.rules.multiple or other.taxonomies[pk].rules.multiple
                else all(
                    self.cells(pk, c.key) == other.cells(pk, c.key) for c in ours.rules.categories
                )
                for pk, ours in self.taxonomies.items()
            )
        )

    def table(self) -> Iterator[list[str]]:
        written, has_lifecycle = self.cells, self.release.has_lifecycle
        for row in self.rows.values():
            classes = (written(pk, row.answers.get(pk)) for pk in self.taxonomies)
            yield [
                *row.naming,
                *classes,
                *(Lifecycle.parse(row.lifecycle) if has_lifecycle else ()),
            ]

    @cached_property
    def _isins(self) -> frozenset[str]:
        return frozenset(self.profile.isins if self.profile else ())


class DifferingCell(NamedTuple):
    was: DeliveredRow | None
    now: DeliveredRow | None
    cell: str
    """As `CellChange.cell`: a taxonomy's id, a heading such as `name`, LIFECYCLE or WHOLE_ROW."""
    heading: str
    before: str
    after: str

    @property
    def row(self) -> DeliveredRow:
        row = self.now or self.was
        assert row
        return row


def differing_cells(old: Delivery, new: Delivery) -> Iterator[DifferingCell]:
    """Yield the cells that differ.

    An added or removed row gives one for each of its classes. A row with no classes gives one blank
    cell.
    """
    headings = {pk: taxonomy.name for pk, taxonomy in (old.taxonomies | new.taxonomies).items()}
    of_lifecycle = lifecycle_headings(headings.values())
    written_before, written_after = old.cells, new.cells

    def classes(was: DeliveredRow | None, now: DeliveredRow | None) -> Iterator[DifferingCell]:
        keys_before, keys_after = was.answers if was else {}, now.answers if now else {}
        for pk, heading in headings.items():
            before = written_before(pk, keys_before.get(pk))
            if before != (after := written_after(pk, keys_after.get(pk))):
                yield DifferingCell(was, now, pk, heading, before, after)

    def whole_row(was: DeliveredRow | None, now: DeliveredRow | None) -> list[DifferingCell]:
        return [*classes(was, now)] or [DifferingCell(was, now, WHOLE_ROW, "", "", "")]

    for code, now in new.rows.items():
        if (was := old.rows.get(code)) is None:
            yield from whole_row(None, now)
            continue
        for heading, before, after in zip(OF_FUND, was.naming, now.naming, strict=True):
            if before != after:
                yield DifferingCell(was, now, heading, heading, before, after)
        yield from classes(was, now)
        if was.lifecycle != now.lifecycle:
            sides = map(Lifecycle.parse, (was.lifecycle, now.lifecycle))
            for heading, before, after in zip(of_lifecycle, *sides, strict=True):
                if before != after:
                    yield DifferingCell(was, now, LIFECYCLE, heading, before, after)
    for code, was in old.rows.items():
        if code not in new.rows:
            yield from whole_row(was, None)
