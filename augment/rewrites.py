"""Checking that a language model's reply is a policy that can be used as a sample."""

import re
from collections.abc import Sequence
from enum import StrEnum

from augment.samples import Embed

LENGTH_RATIOS = (0.6, 1.8)
"""A rewrite's least length relative to its shortest source, and its most to its longest."""
INVENTED_LENGTH_RATIOS = (0.2, 5)
"""The same for an invented fund, whose source is only an example."""
LEAST_SIMILARITY = 0.6
LEAST_SHARED_STEMS = 0.25
STEM = 5
LONGEST_NAME = 200

# An opening or closing sentence that resembles one of these more than the sources is a remark by
# the model, and not part of a policy.
_REMARKS = (
    "Sure, certainly!",
    "Here is the reworded text of the policy that you asked for.",
    "I am sorry, but I cannot help with this request.",
    "As a language model, I am unable to give financial advice.",
    "I hope this helps. Let me know if you need anything else.",
    "Note that I have kept the meaning and changed the wording.",
    "Voici le texte reformulé. Désolé, je ne peux pas vous aider.",
    "Hier ist der umformulierte Text. Leider kann ich dabei nicht helfen.",
    "Ecco il testo riformulato. Mi dispiace, non posso aiutarti.",
    "Aquí está el texto reformulado. Lo siento, no puedo ayudar.",
)
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+(?=[^a-z\d])|\n+")
_UNPRINTABLE = re.compile(r"[\x00-\x08\ud800-\udfff\ufffd]")
_MARKUP = re.compile(r"```|\*\*|[{}]|</?\w+>|<\|")


class Defect(StrEnum):
    MALFORMED = "malformed"
    WRONG_NUMBER = "wrong number of texts"
    ECHO = "echo of its source"
    REPEAT = "repeat of another sample"
    LENGTH = "too short or too long"
    UNLIKE = "unlike its source"
    REMARK = "more than a policy"
    LANGUAGE = "in another language"


def defect_of(
    text: str, sources: Sequence[str], embed: Embed, *, is_invented: bool = False
) -> Defect | None:
    """Return why a reply cannot be used as a sample, or None. The cheap checks come first."""
    together = " ".join(sources)
    oddities = {*_MARKUP.findall(text), *_UNPRINTABLE.findall(text)}
    if not _stems(text) or any(oddity not in together for oddity in oddities):
        return Defect.MALFORMED
    if any(words_of(source) in words_of(text) for source in sources):
        return Defect.ECHO
    if not fits_in_length(text, sources, INVENTED_LENGTH_RATIOS if is_invented else LENGTH_RATIOS):
        return Defect.LENGTH
    if is_invented:  # It is meant to differ from its source, so it cannot be compared with it.
        return None
    if _is_unlike(text, sources, embed):
        return Defect.UNLIKE
    return Defect.REMARK if _has_remark(text, sources, embed) else None


def is_a_name(text: str) -> bool:
    """Whether a text can be a fund's name: one short line with a word in it, and no markup."""
    is_clean = text.isprintable() and not _MARKUP.search(text) and not _UNPRINTABLE.search(text)
    return is_clean and len(text) <= LONGEST_NAME and any(map(str.isalpha, text))


def fits_in_length(
    text: str, sources: Sequence[str], ratios: tuple[float, float] = LENGTH_RATIOS
) -> bool:
    least, most = ratios
    return least * min(map(len, sources)) <= len(text) <= most * max(map(len, sources))


def words_of(text: str) -> str:
    """Return a text's words, padded with spaces so that `in` matches only whole words."""
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))


def _is_unlike(text: str, sources: Sequence[str], embed: Embed) -> bool:
    if len(_stems(text) & _stems(" ".join(sources))) < LEAST_SHARED_STEMS * len(_stems(text)):
        return True
    whole, *others = embed([text, *sources])
    return bool(max(whole @ other for other in others) < LEAST_SIMILARITY)


def _has_remark(text: str, sources: Sequence[str], embed: Embed) -> bool:
    sentences = _sentences(text)
    known = [sentence for source in sources for sentence in _sentences(source)]
    if sentences[0].endswith(":") and not any(sentence.endswith(":") for sentence in known):
        return True
    edges = [
        sentence
        for sentence in sentences[:2] + sentences[-2:]
        if " " in sentence or "!" in sentence
    ]
    vectors = embed([*edges, *known, *_REMARKS])
    nearest = (vectors[: len(edges)] @ vectors[len(edges) :].T).argmax(axis=1)
    return bool((nearest >= len(known)).any())


def _sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _stems(text: str) -> set[str]:
    """The beginnings of the words, without the short ones that any text has."""
    return {word[:STEM] for word in re.findall(r"\w{4,}", text.casefold())}
