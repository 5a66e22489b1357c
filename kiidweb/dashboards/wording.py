"""Counts and dates, as they are written in a sentence."""

from datetime import date

from django.template.defaultfilters import pluralize


def counted(number: int, words: str) -> str:
    """Write a count with its noun. `words` is "fund", or an irregular "class,classes"."""
    return f"{number:,} {pluralize(number, words) if ',' in words else words + pluralize(number)}"


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
