"""Training, storing and using the ranker. It loads an encoder, so only jobs may import it."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import transaction

from classifier.calibration import probabilities
from classifier.encoders.hub import MINILM, MPNET
from classifier.recipes.base import Workspace
from classifier.terms.base import Ranker
from classifier.terms.blend import BlendRecipe
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm, without
from classifier.terms.recipes import DEFAULT, RECIPES
from classifier.terms.scores import TermScores, cross_validate, judge, score
from classifier.terms.siamese import Siamese
from kiidweb.core.errors import Refused
from kiidweb.core.options import known_options
from kiidweb.core.storage import (
    OUTPUTS_CACHE,
    delete_folder,
    fetch_folder,
    scratch_folder,
    store_folder,
)
from kiidweb.jobs.progress import Progress
from kiidweb.terms.models import TermModel
from kiidweb.terms.selectors.glossary import all_concepts, training_examples

MODELS_KEPT = 2
"""Two are kept, because a job on another queue may still be reading the previous model."""


def configured(name: str, encoder: str = "", epochs: int = 0) -> BlendRecipe | Siamese:
    recipe = RECIPES[name]
    replaced = {MPNET: settings.TERMS_MODEL, MINILM: settings.EMBEDDING_MODEL}
    if epochs and isinstance(recipe, Siamese):
        recipe = replace(recipe, epochs=epochs)
    return replace(recipe, encoder=encoder or replaced.get(recipe.encoder, recipe.encoder))


def train_ranker(
    *,
    name: str,
    recipe: BlendRecipe | Siamese,
    progress: Progress,
    replaces: TermModel | None = None,
) -> TermModel:
    """Train and store a ranker on the current glossary.

    A refit is discarded if a newer model than the one it `replaces` was stored meanwhile.
    """
    examples, concepts = training_examples(), all_concepts()
    if isinstance(recipe, Siamese) and not examples:
        raise Refused("There is nothing to train on yet. Import or confirm some terms first.")
    with scratch_folder() as folder:
        recipe.fit(examples, concepts, _work(progress)).save(folder)
        weights_file = store_folder(folder, under="terms")
    with transaction.atomic():
        progress.confirm()
        newest = TermModel.objects.select_for_update().first()
        if replaces and newest and newest != replaces:
            delete_folder(weights_file)
            return newest
        model = TermModel.objects.create(
            recipe=name,
            options=asdict(recipe),
            examples=_pairs(examples),
            concepts=_pairs(concepts),
            weights_file=weights_file,
        )
    for old in TermModel.objects.all()[MODELS_KEPT:]:
        old.delete()
        delete_folder(old.weights_file)
    return model


def current_model(progress: Progress) -> TermModel:
    """Return the newest model, refitting it first if the glossary changed and that is cheap."""
    model = TermModel.objects.first()
    if model is None:
        return train_ranker(name=DEFAULT, recipe=configured(DEFAULT), progress=progress)
    glossary = _pairs(training_examples()), _pairs(all_concepts())
    if model.recipe == DEFAULT and (model.examples, model.concepts) != glossary:
        return train_ranker(name=DEFAULT, recipe=_recipe(model), progress=progress, replaces=model)
    return model


def rank_terms(*, texts: Sequence[str], progress: Progress) -> list[list[dict[str, Any]]]:
    """Return each text's concepts with their confidence, the likeliest first."""
    model = current_model(progress)
    ranker, concepts = _ranker(model)
    shares = probabilities(ranker.fitness(texts, _work(progress)), _recipe(model).temperature)
    return [
        [{"concept": concepts[i].name, "confidence": round(float(row[i]), 4)} for i in order]
        for row, order in zip(shares, (-shares).argsort(axis=1, kind="stable"), strict=True)
    ]


def evaluate(*, tested: Sequence[LabelledTerm], progress: Progress) -> tuple[TermScores, int]:
    """Score each term with a model that never saw it. Also return how many were cross-validated.

    The model in use ranks the terms that it was not trained on. The terms that it was trained on
    are cross-validated over five folds, as are all terms if it was trained on none.
    """
    if not tested:
        raise Refused("There are no terms with a concept to score.")
    model, work = current_model(progress), _work(progress)
    ranker, concepts = _ranker(model)
    known = [LabelledTerm(*pair) for pair in model.examples] or tested
    unseen = without(tested, known)
    seen = without(tested, unseen)
    missing = {example.concept for example in known} - {concept.name for concept in concepts}
    in_folds = [*concepts, *map(Concept, sorted(missing))]
    verdicts = judge(ranker, unseen, concepts, work)
    verdicts += cross_validate(_recipe(model), seen, known, in_folds, work)
    return score(verdicts), len(seen)


def _work(progress: Progress) -> Workspace:
    return Workspace(progress, cache=OUTPUTS_CACHE)


def _pairs(items: Sequence[LabelledTerm | Concept]) -> list[list[str]]:
    return [list(astuple(item)) for item in items]


def _recipe(model: TermModel) -> BlendRecipe | Siamese:
    recipe = RECIPES[model.recipe]
    return replace(recipe, **known_options(recipe, model.options))


def _ranker(model: TermModel) -> tuple[Ranker, tuple[Concept, ...]]:
    """Load a model's ranker and concepts.

    A siamese model reads a concept like any text, so it can also rank concepts that were added
    after training.
    """
    fitted = tuple(Concept(*pair) for pair in model.concepts)
    concepts = fitted if model.recipe == DEFAULT else tuple(all_concepts())
    return _load(_recipe(model), model.weights_file, concepts), concepts


@lru_cache(maxsize=1)
def _load(
    recipe: BlendRecipe | Siamese, weights_file: str, concepts: tuple[Concept, ...]
) -> Ranker:
    return recipe.load(fetch_folder(weights_file), concepts)
