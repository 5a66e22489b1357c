"""An import's plan: the share classes and funds as they will be once it is applied."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from kiidweb.corpus.models import Fund, Source
from kiidweb.readers.sheets.records import Record
from kiidweb.readers.sheets.share_classes import fund_name
from kiidweb.readers.sheets.table import Rejection
from kiidweb.transfer.imports.columns import ImportedLabel, LabelColumn
from kiidweb.transfer.imports.memory import Memory
from kiidweb.transfer.imports.stored import NO_LABEL, StoredClass, StoredFund, StoredFunds
from kiidweb.transfer.imports.texts import ImportedText, made_current
from kiidweb.transfer.models import Remark


@dataclass(slots=True, eq=False)
class PlannedShareClass:
    """What the files say about one share class. A value that is withheld is removed from it."""

    record: Record  # the first record that names this share class
    share_class: StoredClass | None
    code: str
    isin: str
    name: str
    house: str
    texts: dict[str, ImportedText]  # by slot
    digests: dict[str, str]  # by slot, including texts that are already stored
    labels: dict[str, ImportedLabel]  # by taxonomy key
    values: dict[str, str]  # by attribute key
    pages: dict[str, int] | None = None  # by attribute key
    lifecycle: str = ""
    sentences: dict[str, str] | None = None  # by attribute key

    @property
    def final_name(self) -> str:
        return self.name or (self.share_class.name if self.share_class else "")


@dataclass(slots=True, eq=False)
class PlannedFund:
    """A fund as the import will leave it: a new one, a stored one, or one split off a stored one.

    `origin` is the stored fund, if any. `house`, `texts` and `labels` hold only what the rows say.
    """

    origin: StoredFund | None = None
    splits_off: bool = False
    archived: bool = False
    entries: list[PlannedShareClass] = field(default_factory=list)
    house: str = ""
    stated_fold: str = ""
    texts: dict[str, ImportedText] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    labels: dict[str, ImportedLabel] = field(default_factory=dict)

    def admits(self, entry: PlannedShareClass) -> bool:
        """Return whether a row agrees with the fund's other rows on house, texts and labels."""
        return (
            (not entry.house or not self.house or entry.house.casefold() == self.house.casefold())
            and (entry.digests == self.digests or self._admits_texts(entry))
            and self.admits_labels(entry)
        )

    def _admits_texts(self, entry: PlannedShareClass) -> bool:
        return all(self.digests.get(slot, own) == own for slot, own in entry.digests.items())

    def admits_labels(self, entry: PlannedShareClass) -> bool:
        if entry.labels == self.labels:
            return True
        labels = entry.labels.items()
        return all(self.labels.get(key, own).category == own.category for key, own in labels)

    def add(self, entry: PlannedShareClass) -> None:
        self.entries.append(entry)
        self.house = self.house or entry.house
        self.stated_fold = self.stated_fold or entry.record.stated_fold
        self.texts = entry.texts | self.texts
        self.digests = entry.digests | self.digests
        if not self.labels:
            self.labels = entry.labels
        elif entry.labels != self.labels:
            # If any row says that a model chose the label, keep that source, so that the label is
            # not trained on.
            models = {key: own for key, own in entry.labels.items() if own.source == Source.MODEL}
            self.labels = entry.labels | self.labels | models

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
    def current_texts(self) -> dict[str, ImportedText]:
        """The new texts that will become the fund's current ones, by kind."""
        return made_current(self.origin, self.texts.values())

    @property
    def final_digests(self) -> dict[str, str]:
        stored = self.origin.digests if self.origin else {}
        return stored | {kind: text.digest for kind, text in self.current_texts.items()}

    @property
    def final_state(self) -> str:
        if self.archived or (self.origin and self.origin.state == Fund.State.ARCHIVED):
            return Fund.State.ARCHIVED.value
        if self.origin and self.origin.state == Fund.State.CLOSED and not self.splits_off:
            return self.origin.state  # The write service reopens it if it gains a live share class.
        has_text = self.texts or (self.origin and self.origin.texts)
        return Fund.state_in_use(has_text=bool(has_text))

    def name_with(self, others: list[str]) -> str:
        """Return the fund's name. `others` are the names of its share classes that have no row."""
        first = self.entries[0]
        if self.origin is None and first.record.fund_name:
            return first.record.fund_name
        names = list(dict.fromkeys(filter(None, [*others, *(e.final_name for e in self.entries)])))
        if len(names) > 1:
            return fund_name(names[0])
        return names[0] if names else first.code


class Withheld(NamedTuple):
    """A value that the import does not apply. `offer` holds what is needed to apply it later."""

    kind: Remark.Kind | None  # None, once an expert has settled it
    record: Record
    fund: StoredFund | None  # None, if the import brings it
    code: str
    field: str
    reason: str
    offer: dict[str, object]


@dataclass
class ImportPlan:
    stored: StoredFunds
    columns: dict[str, LabelColumn]  # by taxonomy key
    attributes: dict[str, str]  # names, by key
    archived: list[str]  # taxonomies whose column is left out
    rejections: list[Rejection]
    memory: Memory
    entries: list[PlannedShareClass] = field(default_factory=list)  # in the order of the file
    drafts: list[PlannedFund] = field(default_factory=list)
    # funds whose only share class joins another fund
    emptied: list[StoredFund] = field(default_factory=list)
    withheld: list[Withheld] = field(default_factory=list)
    listed: list[Withheld] = field(default_factory=list)  # the withheld values, without repeats
    merged_repeats: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # pairs of a fund's id and a taxonomy's key, where the file only repeats the model's label
    model_repeats: set[tuple[int, str]] = field(default_factory=set)
    # the ids of the proposals that the import withdraws
    retracted: set[int] = field(default_factory=set)
    # the id that a share class keeps, by the other id that a row with its ISIN has
    ignored_ids: dict[str, str] = field(default_factory=dict)
    outcomes: Counter[str] = field(default_factory=Counter)

    def changed_labels(self, draft: PlannedFund) -> dict[str, ImportedLabel]:
        if not (fund := draft.origin):
            return draft.labels
        labels = draft.labels.items()
        return {key: own for key, own in labels if own.confirms or self.differs(fund, key, own)}

    def differs(self, fund: StoredFund, taxonomy: str, proposal: ImportedLabel) -> bool:
        stored = fund.labels.get(taxonomy, NO_LABEL).category
        return stored != proposal.category and not self.columns[taxonomy].repeats(
            proposal.category, stored
        )
