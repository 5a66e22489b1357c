"""The export's columns. A taxonomy `T` is one of them, so it cannot take another's name."""

OF_FUND = ("fund_id", "name", "company", "policy", "excerpt", "split")

# What follows `T` in the names of its other columns.
OF_LABEL = ("_source", "_suggested", "_confidence")
OF_OPINIONS = ("_first_opinion", "_first_by", "_second_opinion", "_second_by")
FROM_DEFINITION = "_from_definition"
SUFFIXES = (*OF_LABEL, *OF_OPINIONS, FROM_DEFINITION, "_auto")
"""The last is in the output of `predict`."""
