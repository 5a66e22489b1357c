"""A release as a table: whole, or as one client gets it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import Release, ReleasedTaxonomy
from kiidweb.corpus.selectors.releases import Row, rows_of
from kiidweb.releases.models import ClientProfile

OF_FUND = ("fund_id", "isin", "name", "company")


@dataclass(frozen=True)
class Delivery:
    release: Release
    client: ClientProfile | None = None
    whole: "Delivery | None" = None

    def to(self, client: ClientProfile) -> "Delivery":
        """For several clients, the release is read once."""
        return Delivery(self.release, client, self)

    @cached_property
    def taxonomies(self) -> dict[str, ReleasedTaxonomy]:
        wanted = self.client.taxonomy_ids if self.client else []
        every = self.release.taxonomies
        return {pk: every[pk] for pk in every if not wanted or int(pk) in wanted}

    @cached_property
    def rows(self) -> dict[str, Row]:
        rows = self.whole.rows if self.whole else rows_of(self.release)
        isins = set(self.client.isins if self.client else ())
        return {code: row for code, row in rows.items() if row.isin in isins} if isins else rows

    @property
    def missing(self) -> list[str]:
        """The client's ISINs that this release does not have."""
        found = {row.isin for row in self.rows.values()}
        return [isin for isin in self.client.isins if isin not in found] if self.client else []

    @property
    def header(self) -> list[str]:
        return [*OF_FUND, *(taxonomy.name for taxonomy in self.taxonomies.values())]

    @cached_property
    def cells(self) -> Callable[[str, str | None], str]:
        """What a class key is written as, given its taxonomy's id."""
        style = self.client.writing if self.client else ""

        @cache
        def written(pk: str, key: str | None) -> str:
            return self.taxonomies[pk].written(key, style) if key and pk in self.taxonomies else ""

        return written

    def table(self) -> Iterator[list[str]]:
        written = self.cells
        for row in self.rows.values():
            yield [*row[:4], *(written(pk, row.answers.get(pk)) for pk in self.taxonomies)]


def get_client(name: str) -> ClientProfile:
    client = ClientProfile.objects.filter(key=spelling_key(name)).first()
    if client is None:
        known = ", ".join(map(str, ClientProfile.objects.all()))
        hint = f"There are: {known}." if known else "There are none yet."
        raise Refused(f"There is no client “{name}”. {hint}")
    return client
