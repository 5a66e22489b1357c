"""Freezing what a run trains on."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from pydantic_core import from_json, to_json

from classifier.combinations import JOIN, NONE, parts_of
from classifier.constants import Fold
from classifier.dataset import Augment, Dataset, Target
from classifier.prior.meanings import Meaning
from kiidweb.augments.selectors.samples import usable_samples
from kiidweb.core.storage import fetch_folder, scratch_folder, store_folder
from kiidweb.corpus.models import UNSTATED
from kiidweb.corpus.selectors.labels import ground_truth, readable
from kiidweb.corpus.selectors.training_sets import (
    FundColumns,
    live_fund_columns,
)
from kiidweb.knowledge.meanings import meanings_of
from kiidweb.knowledge.selectors import added_phrases
from kiidweb.taxonomy.models import Taxonomy

FILE = "snapshot.json"


@dataclass(frozen=True)
class FrozenTaxonomy:
    id: int
    version: int
    names: dict[str, str]
    labels: list[str | None]
    links: Sequence[Sequence[str]]
    suppressed: Sequence[str]
    augments: list[dict[str, Any]]
    multiple: bool = False
    unstated: Sequence[int] = ()
    meanings: dict[str, dict[str, Any]] = field(default_factory=dict)

    def target(self) -> Target:
        """Return the training target.

        It includes unlabelled classes whose meaning is known, because the prior can suggest those.
        """
        meanings = {key: Meaning.from_json(stored) for key, stored in self.meanings.items()}
        understood = [key for key in meanings if meanings[key].concepts and not self.multiple]
        also = [*understood, *(augment["category"] for augment in self.augments)]
        target = Target.of(self.labels, self.links, self.suppressed, also=also)
        augments = (
            Augment(
                a["policy"],
                target.classes.index(a["category"]),
                tuple(a["rows"]),
                a["paraphrase"],
                a.get("name", ""),
            )
            for a in self.augments
        )
        target = replace(target, augments=tuple(augments), unstated=tuple(self.unstated))
        return replace(target, names=self.names, multiple=self.multiple, meanings=meanings)

    def name_of(self, key: str) -> str:
        parts = set(parts_of(key))
        named = f"{JOIN} ".join(name for each, name in self.names.items() if each in parts)
        return self.names.get(key) or named or NONE

    @property
    def _concepts(self) -> list[Any]:
        """The classes' meanings, or nothing if no class has concepts, since the prior is then
        unused.
        """
        has_say = any(meaning["concepts"] for meaning in self.meanings.values())
        return sorted(self.meanings.items()) if has_say else []

    @property
    def digest(self) -> str:
        """A hash that changes when there is something new to learn.

        Links and renames do not count.
        """
        extras = filter(None, [self.multiple, self.unstated, self._concepts])
        return _digest([self.labels, self.suppressed, self.augments, *extras])


@dataclass(frozen=True)
class Snapshot(FundColumns):
    """The funds with their labels, as a run saw them."""

    taxonomies: dict[str, FrozenTaxonomy]
    knowledge: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def take(cls, taxonomies: Sequence[Taxonomy], text_kind: str = "policy") -> Self:
        funds = live_fund_columns(text_kind)
        frozen = {t.key: _freeze(t, funds.ids, funds.folds) for t in taxonomies}
        return cls(**vars(funds), taxonomies=frozen, knowledge=added_phrases())

    @classmethod
    def fetch(cls, name: str) -> Self:
        # Unlike `json`, this keeps one copy of each repeated string, such as a class key or a fold.
        stored = from_json((fetch_folder(name) / FILE).read_bytes(), cache_strings=True)
        taxonomies = {key: FrozenTaxonomy(**t) for key, t in stored.pop("taxonomies").items()}
        return cls(**stored, taxonomies=taxonomies)

    def store(self) -> str:
        with scratch_folder() as folder:
            (folder / FILE).write_bytes(to_json(self))
            return store_folder(folder, under="snapshots", compress=True)

    def only(self, taxonomies: Sequence[Taxonomy]) -> Self:
        return replace(self, taxonomies={t.key: self.taxonomies[t.key] for t in taxonomies})

    @cached_property
    def texts_digest(self) -> str:
        columns = [self.ids, self.names, self.documents, self.folds]
        return _digest([*columns, self.knowledge] if self.knowledge else columns)

    def dataset(self) -> Dataset:
        """Return the dataset, with a target per taxonomy.

        Pass it through `as_questions` to train.
        """
        data = self.with_targets({key: t.target() for key, t in self.taxonomies.items()})
        return replace(data, knowledge=self.knowledge)


def _freeze(taxonomy: Taxonomy, ids: list[int], folds: list[str]) -> FrozenTaxonomy:
    truth, rules = ground_truth(taxonomy), taxonomy.rules
    silent = readable(taxonomy).filter(category=UNSTATED)
    unstated = set(silent.values_list("fund", flat=True))
    training_rows = {ids[row]: row for row, fold in enumerate(folds) if fold == Fold.TRAIN}
    return FrozenTaxonomy(
        id=taxonomy.pk,
        version=taxonomy.version,
        names={category.key: category.name for category in rules.categories},
        labels=[truth.get(fund_id) for fund_id in ids],
        links=rules.links,
        suppressed=rules.suppressed,
        multiple=rules.multiple,
        meanings={key: asdict(meaning) for key, meaning in meanings_of(taxonomy).items()},
        unstated=[row for row, fund_id in enumerate(ids) if fund_id in unstated],
        augments=[
            {
                "id": sample.id,
                "policy": sample.policy,
                "category": sample.category,
                "rows": [training_rows[fund_id] for fund_id in sample.fund_ids],
                "paraphrase": sample.paraphrase,
                **({"name": sample.name} if sample.name else {}),
            }
            for sample in usable_samples(taxonomy)
            # A source may have changed between one query and the next.
            if all(i in training_rows for i in sample.fund_ids)
            and (sample.name or all(truth.get(i) == sample.category for i in sample.fund_ids))
        ],
    )


def _digest(value: Any) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()
