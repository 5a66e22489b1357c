"""A cache for slow functions of arrays, which `functools` cannot use as keys."""

from collections.abc import Callable, Hashable
from functools import wraps
from hashlib import sha256
from typing import Any, ParamSpec, TypeVar

import numpy as np

MOST_REMEMBERED = 256

P = ParamSpec("P")
T = TypeVar("T")


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a pure function's results by the contents of its arguments. Do not change a result."""
    results: dict[Hashable, T] = {}

    @wraps(function)
    def recall(*arguments: P.args, **options: P.kwargs) -> T:
        key = tuple(options), *map(_key_of, (*arguments, *options.values()))
        if (result := results.get(key)) is None:
            if len(results) >= MOST_REMEMBERED:
                results.clear()
            result = results[key] = function(*arguments, **options)
        return result

    return recall


def _key_of(argument: Any) -> Hashable:
    if not isinstance(argument, np.ndarray):
        return argument
    if argument.dtype.hasobject:  # Its bytes are only addresses.
        return argument.shape, tuple(argument.flat)
    return argument.shape, argument.dtype, sha256(np.ascontiguousarray(argument).data).digest()
