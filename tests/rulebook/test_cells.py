import pytest

from kiidweb.core.errors import Refused
from kiidweb.taxonomy.cells import ClassCell, InputValue, PhraseCell, ValueCell
from kiidweb.taxonomy.edits import Add
from kiidweb.taxonomy.rules import Rules

SEVEN, UNKNOWN, BLANK = InputValue("7,0", 7), InputValue("n/a"), InputValue()


@pytest.mark.parametrize(
    ("cell", "matching", "others"),
    [
        ("EUR; CHF", [InputValue("eur"), InputValue("CHF")], [InputValue("EURO"), BLANK]),
        ("Actions*", [InputValue("ACTIONS  françaises")], [InputValue("Des actions"), BLANK]),
        ("*zone euro*", [InputValue("Actions de la Zone Euro")], [InputValue("zone non euro")]),
        (">7", [InputValue("7.1", 7.1)], [SEVEN, UNKNOWN, BLANK]),
        ("<=7", [SEVEN], [InputValue("8", 8), UNKNOWN]),
        ("-20..7", [SEVEN, InputValue("-20", -20)], [InputValue("8", 8)]),
        ("0-7", [SEVEN, InputValue("0-7")], [InputValue("8", 8), UNKNOWN]),
        ("7", [SEVEN], [InputValue("70", 70)]),
        (">=2026-01-01", [InputValue("1/1/26", 739617)], [InputValue("31/12/25", 739616)]),
        ("(blank)", [BLANK], [UNKNOWN]),
        ("not (blank)", [UNKNOWN], [BLANK]),
        ("not EUR; CHF", [InputValue("USD")], [InputValue("chf"), BLANK]),
        ("not >7", [SEVEN], [InputValue("8", 8), UNKNOWN, BLANK]),
        ('"Not rated"', [InputValue("not rated")], [InputValue("AAA")]),
        ("TRUE", [InputValue("yes")], [InputValue("no")]),
        ("(a+)+$", [InputValue("(a+)+$")], [InputValue("aaaa")]),
    ],
)
def test_a_cell_matches_what_the_manual_says(cell, matching, others):
    parsed = ValueCell.parse(cell)
    assert [value for value in (*matching, *others) if parsed.matches(value)] == matching


@pytest.mark.parametrize("cell", [">1,280", "<02/06/2025", ">many", "9..3", "not ;"])
def test_a_cell_that_is_unclear_is_refused(cell):
    with pytest.raises(Refused):
        ValueCell.parse(cell)


def test_a_phrase_is_found_as_whole_words_in_any_case_and_spacing():
    cell = PhraseCell.parse("gold; mines d'or")
    texts = ["GOLD.", "des Mines\n d’or", "Goldman Sachs", "mines d'orient"]
    assert [cell.matches(InputValue(text)) for text in texts] == [True, True, False, False]


def test_a_class_takes_in_those_under_it_and_may_begin_with_not():
    rules = Add("Not applicable").apply(Add("Italy", parent="Europe").apply(Rules()))

    def matched(text):
        cell = ClassCell.parse(text, rules)
        return [each.name for each in rules.classes if cell.matches(each, rules)]

    assert matched("europe") == ["Europe", "Italy"]
    assert matched("Not applicable") == ["Not applicable"]
    assert matched("not Italy") == ["Not applicable"]
