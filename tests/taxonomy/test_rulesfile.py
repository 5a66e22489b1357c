from pathlib import Path

import pytest

from kiidweb.core.errors import Refused
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.imported_classes import carry_over, with_imported
from kiidweb.taxonomy.rules import Rules

HEAD = "format: 1\ntaxonomies:\n  - name: size\n"


def rules_of(body, current=None, encoding="utf-8"):
    (entry,) = rulesfile.read((HEAD + body).encode(encoding))
    return rulesfile.to_rules(entry, current or Rules())


def test_the_preset_has_the_published_classes_and_links():
    entries = rulesfile.read(rulesfile.PUBLISHED.read_bytes())
    rules = {entry.name: rulesfile.to_rules(entry, Rules()) for entry in entries}
    assert {name: (len(r.classes), len(r.links)) for name, r in rules.items()} == {
        "asset": (10, 2),
        "geo_area": (4, 0),
        "sector": (26, 0),
        "dimension": (8, 5),
        "style": (5, 3),
        "maturity": (7, 4),
        "rating": (5, 2),
        "issuer": (4, 3),
    }
    assert (len(rules["asset"].keywords), rules["asset"].pointers) == (2, ())


def test_a_dump_reads_as_a_person_would_write_it():
    source = Path(__file__).parents[2] / "benchmarks" / "reference-rules.yaml"
    entries = rulesfile.read(source.read_bytes())
    dump = rulesfile.write(
        [rulesfile.to_entry(e.name, rulesfile.to_rules(e, Rules())) for e in entries]
    )
    assert source.read_text().endswith(dump)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_stay_text_however_the_file_is_saved(encoding):
    rules = rules_of("    classes: [No, 010, null, Volatilità]\r\n    links:\r\n", None, encoding)
    assert [category.name for category in rules.classes] == ["No", "010", "null", "Volatilità"]


def test_an_alias_in_the_file_joins_two_classes_that_both_have_labels():
    current = with_imported(Rules(), ["Big", "Large"])
    rules = rules_of("    classes: [{name: Large, aliases: [Big]}]", current)
    assert rules.resolve("big") is rules.resolve("large") is rules.classes[0]


def test_labels_survive_a_file_that_forgets_their_first_name():
    current = rules_of(
        "    classes: [{name: Large, aliases: [Big]}]", with_imported(Rules(), ["Big"])
    )
    rules = carry_over(current, rules_of("    classes: [Large]", current), {"big"})
    assert rules.resolve("big").name == "Large"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    classes: [A, a]", "“size”: The name “a” is used twice"),
        ("    classes: [{name: A, merges: [{name: B, merges: [A]}]}]", "“A” is used twice"),
        ("    classes: [A]\n    links: [[A, A]]", "linked to itself"),
        ("    classes: [A]\n    links: [[A, B]]", "no class “B”"),
        ("    keywords: [{phrase: VIX}]", "either “points_to” or “suppress: true”"),
        ("    clases: [A]", "entry 1 › clases"),
        ("    classes: [A]\n    classes: [B]", "Line 3 .* a key twice"),
        ("    classes: [A\n", "Line 5"),
        ("    classes: &a [A]\n    dropped: *a", "Line 5"),
        ("    classes: " + "[" * 5000, "nested too deeply"),
        ("  - name: SIZE", "used twice"),
        ("#" * rulesfile.MAX_FILE_BYTES, "at most 1,000,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_file_says_where(body, message):
    with pytest.raises(Refused, match=message):
        rules_of(body)


def test_a_file_in_a_legacy_encoding_is_refused_not_misread():
    with pytest.raises(Refused, match="Save it as UTF-8"):
        rules_of("    classes: [Volatilità, B]", encoding="cp1252")
