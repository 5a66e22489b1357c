from collections.abc import Iterable

from django.db import transaction

from classifier.prior.understanding import CONCEPT, ClassWording, understand
from classifier.reading.tokens import plain_phrase
from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_text
from kiidweb.knowledge.models import MAX_PHRASE_LENGTH, ClassCorrection, Phrase
from kiidweb.knowledge.selectors import gazetteer, mentions_in
from kiidweb.knowledge.signals import knowledge_changed
from kiidweb.knowledge.wordings import wordings_of
from kiidweb.taxonomy.edits import known_class
from kiidweb.taxonomy.models import Taxonomy

MOST_MEANINGS = 20


@transaction.atomic
def set_phrase(*, text: str, meanings: Iterable[str], by: User | None) -> Phrase:
    """Add a phrase, or change what it means.

    A meaning is a new or existing concept (`theme:space`), or words that the model knows ("Japan").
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
    """Remove an added phrase. If it overrode a built-in one, that applies again."""
    phrase.delete()
    _announce()


@transaction.atomic
def correct_class(*, taxonomy: Taxonomy, name: str, means: str, by: User | None) -> None:
    """Say what a class means, in words that the model knows. A blank removes the correction."""
    key, means = _class_key(taxonomy, name), clean_text(means, MAX_PHRASE_LENGTH)
    if means and not understand({key: ClassWording([means])}, gazetteer())[key].is_understood:
        raise Refused(
            f"Nothing in “{means}” is known. Use words such as “Japan”, “high yield” or “1 to 3 "
            "years”, or first add your words to the knowledge."
        )
    changed = {"means": means, "by": by}
    ClassCorrection.objects.update_or_create(taxonomy=taxonomy, category=key, defaults=changed)
    _announce()


@transaction.atomic
def set_catch_all(*, taxonomy: Taxonomy, name: str, by: User | None) -> None:
    """Choose the class for funds that fit no other. With no name, the model picks it itself."""
    if taxonomy.rules.multiple:
        raise Refused(f"A fund may have no class in “{taxonomy}”, so it needs no catch-all.")
    ClassCorrection.objects.filter(taxonomy=taxonomy).update(is_catch_all=False)
    if name:
        key, changed = _class_key(taxonomy, name), {"is_catch_all": True, "by": by}
        ClassCorrection.objects.update_or_create(taxonomy=taxonomy, category=key, defaults=changed)
    _announce()


def _class_key(taxonomy: Taxonomy, name: str) -> str:
    category = known_class(taxonomy.rules, name)
    if category.key not in wordings_of(taxonomy.rules):
        raise Refused(f"“{category}” is never suggested: it is retired, or a condition gives it.")
    return category.key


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
