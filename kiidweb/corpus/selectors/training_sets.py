"""The corpus as the arrays that models learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from sys import intern

import numpy as np
from django.db.models.functions import Coalesce

from classifier.dataset import Dataset, Target, Texts
from kiidweb.core.bulk import BATCH, among
from kiidweb.core.errors import Refused
from kiidweb.core.spooling import SpooledStrings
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
            texts=spooled_texts(self.names, self.documents),
            groups=np.unique(self.groups, return_inverse=True)[1],
            folds=np.array(self.folds, dtype=str),
            targets=targets,
        )


def live_fund_columns(text_kind: str = "policy") -> FundColumns:
    funds = Fund.objects.order_by("pk").values_list(
        "pk", "name", text_of(text_kind), text_of("policy"), "group", "fold"
    )
    columns = FundColumns([], [], [], [], [], [])
    for pk, name, document, long_document, group, fold in funds.iterator(BATCH):
        columns.ids.append(pk)
        columns.names.append(name)
        columns.documents.append(document)
        columns.long_documents.append(long_document)
        columns.groups.append(intern(group))
        columns.folds.append(intern(fold))
    return columns


def training_set(taxonomy: Taxonomy) -> Dataset:
    """Today's funds and their labels in one taxonomy, with no augments."""
    funds, truth, rules = live_fund_columns(), ground_truth(taxonomy), taxonomy.rules
    target = Target.of([truth.get(pk) for pk in funds.ids], rules.links, rules.suppressed)
    return funds.with_targets({taxonomy.key: target})


def text_of(kind: str) -> Coalesce:
    """The id of a fund's document of this kind or, failing that, of the other."""
    return Coalesce(kind, "excerpt" if kind == "policy" else "policy")


def read_texts(names: Sequence[str], document_ids: Sequence[int]) -> Texts:
    texts, languages = dict[int, str](), dict[int, str]()
    for start in range(0, len(document_ids), BATCH):
        documents = Document.objects.filter(pk__in=among(document_ids[start : start + BATCH]))
        for pk, text, language in documents.values_list("pk", "text", "language"):
            texts[pk], languages[pk] = text, language
    if not texts.keys() >= set(document_ids):
        raise Refused("Some of this run's funds have been removed since. Start a new run.")
    return Texts(
        list(names), [texts[pk] for pk in document_ids], [languages[pk] for pk in document_ids]
    )


def spooled_texts(names: Sequence[str], document_ids: Sequence[int]) -> Texts:
    """Like `read_texts`, with the policies in a temporary file instead of in memory."""
    policies, languages = SpooledStrings(), list[str]()
    for start in range(0, len(document_ids), BATCH):
        texts = read_texts(names[start : start + BATCH], document_ids[start : start + BATCH])
        policies.extend(texts.policies)
        languages += map(intern, texts.languages)
    return Texts(list(names), policies, languages)
