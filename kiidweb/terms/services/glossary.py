"""Changing the glossary. Each change queues jobs that update the ranker and the mentions."""

from django.db import transaction

from classifier.terms.concepts import Concept
from classifier.terms.wording import term_key, words
from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.spelling import MAX_NAME_LENGTH, clean_name
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import debounce, enqueue
from kiidweb.terms.models import NOT_A_TERM, ConceptEdit, Term, TermEvent
from kiidweb.terms.selectors.glossary import all_concepts, find_concept, get_concept, last_decision

MAX_CONCEPTS = 100
MAX_DEFINITION_LENGTH = 1000


def clean_phrase(text: str) -> str:
    """Clean a term or a concept's name for storing, or refuse it."""
    if not words(text):
        raise Refused("A term or concept needs at least one letter or digit.")
    if len(term_key(text)) > MAX_NAME_LENGTH:
        raise Refused(f"“{text[:40]}…” is longer than {MAX_NAME_LENGTH} characters.")
    return clean_name(text)


@transaction.atomic
def add_term(*, text: str, concept: str = "", by: User | None) -> Term:
    """Add a phrase, which waits for review unless its concept is given."""
    term = _locked(text)
    if term.concept:
        raise Refused(f"“{term}” is in the glossary already ({term.concept_display}).")
    if concept:
        return decide_term(text=text, concept=concept, seen_revision=term.revision, by=by)
    request_learning()
    return term


@transaction.atomic
def decide_term(*, text: str, concept: str, seen_revision: int, by: User | None) -> Term:
    """Record a person's decision, unless someone else decided since they looked."""
    term = _locked(text)
    if term.revision != seen_revision:
        raise Stale(
            f"Someone changed “{term}” since you looked. It is now: {term.concept_display}."
        )
    chosen = concept if concept == NOT_A_TERM else get_concept(concept).name
    move(term, chosen, kind=TermEvent.Kind.REVIEW, by_person=True, by=by).save()
    term.save()
    follow_glossary()
    return term


@transaction.atomic
def undo_decision(*, by: User) -> Term:
    """Undo this person's newest decision that has not been undone yet."""
    event = last_decision(by)
    if event is None:
        raise Refused("You have no decision to undo.")
    term = _locked(event.term.text)
    if term.events.filter(pk__gt=event.pk, undone=False).exclude(kind=TermEvent.Kind.UNDO).exists():
        raise Stale(f"Someone changed “{term}” after you. It is now: {term.concept_display}.")
    # If the previous concept has been removed since, the term goes back to waiting for review.
    stands = event.previous == NOT_A_TERM or find_concept(event.previous)
    previous = event.previous if stands else ""
    move(term, previous, kind=TermEvent.Kind.UNDO, by_person=event.previous_by_person, by=by).save()
    term.save()
    event.undone = True
    event.save()
    follow_glossary()
    return term


def move(term: Term, concept: str, *, kind: str, by_person: bool, by: User | None) -> TermEvent:
    """Give a term a concept, and return the event that records it. The caller saves both."""
    event = TermEvent(
        term=term,
        kind=kind,
        previous=term.concept,
        previous_by_person=term.by_person,
        concept=concept,
        by=by,
    )
    term.concept, term.by_person, term.revision = concept, by_person, term.revision + 1
    return event


@transaction.atomic
def add_concept(*, name: str, definition: str = "") -> Concept:
    if existing := find_concept(name):
        raise Refused(f"There is a concept “{existing.name}” already.")
    if len(all_concepts()) >= MAX_CONCEPTS:
        raise Refused(f"A glossary can have at most {MAX_CONCEPTS} concepts.")
    return _edit_concept(clean_phrase(name), definition)


@transaction.atomic
def define_concept(*, name: str, definition: str) -> Concept:
    return _edit_concept(get_concept(name).name, definition)


@transaction.atomic
def remove_concept(*, name: str) -> None:
    concept = get_concept(name)
    if Term.objects.filter(concept=concept.name).exists():
        raise Refused(f"“{concept.name}” still has terms. Give them another concept first.")
    if len(all_concepts()) <= 2:
        raise Refused("A glossary needs at least two concepts.")
    _edit_concept(concept.name, concept.definition, removed=True)


def start_ranking(*, texts: list[str], by: User | None) -> Job:
    return enqueue("terms.rank", by=by, texts=[clean_phrase(text) for text in texts])


def start_training(*, recipe: str, by: User | None, encoder: str = "", epochs: int = 0) -> Job:
    return enqueue("terms.train", by=by, recipe=recipe, encoder=encoder, epochs=epochs)


def start_measuring(*, by: User | None) -> Job:
    return enqueue("terms.measure", by=by, key="terms.measure")


def follow_glossary() -> None:
    request_learning()
    request_indexing()


def request_learning() -> None:
    transaction.on_commit(lambda: debounce("terms.learn", quiet=2, at_most=30))


def request_indexing() -> None:
    transaction.on_commit(lambda: debounce("terms.index", quiet=3, at_most=120))


def _locked(text: str) -> Term:
    text = clean_phrase(text)
    terms = Term.objects.select_for_update()
    return terms.get_or_create(key=term_key(text), defaults={"text": text})[0]


def _edit_concept(name: str, definition: str, *, removed: bool = False) -> Concept:
    definition = " ".join(definition.split())
    if len(definition) > MAX_DEFINITION_LENGTH:
        raise Refused(f"A definition can have at most {MAX_DEFINITION_LENGTH} characters.")
    ConceptEdit.objects.update_or_create(
        name=name, defaults={"definition": definition, "removed": removed}
    )
    request_learning()
    return Concept(name, definition)
