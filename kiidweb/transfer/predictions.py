"""The columns that `predict` writes for texts that are not in the corpus."""

from collections.abc import Sequence
from typing import NamedTuple

from classifier.dataset import Texts
from kiidweb.autoaccept.selectors.acceptance import clear_texts
from kiidweb.core.tables import Cell
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.unstored import Unstored
from kiidweb.readers.sheets.export_columns import FROM_DEFINITION
from kiidweb.runs.services.explanations import explain, quoted
from kiidweb.runs.services.predictions import Report, classify
from kiidweb.taxonomy.selectors import live_taxonomies


class PredictedColumn(NamedTuple):
    heading: str
    cells: Sequence[Cell]
    blank: Cell = None
    """The cell for a row that has no text."""


def predicted_columns(
    texts: Texts, excerpts: Texts | None, about: Sequence[Unstored], report: Report
) -> list[PredictedColumn]:
    found = classify(
        texts, lambda share, step: report(share / 2, step), excerpts=excerpts, about=about
    )
    suggestions = {t: found.get(t) or [None] * len(texts) for t in live_taxonomies()}
    cleared = clear_texts(texts, suggestions)
    evidence = explain(texts, suggestions, lambda share, step: report((1 + share) / 2, step))

    answers, proofs, silences = [], [], []
    for taxonomy, column in suggestions.items():
        name = taxonomy.name
        answers += [
            PredictedColumn(name, [s.category.name if s else "" for s in column], ""),
            PredictedColumn(f"{name}_confidence", [s.confidence if s else None for s in column]),
            PredictedColumn(f"{name}_auto", cleared[taxonomy], False),
        ]
        if any(guessed := [s.from_definition if s else None for s in column]):
            answers.append(PredictedColumn(name + FROM_DEFINITION, guessed))
        quotes = map(quoted, column, evidence[taxonomy], texts.policies)
        proofs += [
            PredictedColumn(f"{name}_evidence", list(map("\n".join, quotes)), ""),
            PredictedColumn(f"{name}_from_name", [e.from_name for e in evidence[taxonomy]]),
        ]
        silent = [e.from_silence for e in evidence[taxonomy]]
        silences.append(PredictedColumn(f"{name}_from_silence", silent))
    in_tables = Reader().in_tables
    reasons = [
        PredictedColumn(
            f"{taxonomy}_why", [s.by_table.why if s and s.by_table else "" for s in column], ""
        )
        for taxonomy, column in suggestions.items()
        if taxonomy.pk in in_tables
    ]
    return answers + proofs + silences + reasons
