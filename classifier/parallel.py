"""Running tasks on several cores, in forked processes.

liblinear has one random generator per process, so threads would make a run irreproducible. A fork
also hands over the feature matrix without copying it.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, TypeVar

MOST_PROCESSES = 4

Task = TypeVar("Task")
Result = TypeVar("Result")

_function: Callable[[Any], Any]
"""In a worker, the function to run. The fork hands it over, because a closure cannot be pickled."""


def forked_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Like `map`, with the tasks shared among processes where the system can fork."""
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    count = min(len(os.sched_getaffinity(0)), MOST_PROCESSES, len(tasks)) if can_fork else 1
    if count < 2:
        yield from map(function, tasks)
        return
    context, done = multiprocessing.get_context("fork"), 0
    with (
        suppress(BrokenProcessPool),
        ProcessPoolExecutor(count, context, _start_worker, (function,)) as pool,
    ):
        for result in pool.map(_run, tasks):
            done += 1
            yield result
    # If a worker was killed, most likely for lack of memory, the rest may still fit in one process.
    yield from map(function, tasks[done:])


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's worker would otherwise wait for tasks forever once its parent has been killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(task: Any) -> Any:
    return _function(task)
