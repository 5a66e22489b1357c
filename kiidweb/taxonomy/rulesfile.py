"""Taxonomies as a YAML file that people can read, edit and keep under version control."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.taxonomy.edits import SetKeyword, clean_code, clean_definition, known_class
from kiidweb.taxonomy.rules import MAX_KEYWORDS, Category, Link, Rules
from kiidweb.taxonomy.structure import When, check_structure, clean_names, without_lists
from kiidweb.taxonomy.table_edits import SetCategory, SetRule, with_decision_table
from kiidweb.taxonomy.tables import MAX_RULES
from kiidweb.taxonomy.yaml_dialect import Dumper, Loader

PUBLISHED = Path(__file__).parent / "presets" / "published.yaml"
STARTER = PUBLISHED.with_name("starter.yaml")
MEDIA_TYPE = "application/yaml; charset=utf-8"
MAX_FILE_BYTES = 1_000_000


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        """Read a bare string as an entry with only a name, and drop keys that have no value."""
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item != ""}
        return {"name": value} if isinstance(value, str) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class ClassEntry(_Entry):
    name: str
    code: str = ""
    parent: str = ""
    names: dict[str, str] = {}
    definition: str = ""
    aliases: list[str] = []
    split_into: list[str] = []
    merges: list["ClassEntry"] = []


class KeywordEntry(_Entry):
    phrase: str
    points_to: str | None = None
    suppress: bool = False
    enabled: bool = True


class RuleEntry(_Entry):
    name: str
    gives: str
    when: dict[str, str] = {}


class CategoryEntry(_Entry):
    name: str
    stands_for: dict[str, str] = {}


class TaxonomyEntry(_Entry):
    name: str
    archived: bool = False
    multiple: bool = False
    applies_when: dict[str, Annotated[list[str], BeforeValidator(_as_list)]] = {}
    otherwise: str = ""
    classes: list[ClassEntry] = []
    dropped: list[ClassEntry] = []
    links: list[Annotated[list[str], Field(min_length=2)]] = []
    keywords: list[KeywordEntry] = Field([], max_length=MAX_KEYWORDS)
    rules: list[RuleEntry] = Field([], max_length=MAX_RULES)
    categories: list[CategoryEntry] = Field([], max_length=MAX_RULES)


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["1"]
    taxonomies: list[TaxonomyEntry] = Field(max_length=100)


def read(content: bytes) -> list[TaxonomyEntry]:
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"A rules file can have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        document = yaml.load(content, Loader)
        if not isinstance(document, dict):
            raise Refused("This is not a rules file, which has the keys “format” and “taxonomies”.")
        entries = _File.model_validate(document).taxonomies
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refused(f"Line {line} of the rules file is not valid: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise Refused("The rules file is not plain text. Save it as UTF-8.") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = " › ".join(f"entry {p + 1}" if isinstance(p, int) else p for p in first["loc"])
        raise Refused(f"The rules file is wrong at {place}: {first['msg']}.") from error
    _refuse_repeats([entry.name for entry in entries])
    return entries


def write(entries: list[TaxonomyEntry]) -> str:
    taxonomies = [entry.model_dump(exclude_defaults=True) for entry in entries]
    document = {"format": 1, "taxonomies": taxonomies}
    return yaml.dump(document, Dumper=Dumper, allow_unicode=True, sort_keys=False, width=100)


def to_entry(name: str, rules: Rules, *, archived: bool = False) -> TaxonomyEntry:
    def tree(category: Category) -> ClassEntry:
        return ClassEntry(
            name=category.name,
            code=category.code,
            parent=rules.name_of(category.parent or ""),
            names=dict(category.names),
            split_into=[rules.name_of(key) for key in category.split_into],
            definition=category.definition,
            aliases=list(category.aliases),
            merges=[tree(c) for c in rules.categories if c.merged_into == category.key],
        )

    return TaxonomyEntry(
        name=name,
        archived=archived,
        multiple=rules.multiple,
        applies_when={c.taxonomy: list(c.classes) for c in rules.applies_when},
        otherwise=rules.name_of(rules.otherwise or ""),
        classes=[tree(c) for c in rules.categories if not (c.dropped or c.merged_into)],
        dropped=[tree(category) for category in rules.categories if category.dropped],
        links=[[rules.name_of(key) for key in chain] for chain in _chains(rules.drawn_links)],
        keywords=[
            KeywordEntry(
                phrase=keyword.phrase,
                points_to=keyword.points_to and rules.name_of(keyword.points_to),
                suppress=keyword.points_to is None,
                enabled=keyword.enabled,
            )
            for keyword in rules.keywords
        ],
        rules=[
            RuleEntry(name=rule.name, gives=rules.name_of(rule.gives), when=dict(rule.cells))
            for rule in rules.decision_table
        ],
        categories=[
            CategoryEntry(name=rules.name_of(row.category), stands_for=dict(row.cells))
            for row in rules.category_table
        ],
    )


def to_rules(entry: TaxonomyEntry, current: Rules) -> Rules:
    """Turn a file's entry into rules. A class that is in the current rules keeps its key."""
    with _naming(entry.name):
        categories = (
            *(c for item in _renamed(entry, current) for c in _categories(item, current)),
            *(c for item in entry.dropped for c in _categories(item, current, dropped=True)),
        )
        _refuse_repeats([name for category in categories for name in category.spellings])
        rules = without_lists(_with_keys(Rules(categories, entry.multiple)))
        if entry.otherwise and not entry.applies_when:
            raise Refused("“otherwise” needs a condition in “applies_when”.")
        rules = When(entry.applies_when, entry.otherwise).apply(rules)
        rules = replace(rules, drawn_links=_links(entry.links, rules))
        for keyword in entry.keywords:
            if keyword.suppress == bool(keyword.points_to):
                raise Refused(f"Give “{keyword.phrase}” either “points_to” or “suppress: true”.")
            rules = SetKeyword(keyword.phrase, keyword.points_to, keyword.enabled).apply(rules)
        table = [SetRule(rule.name, rule.gives, rule.when).rule(rules) for rule in entry.rules]
        rows = tuple(SetCategory(row.name, row.stands_for).row(rules) for row in entry.categories)
        rules = replace(with_decision_table(rules, table), category_table=rows)
        check_structure(rules)
    return rules


def _renamed(entry: TaxonomyEntry, current: Rules) -> Iterator[ClassEntry]:
    """Treat a known code with a new name as a rename, so that the class keeps its funds."""

    def names(item: ClassEntry) -> list[str]:
        return [item.name, *item.aliases, *(name for each in item.merges for name in names(each))]

    named = {current.find(n) for item in (*entry.classes, *entry.dropped) for n in names(item)}
    coded = {c.code: c for c in current.categories if c.code and c.key not in named}
    for item in entry.classes:
        if (old := coded.pop(item.code, None)) and current.named(item.name) is None:
            item = item.model_copy(update={"aliases": [*item.aliases, *old.spellings]})
        yield item


def _with_keys(rules: Rules) -> Rules:
    """Replace the names in `parent` and `split_into` with keys, once all classes are known."""

    def keyed(category: Category) -> Category:
        parent = known_class(rules, category.parent).key if category.parent else None
        if parent == category.key:
            raise Refused(f"“{category}” would be under itself.")
        heirs = tuple(known_class(rules, name).key for name in category.split_into)
        return replace(category, parent=parent, split_into=heirs)

    return replace(rules, categories=tuple(map(keyed, rules.categories)))


def _categories(
    item: ClassEntry,
    current: Rules,
    *,
    dropped: bool = False,
    merged_into: str | None = None,
) -> Iterator[Category]:
    name, *aliases = map(clean_name, [item.name, *item.aliases])
    keys = [spelling_key(spelling) for spelling in (name, *aliases)]
    known = [c for key in keys if (c := current.named(key)) and c.key == key]
    key = known[0].key if known else keys[0]
    yield Category(
        key,
        name,
        clean_definition(item.definition),
        tuple(aliases),
        merged_into,
        dropped,
        imported=any(category.imported for category in known),
        code=clean_code(item.code),
        names=clean_names(item.names),
        parent=item.parent or None,
        split_into=tuple(item.split_into),
    )
    for source in item.merges:
        yield from _categories(source, current, merged_into=key)


def _links(chains: list[list[str]], rules: Rules) -> tuple[Link, ...]:
    links: dict[frozenset[Category], Link] = {}
    for chain in chains:
        for a, b in pairwise(known_class(rules, name) for name in chain):
            if a == b:
                raise Refused(f"“{a}” cannot be linked to itself.")
            links.setdefault(frozenset((a, b)), (a.key, b.key))
    return tuple(links.values())


def _chains(links: tuple[Link, ...]) -> list[list[str]]:
    """Join links that follow each other, so that A-B and B-C are written as A-B-C."""
    chains: list[list[str]] = []
    for a, b in links:
        if chains and chains[-1][-1] == a and b not in chains[-1]:
            chains[-1].append(b)
        else:
            chains.append([a, b])
    return chains


def _refuse_repeats(names: list[str]) -> None:
    seen = set()
    for name in names:
        if spelling_key(name) in seen:
            raise Refused(f"The name “{name}” is used twice.")
        seen.add(spelling_key(name))


@contextmanager
def _naming(taxonomy: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise Refused(f"In the taxonomy “{taxonomy}”: {error}") from error
