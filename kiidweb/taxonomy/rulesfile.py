"""Taxonomies as a YAML file that people can read, edit and keep under version control."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.taxonomy.edits import SetKeyword, clean_definition, known_class
from kiidweb.taxonomy.rules import MAX_KEYWORDS, Category, Link, Rules

PUBLISHED = Path(__file__).parent / "presets" / "published.yaml"
MEDIA_TYPE = "application/yaml; charset=utf-8"
MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 60


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: object) -> object:
        """A bare name is short for an entry with nothing else; a key with no value is left out."""
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item != ""}
        return {"name": value} if isinstance(value, str) else value


class ClassEntry(_Entry):
    name: str
    definition: str = ""
    aliases: list[str] = []
    merges: list["ClassEntry"] = []


class KeywordEntry(_Entry):
    phrase: str
    points_to: str | None = None
    suppress: bool = False
    enabled: bool = True


class TaxonomyEntry(_Entry):
    name: str
    archived: bool = False
    classes: list[ClassEntry] = []
    dropped: list[ClassEntry] = []
    links: list[Annotated[list[str], Field(min_length=2)]] = []
    keywords: list[KeywordEntry] = Field([], max_length=MAX_KEYWORDS)


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["1"]
    taxonomies: list[TaxonomyEntry] = Field(max_length=100)


def read(content: bytes) -> list[TaxonomyEntry]:
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"A rules file can have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        document = yaml.load(content, _Loader)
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
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)


def to_entry(name: str, rules: Rules, *, archived: bool = False) -> TaxonomyEntry:
    def tree(category: Category) -> ClassEntry:
        return ClassEntry(
            name=category.name,
            definition=category.definition,
            aliases=list(category.aliases),
            merges=[tree(c) for c in rules.categories if c.merged_into == category.key],
        )

    return TaxonomyEntry(
        name=name,
        archived=archived,
        classes=[tree(category) for category in rules.classes],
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
    )


def to_rules(entry: TaxonomyEntry, current: Rules) -> Rules:
    """The rules that an entry states. A class that exists in the current rules keeps its key."""
    existing = {category.key: category for category in current.categories}
    with _naming(entry.name):
        categories = (
            *(c for item in entry.classes for c in _categories(item, existing)),
            *(c for item in entry.dropped for c in _categories(item, existing, dropped=True)),
        )
        _refuse_repeats([name for category in categories for name in category.spellings])
        rules = Rules(categories)
        rules = replace(rules, drawn_links=_links(entry.links, rules))
        for keyword in entry.keywords:
            if keyword.suppress == bool(keyword.points_to):
                raise Refused(f"Give “{keyword.phrase}” either “points_to” or “suppress: true”.")
            rules = SetKeyword(keyword.phrase, keyword.points_to, keyword.enabled).apply(rules)
    return rules


def _categories(
    item: ClassEntry,
    existing: Mapping[str, Category],
    *,
    dropped: bool = False,
    merged_into: str | None = None,
) -> Iterator[Category]:
    name, *aliases = map(clean_name, [item.name, *item.aliases])
    keys = [spelling_key(spelling) for spelling in (name, *aliases)]
    known = [existing[key] for key in keys if key in existing]
    key = known[0].key if known else keys[0]
    definition = clean_definition(item.definition)
    imported = any(category.imported for category in known)
    yield Category(key, name, definition, tuple(aliases), merged_into, dropped, imported)
    for source in item.merges:
        yield from _categories(source, existing, merged_into=key)


def _links(chains: list[list[str]], rules: Rules) -> tuple[Link, ...]:
    links: dict[frozenset[Category], Link] = {}
    for chain in chains:
        for a, b in pairwise(known_class(rules, name) for name in chain):
            if a == b:
                raise Refused(f"“{a}” cannot be linked to itself.")
            links.setdefault(frozenset((a, b)), (a.key, b.key))
    return tuple(links.values())


def _chains(links: tuple[Link, ...]) -> list[list[str]]:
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


class _Loader(yaml.BaseLoader):
    """Reads every value as text, so that classes called "No" or "010" keep their names."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):  # A few of them can expand to gigabytes.
            raise yaml.MarkedYAMLError(None, None, "put a name with * in quotes", self.get_mark())
        if self.depth >= MAX_DEPTH:
            raise yaml.MarkedYAMLError(None, None, "it is nested too deeply", self.get_mark())
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(None, None, "its entry has a key twice", node.start_mark)
        return mapping


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_entry(self, entry: dict[str, Any]) -> yaml.Node:
        """A class with only a name is that name, and a chain of links takes one line."""
        if list(entry) == ["name"]:
            return self.represent_str(entry["name"])
        node = self.represent_dict(entry)
        for key, value in node.value:
            for chain in value.value if key.value == "links" else ():
                chain.flow_style = True
        return node


_Dumper.add_representer(dict, _Dumper.represent_entry)
