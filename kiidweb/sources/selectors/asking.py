"""Which funds a language model is asked about, with which prompts, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from classifier.constants import Fold
from classifier.dataset import Texts
from classifier.similar import TextIndex
from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import ground_truth, trusted
from kiidweb.corpus.selectors.outcomes import open_in
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.providers.models import Providers
from kiidweb.providers.prompts import Prompt
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.models import SourceKind, SuggestionSource
from kiidweb.runs.sources.selectors import standing_answers
from kiidweb.sources.questions import LONGEST_TEXT, LabelledFund, question
from kiidweb.taxonomy.models import Taxonomy

Scope = SuggestionSource.Scope

EXAMPLES = 4
TRIAL_FUNDS, MOST_TRIAL_FUNDS = 100, 5000
POOL, POOL_OF_A_PREVIEW = 20_000, 500
"""How many labelled funds are searched for examples, in a real request and in a preview."""
PRICED_ON = 20


class FundPrompt(NamedTuple):
    fund_id: int
    document_id: int
    text: str
    prompt: Prompt


@dataclass(frozen=True)
class AskingPlan:
    """A preview of what switching on a language model would send and cost."""

    taxonomy: Taxonomy
    scope: str = Scope.UNSURE
    trial_funds: int = TRIAL_FUNDS

    @cached_property
    def providers(self) -> Providers:
        return Providers.load()

    @property
    def destination(self) -> str:
        return self.providers.llm_destination

    @property
    def obstacle(self) -> str:
        if not self.destination:
            return "No language model is set up. An admin can do that under Providers."
        return "" if self.taxonomy.rules.classes else f"“{self.taxonomy}” has no classes yet."

    @cached_property
    def waiting(self) -> list[int]:
        """The funds in scope that have not been asked about, the least confident first."""
        funds = self._not_yet_asked(Fund.objects.filter(open_in(self.taxonomy)))
        ids, fit = (
            list(funds.order_by("pk").values_list("pk", flat=True)),
            active_fit(self.taxonomy),
        )
        sure = dict.fromkeys(ids, 0.0)
        for some in batches(ids) if fit else ():
            assert fit is not None
            for (pk, _), suggested in suggestions_for(some, {self.taxonomy.pk: fit}).items():
                sure[pk] = suggested.confidence
                if self.scope == Scope.UNSURE and not suggested.is_weak:
                    del sure[pk]
        return sorted(sure, key=sure.__getitem__)

    @cached_property
    def trial(self) -> list[int]:
        """The funds in a fixed random sample of test funds that have not been asked about yet."""
        tested = trusted(self.taxonomy).filter(fund__fold=Fold.TEST).values_list("fund", flat=True)
        sample = sorted(tested, key=lambda pk: sha256(str(pk).encode()).digest())
        funds = self._not_yet_asked(Fund.objects.filter(pk__in=sample[: self.trial_funds]))
        return list(funds.order_by("pk").values_list("pk", flat=True))

    @property
    def fund_ids(self) -> list[int]:
        return [*self.trial, *self.waiting]

    @cached_property
    def samples(self) -> list[FundPrompt]:
        ids = self.fund_ids
        return PromptWriter(self.taxonomy, POOL_OF_A_PREVIEW).questions(
            ids[:: 1 + len(ids) // PRICED_ON]
        )

    @property
    def tokens(self) -> int:
        """The estimated tokens for all the funds, not counting the model's reasoning."""
        each = [sample.prompt.tokens for sample in self.samples]
        return round(len(self.fund_ids) * sum(each) / max(len(each), 1))

    def _not_yet_asked(self, funds: QuerySet[Fund]) -> QuerySet[Fund]:
        asked = standing_answers().filter(
            source__taxonomy=self.taxonomy,
            source__kind=SourceKind.LANGUAGE_MODEL,
            source__destination=self.destination,
        )
        return funds.exclude(pk__in=asked.values("fund"))


class PromptWriter:
    """Writes the prompts. Examples come from other houses, and never from the test fold."""

    def __init__(self, taxonomy: Taxonomy, pool: int = POOL) -> None:
        self.taxonomy, rules = taxonomy, taxonomy.rules
        self.labels = {
            pk: answer.name
            for pk, key in ground_truth(taxonomy).items()
            if (answer := rules.resolve(key)) and answer.is_live
        }
        ids = sorted(self.labels)[:: 1 + len(self.labels) // pool]
        self.pool = _Funds(Fund.objects.filter(pk__in=ids).exclude(fold=Fold.TEST))

    def questions(self, fund_ids: Sequence[int]) -> list[FundPrompt]:
        funds, pool = _Funds(Fund.objects.filter(pk__in=fund_ids)), self.pool
        if not funds.ids:
            return []
        index = TextIndex.of(np.array(pool.ids + funds.ids), pool.texts + funds.texts)
        asked = {}
        for row, pk in enumerate(funds.ids):
            similarity = index.resembling([len(pool.ids) + row])[: len(pool.ids)]
            same_house = (pool.houses == funds.houses[row]) & bool(funds.houses[row])
            others = np.flatnonzero((pool.groups != funds.groups[row]) & ~same_house)
            examples = [
                LabelledFund(pool.texts.names[i], pool.texts.policies[i], self.labels[pool.ids[i]])
                for i in others[np.argsort(-similarity[others], kind="stable")[:EXAMPLES]]
            ]
            name, text = funds.texts.names[row], funds.texts.policies[row]
            prompt = question(self.taxonomy, name, text, examples)
            asked[pk] = FundPrompt(pk, funds.documents[row], text, prompt)
        return [asked[pk] for pk in fund_ids if pk in asked]


class _Funds:
    """The ids, texts, houses and groups of some funds, as parallel lists."""

    def __init__(self, funds: QuerySet[Fund]) -> None:
        ordered = funds.order_by("pk").annotate(document_id=text_of("policy"))
        rows = list(ordered.values("pk", "name", "document_id", "house", "group"))
        self.ids, names = [row["pk"] for row in rows], [row["name"] for row in rows]
        self.documents = [row["document_id"] for row in rows]
        texts = read_texts(names, self.documents)
        self.texts = Texts(names, [text[:LONGEST_TEXT] for text in texts.policies], texts.languages)
        self.houses = np.array([row["house"] for row in rows], dtype=str)
        self.groups = np.array([row["group"] for row in rows], dtype=str)
