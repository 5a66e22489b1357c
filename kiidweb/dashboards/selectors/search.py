"""The one search box: a fund by its name, id or ISIN, a house, or a page."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count
from django.db.models.functions import Lower

from kiidweb.accounts.models import User
from kiidweb.core.links import link
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.search import searched_for
from kiidweb.dashboards.menu import SECTIONS
from kiidweb.taxonomy.selectors import live_taxonomies

MOST_FUNDS = 8
MOST_HOUSES = 4
FUNDS_RANKED = 200


class SearchHit(NamedTuple):
    title: str
    url: str
    detail: str = ""


@dataclass(frozen=True)
class SearchResults:
    text: str
    pages: list[SearchHit]
    houses: list[SearchHit]
    funds: list[SearchHit]

    @property
    def groups(self) -> list[tuple[str, list[SearchHit]]]:
        groups = [("Pages", self.pages), ("Houses", self.houses), ("Funds", self.funds)]
        return [(title, hits) for title, hits in groups if hits]

    @property
    def only(self) -> SearchHit | None:
        hits = [*self.pages, *self.houses, *self.funds]
        return hits[0] if len(hits) == 1 else None


def search(text: str, user: User) -> SearchResults:
    if not (text := text.strip()):
        return SearchResults(text, [], [], [])
    return SearchResults(text, _pages(text, user), _houses(text), _funds(text))


def _pages(text: str, user: User) -> list[SearchHit]:
    pages = [
        SearchHit(page.title, page.url, section)
        for section, pages in SECTIONS.items()
        for page in pages
        if _begins_words_of(text, f"{page.title} {page.words}") and page.is_for(user)
    ]
    taxonomies = [
        SearchHit(taxonomy.name, link("dashboards:taxonomy", taxonomy.pk), "Taxonomy")
        for taxonomy in live_taxonomies().defer("rules_json")
        if _begins_words_of(text, taxonomy.name)
    ]
    return pages + taxonomies


def _houses(text: str) -> list[SearchHit]:
    sizes = Fund.objects.values_list("house").annotate(funds=Count("pk")).order_by("-funds")
    found = [(house, funds) for house, funds in sizes if _begins_words_of(text, house)]
    return [
        SearchHit(house, link("funds:funds", house=house), f"{funds:,} fund{'s' * (funds > 1)}")
        for house, funds in found[:MOST_HOUSES]
    ]


def _funds(text: str) -> list[SearchHit]:
    """Funds that match by name come before those that match only by their policy text."""
    unseen = (Fund.State.STAGED, Fund.State.MERGED)
    seen = Fund.every.exclude(state__in=unseen).only("name", "house", "state")
    matches = seen.filter(searched_for(text, one_page=True)).order_by(Lower("name"))
    funds = sorted(matches[:FUNDS_RANKED], key=lambda fund: not _begins_words_of(text, fund.name))
    return [
        SearchHit(
            fund.name,
            fund.get_absolute_url(),
            "Archived" if fund.state == Fund.State.ARCHIVED else fund.house,
        )
        for fund in funds[:MOST_FUNDS]
    ]


def _begins_words_of(typed: str, name: str) -> bool:
    words, starts = _words(name), _words(typed)
    return bool(starts) and all(any(word.startswith(start) for word in words) for start in starts)


def _words(text: str) -> list[str]:
    """The words of a text, in lower case and without accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", plain)
