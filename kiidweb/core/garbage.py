"""Python's collector would scan lasting objects again and again, and find little garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process that has loaded its modules. Those are never scanned, nor is its end."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    atexit.register(gc.freeze)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that builds millions of objects."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
