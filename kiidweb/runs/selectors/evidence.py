"""The words behind a suggestion."""

from functools import lru_cache

from classifier.evidence import Highlight, highlights
from classifier.linear import CARD_FILE, LinearHead, LinearModel
from classifier.several import YES, question
from kiidweb.core.storage import fetch_folder
from kiidweb.runs.models import Fit
from kiidweb.taxonomy.rules import Category


def evidence(fit: Fit, name: str, policy: str, category: Category) -> list[Highlight]:
    """The words that count most for a class in the fit's linear part, if it has one."""
    model = _linear_part(fit.run.weights_file) if fit.run.weights_file else None
    marks = {
        (mark.field, mark.start): mark
        for head, key in (_speaking_for(model, fit, category) if model else ())
        for mark in highlights(head, name, policy, key)
    }
    return [marks[place] for place in sorted(marks)]


def _speaking_for(model: LinearModel, fit: Fit, answer: Category) -> list[tuple[LinearHead, str]]:
    """The heads and their classes behind an answer: after a merge, there are several."""
    rules, taxonomy = fit.taxonomy.rules, fit.taxonomy.key
    if head := model.heads.get(taxonomy):
        return [(head, key) for key in head.classes if rules.resolve(key) == answer]
    asked = (question(taxonomy, key) for part in answer.parts for key in rules.members(part.key))
    return [(model.heads[name], YES) for name in asked if name in model.heads]


@lru_cache(maxsize=12)
def _linear_part(weights_file: str) -> LinearModel | None:
    folder = fetch_folder(weights_file)
    return LinearModel.load(folder) if (folder / CARD_FILE).exists() else None
