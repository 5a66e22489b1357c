"""Label Studio's and doccano's exports as flat objects. Only what a person submitted is a label."""

from dataclasses import dataclass, field
from typing import Any

from kiidweb.readers.sheets.table import SEVERAL

Object = dict[str, Any]


@dataclass
class Flattener:
    """Flattens objects one by one, and learns which of their keys hold labels."""

    label_keys: set[str] = field(default_factory=set)
    disagreements: int = 0

    def __call__(self, values: Object) -> Object:
        if isinstance(values.get("data"), dict):
            values = {"id": values.get("id"), **values["data"], **self._answers(values)}
        elif any(isinstance(values.get(key), list) for key in ("label", "labels")):
            values = self._doccano(values)
        return {key: _flat(value) for key, value in values.items()}

    def _answers(self, task: Object) -> Object:
        """Those of the ground truth if there is one, and otherwise those that all agree on."""
        annotations = _objects(task.get("annotations") or task.get("completions"))
        made = [a for a in annotations if not a.get("was_cancelled") and not a.get("skipped")]
        given: dict[str, list[str]] = {}
        for annotation in [a for a in made if a.get("ground_truth")] or made:
            for result in _objects(annotation.get("result")):
                if isinstance(chosen := _flat(result.get("value")), str) and chosen:
                    given.setdefault(str(result.get("from_name")), []).append(chosen)
        self.label_keys.update(given)
        agreed = {
            key: all(
                set(other.split(SEVERAL)) == set(answers[0].split(SEVERAL)) for other in answers
            )
            for key, answers in given.items()
        }
        self.disagreements += sum(not agrees for agrees in agreed.values())
        return {key: answers[0] if agreed[key] else "" for key, answers in given.items()}

    def _doccano(self, example: Object) -> Object:
        self.label_keys.update(example.keys() & {"label", "labels"})
        flat = dict(example)
        for key in ("meta", "metadata"):
            if isinstance(flat.get(key), dict):
                flat = flat.pop(key) | flat
        if "data" in flat and "text" not in flat:
            flat["text"] = flat.pop("data")
        return flat


def _objects(value: object) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _flat(value: Any) -> Any:
    """A list of names as one cell. Of a path through a tree of classes, its end counts."""
    if isinstance(value, dict) and isinstance(value.get("taxonomy"), list):
        value = [path[-1] for path in value["taxonomy"] if isinstance(path, list) and path]
    elif isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return SEVERAL.join(value)
    return value
