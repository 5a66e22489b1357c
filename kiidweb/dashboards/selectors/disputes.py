"""A model's held-out predictions beside the labels, so that a person can say which is right."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.core.paginator import Paginator

from classifier.combinations import parts_of
from classifier.constants import Fold
from classifier.dataset import Indices, Mask
from classifier.held_out import HeldOut
from classifier.scores import ErrorKind
from kiidweb.corpus.models import Fund, Label
from kiidweb.corpus.selectors.labels import reconfirmed
from kiidweb.runs.selectors.grades import has_links
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category

TITLES = {"far": "Far errors", "near": "Near misses", "right": "Right"}
TITLES_WITH_NO_LINKS = {"far": "Wrong", "right": "Right"}
CARDS_PER_PAGE = 36


@dataclass(frozen=True)
class DisputeFilters:
    """Classes are keys, `length` is an index into LENGTH_BANDS, and confidence is in percent.

    Test funds are left out unless `fold` asks for them.
    """

    truth: str = ""
    predicted: str = ""
    involving: str = ""
    house: str = ""
    length: int | None = None
    above: int | None = None
    up_to: int | None = None
    language: str = ""
    fold: str = ""

    def select(self, funds: HeldOut) -> Mask:
        sure = funds.confidence.astype(float)
        # A link from a cell of the confusion matrix matches whole answers. A filter on one class
        # matches any combination that has it.
        whole = not funds.multiple or bool(self.truth and self.predicted)

        def has_class(answers: Indices, key: str) -> Mask:
            has = [key == each or (not whole and key in parts_of(each)) for each in funds.classes]
            return np.array(has)[answers]

        kept = funds.folds == self.fold if self.fold else funds.folds != Fold.TEST.value
        for wanted, values in ((self.length, funds.length_bands), (self.language, funds.languages)):
            if wanted not in ("", None):
                kept &= values == wanted
        for key, answers in ((self.truth, funds.truth), (self.predicted, funds.predicted)):
            if key:
                kept &= has_class(answers, key)
        if self.involving:
            kept &= has_class(funds.truth, self.involving) | has_class(
                funds.predicted, self.involving
            )
        if self.above:
            kept &= sure > self.above / 100
        if self.up_to is not None:
            kept &= sure.clip(max=1) <= self.up_to / 100
        if self.house:
            of_house = Fund.every.filter(house__icontains=self.house)
            kept &= np.isin(funds.ids, list(of_house.values_list("pk", flat=True)))
        return kept


@dataclass(frozen=True)
class Dispute:
    """A fund that was scored against the class `truth`, with the label that it has today."""

    taxonomy: Taxonomy
    fund: Fund
    truth: str
    predicted: str
    label: Label | None
    checked: bool

    @property
    def label_name(self) -> str:
        category = self.taxonomy.rules.follow(self.label.category if self.label else None)
        return category.name if category else "no class"

    @property
    def is_changed(self) -> bool:
        follow = self.taxonomy.rules.follow
        return self.label is None or follow(self.label.category) != follow(self.truth)

    @property
    def is_tested_on(self) -> bool:
        return self.fund.fold == Fold.TEST

    @property
    def is_open(self) -> bool:
        return self.fund.state == Fund.State.LIVE and not self.checked and not self.is_changed

    @property
    def proposal(self) -> Category | None:
        """The class that the model's answer stands for today, or None if it is the label's."""
        resolve = self.taxonomy.rules.resolve
        return None if resolve(self.predicted) == resolve(self.truth) else resolve(self.predicted)


@dataclass(frozen=True)
class DisputeCard:
    dispute: Dispute
    truth_name: str
    predicted_name: str
    confidence: float


@dataclass(frozen=True)
class DisputeList:
    kind: str
    title: str
    funds: HeldOut


@dataclass(frozen=True)
class Board:
    """The lists of far errors, near misses and right answers, or only the kind in `alone`."""

    taxonomy: Taxonomy
    funds: HeldOut
    names: Mapping[str, str]
    alone: str = ""

    @cached_property
    def kinds(self) -> list[DisputeList]:
        """One list per kind, the most confident first. Labels already confirmed go last."""
        checked = np.isin(self.funds.ids, list(self._checked))
        funds = self.funds.take(np.lexsort((-self.funds.confidence, checked)))
        titles = TITLES if has_links(funds) else TITLES_WITH_NO_LINKS
        return [
            DisputeList(kind, title, funds.take(funds.kinds == ErrorKind[kind.upper()]))
            for kind, title in titles.items()
        ]

    @cached_property
    def pages(self) -> Paginator:
        longest = max((len(column.funds) for column in self._shown), default=0)
        return Paginator(range(longest), CARDS_PER_PAGE // (len(self._shown) or 1))

    def columns(self, page: int) -> list[tuple[DisputeList, list[DisputeCard]]]:
        rows = np.array(list(self.pages.page(page)), dtype=np.int64)
        return [
            (column, self._cards(column.funds.take(rows[rows < len(column.funds)])))
            for column in self._shown
        ]

    @property
    def _shown(self) -> list[DisputeList]:
        return [column for column in self.kinds if column.funds and self.alone in ("", column.kind)]

    @cached_property
    def _checked(self) -> set[int]:
        return set(reconfirmed(self.taxonomy).values_list("fund", flat=True))

    def _cards(self, funds: HeldOut) -> list[DisputeCard]:
        """Return a card for each fund that still exists."""
        ids, taxonomy = funds.ids.tolist(), self.taxonomy
        found = Fund.every.select_related("policy", "excerpt").in_bulk(ids)
        labels = {label.fund_id: label for label in taxonomy.labels.filter(fund__in=ids)}
        cards = []
        for row, pk in enumerate(ids):
            if fund := found.get(pk):
                truth, said = funds.classes[funds.truth[row]], funds.classes[funds.predicted[row]]
                dispute = Dispute(taxonomy, fund, truth, said, labels.get(pk), pk in self._checked)
                sure = float(funds.confidence[row])
                cards.append(DisputeCard(dispute, self.names[truth], self.names[said], sure))
        return cards


def dispute_of(taxonomy: Taxonomy, fund: Fund, truth: str, predicted: str) -> Dispute:
    label = taxonomy.labels.filter(fund=fund).first()
    checked = reconfirmed(taxonomy).filter(fund=fund).exists()
    return Dispute(taxonomy, fund, truth, predicted, label, checked)
