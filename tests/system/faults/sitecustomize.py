"""With this folder on PYTHONPATH, a process can be told to `kill -9` itself at an exact moment.

The first one to run a statement that starts with the text in `kill-after`, in the data folder,
takes that file away and dies.
"""

import os
import signal
from contextlib import suppress
from pathlib import Path

from django.db.backends.signals import connection_created

ORDER = Path(os.environ["KIIDWEB_DATA"]) / "kill-after"


def die_on_order(execute, sql, *arguments):
    result = execute(sql, *arguments)
    statement = " ".join(sql.replace('"', "").split())
    with suppress(FileNotFoundError):
        if (start := ORDER.read_text()) and statement.startswith(start):
            ORDER.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
    return result


def watch(connection, **_):
    connection.execute_wrappers[:] = [die_on_order]


connection_created.connect(watch)
