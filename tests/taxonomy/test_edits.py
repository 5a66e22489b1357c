import pytest

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.imported_classes import carry_over, with_imported, without_imported
from kiidweb.taxonomy.rules import MAX_CLASSES, Rules
from kiidweb.taxonomy.table_edits import SetRule

SIZES = with_imported(Rules(), ["Small", "Large", "Mid", "Other"])


def after(*steps, rules=SIZES):
    for edit in steps:
        rules = edit.apply(rules)
    return rules


def names(rules):
    return [category.name for category in rules.classes]


@pytest.mark.parametrize(
    "spelling", ["asia - pacific", " Asia\N{EN DASH}Pacific", "ASIA\xa0\N{EM DASH} PACIFIC\u200b"]
)
def test_case_spacing_and_kind_of_dash_make_no_new_class(spelling):
    assert names(with_imported(Rules(), ["Asia-Pacific", spelling])) == ["Asia-Pacific"]


def test_a_dash_is_not_nothing():
    assert spelling_key("BBB-") != spelling_key("BBB")


def test_a_merged_name_lands_in_the_class_that_took_it():
    rules = after(edits.Merge(("small", "MID"), "Smid"), edits.Merge(("Smid",), "Other"))
    assert rules.resolve(rules.find("Small")).name == "Other"
    assert sorted(rules.members("other")) == ["mid", "other", "small", "smid"]
    assert with_imported(rules, ["Small"]) == rules


def test_a_renamed_class_keeps_its_key_and_answers_to_both_names():
    rules = after(edits.Rename("Small", "Little"))
    assert rules.find("little") == rules.find("Small") == "small"
    assert rules.resolve("small").name == "Little"


def test_a_dropped_class_stands_for_nothing_but_keeps_its_name_for_history():
    rules = after(edits.Merge(("Small",), "Mid"), edits.Drop(("Mid",)))
    assert rules.resolve("small") is None
    assert rules.live_keys == ("large", "other")
    assert rules.name_of("small") == "Small"
    assert after(edits.BringBack("Mid"), rules=rules).resolve("small").name == "Mid"


def test_a_scale_orders_its_classes_and_its_links_do_not_chain():
    rules = after(edits.Link(("Small", "Large")), edits.Scale(("Large", "Mid", "Small")))
    assert names(rules) == ["Large", "Mid", "Small", "Other"]
    assert rules.linked("small", "mid")
    assert not rules.linked("small", "large")


def test_links_carry_through_a_merge_and_can_be_removed_there():
    rules = after(edits.Scale(("Large", "Mid", "Small")), edits.Merge(("Mid", "Small"), "Smid"))
    assert rules.links == (("large", "smid"),)
    assert after(edits.Unlink(("Smid", "Large")), rules=rules).links == ()


def test_a_keyword_flags_only_whole_words_that_disagree():
    rules = after(edits.SetKeyword("small companies", "Small"), edits.SetKeyword("a.c", "Other"))
    text = "Buys SMALL\ncompanies, abc."
    assert [flag.reason for flag in rules.flags(text, "large")] == [
        "“small companies” points to Small."
    ]
    assert rules.flags(text, "small") == []
    assert rules.flags("Buys nonsmall companies.", "large") == []


def test_a_keyword_may_point_to_a_dropped_class():
    rules = after(edits.Drop(("Other",)), edits.SetKeyword("VIX", "Other"))
    assert rules.flags("VIX futures", "mid")[0].reason == "“VIX” points to Other, a dropped class."


def test_a_keyword_that_is_switched_off_does_nothing():
    rules = after(edits.SetKeyword("VIX", "Other", False), edits.SetKeyword("fund", None, False))
    assert (rules.flags("VIX", "mid"), rules.suppressed) == ([], ())
    assert after(edits.SetKeyword("Fund"), rules=rules).suppressed == ("Fund",)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (edits.Merge(("Mid",), "Small"), "cycle of merges"),
        (edits.Merge(("Mid",), "mid"), "at least one other class"),
        (edits.Merge(("Small",), "Large"), "“Small” was merged into “Mid”"),
        (edits.Merge(("Large",), "Other"), "“Other” was dropped"),
        (edits.Link(("Mid", "MID")), "linked to itself"),
        (edits.Link(("Mid",)), "exactly two"),
        (edits.Unlink(("Mid", "Large")), "not linked"),
        (edits.Drop(("Larg",)), "no class “Larg”. Did you mean “Large”"),
        (edits.Rename("Large", "small"), "already in use, by the class “Mid”"),
        (edits.Add("other"), "already in use, by the dropped class"),
        (edits.Add("  "), "blank"),
        (edits.Add("x" * 201), "longer than 200"),
        (edits.Add("a\0b"), "control character"),
        (edits.Scale(("Mid", "Large", "Mid")), "each of them once"),
        (edits.SetKeyword(".*"), "not punctuation alone"),
        (edits.RemoveKeyword("VIX"), "no keyword"),
    ],
)
def test_an_impossible_edit_says_why(edit, message):
    with pytest.raises(Refused, match=message):
        after(edits.Merge(("Small",), "Mid"), edits.Drop(("Other",)), edit)


def test_the_number_of_classes_is_limited():
    with pytest.raises(Refused, match="at most"):
        with_imported(Rules(), map(str, range(MAX_CLASSES + 1)))


def test_going_back_keeps_the_classes_that_imports_brought_or_labels_use():
    current = with_imported(after(edits.Add("Used"), edits.Add("Unused")), ["Giant"])
    assert names(carry_over(current, SIZES, {"used"})) == [*names(SIZES), "Used", "Giant"]


def test_an_undone_import_leaves_the_classes_that_an_expert_built_on():
    rules = after(edits.Link(("Small", "Mid")), edits.Define("Large", "Big ones."))
    assert names(without_imported(rules, SIZES.live_keys)) == ["Small", "Large", "Mid"]


def test_two_versions_are_compared_in_sentences():
    rules = after(
        edits.Link(("Large", "Mid")),
        edits.Merge(("Small", "Mid"), "Smid"),
        edits.Rename("Large", "Big"),
        edits.Drop(("Other",)),
        edits.SetKeyword("VIX", "Other"),
    )
    assert changes(SIZES, rules) == [
        "Renamed “Large” to “Big”",
        "Merged “Small”, “Mid” into “Smid”",
        "Dropped “Other”",
        "Added “Smid”",
        "Linked “Big” and “Mid”",
        "Pointed “VIX” to “Other”",
    ]


def test_a_rule_for_feeder_funds_is_described_in_words():
    assert changes(SIZES, after(SetRule("Feeder", "(master)"))) == [
        "Added the rule “Feeder”: the master fund's class, for every feeder fund"
    ]
