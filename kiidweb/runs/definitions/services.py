from classifier.constants import FEWEST_TO_LEARN
from kiidweb.jobs.services import enqueue
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fits


def request_definitions(*, start: int = 0) -> None:
    """Have the definitions read again, if any taxonomy rests on them, from this fund id on."""
    if start or fits_to_revise():
        enqueue("runs.definitions.suggest", key=f"definitions from {start}", start=start)


def fits_to_revise() -> list[Fit]:
    return [
        fit
        for fit in active_fits().values()
        if needs_definitions(fit) or (fit.is_outdated and fit.suggests_from_definitions())
    ]


def needs_definitions(fit: Fit) -> bool:
    """Whether the taxonomy has a class that this fit did not learn.

    Definitions choose one class, so with several they only stand in until there is a model.
    """
    rules = fit.taxonomy.rules
    if fit.trained and rules.multiple:
        return False
    big_enough = (key for key, funds in fit.sizes.items() if funds >= FEWEST_TO_LEARN)
    learned = {rules.resolve(key) for key in big_enough} if fit.trained else set()
    return len(rules.classes) > 1 and not learned.issuperset(rules.to_learn)
