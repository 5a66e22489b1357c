"""How a rules file's YAML is read and written: all values as text, short lists on one line."""

from typing import Any

import yaml

MAX_DEPTH = 60


class Loader(yaml.BaseLoader):
    """Reads every value as text, so that classes called "No" or "010" keep their names."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        # YAML aliases are refused, because a few nested ones can expand to gigabytes.
        if self.check_event(yaml.AliasEvent):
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


class Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_entry(self, entry: dict[str, Any]) -> yaml.Node:
        """Write a class that has only a name as that name, and a chain of links on one line."""
        node = self.represent_dict({key: _shortened(value) for key, value in entry.items()})
        for key, value in node.value:
            for chain in value.value if key.value == "links" else ():
                chain.flow_style = True
            if key.value in ("applies_when", "split_into", "when", "stands_for") and not isinstance(
                value, yaml.ScalarNode
            ):
                value.flow_style = True
        return node


def _shortened(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return [
        each["name"] if isinstance(each, dict) and list(each) == ["name"] else each
        for each in value
    ]


Dumper.add_representer(dict, Dumper.represent_entry)
