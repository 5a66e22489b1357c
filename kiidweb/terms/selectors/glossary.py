from functools import lru_cache

from django.db.models import Count, Max, QuerySet

from classifier.terms.concepts import FINSIM_CONCEPTS, Concept
from classifier.terms.examples import LabelledTerm
from classifier.terms.glossary import Glossary
from classifier.terms.wording import term_key, words
from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.jobs.models import Job
from kiidweb.terms.models import NOT_A_TERM, ConceptEdit, Mention, Term, TermEvent


def all_concepts() -> list[Concept]:
    """Return the built-in concepts with the experts' changes and additions, sorted by name."""
    by_name = {concept.name: concept for concept in FINSIM_CONCEPTS}
    for edit in ConceptEdit.objects.all():
        by_name[edit.name] = Concept(edit.name, edit.definition)
        if edit.removed:
            del by_name[edit.name]
    return sorted(by_name.values(), key=lambda concept: concept.name.casefold())


def concept_key(name: str) -> str:
    """Return a key that ignores case and plurals, so that "Swap" and "swaps" are equal."""
    return " ".join(words(term_key(name)))


def find_concept(name: str) -> Concept | None:
    return next((c for c in all_concepts() if concept_key(c.name) == concept_key(name)), None)


def get_concept(name: str) -> Concept:
    if concept := find_concept(name):
        return concept
    raise Refused(f"There is no concept “{name}”. An expert can add it.")


def find_term(text: str) -> Term | None:
    return Term.objects.filter(key=term_key(text)).first()


def waiting_terms() -> QuerySet[Term]:
    return Term.objects.filter(concept="").order_by("pk")


def next_waiting(after: int = 0) -> Term | None:
    """Return the next term to review. After the last one, skipped terms come round again."""
    return waiting_terms().filter(pk__gt=after).first() or waiting_terms().first()


def training_examples() -> list[LabelledTerm]:
    """Return the terms that have a concept.

    Rankers learn from them, and policies underline them.
    """
    known = Term.objects.exclude(concept__in=["", NOT_A_TERM]).order_by("pk")
    return [LabelledTerm(*row) for row in known.values_list("text", "concept")]


def last_decision(by: User) -> TermEvent | None:
    decisions = TermEvent.objects.filter(by=by, kind=TermEvent.Kind.REVIEW, undone=False)
    return decisions.select_related("term").first()


def current_glossary() -> Glossary:
    """Return the glossary, which is cached in this process until a term changes."""
    return _glossary(*TermEvent.objects.aggregate(Max("at"), Count("pk")).values())


@lru_cache(maxsize=1)
def _glossary(*version: object) -> Glossary:
    return Glossary(training_examples())


def mentioning(funds: QuerySet[Fund], concept: str) -> QuerySet[Fund]:
    return funds.filter(pk__in=Mention.objects.filter(concept=concept).values("fund"))


def terms_per_concept() -> dict[str, int]:
    return dict(Term.objects.order_by().values_list("concept").annotate(Count("pk")))


def funds_per_concept() -> dict[str, int]:
    live = Mention.objects.filter(fund__state=Fund.State.LIVE)
    return dict(live.values_list("concept").annotate(Count("pk")))


def terms_matching(*, search: str = "", concept: str = "") -> QuerySet[Term]:
    terms = Term.objects.filter(key__contains=term_key(search))
    return terms.filter(concept=concept) if concept else terms


def latest_job(kind: str) -> Job | None:
    """Return the newest job of this kind that a user started on a page or through the API."""
    return Job.objects.filter(kind=f"terms.{kind}", by__isnull=False).first()
