import json
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import QuerySet

from classifier.reading.gazetteer import IGNORE, Gazetteer
from classifier.reading.passages import Passages
from classifier.reading.roles import MentionRole
from classifier.reading.sentences import sentences
from classifier.reading.tokens import TOKEN, plain_phrase
from kiidweb.core.compiled import compiled_once
from kiidweb.core.errors import Refused
from kiidweb.knowledge.models import Phrase

ROLES = {
    MentionRole.PLAIN: "named",
    MentionRole.MAIN: "mainly",
    MentionRole.PART: "in part",
    MentionRole.MINOR: "a little",
    MentionRole.EXCLUDED: "excluded",
}


class MatchedPhrase(NamedTuple):
    words: str
    concepts: list[str]
    role: str


def added_phrases() -> dict[str, list[str]]:
    return dict(_phrases())


@compiled_once
def _phrases() -> QuerySet[Any]:
    return Phrase.objects.values_list("key", "concepts")


def get_phrase(text: str) -> Phrase:
    if phrase := Phrase.objects.filter(key=plain_phrase(text)).first():
        return phrase
    raise Refused(
        f"Nobody has added “{text}”. To have a built-in phrase ignored, add it without a meaning."
    )


def gazetteer() -> Gazetteer:
    return _extended(json.dumps(added_phrases()))


@lru_cache(maxsize=2)
def _extended(additions: str) -> Gazetteer:
    """Return the gazetteer with the added phrases. It is cached, since it is slow to build."""
    return Gazetteer.shipped().extended(json.loads(additions))


def phrases_by_concept() -> dict[str, list[str]]:
    """Return each concept's phrases, both the built-in and the added ones."""
    phrases = defaultdict(list)
    for phrase, concepts in gazetteer().phrases.items():
        for concept in set(concepts) - {IGNORE}:
            phrases[concept].append(phrase)
    return dict(sorted(phrases.items()))


def mentions_in(text: str) -> list[MatchedPhrase]:
    """Return the phrases that the model recognises in a text, in reading order."""
    passages = sentences(text)
    read = Passages.read(passages, gazetteer())
    tokens, named = read.tokens, read.named
    matches = [match for passage in passages for match in TOKEN.finditer(passage)]
    found: dict[int, MatchedPhrase] = {}
    for concept, role, first, last in zip(
        named.ids, named.roles, named.first, named.last, strict=True
    ):
        words = passages[tokens.rows[first]][matches[first].start() : matches[last].end()]
        mention = found.setdefault(first, MatchedPhrase(words, [], ROLES[MentionRole(role)]))
        mention.concepts.append(named.concepts[concept])
    return [found[first] for first in sorted(found)]
