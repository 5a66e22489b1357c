import os
import signal
import subprocess
import sys
import time

import pytest

from classifier.parallel import forked_map


def test_results_come_in_order_however_long_each_takes():
    def square(number):
        time.sleep(0.05 * (number == 0))
        return number**2

    assert list(forked_map(square, range(6))) == [0, 1, 4, 9, 16, 25]


def test_what_a_killed_worker_left_is_still_done():
    parent = os.getpid()

    def square(number):
        if number == 1 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    assert list(forked_map(square, range(4))) == [0, 1, 4, 9]


def test_a_task_that_fails_raises_its_own_error():
    with pytest.raises(ZeroDivisionError):
        list(forked_map(lambda number: 1 / number, [2, 0, 1]))


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="No workers are forked here.",
)
def test_workers_end_when_their_parent_is_killed():
    script = """if True:
        import os, signal, time
        from classifier.parallel import forked_map
        parent = os.getpid()
        def task(number):
            os.kill(parent, signal.SIGKILL)
            time.sleep(600)
        list(forked_map(task, range(2)))
    """
    # The output is read until every process that shares the pipe has ended.
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert ended.returncode == -signal.SIGKILL
