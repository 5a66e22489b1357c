"""Training an installation on some funds, and judging what its `predict` says of others."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchmarks.installation import Installation
from benchmarks.reference import CONDITIONS, Row, as_dataset, read_rows, reference_rules
from classifier.audit import AuditSample
from kiidweb.taxonomy import rulesfile


def write_rows(path: Path, rows: Sequence[Row], columns: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), restval="", extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def train(
    installation: Installation,
    rows: Sequence[Row],
    taxonomies: Sequence[str],
    *,
    conditions: bool,
    recipe: str = "quick",
) -> None:
    """`recipe` may go on with flags of `kiidweb train`, as in "best --epochs 5"."""
    columns = ["fund_id", "name", "company", "policy", *taxonomies]
    installation.run("import", write_rows(installation.data / "labelled.csv", rows, columns))
    load_rules(installation, taxonomies, conditions=conditions)
    installation.run("train", "--recipe", *recipe.split())


def load_rules(installation: Installation, taxonomies: Sequence[str], *, conditions: bool) -> None:
    rules, file = reference_rules(conditions=conditions), installation.data / "rules.yaml"
    file.write_text(rulesfile.write([rulesfile.to_entry(name, rules[name]) for name in taxonomies]))
    installation.run("taxonomy", "load", file)


def real_decisions(rows: list[Row]) -> list[Row]:
    """The labels after the reference's merges, and blank where a taxonomy does not apply."""
    targets = as_dataset(rows).targets
    decided = []
    for index, row in enumerate(rows):
        labels = {name: [*t.classes, ""][t.labels[index]] for name, t in targets.items()}
        for name, condition in CONDITIONS.items():
            if labels["asset"] not in condition.applies_when["asset"]:
                labels[name] = ""
        decided.append(row | labels)
    return decided


def predict(installation: Installation, rows: Sequence[Row]) -> list[Row]:
    """The product sees only the name and the policy."""
    source, output = installation.data / "new.csv", installation.data / "predicted.csv"
    write_rows(source, rows, ["fund_id", "name", "policy"])
    installation.run("predict", source, "--output", output)
    predicted = read_rows(output)
    assert len(predicted) == len(rows)
    return predicted


@dataclass(frozen=True)
class Decisions:
    """For each labelled cell, whether the suggestion was right and whether it was accepted."""

    cells: list[tuple[bool, bool]]

    @classmethod
    def of(cls, pairs: Iterable[tuple[Row, Row]], taxonomies: Sequence[str]) -> Self:
        """Compare each fund's true row with its predicted one."""
        return cls(
            [
                (found[name] == truth[name], found[f"{name}_auto"] == "true")
                for truth, found in pairs
                for name in taxonomies
                if truth[name]
            ]
        )

    @property
    def accuracy(self) -> float:
        return sum(right for right, _ in self.cells) / len(self.cells)

    @property
    def are_all_accepted(self) -> bool:
        return all(accepted for _, accepted in self.cells)

    def __str__(self) -> str:
        """As cells of a table: decisions, the share accepted, and the share of those right."""
        accepted = [right for right, is_accepted in self.cells if is_accepted]
        sample = AuditSample(len(accepted), accepted.count(False))
        right = (
            f"{sample.precision:.1%} ({sample.low:.1%} to {sample.high:.1%})" if accepted else ""
        )
        return f"{len(self.cells):,} | {len(accepted) / len(self.cells):.1%} | {right}"
