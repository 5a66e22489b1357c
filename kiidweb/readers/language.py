"""The language of a document, as a two-letter code."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

# Where funds are sold. Latin, Galician and the like would only win from their neighbours in error.
LANGUAGES = frozenset(
    """
    ar bg ca cs da de el en es et fi fr ga he hr hu id is it ja ko lt lv mt nl no pl pt ro ru sk sl
    sv th tr uk vi zh
    """.split()
)
SHORTEST = 25
ENOUGH = 400
_ENGLISH = frozenset(
    "the and of its with that which will from this are by seeks invests or may through".split()
)


def language_of(text: str) -> str:
    """Blank when the text is too short to tell."""
    if len(text) < SHORTEST:
        return ""
    # Capitals mislead it, and a long text's middle is clear of English titles and disclaimers.
    start = max(0, (len(text) - ENOUGH) // 2)
    sample = text[start : start + ENOUGH].lower()
    return "en" if _is_plainly_english(sample) else str(_identifier().classify(sample)[0])


def _is_plainly_english(sample: str) -> bool:
    """Recognise English by its common words, which is much faster than the identifier."""
    words = sample.split()
    english = list(filter(_ENGLISH.__contains__, words))
    return len(set(english)) >= 2 and 10 * len(english) >= len(words)


def language_code(stated: str) -> str:
    """Return `en` for "EN" or "en-GB", and a blank for anything that is not a known code."""
    code = stated.lower().replace("_", "-").partition("-")[0]
    return code if code in LANGUAGES else ""


@cache
def _identifier() -> "LanguageIdentifier":
    # It brings NumPy, which reading a KID does not need: its headings tell its language.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(sorted(LANGUAGES))
    return identifier
