"""The reference data, as a Dataset that needs no database.

`python -m benchmarks.reference` prints the reference rules with their conditions, ready to load.
"""

import csv
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Target, Texts
from classifier.folds import FundToAssign, assign_folds
from classifier.prior.understanding import understand
from classifier.reading.gazetteer import Gazetteer
from kiidweb.knowledge.wordings import wordings_of
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.imported_classes import with_imported
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.structure import When

DATA = Path(os.environ.get("KIIDWEB_REFERENCE", Path(__file__).parents[2] / "shared" / "data"))
FUNDS = DATA / "funds" / "funds.csv"
RULES = Path(__file__).with_name("reference-rules.yaml")
TAXONOMIES = ("asset", "geo_area", "sector", "dimension", "style", "maturity", "rating", "issuer")
TEXT_TAXONOMIES = TAXONOMIES[:3]
"""The taxonomies that a text can decide. The others depend on a fund's holdings."""

CONDITIONS = {
    "sector": When({"asset": ["Equity"]}, "Undefined"),
    **dict.fromkeys(("dimension", "style"), When({"asset": ["Equity"]}, "Not applicable")),
    **dict.fromkeys(("maturity", "rating", "issuer"), When({"asset": ["Bond"]}, "Not applicable")),
}
"""Taxonomies that count in the work saved, but not in the comparison of macro-F1."""

Row = dict[str, str]


def read_rows(*paths: Path) -> list[Row]:
    csv.field_size_limit(2**30)
    rows: list[Row] = []
    for path in paths:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows += csv.DictReader(file)
    return rows


def as_dataset(
    rows: Sequence[Row], taxonomies: Sequence[str] = TAXONOMIES, *, conditions: bool = False
) -> Dataset:
    """Rows with the reference rules applied, in the folds that an import would give them."""
    members = [
        FundToAssign(
            row["company"], row["policy"], split=Fold(row["split"]) if "split" in row else None
        )
        for row in rows
    ]
    groups, folds = zip(*assign_folds(members), strict=True)
    texts = Texts(
        [row["name"] for row in rows],
        [row["policy"] for row in rows],
        [row.get("language", "en") for row in rows],
    )
    rules = reference_rules(conditions=conditions)
    targets = {
        name: _target([row[name] for row in rows], rules.get(name, Rules())) for name in taxonomies
    }
    numbered = np.unique(groups, return_inverse=True)[1]
    return Dataset(np.arange(len(rows)), texts, numbered, np.array(folds, dtype=str), targets)


def reference_rules(*, conditions: bool = False) -> dict[str, Rules]:
    rules = {e.name: rulesfile.to_rules(e, Rules()) for e in rulesfile.read(RULES.read_bytes())}
    return rules | {name: CONDITIONS[name].apply(rules[name]) for name in CONDITIONS if conditions}


def rules_file_with_conditions() -> str:
    rules = reference_rules(conditions=True)
    return rulesfile.write([rulesfile.to_entry(name, rules[name]) for name in rules])


def reference_funds(taxonomies: Sequence[str] = TAXONOMIES) -> Dataset:
    return as_dataset(read_rows(FUNDS), taxonomies)


def _target(names: list[str], rules: Rules) -> Target:
    rules = with_imported(rules, sorted(set(names) - {""}))
    classes = {name: rules.resolve(rules.find(name)) for name in set(names)}
    links = [map(rules.name_of, link) for link in rules.links]
    understood = understand(wordings_of(rules), Gazetteer.shipped())
    meanings = {rules.name_of(key): meaning for key, meaning in understood.items()}
    return replace(
        Target.of([str(classes[name] or "") for name in names], links), meanings=meanings
    )


if __name__ == "__main__":
    print(rules_file_with_conditions(), end="")
