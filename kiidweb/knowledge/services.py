import re
from collections.abc import Iterable

from django.db import transaction

from classifier.reading.tokens import plain_phrase
from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_text
from kiidweb.knowledge.models import MAX_PHRASE_LENGTH, Phrase
from kiidweb.knowledge.selectors import mentions_in
from kiidweb.knowledge.signals import knowledge_changed

CONCEPT = re.compile(r"[a-z_]+:\w+")
MOST_MEANINGS = 20


@transaction.atomic
def set_phrase(*, text: str, meanings: Iterable[str], by: User | None) -> Phrase:
    """Add a phrase, or change what it means.

    A meaning is a concept, new or not (`theme:space`), or words that are known ("Japan").
    """
    text = clean_text(text, MAX_PHRASE_LENGTH)
    if not (key := plain_phrase(text)):
        raise Refused("A phrase needs at least one word.")
    given = [clean_text(meaning, MAX_PHRASE_LENGTH) for meaning in meanings if meaning.strip()]
    if len(given) > MOST_MEANINGS:
        raise Refused(f"A phrase can have at most {MOST_MEANINGS} meanings.")
    concepts = sorted({concept for meaning in given for concept in _concepts_of(meaning)})
    fields = {"text": text, "concepts": concepts, "by": by}
    phrase, _ = Phrase.objects.update_or_create(key=key, defaults=fields)
    _announce()
    return phrase


@transaction.atomic
def remove_phrase(*, phrase: Phrase) -> None:
    """A built-in phrase that it replaced counts again."""
    phrase.delete()
    _announce()


def _concepts_of(meaning: str) -> list[str]:
    if CONCEPT.fullmatch(meaning.lower()):
        return [meaning.lower()]
    if concepts := [concept for mention in mentions_in(meaning) for concept in mention.concepts]:
        return concepts
    raise Refused(
        f"The model does not know “{meaning}”. Give words that it knows, such as “Japan”, "
        "or a concept, such as region:europe or a new theme:space."
    )


def _announce() -> None:
    transaction.on_commit(lambda: knowledge_changed.send(Phrase))
