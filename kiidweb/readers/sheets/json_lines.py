"""JSON Lines: one object per row. One array of such objects is read too."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.cleaning import heading_key, repair_text, trim
from kiidweb.readers.sheets.labelling_tools import Flattener
from kiidweb.readers.sheets.table import Rejection, SheetRow, Table, tabulate

# Numbers stay as they were written, so that the id 12E5 is not 1200000.0.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def read_json_lines(lines: Sequence[str]) -> Table:
    objects: list[tuple[int, dict[str, object]]] = []
    rejections = []
    flatten = Flattener()
    for number, value in _values(lines):
        if isinstance(value, dict):
            objects += ((number, row) for row in flatten(value))
        elif isinstance(value, Rejection):
            rejections.append(value)
        else:
            rejections.append(
                Rejection(
                    number, "The line is not a JSON object. Each line must be enclosed in { }."
                )
            )
    if not objects:
        raise Refused(
            f"The file is not JSON Lines: {rejections[0]}" if rejections else "The file is empty."
        )

    keys = dict.fromkeys(key for _, values in objects for key in values)
    limits.check_extent(rows=len(objects), columns=len(keys))
    nested = {
        key
        for _, values in objects
        for key, value in values.items()
        if isinstance(value, list | dict)
    }
    spellings: dict[str, list[str]] = {}
    for key in keys:
        if key not in nested:
            spellings.setdefault(heading_key(key), []).append(key)
    table = tabulate(
        SheetRow(1, [same[0] for same in spellings.values()]),
        (
            SheetRow(number, [_cell(values, same) for same in spellings.values()])
            for number, values in objects
        ),
        rejections,
    )
    table.notes.extend(
        f"“{repair_text(key)}” was not read: it holds lists or objects, where text is expected."
        for key in sorted(nested)
    )
    return replace(
        table, label_columns=flatten.label_keys, has_annotations=bool(flatten.label_keys)
    )


def _cell(values: dict[str, object], spellings: list[str]) -> str:
    value = next((values[key] for key in spellings if key in values), None)
    if isinstance(value, str):
        return trim(value)
    return "" if value is None else json.dumps(value)


def _values(lines: Sequence[str]) -> Iterator[tuple[int, object]]:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    first_line = next((line for _, line in filled), "")
    if first_line.lstrip().startswith("["):
        array = _decode("".join(lines), 1)
        if isinstance(array, list):
            return enumerate(array, 1)
    limits.check_extent(rows=len(filled), columns=1)
    return ((number, _decode(line, number)) for number, line in filled)


def _decode(text: str, number: int) -> object:
    try:
        return _DECODER.decode(text.strip().removesuffix(","))
    except json.JSONDecodeError as error:
        return Rejection(number, f"Not valid JSON at character {error.colno}: {error.msg}.")
    except RecursionError:
        return Rejection(number, "The JSON is nested too deeply.")
