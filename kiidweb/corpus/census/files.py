"""The saved census: a stored file for each column, from which a new process starts."""

import json
from io import BytesIO
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from kiidweb.core.coded_columns import CodedColumn
from kiidweb.core.storage import stored_files
from kiidweb.corpus.census.columns import ColumnSource

FOLDER = "census"
FORMAT = 1
"""Raise it when a column's meaning changes. Files of another format are ignored."""

T = TypeVar("T")


def is_saved(generation: int, source: ColumnSource[Any]) -> bool:
    return default_storage.exists(_name(generation, source))


def save_column(generation: int, source: ColumnSource[T], column: CodedColumn[T]) -> None:
    values = np.frombuffer(json.dumps(column.values).encode(), dtype=np.uint8)
    np.savez(content := BytesIO(), allow_pickle=False, values=values, codes=column.codes)
    default_storage.save(_name(generation, source), ContentFile(content.getvalue()))


def load_column(generation: int, source: ColumnSource[T]) -> CodedColumn[T] | None:
    try:
        with default_storage.open(_name(generation, source)) as file:
            arrays = dict(np.load(BytesIO(file.read())))
    except FileNotFoundError:
        return None
    values = json.loads(arrays["values"].tobytes())
    make = getattr(source.blank, "_make", None)  # JSON holds a named tuple as a list.
    return CodedColumn(list(map(make, values)) if make else values, arrays["codes"])


def delete_all_but(generation: int) -> None:
    for name in list(stored_files(FOLDER)):
        if not name.startswith(f"{FOLDER}/{generation}."):
            default_storage.delete(name)


def _name(generation: int, source: ColumnSource[Any]) -> str:
    time_zone = crc32(settings.TIME_ZONE.encode())  # It decides in which month an outcome falls.
    return f"{FOLDER}/{generation}.{source.name}.{FORMAT}.{time_zone}.npz"
