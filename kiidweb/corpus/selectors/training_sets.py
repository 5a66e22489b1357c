"""The corpus as the arrays that models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models.functions import Coalesce

from classifier.dataset import Dataset, Target, Texts
from kiidweb.core.bulk import BATCH
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.taxonomy.models import Taxonomy


@dataclass(frozen=True)
class FundColumns:
    """The funds, column by column. Documents never change, so their ids stand for their texts."""

    ids: list[int]
    names: list[str]
    documents: list[int]
    long_documents: list[int]
    groups: list[str]
    folds: list[str]

    def with_targets(self, targets: dict[str, Target]) -> Dataset:
        return Dataset(
            ids=np.array(self.ids, dtype=np.int64),
            texts=read_texts(self.names, self.documents),
            groups=np.unique(self.groups, return_inverse=True)[1],
            folds=np.array(self.folds, dtype=str),
            targets=targets,
        )


def live_fund_columns(text_kind: str = "policy") -> FundColumns:
    funds = Fund.objects.order_by("pk").values_list(
        "pk", "name", text_of(text_kind), text_of("policy"), "group", "fold"
    )
    rows = list(funds)
    return FundColumns(*([row[column] for row in rows] for column in range(6)))


def training_set(taxonomy: Taxonomy) -> Dataset:
    """Today's funds and their labels in one taxonomy, with no augments."""
    funds, truth, rules = live_fund_columns(), ground_truth(taxonomy), taxonomy.rules
    target = Target.of([truth.get(pk) for pk in funds.ids], rules.links, rules.suppressed)
    return funds.with_targets({taxonomy.key: target})


def text_of(kind: str) -> Coalesce:
    """The id of a fund's document of this kind or, failing that, of the other."""
    return Coalesce(kind, "excerpt" if kind == "policy" else "policy")


def read_texts(names: Sequence[str], document_ids: Sequence[int]) -> Texts:
    found: dict[int, tuple[str, str]] = {}
    for start in range(0, len(document_ids), BATCH):
        documents = Document.objects.filter(pk__in=document_ids[start : start + BATCH])
        found |= {row[0]: row[1:] for row in documents.values_list("pk", "text", "language")}
    if not found.keys() >= set(document_ids):
        raise Refused("Some of this run's funds have been removed since. Start a new run.")
    return Texts(
        list(names), [found[pk][0] for pk in document_ids], [found[pk][1] for pk in document_ids]
    )
