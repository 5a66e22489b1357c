from dataclasses import asdict
from typing import Any

from classifier.terms.examples import LabelledTerm
from kiidweb.core.bulk import batches
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.terms.models import Term
from kiidweb.terms.selectors.glossary import training_examples, waiting_terms
from kiidweb.terms.services.glossary import request_learning
from kiidweb.terms.services.mentions import index_mentions
from kiidweb.terms.services.rankings import configured, evaluate, rank_terms, train_ranker


@job("Rank a term's concepts", queue=JobQueue.INTERACTIVE)
def rank(progress: Progress, *, texts: list[str]) -> dict[str, Any]:
    rankings = rank_terms(texts=texts, progress=progress)
    return {"terms": [{"term": t, "ranking": r} for t, r in zip(texts, rankings, strict=True)]}


@job("Rank the waiting terms", queue=JobQueue.INTERACTIVE)
def learn(progress: Progress) -> None:
    for terms in batches(list(waiting_terms()), 500):
        rankings = rank_terms(texts=[term.text for term in terms], progress=progress)
        for term, ranked in zip(terms, rankings, strict=True):
            term.ranking = ranked
        Term.objects.bulk_update(terms, ["ranking"])


@job("Find terms in the policies", queue=JobQueue.BULK)
def index(progress: Progress) -> None:
    index_mentions(progress)


@job("Train the terms model", queue=JobQueue.TRAINING, isolated=True)
def train(progress: Progress, *, recipe: str, encoder: str, epochs: int) -> dict[str, Any]:
    chosen = configured(recipe, encoder, epochs)
    model = train_ranker(name=recipe, recipe=chosen, progress=progress)
    request_learning()
    return {"recipe": recipe, "terms": len(model.examples), "concepts": len(model.concepts)}


@job("Score the terms model", queue=JobQueue.TRAINING, isolated=True)
def measure(progress: Progress, *, pairs: list[list[str]] | None = None) -> dict[str, Any]:
    """Score the model on these pairs of term and concept, or by default on the glossary."""
    tested = training_examples() if pairs is None else [LabelledTerm(*pair) for pair in pairs]
    scores, in_folds = evaluate(tested=tested, progress=progress)
    return {**asdict(scores), "in_folds": in_folds}
