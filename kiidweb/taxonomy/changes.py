"""The difference between two versions, in sentences."""

from collections import defaultdict
from collections.abc import Iterator

from kiidweb.taxonomy.rules import Category, Keyword, Rules
from kiidweb.taxonomy.tables import MASTER, DecisionRule


def changes(before: Rules, after: Rules) -> list[str]:
    """Describe the changes, the most important first, since a version's summary is cut short."""
    parts = (
        _conditions,
        _category_table,
        _classes,
        _decision_table,
        _parents,
        _links,
        _other_names,
        _keywords,
        _order,
        _definitions,
    )
    return [sentence for part in parts for sentence in part(before, after)]


def _conditions(before: Rules, after: Rules) -> Iterator[str]:
    if before.multiple != after.multiple:
        yield f"Allowed {'several classes' if after.multiple else 'only one class'} for a fund"
    if before.applies_when != after.applies_when or not after.same(
        before.otherwise, after.otherwise
    ):
        where = " and ".join(map(str, after.applies_when))
        others = (
            f"are delivered as “{after.name_of(after.otherwise)}”"
            if after.otherwise
            else "stay blank"
        )
        yield (
            f"Applies only where {where}; other funds {others}" if where else "Applies to all funds"
        )


def _decision_table(before: Rules, after: Rules) -> Iterator[str]:
    was, now = ({rule.name: rule for rule in rules.decision_table} for rules in (before, after))
    for name, rule in now.items():
        if rule != was.get(name):
            verb = "Changed" if name in was else "Added"
            yield f"{verb} the rule “{name}”: {_effect_of(rule, after)}"
    yield from (f"Removed the rule “{name}”" for name in was if name not in now)
    if [name for name in now if name in was] != [name for name in was if name in now]:
        yield "Changed the order of the rules"


def _effect_of(rule: DecisionRule, rules: Rules) -> str:
    if rule.gives == MASTER:
        gives, unconditional = "the master fund's class", "for every feeder fund"
    else:
        gives, unconditional = rules.name_of(rule.gives), "for all other funds"
    return f"{gives}, where {rule.where}" if rule.cells else f"{gives}, {unconditional}"


def _category_table(before: Rules, after: Rules) -> Iterator[str]:
    was, now = set(before.category_table), set(after.category_table)
    if now and not was:
        yield f"Added a category table of {len(now):,} {'row' if len(now) == 1 else 'rows'}"
        return
    added = [row for row in after.category_table if row not in was]
    yield from (f"Made “{after.name_of(row.category)}” stand for {row.where}" for row in added)
    rewritten = {row.category for row in added}
    if gone := [row.category for row in was - now if row.category not in rewritten]:
        yield f"Removed the category table's row for {_quoted(sorted(map(before.name_of, gone)))}"


def _parents(before: Rules, after: Rules) -> Iterator[str]:
    moved: dict[str | None, list[str]] = defaultdict(list)
    for new in after.categories:
        old = before.named(new.key)
        if not after.same(old.parent if old else None, new.parent):
            moved[new.parent].append(new.name)
    for parent, names in moved.items():
        place = f"under “{after.name_of(parent)}”" if parent else "at the top level"
        yield f"Put {_quoted(names)} {place}"


def _other_names(before: Rules, after: Rules) -> Iterator[str]:
    for new in after.categories:
        old = before.named(new.key) or Category(new.key, new.name)
        was, now = ({f"name in {k}": v for k, v in c.names} | {"code": c.code} for c in (old, new))
        for what in sorted({*was, *now}):
            if now.get(what) and now[what] != was.get(what):
                yield f"Gave “{new}” the {what} “{now[what]}”"
            elif was.get(what) and not now.get(what):
                yield f"Removed the {what} of “{new}”"


def _classes(before: Rules, after: Rules) -> Iterator[str]:
    grouped: dict[str, list[str]] = defaultdict(list)
    for new in after.categories:
        old = before.named(new.key)
        if old is None and new.is_live:
            grouped["Added {}"].append(new.name)
        old = old or Category(new.key, new.name, aliases=new.aliases)
        if new.dropped and not old.dropped:
            grouped["Dropped {}"].append(new.name)
        elif new.is_live and not old.is_live:
            grouped["Brought back {}"].append(new.name)
        elif new.split_into and new.split_into != tuple(map(after.find, old.split_into)):
            heirs = _quoted([after.name_of(key) for key in new.split_into])
            grouped[f"Split {{}} into {heirs}"].append(new.name)
        elif new.merged_into and new.merged_into != after.find(old.merged_into or ""):
            grouped[f"Merged {{}} into “{after.name_of(new.merged_into)}”"].append(new.name)
        yield from _names(old, new)
    for old in before.categories:
        if after.find(old.key) is None:
            grouped["Removed {}"].append(old.name)
    for sentence, names in grouped.items():
        yield sentence.replace("{}", _quoted(names), 1)


def _order(before: Rules, after: Rules) -> Iterator[str]:
    was = [after.find(c.key) for c in before.classes if after.resolve(c.key) == after.named(c.key)]
    now = [c.key for c in after.classes if c.key in was]
    if now != [key for key in was if key in now]:
        yield "Changed the order of the classes"


def _names(old: Category, new: Category) -> Iterator[str]:
    if old.name != new.name:
        yield f"Renamed “{old}” to “{new}”"
    elif set(old.aliases) != set(new.aliases):
        yield f"Set the aliases of “{new}” to {_quoted(list(new.aliases)) or 'none'}"


def _definitions(before: Rules, after: Rules) -> Iterator[str]:
    for new in after.categories:
        old = before.named(new.key)
        if new.definition and not (old and old.definition == new.definition):
            yield f"Defined “{new}” as “{new.definition}”"
        elif old and old.definition and not new.definition:
            yield f"Removed the definition of “{new}”"


def _links(before: Rules, after: Rules) -> Iterator[str]:
    """Describe the links added or removed, except those that only followed a merge or a drop."""
    for verb, rules, other in (("Linked", after, before), ("Unlinked", before, after)):
        drawn = {frozenset(map(rules.find, link)) for link in other.drawn_links}
        for a, b in rules.drawn_links:
            if frozenset((a, b)) not in drawn:
                yield f"{verb} “{rules.name_of(a)}” and “{rules.name_of(b)}”"


def _keywords(before: Rules, after: Rules) -> Iterator[str]:
    for keyword in after.keywords:
        if keyword not in before.keywords:
            yield _described(keyword, after)
    phrases = {keyword.phrase.casefold() for keyword in after.keywords}
    for keyword in before.keywords:
        if keyword.phrase.casefold() not in phrases:
            yield f"Removed the keyword “{keyword.phrase}”"


def _described(keyword: Keyword, rules: Rules) -> str:
    state = "" if keyword.enabled else ", switched off"
    if keyword.points_to is None:
        return f"Hid “{keyword.phrase}” from the model{state}"
    return f"Pointed “{keyword.phrase}” to “{rules.name_of(keyword.points_to)}”{state}"


def _quoted(names: list[str]) -> str:
    return ", ".join(f"“{name}”" for name in names)
