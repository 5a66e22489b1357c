"""Checks that new rules make sense for the attributes that the funds really have."""

from collections.abc import Iterator
from datetime import date
from difflib import get_close_matches
from typing import NamedTuple

from django.utils.formats import date_format

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Attribute, ShareClass
from kiidweb.corpus.selectors.attributes import ambiguous_texts, visible_attributes
from kiidweb.readers.pdf.results import FACTS
from kiidweb.readers.sheets.values import NOTATIONS, Notation, ValueType, sort_keys
from kiidweb.taxonomy.cells import NOT, ValueCell
from kiidweb.taxonomy.decision_tables import PreparedRule
from kiidweb.taxonomy.scheme import Scheme
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of
from kiidweb.taxonomy.tables import OF_THE_FUND


class NotationQuestion(NamedTuple):
    """An attribute whose values can be read in two ways, as "1,280" or "03/04/2026" can."""

    attribute: Attribute
    example: str

    @property
    def choices(self) -> tuple[Notation, ...]:
        return NOTATIONS[ValueType(self.attribute.type)]

    @property
    def readings(self) -> list[tuple[Notation, str]]:
        """What the example means in each notation."""
        kind, found = self.attribute.type, []
        for notation in self.choices:
            number = sort_keys([self.example], kind, notation)[self.example] or 1
            is_date = kind == ValueType.DATE
            meaning = date_format(date.fromordinal(int(number)), "j F Y") if is_date else number
            found.append((notation, f"{meaning}".removesuffix(".0")))
        return found

    def __str__(self) -> str:
        return f"“{self.example}” in the column {self.attribute} can be read in two ways."


class UnknownNotation(Refused):
    def __init__(self, question: NotationQuestion) -> None:
        choices = " or ".join(f"{notation} ({meaning})" for notation, meaning in question.readings)
        super().__init__(
            f"{question} Before a rule compares it, say which is meant: on the rule's page, or "
            f'with `kiidweb rules notation "{question.attribute}"` followed by {choices}.'
        )
        self.question = question


def input_names() -> list[str]:
    """Return all that a rule can read, including a PDF's facts before any PDF is imported."""
    attributes = (attribute.name for attribute in visible_attributes())
    taxonomies = (taxonomy.name for taxonomy in live_taxonomies())
    return list(dict.fromkeys([*OF_THE_FUND, *taxonomies, *attributes, *FACTS]))


def check_headings(scheme: Scheme) -> None:
    """Refuse a new rule on a column that does not exist, unless no fund has been imported yet."""
    tables, attributes = (
        scheme.decision_tables,
        set(Attribute.objects.values_list("key", flat=True)),
    )
    known = {*OF_THE_FUND, *scheme.rules, *FACTS, *attributes}
    known |= scheme_of(live_taxonomies()).decision_tables.inputs
    for key in tables.headings.keys() - known if ShareClass.objects.exists() else ():
        heading = tables.headings[key]
        close = get_close_matches(heading, input_names(), n=1)
        hint = f"Did you mean “{close[0]}”?" if close else "Import that column first."
        raise Refused(f"“{heading}” is not an attribute or a taxonomy. {hint}")


def check_values(scheme: Scheme) -> None:
    """Refuse a new rule that would read an attribute's values in another way than was meant."""
    today = set(scheme_of(live_taxonomies()).decision_tables.rules)
    new = [rule for rule in scheme.decision_tables.rules if rule not in today]
    attributes = {attribute.key: attribute for attribute in visible_attributes()} if new else {}
    for rule, key, cell in _value_cells(new):
        if attribute := attributes.get(key):
            _check_cell(rule, attribute, cell)
    for question in notation_questions(new):
        raise UnknownNotation(question)


def notation_questions(rules: list[PreparedRule]) -> list[NotationQuestion]:
    """Return a question for each column that these rules compare and that is ambiguous."""
    compared = {key for _, key, cell in _value_cells(rules) if cell.comparisons or cell.numbers}
    return [
        NotationQuestion(attribute, texts[0])
        for attribute in Attribute.objects.filter(key__in=compared, notation="")
        if (texts := ambiguous_texts(attribute))
    ]


def _check_cell(rule: PreparedRule, attribute: Attribute, cell: ValueCell) -> None:
    for bounds in cell.comparisons:
        if bounds.type != attribute.type:
            holds = "text" if attribute.type == ValueType.TEXT else f"{attribute.type}s"
            raise Refused(
                f"The rule “{rule.name}” compares {attribute} with a {bounds.type}, but that "
                f"column holds {holds}."
            )
    for value in cell.values if cell.negated else ():
        if literal := attribute.values.filter(text__iexact=NOT + value).first():
            raise Refused(
                f"In the rule “{rule.name}”, “{literal}” would match every {attribute} but "
                f"“{value}”. To match the value “{literal}” itself, put it in double quotes."
            )


def _value_cells(rules: list[PreparedRule]) -> Iterator[tuple[PreparedRule, str, ValueCell]]:
    for rule in rules:
        yield from ((rule, key, cell) for key, cell in rule.cells if isinstance(cell, ValueCell))
