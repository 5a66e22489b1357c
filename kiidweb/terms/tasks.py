from dataclasses import asdict
from typing import Any

from classifier.terms.examples import Example
from kiidweb.core.bulk import batches
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import Queue
from kiidweb.jobs.progress import Progress
from kiidweb.terms import ranking, selectors, services
from kiidweb.terms.mentions import index_mentions
from kiidweb.terms.models import Term


@job("Rank a term's concepts", queue=Queue.INTERACTIVE)
def rank(progress: Progress, *, texts: list[str]) -> dict[str, Any]:
    rankings = ranking.rank(texts=texts, progress=progress)
    return {"terms": [{"term": t, "ranking": r} for t, r in zip(texts, rankings, strict=True)]}


@job("Rank the waiting terms", queue=Queue.INTERACTIVE)
def learn(progress: Progress) -> None:
    for terms in batches(list(selectors.waiting_terms()), 500):
        rankings = ranking.rank(texts=[term.text for term in terms], progress=progress)
        for term, ranked in zip(terms, rankings, strict=True):
            term.ranking = ranked
        Term.objects.bulk_update(terms, ["ranking"])


@job("Find terms in the policies", queue=Queue.BULK)
def index(progress: Progress) -> None:
    index_mentions(progress)


@job("Train the terms model", queue=Queue.TRAINING, isolated=True)
def train(progress: Progress, *, recipe: str, encoder: str, epochs: int) -> dict[str, Any]:
    configured = ranking.configured(recipe, encoder, epochs)
    model = ranking.train(name=recipe, recipe=configured, progress=progress)
    services.request_learning()
    return {"recipe": recipe, "terms": len(model.examples), "concepts": len(model.concepts)}


@job("Score the terms model", queue=Queue.TRAINING, isolated=True)
def measure(progress: Progress, *, pairs: list[list[str]] | None = None) -> dict[str, Any]:
    """On these pairs of term and concept, or else on the glossary."""
    tested = selectors.examples() if pairs is None else [Example(*pair) for pair in pairs]
    scores, in_folds = ranking.evaluate(tested=tested, progress=progress)
    return {**asdict(scores), "in_folds": in_folds}
