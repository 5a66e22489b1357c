"""Houses under all their spellings, and the groups that they belong to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund, House
from kiidweb.corpus.models.houses import house_key


class Ties:
    """What experts have said of houses, by their keys."""

    def __init__(self) -> None:
        records = House.objects.in_bulk()
        self.names = {house.key: house.name for house in records.values()}
        self._into = {
            h.key: records[h.merged_into_id].key for h in records.values() if h.merged_into_id
        }
        self._parents: dict[str, list[str]] = defaultdict(list)
        # A house's own group comes first, and then those of the houses merged into it.
        for house in sorted(records.values(), key=lambda house: bool(house.merged_into_id)):
            if house.parent_id:
                own, parent = self.house(house.key), self.house(records[house.parent_id].key)
                self._parents[own] += [parent] * (own != parent)

    def house(self, key: str) -> str:
        while key in self._into:
            key = self._into[key]
        return key

    def parent(self, key: str) -> str:
        return next(iter(self._parents.get(self.house(key), ())), "")

    def lineage(self, key: str) -> list[str]:
        """Its house, then each group above that."""
        line = [self.house(key)]
        while (parent := self.parent(line[-1])) and parent not in line:
            line.append(parent)
        return line

    def top(self, key: str) -> str:
        """The key of the highest group above this house, or of the house if it is in none."""
        return self._tops.get(key, key)

    def group_of(self, spelling: str) -> str:
        """Return a key that is equal for houses that an expert has joined, and blank for the
        others.
        """
        top = self.top(house_key(spelling)) if self._tied else ""
        return top if top in self._tied else ""

    @cached_property
    def _tops(self) -> dict[str, str]:
        below = (*self._into, *filter(self.parent, self._parents))
        return {key: self.lineage(key)[-1] for key in below}

    @cached_property
    def _tied(self) -> set[str]:
        return set(self._tops.values())


@dataclass
class HouseEntry:
    key: str
    name: str = ""
    group: str = ""
    aliases: list[str] = field(default_factory=list)
    funds: int = 0
    folds: Counter[str] = field(default_factory=Counter)


def houses() -> list[HouseEntry]:
    """Return the houses that have funds, and the groups above them, the largest first."""
    ties, found = Ties(), dict[str, HouseEntry]()
    counted = Fund.every.filter(state__in=[Fund.State.LIVE, Fund.State.WAITING]).exclude(house="")
    rows = (
        counted.values_list("house", "fold").annotate(funds=Count("pk")).order_by("-funds", "house")
    )
    for spelling, fold, funds in rows:
        line = ties.lineage(house_key(spelling))
        for key in line:
            found.setdefault(key, HouseEntry(key, ties.names.get(key, spelling)))
        entry = found[line[0]]
        entry.funds += funds
        entry.folds.update({fold: funds} if fold else {})
        entry.aliases.append(spelling)
    for key, name in ties.names.items():
        if ties.house(key) in found:
            found[ties.house(key)].aliases.append(name)
    for entry in found.values():
        entry.aliases = sorted(set(entry.aliases) - {entry.name})
        entry.group = ties.names.get(ties.parent(entry.key), "")
    return sorted(found.values(), key=lambda entry: (-entry.funds, entry.key))


def spellings_of(name: str) -> Iterator[str]:
    """How funds write this house, or any house of this group."""
    ties = Ties()
    wanted = ties.house(house_key(name))
    for spelling in Fund.every.order_by().values_list("house", flat=True).distinct():
        if spelling and wanted in ties.lineage(house_key(spelling)):
            yield spelling


def check_known(name: str) -> None:
    if not House.objects.filter(key=house_key(name)).exists() and not any(spellings_of(name)):
        raise Refused(f"There is no house “{name}”.")
