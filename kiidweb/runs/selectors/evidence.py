"""The words behind a suggestion."""

from functools import lru_cache

from classifier.evidence import Highlight, highlights
from classifier.linear import CARD_FILE, LinearModel
from kiidweb.core.storage import fetch_folder
from kiidweb.runs.models import Fit
from kiidweb.taxonomy.rules import Category


def evidence(fit: Fit, name: str, policy: str, category: Category) -> list[Highlight]:
    """The words that count most for a class in the fit's linear part, if it has one."""
    model = _linear_part(fit.run.weights_file) if fit.run.weights_file else None
    head = model.heads.get(fit.taxonomy.key) if model else None
    if head is None:
        return []
    # Just after a merge, several of the model's classes stand for this one.
    learned = (key for key in head.classes if fit.taxonomy.rules.resolve(key) == category)
    marks = {(m.field, m.start): m for key in learned for m in highlights(head, name, policy, key)}
    return [marks[place] for place in sorted(marks)]


@lru_cache(maxsize=12)
def _linear_part(weights_file: str) -> LinearModel | None:
    folder = fetch_folder(weights_file)
    return LinearModel.load(folder) if (folder / CARD_FILE).exists() else None
