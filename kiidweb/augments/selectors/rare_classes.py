"""Which classes are short of funds, and for which of them funds can be invented."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count
from django.db.models.functions import Coalesce

from augment.methods import Method
from augment.orders import ClassDescription
from augment.plan import SamplePlan, fill_with_invented
from classifier.combinations import joined, parts_of
from classifier.constants import FEWEST_TO_LEARN
from classifier.prior.descriptions import describe
from classifier.prior.meanings import Meaning, Meanings
from classifier.prior.understanding import ClassWording
from kiidweb.augments.selectors.samples import live_key, training_labels
from kiidweb.augments.swaps.planning import SwapPlanner
from kiidweb.knowledge.meanings import meanings_of
from kiidweb.knowledge.models import Phrase
from kiidweb.knowledge.selectors import gazetteer
from kiidweb.knowledge.wordings import wordings_of
from kiidweb.taxonomy.models import Taxonomy

FUNDS_SAMPLED = 2000
"""How many funds are looked at to find the team's languages."""
MOST_OTHER_CLASSES = 40
"""How many other classes a prompt lists."""


@dataclass(frozen=True)
class RareClasses:
    """A taxonomy's classes, always by name."""

    taxonomy: Taxonomy

    def plan(self, method: Method) -> SamplePlan:
        """Return the plan of a method that invents funds."""
        rare = fill_with_invented(self.sizes, self.meanings).invented if self.sources else {}
        can_make = self._can_swap if method is Method.SWAP else self._can_describe
        return fill_with_invented(self.sizes, list(filter(can_make, rare)))

    def description(self, name: str) -> ClassDescription:
        wording = self._wordings[name]
        others = [other for other in self.meanings if other != name][:MOST_OTHER_CLASSES]
        return ClassDescription(
            name,
            self.taxonomy.name,
            wording.definition or ". ".join(describe(self.meanings[name])),
            tuple(wording.keywords),
            tuple(others),
        )

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Training funds per class, including the classes that have none."""
        rules, sizes = self.taxonomy.rules, Counter(dict.fromkeys(self.meanings, 0))
        for key, funds in self._funds_by_key.items():
            sizes.update({rules.name_of(part): funds for part in parts_of(key) or [key]})
        return dict(sizes)

    @cached_property
    def sources(self) -> list[str]:
        """The classes whose funds can be sources."""
        large = (key for key, funds in self._funds_by_key.items() if funds >= FEWEST_TO_LEARN)
        return sorted(map(self.taxonomy.rules.name_of, large))

    @cached_property
    def meanings(self) -> Meanings:
        rules = self.taxonomy.rules
        return {rules.name_of(key): meaning for key, meaning in meanings_of(self.taxonomy).items()}

    @cached_property
    def planner(self) -> SwapPlanner:
        rules = self.taxonomy.rules
        # Where a fund may have several classes, the funds that have none are the best sources.
        no_class = {rules.name_of(joined([])): Meaning(is_catch_all=True)} if rules.multiple else {}
        phrases = list(Phrase.objects.values_list("text", flat=True))
        return SwapPlanner({**no_class, **self.meanings}, gazetteer(), phrases)

    @cached_property
    def _funds_by_key(self) -> Counter[str]:
        funds: Counter[str] = Counter()
        counted = training_labels(self.taxonomy).values_list("category").annotate(Count("pk"))
        for key, count in counted.order_by():
            if live := live_key(self.taxonomy.rules, key):
                funds[live] += count
        return funds

    @cached_property
    def _wordings(self) -> dict[str, ClassWording]:
        rules = self.taxonomy.rules
        return {rules.name_of(key): wording for key, wording in wordings_of(rules).items()}

    @cached_property
    def _languages(self) -> set[str]:
        language = Coalesce("fund__policy__language", "fund__excerpt__language")
        funds = training_labels(self.taxonomy).values_list(language, flat=True)
        return set(funds[:FUNDS_SAMPLED])

    def _can_swap(self, name: str) -> bool:
        return self.planner.can_make(name, self.sources, self._languages)

    def _can_describe(self, name: str) -> bool:
        return bool(self._wordings[name].definition or self.meanings[name].concepts)
