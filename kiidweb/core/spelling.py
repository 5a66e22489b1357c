"""Cleaning names, and deciding whether two spellings are the same name."""

import unicodedata
from functools import lru_cache

from kiidweb.core.errors import Refused

MAX_NAME_LENGTH = 200


@lru_cache(maxsize=4096)
def spelling_key(name: str) -> str:
    """Fold case, spacing and kind of dash, so that "Asia - Pacific" is "asia-pacific"."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return unicodedata.normalize("NFKC", "".join(map(_fold, folded)))


def _fold(character: str) -> str:
    kind = unicodedata.category(character)
    if kind == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    return "" if kind == "Cf" or character.isspace() else character


def clean_name(name: str) -> str:
    name = clean_text(name, MAX_NAME_LENGTH)
    if not 0 < len(spelling_key(name)) <= MAX_NAME_LENGTH:
        raise Refused(f"A name cannot be blank, or longer than {MAX_NAME_LENGTH} characters.")
    return name


def clean_text(text: str, max_length: int) -> str:
    """Put a text on one line with single spaces, or refuse it if it is too long or not text."""
    text = " ".join(text.split())
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text[:max_length]):
        raise Refused(f"{text[:40]!r} contains a control character.")
    if len(text) > max_length:
        raise Refused(f"“{text[:40]}…” is longer than {max_length} characters.")
    return text
