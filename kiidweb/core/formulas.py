"""Keeping a spreadsheet from running a text as a formula."""

import re

# Apostrophes already there count too, so that taking one off always restores the text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def shield(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
