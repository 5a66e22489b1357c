import pytest

from kiidweb.core.errors import Refused
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.edits import BringBack, Drop, Merge, Rename, SetKeyword
from kiidweb.taxonomy.imported_classes import carry_over, with_imported
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.scheme import Scheme
from kiidweb.taxonomy.structure import (
    AllowSeveral,
    Describe,
    LinkSiblings,
    SetParent,
    Split,
    When,
    check_structure,
)


def made(names, *edits):
    rules = with_imported(Rules(), names)
    for edit in edits:
        rules = edit.apply(rules)
        check_structure(rules)
    return rules


def reads(rules, cell):
    answer = rules.resolve(rules.find(cell))
    return answer and answer.name


def regions(*edits):
    return made(
        ["Italy", "France", "Japan"],
        SetParent(("Italy", "France"), "Europe"),
        SetParent(("Japan",), "Asia"),
        *edits,
    )


def test_only_a_taxonomy_with_several_classes_splits_a_cell():
    single = made(["Water; Climate", "Water", "(none)"])
    several = AllowSeveral().apply(single)
    stored = single.find("Water; Climate")
    assert [c.name for c in single.classes] == ["Water; Climate", "Water", "(none)"]
    assert [c.name for c in several.classes] == ["Water", "Climate"]
    assert [c.name for c in several.resolve(stored).parts] == ["Water", "Climate"]
    assert several.same(stored, several.find("climate ;WATER; "))
    assert several.resolve(several.find("(None)")).parts == ()
    assert several.find("Water; Wine") is None and several.find(" ; ") is None
    assert carry_over(several, single, {stored}).resolve(stored).name == "Water; Climate"


def test_a_class_that_was_once_called_like_a_list_can_be_in_a_combination():
    rules = made(["Oil; Gas", "Coal"], Rename("Oil; Gas", "Fuels"), AllowSeveral())
    assert rules.resolve("oil;gas").name == "Fuels"
    assert reads(rules, "Coal; Fuels") == "Fuels; Coal"


def test_a_combination_follows_renames_merges_and_drops():
    themes = made(["Water", "Climate", "Solar"], AllowSeveral())
    key = themes.find("Solar; Water")
    assert Rename("Solar", "Sun").apply(themes).resolve(key).name == "Water; Sun"
    assert Merge(("Solar",), "Climate").apply(themes).resolve(key).name == "Water; Climate"
    assert Drop(("Solar",)).apply(themes).resolve(key).name == "Water"
    assert Drop(("Solar", "Water")).apply(themes).resolve(key) is None
    assert not Drop(("Solar",)).apply(themes).can_give(key)
    assert AllowSeveral(False).apply(themes).resolve(key) is None


def test_a_class_rolls_up_to_any_level():
    rules = regions(SetParent(("Europe", "Asia"), "World"))
    italy = rules.named("Italy")
    assert [rules.roll_up(italy, n).name for n in (1, 2, 3, 4)] == [
        *("World", "Europe", "Italy", "Italy")
    ]
    assert [c.name for c in rules.outline] == [
        *("World", "Europe", "Italy", "France", "Asia", "Japan")
    ]
    without = Drop(("Europe",)).apply(rules)
    assert [c.name for c in without.path(without.named("Italy"))] == ["World", "Italy"]


def test_siblings_are_linked_in_one_step_and_a_keyword_agrees_with_the_classes_under_it():
    rules = regions(LinkSiblings(), SetKeyword("european", "Europe"))
    assert rules.links == (("italy", "france"),)
    assert not rules.flags("European shares", "italy")
    assert rules.flags("European shares", "japan")


def test_a_code_or_a_translation_finds_the_class():
    rules = regions(Describe("Italy", "010", {"it": "Italia", "DE": "Italien"}))
    assert [reads(rules, cell) for cell in ("010", "10", "italia", "Italien")] == ["Italy"] * 4
    italy, japan = rules.named("Italy"), rules.named("Japan")
    assert (italy.written("code"), italy.written("de"), japan.written("it")) == (
        *("010", "Italien", "Japan"),
    )
    assert with_imported(rules, ["010", "10", "Italia"]) == rules


def test_a_split_class_reads_as_itself_but_cannot_be_given():
    rules = regions(Split("Italy", ("North", "South")))
    assert reads(rules, "Italy") == "Italy" and not rules.can_give("italy")
    assert [c.name for c in rules.children(rules.named("Europe"))] == ["France", "North", "South"]
    assert BringBack("Italy").apply(rules).can_give("italy")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([SetParent(("Europe",), "Italy")], "under itself"),
        ([SetParent(("Europe",), "Europe")], "under itself"),
        ([Describe("Italy", "IT"), Describe("Japan", "it")], "stand for both"),
        ([Describe("Italy", names={"fr": "France"})], "stand for both"),
        ([Describe("Italy", names={"Italian": "Italia"})], "language's code"),
        ([Split("Italy", ("Italy", "Sicily"))], "a new name"),
        ([Split("Italy", ("Sicily",))], "at least two"),
        ([Split("Europe", ("East", "West"))], "under it"),
        ([Split("Italy", ("A", "B")), Drop(("A", "B"))], "into nothing"),
        ([AllowSeveral(), Rename("Italy", "Italy; Malta")], "Rename it"),
        ([When({"asset": ["Equity"]}, "Japan"), Drop(("Japan",))], "must stay a class"),
        ([When({"asset": []})], "at least one class"),
    ],
)
def test_an_unsound_structure_is_refused(edits, message):
    with pytest.raises(Refused, match=message):
        regions(*edits)


def test_a_structure_survives_a_dump_and_a_load():
    rules = regions(
        Describe("Italy", "010", {"it": "Italia", "no": "Italia"}),
        Rename("Europe", "EU"),
        Split("Japan", ("Tokyo", "Osaka")),
        When({"asset": ["Equity", "No"], "kind": ["1"]}, "Not applicable"),
        AllowSeveral(),
    )
    [entry] = rulesfile.read(rulesfile.write([rulesfile.to_entry("region", rules)]).encode())
    assert rulesfile.to_rules(entry, rules) == rules
    assert changes(rules, rulesfile.to_rules(entry, Rules())) == []
    assert Rules.from_json(rules.to_json()) == rules


def test_conditions_chain_and_wait_for_an_answer_that_can_tell():
    scheme = Scheme(
        {
            "index": made(["MIB"], When({"region": ["Italy"]})),
            "region": regions(When({"asset": ["Equity"]})),
            "asset": made(["Equity", "Bond"]),
        }
    )

    def index(**answers):
        return scheme.rulings(answers)["index"]

    assert scheme.order == ("asset", "region", "index")
    assert index(asset="equity", region="italy").applies is True
    assert index(asset="equity", region="europe").applies is None
    assert index(asset="equity", region="asia") == (False, ("region",))
    assert index(asset="bond", region="italy") == (False, ("asset",))
    assert index().applies is None
    cyclic = scheme.with_rules("asset", made(["Equity"], When({"index": ["MIB"]})))
    with pytest.raises(Refused, match="cycle"):
        cyclic.check()
