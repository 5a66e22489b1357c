"""Asking stored models about texts. An encoder imports torch, so the web process must not."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from classifier.dataset import Texts
from classifier.recipes.base import Model, Workspace
from classifier.recipes.sampled_classes import with_sampled_classes
from kiidweb.core.storage import OUTPUTS_CACHE, fetch_folder
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.unstored import Unstored, inputs_for
from kiidweb.runs.definitions.claims import claimed_by_definitions
from kiidweb.runs.models import Fit, Run
from kiidweb.runs.selectors.fits import fits_or_stand_ins
from kiidweb.runs.selectors.outputs import Outputs, outputs_of
from kiidweb.runs.selectors.ruled import rule_answers
from kiidweb.runs.selectors.suggestions import Ranking, Suggested, rank
from kiidweb.runs.selectors.together import together
from kiidweb.taxonomy.models import Taxonomy

Report = Callable[[float, str], None]
NO_CLASSES = (
    "No taxonomy has classes yet. Load a methodology, for example with `kiidweb taxonomy starter`, "
    "or import some labelled funds."
)


def classify(
    texts: Texts,
    report: Report = Workspace.progress,
    *,
    excerpts: Texts | None = None,
    about: Sequence[Unstored] = (),
) -> dict[Taxonomy, list[Suggested | None]]:
    """What models and definitions suggest, under the methodology, for texts not in the corpus.

    `about` holds what else rules may read of each text's share class, where that is known.
    """
    fits = fits_or_stand_ins()
    by_kind = {"policy": texts, "excerpt": excerpts or texts}
    predicted = predict((fit for fit in fits if fit.trained), by_kind.__getitem__, report)
    suggested = {
        fit: [_as_suggested(ranking, fit) for ranking in rank(*outputs)]
        for fit, outputs in predicted.items()
    }
    for fit, claims in claimed_by_definitions(fits, texts, predicted, report).items():
        column = suggested.setdefault(fit, [None] * len(texts))
        for row, ranking in claims.items():
            column[row] = Suggested.of(ranking, fit, from_definition=True)
    reader, columns = Reader(), {fit.taxonomy_id: suggested[fit] for fit in suggested}
    if reader.has_tables:
        bare = map(Unstored, texts.names, texts.policies, texts.languages)
        columns = _under_tables(reader, columns, inputs_for(reader, about or list(bare)))
    return _under_conditions(reader, columns, len(texts))


def _as_suggested(ranking: Ranking, fit: Fit) -> Suggested | None:
    likeliest, _ = ranking[0]
    return Suggested.of(ranking, fit, from_definition=likeliest in fit.guessed)


def _under_tables(
    reader: Reader, columns: dict[int, list[Suggested | None]], funds: Sequence[FundInputs]
) -> dict[int, list[Suggested | None]]:
    rows = []
    for row, fund in enumerate(funds):
        own = {pk: suggested for pk, column in columns.items() if (suggested := column[row])}
        rows.append(together(reader, fund, own, with_decided=True))
    return {pk: [row.get(pk) for row in rows] for pk in columns.keys() | reader.in_tables}


def _under_conditions(
    reader: Reader, columns: dict[int, list[Suggested | None]], rows: int
) -> dict[Taxonomy, list[Suggested | None]]:
    for row in range(rows) if reader.has_conditions else ():
        own = {pk: suggested for pk, column in columns.items() if (suggested := column[row])}
        for pk, ruled in rule_answers(reader, own, {}):
            if pk not in columns:
                columns[pk] = [None] * rows
            columns[pk][row] = ruled
    return {
        taxonomy: columns[taxonomy.pk] for taxonomy in reader.taxonomies if taxonomy.pk in columns
    }


def predict(
    fits: Iterable[Fit],
    texts_of: Callable[[str], Texts],
    report: Report = Workspace.progress,
    *,
    cache: Path | None = OUTPUTS_CACHE,
) -> Outputs:
    """Each trained fit's class keys and probabilities, with one pass over the texts per run."""
    by_run = defaultdict(list)
    for fit in fits:
        by_run[fit.run].append(fit)
    predicted: Outputs = {}
    for run, its_fits in by_run.items():
        model, texts = _model(run, run.weights_file), texts_of(run.configured_recipe.text_kind)
        predicted |= outputs_of(model, its_fits, texts, Workspace(report, cache=cache))
    return predicted


@lru_cache(maxsize=3)
def _model(run: Run, weights_file: str) -> Model:
    origin = run.origin.weights_file if run.origin else weights_file
    folder = fetch_folder(weights_file)
    return with_sampled_classes(run.configured_recipe.load(folder, fetch_folder(origin)), folder)
