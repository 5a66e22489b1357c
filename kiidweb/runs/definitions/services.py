import logging
from collections.abc import Mapping

from classifier.constants import FEWEST_TO_LEARN
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.jobs.execution import run_now
from kiidweb.jobs.services import enqueue
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

log = logging.getLogger(__name__)


def request_definitions(*, start: int = 0) -> None:
    """Queue a job that redoes the suggestions from definitions, for fund ids from `start` on."""
    if start or fits_to_revise():
        enqueue("runs.definitions.suggest", key=f"definitions from {start}", start=start)


def fits_to_revise() -> list[Fit]:
    return [
        fit
        for fit in active_fits().values()
        if needs_definitions(fit) or (fit.is_outdated and fit.suggests_from_definitions())
    ]


def fits_with_guesses() -> list[Fit]:
    """Return the active fits that have at least one suggestion from a definition."""
    return [
        fit
        for fit in active_fits().values()
        if (fit.guessed or fit.is_outdated or needs_definitions(fit))
        and fit.suggests_from_definitions()
    ]


def needs_definitions(fit: Fit) -> bool:
    """Whether the taxonomy has a class that this fit cannot suggest.

    With several classes per fund, definitions only stand in until there is a model.
    """
    rules = fit.taxonomy.rules
    if rules.multiple:
        return bool(rules.classes) and not fit.trained
    return len(rules.classes) > 1 and bool(classes_to_guess(fit))


def classes_to_guess(fit: Fit) -> set[str]:
    """Return the keys of the classes that the fit has not learned and has no prior for."""
    rules = fit.taxonomy.rules
    covered = {
        rules.resolve(key)
        for key, about in (fit.classes.items() if fit.trained else ())
        if about.get("suggested") or _had_enough_labels(fit, about)
    }
    return {category.key for category in rules.to_learn if category not in covered}


def _had_enough_labels(fit: Fit, about: Mapping[str, int]) -> bool:
    """A linear model, which is refitted, learns from every fold. An encoder alone does not."""
    if about["funds"] < FEWEST_TO_LEARN:
        return False
    return about["train"] >= FEWEST_TO_LEARN or fit.run.configured_recipe.refits


def can_learn(taxonomy: Taxonomy) -> bool:
    learnable = sum(size >= FEWEST_TO_LEARN for size in class_sizes(taxonomy).values())
    return learnable >= (1 if taxonomy.rules.multiple else 2)


def suggest_without_labels_now() -> None:
    """Make suggestions from definitions now, for the taxonomies that have too few labels.

    Commands call this because no worker may be running. It covers classes from a methodology. A
    taxonomy whose classes came only from a file's labels waits for `train`.
    """
    waiting = [
        taxonomy.pk
        for taxonomy in live_taxonomies()
        if any(c.definition or not c.imported for c in taxonomy.rules.classes)
        and not can_learn(taxonomy)
    ]
    if waiting and Fund.objects.exists():
        try:
            run_now("runs.refresh", title="Suggest from definitions", taxonomy_ids=waiting)
        except Refused as error:
            # What the command itself did is stored, so it must not look as if that had failed.
            log.warning("The suggestions were not made. Run `kiidweb train`. %s", error)
