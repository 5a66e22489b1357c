"""Rows, and the funds that they make up."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kiidweb.corpus.models import Source
from kiidweb.readers.sheets.records import Record
from kiidweb.readers.sheets.share_classes import fund_name
from kiidweb.transfer.imports.stored import StoredClass, StoredFund


class Proposal(NamedTuple):
    """A label that a row brings. `meaning` is its class after merges."""

    category: str
    source: str
    meaning: str


@dataclass(slots=True, eq=False)
class Entry:
    """A record, with the share class that it updates, if any."""

    record: Record
    share_class: StoredClass | None
    digests: dict[str, str]  # by kind
    labels: dict[str, Proposal]  # by taxonomy key

    @property
    def name(self) -> str:
        return self.record.name or (self.share_class.name if self.share_class else "")


@dataclass(slots=True, eq=False)
class Draft:
    """A fund as the import will leave it: a new one, a stored one, or one split off a stored one.

    `house`, `digests` and `labels` are only what its rows say.
    """

    origin: StoredFund | None = None
    splits_off: bool = False
    entries: list[Entry] = field(default_factory=list)
    house: str = ""
    split: str = ""
    digests: dict[str, str] = field(default_factory=dict)
    labels: dict[str, Proposal] = field(default_factory=dict)

    def admits(self, entry: Entry) -> bool:
        """Whether nothing that the row says differs from what the fund's other rows say."""
        house = entry.record.house
        return (
            (not house or not self.house or house.casefold() == self.house.casefold())
            and all(self.digests.get(kind, own) == own for kind, own in entry.digests.items())
            and all(
                self.labels.get(taxonomy, own).meaning == own.meaning
                for taxonomy, own in entry.labels.items()
            )
        )

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.house = self.house or entry.record.house
        self.split = self.split or entry.record.split
        self.digests |= entry.digests
        for taxonomy, proposal in entry.labels.items():
            # If any row admits that a model chose the label, it must not be trained on.
            if taxonomy not in self.labels or proposal.source == Source.MODEL:
                self.labels[taxonomy] = proposal

    @property
    def is_new(self) -> bool:
        return self.origin is None or self.splits_off

    @property
    def final_house(self) -> str:
        stored = self.origin.house if self.origin else ""
        return stored if self.house.casefold() in ("", stored.casefold()) else self.house

    @property
    def changes_house(self) -> bool:
        return self.origin is not None and self.final_house != self.origin.house

    @property
    def final_digests(self) -> dict[str, str]:
        return (self.origin.digests if self.origin else {}) | self.digests

    @property
    def new_texts(self) -> dict[str, Record]:
        """By kind, the record that brings a text which the fund does not have."""
        stored = self.origin.digests if self.origin else {}
        return {
            kind: entry.record
            for entry in reversed(self.entries)
            for kind, digest in entry.digests.items()
            if stored.get(kind) != digest
        }

    def name_with(self, others: list[str]) -> str:
        """The fund's name, given those of its share classes that are not among its rows."""
        names = list(dict.fromkeys(filter(None, [*others, *(e.name for e in self.entries)])))
        if len(names) > 1:
            return fund_name(names[0])
        return names[0] if names else self.entries[0].record.id


def main_digest(digests: dict[str, str]) -> str:
    return digests.get("policy") or digests.get("excerpt", "")
