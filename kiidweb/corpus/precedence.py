"""What may replace a label, and what is stored when it does. Every writer asks here."""

from kiidweb.corpus.models import Source
from kiidweb.taxonomy.rules import Rules

STRONGEST_FIRST = (*Source.values, "")


def may_replace(stored_source: str, source: str) -> bool:
    """A person's work outranks a file's, and a file's a model's. Clearing a label is work too."""
    return STRONGEST_FIRST.index(source) <= STRONGEST_FIRST.index(stored_source)


def kept_key(rules: Rules, said: str, stored: str) -> str:
    """The key to store: the stored one, where what is said may only repeat its merged name.

    With Mid cap merged into Small cap, "Small cap" said of a Mid cap fund keeps Mid cap, so that
    the merge can be undone. "Mid cap" said of a Small cap fund is a correction.
    """
    return stored if stored in rules.absorbed_by(said) else said
