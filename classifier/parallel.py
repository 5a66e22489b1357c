"""Sharing fits among the cores.

liblinear has one random generator per process, so threads would make a run irreproducible. A fork
also hands over the matrix without copying it.
"""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

MOST_PROCESSES = 4

Task = TypeVar("Task")
Result = TypeVar("Result")


def forked_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Like `map`. Unlike a pool's workers, these end by themselves if the parent is killed."""
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    count = min(len(os.sched_getaffinity(0)), MOST_PROCESSES, len(tasks)) if can_fork else 1
    if count < 2:
        yield from map(function, tasks)
        return
    context, pipes, workers = multiprocessing.get_context("fork"), [], []
    try:
        for first in range(count):
            receiving, sending = context.Pipe(duplex=False)
            pipes.append(receiving)
            own = (function, tasks[first::count], sending, pipes)
            workers.append(context.Process(target=_work, args=own, daemon=True))
            workers[-1].start()
            sending.close()
        for index, task in enumerate(tasks):
            try:
                yield pipes[index % count].recv()
            except EOFError:
                # The worker died. If the task was the cause, it now fails where that is seen.
                yield function(task)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _work(
    function: Callable[[Any], Any], tasks: Sequence[Any], out: Connection, others: list[Connection]
) -> None:
    for pipe in others:
        pipe.close()
    for task in tasks:
        out.send(function(task))
