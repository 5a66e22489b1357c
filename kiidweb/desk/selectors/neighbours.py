"""The funds whose policy is similar to that of the fund under review."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from classifier.similar import TextIndex
from kiidweb.accounts.models import User
from kiidweb.core.difference import DiffPart, word_difference
from kiidweb.core.storage import fetch_folder
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.desk.selectors.cards import abridged
from kiidweb.review.models import ReviewSettings
from kiidweb.review.selectors.blind_checks import checks_for
from kiidweb.review.selectors.waiting import UNSTATED_CLASS, with_others
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category

NEIGHBOURS = 8
SHOWN = 3
NEAR_IDENTICAL = 0.9


@dataclass(frozen=True)
class Neighbour:
    fund: Fund
    difference: list[DiffPart]
    labels: Mapping[Taxonomy, Category]
    waiting: Mapping[int, int]
    """By taxonomy id, the revision of each label that it lacks and that may be given from here."""
    other_suggestions: Mapping[Taxonomy, Category]
    """Where the model suggests another class for it than for the fund under review."""

    @property
    def shared(self) -> float:
        """The share of the two texts' words that they have in common, in the same order."""
        words = [(piece.kind, len(piece.text.split())) for piece in self.difference]
        same = sum(count for kind, count in words if kind == "same")
        return 2 * same / max(same + sum(count for _, count in words), 1)

    @property
    def changes(self) -> list[DiffPart]:
        return abridged(self.difference)

    @property
    def is_twin(self) -> bool:
        return bool(self.waiting) and self.shared >= NEAR_IDENTICAL

    @property
    def waiting_json(self) -> str:
        return json.dumps(self.waiting)


def neighbours(fund: Fund, user: User) -> list[Neighbour]:
    """The most similar funds first, without those that this user is to check blind."""
    stored = ReviewSettings.current().index_file
    ids = load_index(stored).nearest(fund.pk, NEIGHBOURS) if stored else []
    others = Fund.objects.exclude(pk__in=checks_for(user).filter(fund__in=ids).values("fund"))
    found = others.select_related("policy", "excerpt").in_bulk(ids)
    busy = with_others(ids, user)
    reader = Reader()
    readings = reader.of_funds(ids)
    suggestions = suggestions_for([fund.pk, *ids], active_fits())

    def neighbour(other: Fund) -> Neighbour:
        given, waiting, otherwise = {}, {}, {}
        for taxonomy in reader.taxonomies:
            reading = readings[other.pk][taxonomy.pk]
            if reading.applies is False:
                continue
            if not reading.is_open:
                given[taxonomy] = reading.category or UNSTATED_CLASS
            elif other.pk not in busy:
                waiting[taxonomy.pk] = reading.revision
                ours, its = (suggestions.get((f.pk, taxonomy.pk)) for f in (fund, other))
                if ours and its and its.category != ours.category:
                    otherwise[taxonomy] = its.category
        difference = word_difference(fund.document.text, other.document.text)
        return Neighbour(other, difference, given, waiting, otherwise)

    return [neighbour(found[pk]) for pk in ids if pk in found]


@lru_cache(maxsize=1)
def load_index(name: str) -> TextIndex:
    return TextIndex.load(fetch_folder(name))
